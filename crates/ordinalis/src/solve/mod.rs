//! Fitting scores that are linear in the features.

mod graded_rows;
mod task;

pub(crate) use graded_rows::{GradedRows, add_curvature};
pub(crate) use task::Task;
