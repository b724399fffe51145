//! Observed grades, and what to do about the grades of a scale that nobody was given.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::Grading;
use crate::data::{MISSING, Span};

/// One grade, or interval of grades, that was given to an item.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Observed {
    pub(crate) item: u32,
    pub(crate) span: Span,
    pub(crate) weight: f64,
    /// The number of a rating's rater, or [`MISSING`].
    pub(crate) rater: u32,
}

impl Observed {
    /// A grade without a rater.
    pub(crate) fn new(item: u32, span: Span, weight: f64) -> Self {
        Self { item, span, weight, rater: MISSING }
    }

    /// The score from which the grade was given.
    #[inline(always)]
    pub(crate) fn seen_score(&self, scores: &[f64], severity: &[f64]) -> f64 {
        scores[self.item as usize] - severity.get(self.rater as usize).unwrap_or(&0.0)
    }
}

/// How a grade of the scale occurs in the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Support {
    Exact,
    IntervalsOnly,
    None,
}

pub(crate) fn support(observed: &[Observed], grades: usize) -> Vec<Support> {
    let mut exact = vec![false; grades];
    let mut reach = vec![None; grades];
    for &Observed { span, .. } in observed {
        let low = usize::from(span.low);
        if span.is_exact() {
            exact[low] = true;
        } else {
            reach[low] = reach[low].max(Some(usize::from(span.high)));
        }
    }
    let mut covered_to = None;
    let classify = |grade: usize| {
        covered_to = covered_to.max(reach[grade]);
        match (exact[grade], covered_to >= Some(grade)) {
            (true, _) => Support::Exact,
            (false, true) => Support::IntervalsOnly,
            (false, false) => Support::None,
        }
    };
    (0..grades).map(classify).collect()
}

/// Keeps finite and apart the thresholds of each grade that no item has exactly.
///
/// One that lies only inside intervals gets half an observation, shared by a few of the items in those
/// intervals. Those that nobody has share half of one, among the items of the nearest grades.
pub(super) fn add_pseudo_observations(observed: &mut Cow<[Observed]>, grading: &Grading) {
    const ITEMS: usize = 16;
    let support = support(observed, grading.grades);
    let lacking = |kind| {
        let present = grading.present.iter().copied();
        present.filter(|&grade| support[usize::from(grade)] == kind).collect::<Vec<_>>()
    };
    let (covered, unseen) = (lacking(Support::IntervalsOnly), lacking(Support::None));
    if observed.is_empty() || (covered.is_empty() && unseen.is_empty()) {
        return;
    }
    let mut added = Vec::new();
    let mut share = |grade, total: f64, among: &[&Observed]| {
        let chosen = among.iter().step_by(among.len().div_ceil(ITEMS));
        let (span, weight) = (Span::exact(grade), total / chosen.len() as f64);
        added.extend(chosen.map(|one| Observed { span, weight, ..**one }));
    };
    for grade in covered {
        let covers = |one: &&Observed| (one.span.low..=one.span.high).contains(&grade);
        share(grade, 0.5, &observed.iter().filter(covers).collect::<Vec<_>>());
    }
    let mut sorted: Vec<&Observed> = observed.iter().collect();
    sorted.sort_by_key(|one| one.span.low);
    let one_item =
        (sorted.iter().map(|one| one.weight).sum::<f64>() / sorted.len() as f64).min(1.0);
    for &grade in &unseen {
        let first_from = |low: u16| sorted.partition_point(|one| one.span.low < low);
        let [below, above] = [first_from(grade).saturating_sub(1), first_from(grade)]
            .map(|at| sorted[at.min(sorted.len() - 1)].span.low);
        let nearest = &sorted[first_from(below)..first_from(above + 1)];
        share(grade, 0.5 * one_item / unseen.len() as f64, nearest);
    }
    observed.to_mut().append(&mut added);
    observed.to_mut().sort_by_key(|one| one.item);
}

/// Moves observations to the scale of the `present` grades.
pub(super) fn compact(observed: &mut [Observed], present: &[u16]) {
    let place = |grade| present.partition_point(|&other| other < grade) as u16;
    for one in observed {
        one.span = Span { low: place(one.span.low), high: place(one.span.high) };
    }
}

/// Multiplies each weight by its grade's factor. An interval takes the mean factor of its grades.
pub(crate) fn weigh_grades(observed: &mut [Observed], factors: &[f64]) {
    for one in observed {
        let own = &factors[one.span.low.into()..=one.span.high.into()];
        one.weight *= own.iter().sum::<f64>() / own.len() as f64;
    }
}
