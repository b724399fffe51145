//! The likelihood's derivatives term by term, in one form for every kind of evidence.
//!
//! The Hessian has three parts: by two parameters (small), by a score and a parameter (a few
//! entries a term), and by two scores (a diagonal plus a graph Laplacian).

use std::ops::Range;

use super::Likelihood;
use super::kind::{Cavities, Order, Pattern, Predictors};
use super::likelihood::KINDS;
use crate::num::newton::Curve;
use crate::num::prefetch;

/// The derivatives at the last point given to [`update`](Self::update), which reuses their memory.
pub(crate) struct Derivatives<'a> {
    pub(crate) likelihood: Likelihood<'a>,
    pub(crate) by_parameters: Curve,
    /// Those of each kind.
    pub(crate) terms: [Terms<'a>; KINDS],
}

/// The terms of one kind of evidence.
pub(crate) struct Terms<'a> {
    pattern: Pattern<'a>,
    values: Vec<f64>,
}

/// A term, seen from one of its items.
#[derive(Clone, Copy)]
pub(crate) struct Incident {
    pub(crate) term: usize,
    pub(crate) item: usize,
    /// The factor on this item's score in the term's predictor.
    pub(crate) sign: f64,
    pub(crate) other: Option<u32>,
}

impl<'a> Derivatives<'a> {
    pub(crate) fn new(likelihood: Likelihood<'a>) -> Self {
        let places = likelihood.layout.places();
        let terms = std::array::from_fn(|kind| {
            let mut terms =
                Terms { pattern: likelihood.kinds()[kind].pattern(&places[kind]), values: vec![] };
            terms.values = vec![0.0; terms.len() * terms.stride()];
            terms
        });
        Self { likelihood, by_parameters: Curve::default(), terms }
    }

    /// Moves to new scores and parameters, and returns the loss there. If there are two scores, the
    /// grades see the first and the other evidence the second.
    pub(crate) fn update(&mut self, scores: &[&[f64]], parameters: &[f64], order: Order) -> f64 {
        let terms = self.terms.each_mut().map(|terms| &mut terms.values[..]);
        let loss;
        (loss, self.by_parameters) = self.likelihood.evaluate(scores, parameters, order, terms);
        loss
    }

    /// One step of expectation propagation (Minka 2001) from the last point. `variance(kind, term,
    /// curvature)` is that of a term's predictor once so much of its curvature is taken away.
    pub(crate) fn propagate(
        &mut self,
        scores: &[&[f64]],
        parameters: &[f64],
        variance: impl Fn(usize, &Terms, usize, f64) -> f64 + Sync,
    ) {
        let points = self.likelihood.points(scores, parameters);
        for (index, kind) in self.likelihood.kinds_mut().into_iter().enumerate() {
            let (terms, at) = (&self.terms[index], points[index]);
            let variance = &|term, removed| variance(index, terms, term, removed);
            kind.propagate(at, &Cavities { slopes: &|term| terms.slopes(term), variance });
        }
    }

    /// The whole curvature by the scores that each kind gives.
    pub(crate) fn curvatures(&self) -> [f64; KINDS] {
        self.terms.each_ref().map(|terms| {
            let ends = |term| if terms.items(term).1.is_some() { 2.0 } else { 1.0 };
            (0..terms.len()).map(|term| ends(term) * terms.slopes(term)[1]).sum()
        })
    }
}

impl Terms<'_> {
    pub(crate) fn len(&self) -> usize {
        match &self.pattern.predictors {
            Predictors::Scores(items) => items.len(),
            Predictors::Gaps(pairs) => pairs.len(),
        }
    }

    /// How many parameters a term has.
    pub(crate) fn width(&self) -> usize {
        self.pattern.width
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        2 + self.pattern.width
    }

    /// Where a term's parameters are listed.
    #[inline(always)]
    fn listed(&self, term: usize) -> &[u32] {
        let Pattern { width, parameters, .. } = &self.pattern;
        &parameters[if parameters.len() > *width { term * width } else { 0 }..]
    }

    /// A term, seen from the item whose score its predictor adds.
    pub(crate) fn incident(&self, term: usize) -> Incident {
        let (item, other) = self.items(term);
        Incident { term, item, sign: 1.0, other: other.map(|other| other as u32) }
    }

    /// The item whose score a term's predictor adds, and the one whose score it subtracts.
    #[inline(always)]
    pub(crate) fn items(&self, term: usize) -> (usize, Option<usize>) {
        match &self.pattern.predictors {
            Predictors::Scores(items) => (items[term] as usize, None),
            Predictors::Gaps(pairs) => {
                (pairs.left[term] as usize, Some(pairs.right[term] as usize))
            }
        }
    }

    /// The first and second derivative by a term's predictor.
    #[inline(always)]
    pub(crate) fn slopes(&self, term: usize) -> [f64; 2] {
        *self.values[term * self.stride()..].first_chunk().expect("a term has both")
    }

    /// A term's parameters, each with the derivative that [`Order`] asked for.
    #[inline(always)]
    pub(crate) fn by_parameter(&self, term: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let values = &self.values[term * self.stride() + 2..][..self.width()];
        self.listed(term).iter().zip(values).map(|(&at, &value)| (at as usize, value))
    }

    /// Visits every term of some items, one item after another.
    #[inline(always)]
    pub(crate) fn for_items(&self, items: Range<usize>, mut visit: impl FnMut(Incident)) {
        match &self.pattern.predictors {
            Predictors::Scores(all) => {
                let item_at = |term: usize| all.get(term).map(|&item| item as usize);
                // Mostly each item has one term, which spares a search and its cache misses.
                let first = match items.start {
                    at if item_at(at) == Some(at) && item_at(at.wrapping_sub(1)) < Some(at) => at,
                    at => all.partition_point(|&item| (item as usize) < at),
                };
                for (term, &item) in (first..).zip(&all[first..]) {
                    if item as usize >= items.end {
                        break;
                    }
                    visit(Incident { term, item: item as usize, sign: 1.0, other: None });
                }
            }
            Predictors::Gaps(pairs) => {
                for item in items.take_while(|_| pairs.len() > 0) {
                    for (edge, later) in
                        pairs.incidence.of(item).iter().zip(pairs.incidence.ahead(item))
                    {
                        // An item's terms lie anywhere in memory.
                        prefetch(&self.values[later.pair() * self.stride()]);
                        let sign = if edge.is_from_left() { 1.0 } else { -1.0 };
                        visit(Incident { term: edge.pair(), item, sign, other: Some(edge.other) });
                    }
                }
            }
        }
    }
}
