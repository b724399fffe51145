//! Proportional odds: the score is a weighted sum of the features, fitted by Newton's method.

mod fit;
mod model;
mod objective;
mod settings;
mod solve;
mod summary;

pub use model::LinearModel;
pub use settings::{LinearSettings, Penalty};
pub(crate) use solve::{Solution, Solver};
