//! Proportional odds and its relatives: the score is a weighted sum of the features.
//!
//! `plain` fits proportional odds on the tuned path. Every other model starts from that fit, and
//! `variant` takes it the rest of the way. `inference` tests a finished model against its data.
//! `wide` is for data with too many columns for any of that.

mod estimates;
mod fallback;
mod fit;
mod fitted;
mod formula;
mod inference;
mod model;
mod objective;
mod penalised;
mod plain;
mod plan;
mod predict;
mod remote;
mod robust;
mod sample;
mod settings;
mod solve;
mod summary;
mod terms;
mod uncertainty;
mod variant;
mod vary;
mod view;
mod wide;

pub(crate) use fitted::LinearFit;
pub use inference::ChiSquaredTest;
pub(crate) use remote::{FeatureMoments, LossAt, Ranking};
pub use settings::{Intervals, LinearSettings, MissingCells, Penalty, Spacing, StandardErrors};
pub(crate) use solve::{Solution, Solver, Source};
pub use view::LinearModel;
