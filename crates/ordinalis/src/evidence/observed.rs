//! Observed grades, and what to do about the grades of a scale that nobody was given.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::data::{MISSING, Span};

/// One grade, or interval of grades, that was given to an item.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Observed {
    pub(crate) item: u32,
    pub(crate) span: Span,
    pub(crate) weight: f64,
    /// The number of a rating's rater, or [`MISSING`].
    pub(crate) rater: u32,
    /// How much lower than the item's score this rater sees it.
    pub(crate) severity: f32,
}

impl Observed {
    /// A grade without a rater.
    pub(crate) fn new(item: u32, span: Span, weight: f64) -> Self {
        Self { item, span, weight, rater: MISSING, severity: 0.0 }
    }

    /// The score from which the grade was given.
    #[inline(always)]
    pub(crate) fn seen_score(&self, scores: &[f64]) -> f64 {
        scores[self.item as usize] - f64::from(self.severity)
    }
}

/// How a grade of the scale occurs in the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Support {
    Exact,
    IntervalsOnly,
    None,
}

pub(super) fn support(observed: &[Observed], grades: usize) -> Vec<Support> {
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

/// The observations on a scale whose every threshold can be estimated, and the position on the full
/// scale of each of its grades.
///
/// A grade that nobody has is left out. One that lies only inside intervals could be squeezed to
/// nothing or pushed to infinity, so a few of the items in those intervals share half an exact one.
pub(super) fn estimable(observed: &[Observed], grades: usize) -> (Cow<'_, [Observed]>, Vec<u16>) {
    const ANCHOR_ITEMS: usize = 16;

    let support = support(observed, grades);
    let present: Vec<u16> =
        (0..grades as u16).filter(|&grade| support[usize::from(grade)] != Support::None).collect();
    if support.iter().all(|&support| support == Support::Exact) {
        return (observed.into(), present);
    }
    let mut anchored = observed.to_vec();
    for &grade in
        present.iter().filter(|&&grade| support[usize::from(grade)] == Support::IntervalsOnly)
    {
        let covering: Vec<_> =
            observed.iter().filter(|one| (one.span.low..=one.span.high).contains(&grade)).collect();
        let chosen = covering.iter().step_by(covering.len().div_ceil(ANCHOR_ITEMS));
        let weight = 0.5 / chosen.len() as f64;
        anchored.extend(chosen.map(|one| Observed { span: Span::exact(grade), weight, ..**one }));
    }
    anchored.sort_by_key(|one| one.item);
    compact(&mut anchored, &present);
    (anchored.into(), present)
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
