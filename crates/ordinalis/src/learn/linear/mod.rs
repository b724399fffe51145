//! Proportional odds: the score is a weighted sum of the features, fitted by Newton's method.

mod fit;
mod fitted;
mod model;
mod objective;
mod settings;
mod solve;
mod summary;
mod wide;

pub(crate) use fitted::LinearFit;
pub use fitted::LinearModel;
pub use settings::{LinearSettings, Penalty};
pub(crate) use solve::{Solution, Solver};
