//! Scores that never saw their items' evidence: folds, early stopping and held-out fits.

mod copies;
mod crossfit;
mod descent;
mod folds;
mod held_out;
mod identifiers;
mod keys;
mod stages;
mod stopping;
mod validation;

pub(crate) use crossfit::{Crossed, Pooled, cross_fit};
pub(crate) use descent::Descent;
pub(crate) use folds::{FoldCounts, Folds};
pub(crate) use held_out::{HeldOut, Tested};
pub(crate) use keys::{compared_groups, settle_keys};
pub(crate) use stopping::{Schedule, Stopped, Trainee};
pub(crate) use validation::{Starts, Validation};
