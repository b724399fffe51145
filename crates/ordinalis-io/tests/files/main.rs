//! Files as people bring them. One binary, since each costs a link.

mod common;
mod formats;
mod limits;
mod properties;
mod text;
mod typing;
