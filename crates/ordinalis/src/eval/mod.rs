//! Judging models on items that they did not see: folds, comparisons and significance.

mod comparison;
mod experiment;
mod held_out;
mod settings;
mod significance;
mod simulate;
mod splits;
mod text;
mod trial;

pub use comparison::{Comparison, DataSummary, Difference, Measurement, SignificanceTest};
pub use experiment::{Experiment, FoldOutcomes};
pub(crate) use held_out::{inner_folds, tuned_cut_points};
pub use settings::{CompareSettings, Simulation};
pub use trial::OutsidePredictions;
