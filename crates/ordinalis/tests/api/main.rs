//! The library as its users call it. One binary, so that it links once.

mod battery;
mod common;
mod compare;
mod decisions;
mod input;
mod linear;
mod neighbors;
mod threshold_family;
mod votes;
