//! The library as its users call it. One binary, so that it links once.

mod auto;
mod battery;
mod boost;
mod common;
mod compare;
mod decisions;
mod input;
mod layers;
mod linear;
mod neighbors;
mod threshold_family;
mod votes;
