//! From a batch's derivatives by `d` to those by the gaps, the common parameters and the raters.

use std::ops::Range;

use super::batch::{Outputs, SHIFT};
use super::{Comparisons, Gathered, Part};
use crate::evidence::kind::{BATCH, KindSums, Order};
use crate::num::{dot, sum};

/// A batch of one part, after its kernel.
#[derive(Clone, Copy)]
pub(super) struct Evaluated<'e> {
    pub(super) part: Part,
    pub(super) inputs: &'e Gathered,
    pub(super) outputs: &'e Outputs,
}

impl Comparisons<'_> {
    /// A term's parameters are the free ones of the votes, two thresholds of the strengths, the controls
    /// and its rater, as far as there are any.
    pub(super) fn width(&self) -> usize {
        self.first_control() + self.voting.controls + self.voting.raters.min(1)
    }

    fn first_control(&self) -> usize {
        self.voting.free.len() + if self.voting.thresholds().is_empty() { 0 } else { 2 }
    }

    /// The places of a strength's thresholds among the common parameters.
    pub(super) fn thresholds_of(&self, pair: usize) -> [Option<usize>; 2] {
        let size = self.pairs.strengths.get(pair.wrapping_sub(self.pairs.plain));
        let places = size.map_or([None; 2], |&size| self.voting.levels.places(size));
        places.map(|place| Some(self.voting.thresholds().start + place?))
    }

    /// The free parameters of the votes that a part has too: each one's place, and its row of the outputs.
    #[inline(always)]
    fn shared(&self, part: Part) -> impl Iterator<Item = (usize, usize)> + Clone {
        let has = move |&(_, row): &(usize, usize)| match part {
            Part::Votes => true,
            Part::Strengths => row == 0 || row == SHIFT,
            Part::Rankings => row == 0,
        };
        self.voting.free.iter().copied().enumerate().filter(has)
    }

    /// The rate at which a control's coefficient shifts a term's `d`.
    #[inline(always)]
    fn rate_of(&self, control: usize, pair: usize) -> f64 {
        self.pairs.controls.columns[control][pair]
            * self.sites.get(pair).map_or(1.0, |site| site.scale)
    }

    /// Adds the loss and its derivatives by the common parameters.
    #[inline(always)]
    pub(super) fn add_common(&self, pairs: Range<usize>, batch: Evaluated, sums: &mut KindSums) {
        let (outputs, shared, curve) = (batch.outputs, self.shared(batch.part), &mut sums.common);
        let second = |a: usize, b: usize| &outputs.hessian[a.max(b)][a.min(b)];
        sums.loss += sum(&outputs.loss);
        for (place, row) in shared.clone() {
            curve.gradient[place] += sum(&outputs.gradient[row]);
            for (other, column) in shared.clone().filter(|&(other, _)| other <= place) {
                *curve.hessian.at(place, other) += sum(second(row, column));
            }
        }
        let rates_of = |control| {
            let mut rates = [0.0; BATCH];
            rates
                .iter_mut()
                .zip(pairs.clone())
                .for_each(|(rate, pair)| *rate = self.rate_of(control, pair));
            rates
        };
        let controls: Vec<_> = self.voting.control_places().zip((0..).map(rates_of)).collect();
        for (index, (place, rates)) in controls.iter().enumerate() {
            curve.gradient[*place] += dot(&outputs.gradient[SHIFT], rates);
            for (other, column) in shared.clone() {
                *curve.hessian.at(*place, other) += dot(second(SHIFT, column), rates);
            }
            let weighted: [f64; BATCH] =
                std::array::from_fn(|at| second(SHIFT, SHIFT)[at] * rates[at]);
            for (other, rates) in &controls[..=index] {
                *curve.hessian.at(*place, *other) += dot(&weighted, rates);
            }
        }
        for (at, pair) in pairs.clone().enumerate().take_while(|_| batch.part == Part::Strengths) {
            let own = self.thresholds_of(pair).into_iter().zip([1, 2]);
            let own = own.filter_map(|(place, row)| Some((place?, row)));
            for (place, row) in own.clone() {
                curve.gradient[place] += outputs.gradient[row][at];
                for (other, column) in
                    shared.clone().chain(own.clone()).filter(|one| one.0 <= place)
                {
                    *curve.hessian.at(place, other) += second(row, column)[at];
                }
                for (control, rates) in &controls {
                    *curve.hessian.at(*control, place) += second(SHIFT, row)[at] * rates[at];
                }
            }
        }
    }

    /// Writes the terms, and adds the raters' sums.
    #[inline(always)]
    pub(super) fn write_terms(
        &self,
        (first, order): (usize, Order),
        Evaluated { part, inputs, outputs }: Evaluated,
        sums: &mut KindSums,
        terms: &mut [f64],
    ) {
        let (voting, shared, width) =
            (&self.voting, Vec::from_iter(self.shared(part)), self.width());
        let (first_control, stride) = (self.first_control(), 2 + voting.size());
        for (at, term) in (0..BATCH).zip(terms.chunks_exact_mut(2 + width)) {
            let (pair, slope, curvature) = (first + at, outputs.slope[at], outputs.curvature[at]);
            let (seen, rate) =
                (inputs.seen[at] * inputs.response[at], inputs.reliability[at] * inputs.scale[at]);
            (term[0], term[1]) = (slope * rate, curvature * rate * rate);
            let mut rater = (voting.raters > 0)
                .then(|| &mut sums.raters[self.pairs.rater[pair] as usize * stride..]);
            // The entries that a part lacks stay zero.
            let mut write = |entry: usize, (place, row): (usize, usize), factor: f64| {
                term[2 + entry] = match order {
                    Order::First => factor * outputs.gradient[row][at],
                    _ => factor * outputs.cross[row][at] * rate,
                };
                if let Some(own) = &mut rater {
                    own[2 + place] += factor * outputs.cross[row][at] * seen;
                }
            };
            for &(place, row) in &shared {
                write(place, (place, row), 1.0);
            }
            if part == Part::Strengths {
                for (end, place) in self.thresholds_of(pair).into_iter().enumerate() {
                    place
                        .into_iter()
                        .for_each(|at| write(voting.free.len() + end, (at, 1 + end), 1.0));
                }
            }
            for (control, place) in voting.control_places().enumerate() {
                write(first_control + control, (place, SHIFT), self.rate_of(control, pair));
            }
            if let Some(own) = rater {
                term[1 + width] = match order {
                    Order::First => slope * seen,
                    Order::GaussNewton => curvature * seen * rate,
                    Order::Exact => {
                        curvature * seen * rate + slope * inputs.scale[at] * inputs.response[at]
                    }
                };
                own[0] += slope * seen;
                own[1] += curvature * seen * seen;
            }
        }
    }
}
