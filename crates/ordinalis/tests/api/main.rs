//! The library as its users call it. One binary, so that it links once.

mod battery;
mod common;
mod input;
mod linear;
mod neighbors;
mod votes;
