//! Grades and ratings as a kind of evidence: each is one term in its item's score.

mod cumulative;
mod family;
mod grading;
mod link;
mod logit;
mod observed;
mod row;

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

pub(crate) use cumulative::Cumulative;
pub use family::Family;
pub use grading::Spacing;
pub(crate) use grading::{Grading, is_centred};
pub use link::Link;
pub(crate) use observed::{Observed, weigh_grades};
pub(super) use observed::{Support, support};
pub(crate) use row::Row;

use super::Evidence;
use super::kind::{CHUNK, Kind, KindSums, Order, Pattern, Place, Point, Predictors, by_chunk};
use crate::features::Features;
use crate::num::newton::Curve;
use crate::num::{Merge, Symmetric};

pub(super) struct Grades<'a> {
    /// On the scale of the grades that have thresholds.
    pub(super) observed: Cow<'a, [Observed]>,
    grading: Grading,
    features: &'a Features<'a>,
}

impl<'a> Grades<'a> {
    /// The grades of a part of the evidence get no pseudo-observations, which only the whole can place.
    pub(super) fn new(
        evidence: &'a Evidence,
        grading: &Grading,
        features: &'a Features<'a>,
        is_whole: bool,
    ) -> Self {
        let mut observed = Cow::Borrowed(&evidence.observed[..]);
        if is_whole {
            observed::add_pseudo_observations(&mut observed, grading);
        }
        if grading.present.len() < grading.grades {
            observed::compact(observed.to_mut(), &grading.present);
        }
        Self { observed, grading: grading.clone(), features }
    }

    /// How many thresholds a term has room for.
    fn reach(&self) -> usize {
        if self.grading.family == Family::Cumulative { 2 } else { self.grading.cuts() }
    }

    fn width(&self) -> usize {
        let grading = &self.grading;
        grading.threshold(self.reach()) + grading.dispersions().len() + grading.raters.min(1)
    }

    /// Zeros for the Hessian. In the cumulative family a threshold meets only those that share a
    /// grade with it, so the time stays linear in the number of grades.
    fn envelope(&self) -> Symmetric {
        let grading = &self.grading;
        let is_banded = grading.family == Family::Cumulative;
        let mut first: Vec<usize> =
            (0..grading.cuts()).map(|cut| if is_banded { cut } else { 0 }).collect();
        for one in self.observed.iter() {
            if let Some(first) = first.get_mut(usize::from(one.span.high)) {
                *first = usize::from(one.span.low).saturating_sub(1).min(*first);
            }
        }
        let cut_of = |parameter: usize| first.get(parameter / grading.threshold(1));
        Symmetric::zeros(
            (0..grading.size()).map(|at| cut_of(at).map_or(0, |&cut| grading.threshold(cut))),
        )
    }

    /// Any grading, a row at a time.
    fn evaluate_rows(&self, at: Point, order: Order, terms: &mut [f64]) -> (f64, Curve) {
        let (grading, stride) = (&self.grading, 2 + self.width());
        let zeros = Curve { gradient: vec![0.0; grading.size()], hessian: self.envelope() };
        let of_chunk = |chunk: Range<usize>, terms: &mut [f64]| {
            let mut row = Row::new(grading, self.features, at.common);
            let (mut loss, mut curve, mut terms) = (0.0, zeros.clone(), terms.chunks_mut(stride));
            for one in &self.observed[chunk] {
                row.load(one.item as usize);
                loss += one.weight * row.evaluate(one.span, one.seen_score(at.scores, at.raters));
                row.add_derivatives(one.weight, order, &mut curve);
                let Some(term) = terms.next() else { continue };
                term.fill(0.0);
                [term[0], term[1]] = row.by_score().map(|value| one.weight * value);
                let write = |parameter, value: f64| {
                    term[2 + self.slot(one, parameter)] = one.weight * value;
                };
                match order {
                    Order::First => row.gradient(write),
                    _ => row.by_score_and_parameter(order, write),
                }
            }
            (loss, curve)
        };
        let parts = by_chunk(self.observed.len(), terms, of_chunk).into_iter();
        parts.reduce(|a, b| (a.0 + b.0, a.1.merged(b.1))).expect("there is a chunk")
    }

    /// Where a parameter is among those of a term.
    fn slot(&self, one: &Observed, parameter: usize) -> usize {
        let (block, dispersions) = (self.grading.threshold(1), self.grading.dispersions());
        if dispersions.contains(&parameter) {
            self.reach() * block + parameter - dispersions.start
        } else if self.grading.family == Family::Cumulative {
            parameter % block + block * usize::from(parameter / block >= one.span.low.into())
        } else {
            parameter
        }
    }

    /// The raters' sums. A severity lowers the score, so its derivatives follow from the score's.
    fn add_raters(&self, order: Order, terms: &mut [f64]) -> Vec<f64> {
        let (width, size) = (self.width(), 2 + self.grading.size());
        let mut raters = vec![0.0; self.grading.raters * size];
        for (one, term) in self.observed.iter().zip(terms.chunks_mut(2 + width)) {
            let Some(sums) = raters.chunks_mut(size).nth(one.rater as usize) else { continue };
            term[1 + width] = -term[usize::from(order != Order::First)];
            sums[0] -= term[0];
            sums[1] += term[1];
            self.parameters_of(one).zip(&term[2..]).for_each(|(at, cross)| sums[2 + at] -= cross);
        }
        raters
    }

    /// The common parameters of a term. An infinite threshold stands at its neighbour.
    fn parameters_of(&self, one: &Observed) -> impl Iterator<Item = usize> {
        let (grading, span) = (&self.grading, one.span);
        let cut = move |slot: usize| match grading.family {
            Family::Cumulative if slot == 0 => usize::from(span.low).saturating_sub(1),
            Family::Cumulative => usize::from(span.high).min(grading.cuts() - 1),
            _ => slot,
        };
        let blocks = (0..self.reach()).map(cut);
        let of_cuts = blocks.flat_map(|cut| grading.threshold(cut)..grading.threshold(cut + 1));
        of_cuts.chain(grading.dispersions())
    }

    /// With one grade, every observation is certain.
    fn informative(&self) -> &[Observed] {
        if self.grading.cuts() == 0 { &[] } else { &self.observed }
    }
}

impl<'a> Kind<'a> for Grades<'a> {
    fn pattern(&self, place: &Place) -> Pattern<'a> {
        let observed = self.informative();
        let mut parameters = Vec::with_capacity(observed.len() * self.width());
        for one in observed {
            self.parameters_of(one)
                .for_each(|at| parameters.push((place.common.start + at) as u32));
            if !place.raters.is_empty() {
                parameters.push(place.raters.clone().nth(one.rater as usize).unwrap_or(0) as u32);
            }
        }
        let predictors = Predictors::Scores(observed.iter().map(|one| one.item).collect());
        Pattern { predictors, width: self.width(), parameters }
    }

    fn evaluate(&self, at: Point, order: Order, terms: &mut [f64]) -> Option<KindSums> {
        let (loss, common) = if !self.grading.is_tuned() || order == Order::First {
            self.evaluate_rows(at, order, terms)
        } else if at.common.is_sorted_by(|a, b| a < b) {
            logit::evaluate(self.informative(), at, terms)
        } else {
            return None;
        };
        Some(KindSums { loss, common, raters: self.add_raters(order, terms) })
    }

    fn add_slopes(&self, at: Point, by_item: &mut [[f32; 2]], _: &mut Vec<[f32; 2]>) {
        let bounds = cumulative::padded(at.common);
        by_item.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, slopes)| {
            let first = chunk * CHUNK;
            let [start, end] = [first, first + CHUNK]
                .map(|item| self.observed.partition_point(|one| (one.item as usize) < item));
            logit::add_slopes(&self.observed[start..end], at, &bounds, first, slopes);
        });
    }
}
