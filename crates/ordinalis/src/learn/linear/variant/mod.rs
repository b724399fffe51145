//! The models beyond plain proportional odds, as variations on one objective.
//!
//! A [`Shape`] says how a row's distance from each threshold follows from the parameters. Equidistant
//! thresholds, offsets and every hypothesis that is tested restrict the [`Direction`]s in which
//! Newton's method may move. A random intercept is integrated out of each group's sum.

mod groups;
mod problem;
mod row;
mod shape;
mod subspace;
mod sums;
#[cfg(test)]
mod tests;

pub(super) use groups::{Groups, MAX_QUADRATURE};
pub(super) use problem::Problem;
pub(super) use row::Rows;
pub(super) use shape::{MAX_PARAMETERS, Shape, is_centred};
pub(super) use subspace::{Direction, along};
