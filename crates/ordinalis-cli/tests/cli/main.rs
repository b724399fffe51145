//! The command as users run it. One binary, since each costs a link.

mod cases;
mod commands;
mod compare;
mod crowd;
#[cfg(unix)]
mod faults;
mod folder;
mod inference;
mod output;
mod saved;
mod surface;
