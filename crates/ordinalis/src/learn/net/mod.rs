//! A multilayer network with a cumulative, CORAL or CORN head.

mod adam;
mod binary;
mod cumulative;
mod explain;
mod inputs;
mod model;
mod network;
mod outputs;
mod settings;
#[cfg(test)]
mod tests;

pub(super) use cumulative::on_folds;
pub(crate) use model::{NetModel, Output};
pub(crate) use network::{Layer, Network};
pub use settings::{Head, NetSettings};
