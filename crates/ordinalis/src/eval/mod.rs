//! Judging models on items that they did not see: folds, comparisons and significance.

mod comparison;
mod experiment;
mod settings;
mod significance;
mod simulate;
mod text;
mod trial;

pub use comparison::{Comparison, DataSummary, Difference, Measurement, SignificanceTest};
pub use experiment::{Experiment, FoldOutcomes};
pub use settings::{CompareSettings, Simulation};
pub use trial::OutsidePredictions;
