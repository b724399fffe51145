//! What every kind of evidence provides: a loss that is a sum of terms, each a function of one
//! linear predictor (an item's score, or the gap between two) and of the kind's own parameters.

use std::ops::Range;

use super::Pairs;
use crate::num::newton::Curve;
use crate::num::{chunks_or_empty, merge_fields};

/// How many terms go through a vector kernel at a time.
pub(super) const BATCH: usize = 128;
/// The fewest terms that one thread takes at a time.
pub(super) const CHUNK: usize = 32 * BATCH;

pub(super) trait Kind<'a>: Sync {
    /// Which scores and parameters each term touches, given where the kind's parameters lie.
    fn pattern(&self, place: &Place) -> Pattern<'a>;

    /// The loss and its derivatives by the parameters; `None` outside their domain. Unless `terms`
    /// is empty, it gets for each term the slope and the curvature by the predictor, and then an
    /// entry for each of the term's parameters, as [`Order`] says.
    fn evaluate(&self, at: Point, order: Order, terms: &mut [f64]) -> Option<KindSums>;

    /// Adds each item's slope, and a curvature that is never negative. Trees and networks need no more.
    fn add_slopes(&self, at: Point, by_item: &mut [[f32; 2]], scratch: &mut Vec<[f32; 2]>);

    /// One step of expectation propagation, for a kind whose terms are far from Gaussian.
    fn propagate(&mut self, _at: Point, _cavities: &Cavities) {}
}

/// What it takes to remove a term from the posterior.
pub(super) struct Cavities<'c> {
    /// A term's present slope and curvature by its predictor.
    pub(super) slopes: &'c (dyn Fn(usize) -> [f64; 2] + Sync),
    /// The variance of a term's predictor once so much curvature by it is taken away.
    pub(super) variance: &'c (dyn Fn(usize, f64) -> f64 + Sync),
}

/// Where a kind is evaluated.
#[derive(Clone, Copy)]
pub(super) struct Point<'p> {
    pub(super) scores: &'p [f64],
    /// One number for each rater; empty if they are all alike.
    pub(super) raters: &'p [f64],
    pub(super) common: &'p [f64],
}

/// Where a kind's parameters are among all.
pub(crate) struct Place {
    pub(crate) raters: Range<usize>,
    pub(crate) common: Range<usize>,
}

/// Which derivatives are wanted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    /// Exact second ones. A term's entries are those by its predictor and each parameter.
    Exact,
    /// The same, without the parts that could make the Hessian indefinite (Fisher scoring).
    GaussNewton,
    /// A term's entries are its first derivatives by the parameters.
    First,
}

pub(super) struct Pattern<'a> {
    pub(super) predictors: Predictors<'a>,
    /// How many parameters a term has, and their places, term after term. One that a term lacks has
    /// any place, and entries of zero. Where all terms have the same, they may be listed once.
    pub(super) width: usize,
    pub(super) parameters: Vec<u32>,
}

pub(super) enum Predictors<'a> {
    /// Each term's item, rising.
    Scores(Vec<u32>),
    /// The left score minus the right.
    Gaps(&'a Pairs),
}

/// A loss with its derivatives by the parameters.
pub(super) struct KindSums {
    pub(super) loss: f64,
    pub(super) common: Curve,
    /// For each fitted rater: the slope, the curvature, and the second derivative with each common
    /// parameter.
    pub(super) raters: Vec<f64>,
}

merge_fields!(KindSums: loss, common, raters);

/// Runs `work` on chunks of `0..count` and their part of `terms`, and gives the results in order.
/// Each chunk has sums of its own to clear and merge, so there are at most 64.
pub(super) fn by_chunk<T: Send>(
    count: usize,
    terms: &mut [f64],
    work: impl Fn(Range<usize>, &mut [f64]) -> T + Sync,
) -> Vec<T> {
    use rayon::prelude::*;

    let chunk = CHUNK.max(count.div_ceil(64));
    let stride = (terms.len() / count.max(1)).max(1);
    let parts: Vec<_> =
        chunks_or_empty(terms, chunk * stride, count.div_ceil(chunk).max(1)).collect();
    let of_part = |(at, terms)| work(at * chunk..count.min((at + 1) * chunk), terms);
    parts.into_par_iter().enumerate().map(of_part).collect()
}
