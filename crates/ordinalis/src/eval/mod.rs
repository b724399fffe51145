//! Judging models on items that they did not see: folds, comparisons and significance.

mod comparison;
mod cut_points;
mod experiment;
mod settings;
mod significance;
mod simulate;
mod splits;
mod text;
mod trial;

pub use comparison::{Comparison, DataSummary, Difference, Measurement, SignificanceTest};
pub(crate) use cut_points::{inner_folds, tuned_cut_points};
pub use experiment::{Experiment, FoldOutcomes};
pub use settings::{CompareSettings, Simulation};
pub use trial::OutsidePredictions;
