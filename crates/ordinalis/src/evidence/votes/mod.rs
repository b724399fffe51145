//! Votes as a kind of evidence: each pair is one term in the gap between its two scores.

mod kernel;
mod pairs;
mod sides;
mod voting;

use std::ops::Range;

use rayon::prelude::*;

pub(crate) use pairs::Pairs;
pub(crate) use sides::Sides;
pub(crate) use voting::{VoteModel, VoteSettings, Voting};

use super::kind::{
    BATCH, CHUNK, Kind, KindSums, Order, Pattern, Place, Point, Predictors, by_chunk,
};
use crate::num::newton::Curve;
use crate::num::{Merge, Symmetric, attenuation, sum, vectorized};
use kernel::{Batch, Kernel, Outputs};

pub(super) struct Votes<'a> {
    pairs: &'a Pairs,
    voting: Voting,
    /// One for each pair once expectation propagation has begun.
    sites: Vec<Site>,
}

/// Expectation propagation's stand-in for a pair's loss: `weight * loss(scale * gap + offset)`.
///
/// Averaged over the cavity distribution, a vote's probability is about that at the attenuated cavity
/// mean. This function has the slope and curvature of the Gaussian site that matches
/// those moments, and unlike that site it still suits a line search.
#[derive(Clone, Copy)]
struct Site {
    scale: f64,
    offset: f64,
    weight: f64,
    /// The reliability counts as `response * reliability + held`: a higher one is attenuated more.
    response: f64,
    held: f64,
}

impl Site {
    const EXACT: Self = Self { scale: 1.0, offset: 0.0, weight: 1.0, response: 1.0, held: 0.0 };
}

/// A batch, with what turned each gap into the kernel's `gap = reliability * seen`.
struct Gathered {
    batch: Batch,
    seen: [f64; BATCH],
    scale: [f64; BATCH],
    reliability: [f64; BATCH],
    response: [f64; BATCH],
}

impl<'a> Votes<'a> {
    pub(super) fn new(pairs: &'a Pairs, voting: &Voting) -> Self {
        Self { pairs, voting: voting.clone(), sites: Vec::new() }
    }

    fn width(&self) -> usize {
        self.voting.size() + self.voting.raters.min(1)
    }

    #[inline(always)]
    fn gather(&self, range: Range<usize>, at: Point) -> Gathered {
        let (pairs, ones) = (self.pairs, [1.0; BATCH]);
        let mut all = Gathered {
            batch: Batch::EMPTY,
            seen: [0.0; BATCH],
            scale: ones,
            reliability: ones,
            response: ones,
        };
        let ends = pairs.left[range.clone()].iter().zip(&pairs.right[range.clone()]);
        for (gap, (&left, &right)) in all.seen.iter_mut().zip(ends) {
            *gap = at.scores[left as usize] - at.scores[right as usize];
        }
        for (counts, given) in all.batch.counts.iter_mut().zip(&pairs.counts) {
            counts[..range.len()].copy_from_slice(&given[range.clone()]);
        }
        if !at.raters.is_empty() {
            let raters = all.reliability.iter_mut().zip(&pairs.rater[range.clone()]);
            raters.for_each(|(reliability, &rater)| *reliability = at.raters[rater as usize]);
        }
        for (index, site) in (0..BATCH).zip(self.sites.get(range).unwrap_or_default()) {
            all.seen[index] = site.scale * all.seen[index] + site.offset;
            (all.scale[index], all.response[index]) = (site.scale, site.response);
            all.reliability[index] = site.response * all.reliability[index] + site.held;
            all.batch.counts.iter_mut().for_each(|counts| counts[index] *= site.weight);
        }
        all.batch.gap = std::array::from_fn(|index| all.reliability[index] * all.seen[index]);
        all
    }

    /// Adds a batch to the sums, and writes its terms.
    #[inline(always)]
    fn add_batch(
        &self,
        (first, inputs, outputs): (usize, &Gathered, &Outputs),
        order: Order,
        sums: &mut KindSums,
        terms: &mut [f64],
    ) {
        let free = &self.voting.free;
        sums.loss += sum(&outputs.loss);
        for (row, &index) in free.iter().enumerate() {
            sums.common.gradient[row] += sum(&outputs.gradient[index]);
            for (column, &other) in free[..=row].iter().enumerate() {
                *sums.common.hessian.at(row, column) += sum(&outputs.hessian[index][other]);
            }
        }
        for (at, term) in (0..BATCH).zip(terms.chunks_exact_mut(2 + self.width())) {
            let (slope, curvature) = (outputs.slope[at], outputs.curvature[at]);
            let (seen, rate) =
                (inputs.seen[at] * inputs.response[at], inputs.reliability[at] * inputs.scale[at]);
            (term[0], term[1]) = (slope * rate, curvature * rate * rate);
            for (entry, &index) in term[2..].iter_mut().zip(free) {
                *entry = match order {
                    Order::First => outputs.gradient[index][at],
                    _ => outputs.cross[index][at] * rate,
                };
            }
            if self.voting.raters > 0 {
                term[2 + free.len()] = match order {
                    Order::First => slope * seen,
                    Order::GaussNewton => curvature * seen * rate,
                    Order::Exact => {
                        curvature * seen * rate + slope * inputs.scale[at] * inputs.response[at]
                    }
                };
                let rater = self.pairs.rater[first + at] as usize;
                let own = &mut sums.raters[rater * (2 + free.len())..];
                own[0] += slope * seen;
                own[1] += curvature * seen * seen;
                for (total, &index) in own[2..].iter_mut().zip(free) {
                    *total += outputs.cross[index][at] * seen;
                }
            }
        }
    }
}

impl<'a> Kind<'a> for Votes<'a> {
    fn pattern(&self, place: &Place) -> Pattern<'a> {
        let mut parameters = Vec::with_capacity(self.pairs.len() * self.width());
        for pair in 0..self.pairs.len() {
            parameters.extend(place.common.clone().map(|at| at as u32));
            if !place.raters.is_empty() {
                parameters.push(place.raters.start as u32 + self.pairs.rater[pair]);
            }
        }
        Pattern { predictors: Predictors::Gaps(self.pairs), width: self.width(), parameters }
    }

    fn evaluate(&self, at: Point, order: Order, terms: &mut [f64]) -> Option<KindSums> {
        let (kernel, size) = (Kernel::new(self.voting.unpack(at.common)), self.voting.size());
        let of_chunk = |chunk: Range<usize>, terms: &mut [f64]| {
            let mut sums = KindSums {
                loss: 0.0,
                common: Curve { gradient: vec![0.0; size], hessian: Symmetric::dense(size) },
                raters: vec![0.0; self.voting.raters * (2 + size)],
            };
            let mut batches = terms.chunks_mut(BATCH * (2 + self.width()));
            let mut outputs = Outputs::ZERO;
            for first in chunk.clone().step_by(BATCH) {
                let terms = batches.next().unwrap_or_default();
                vectorized(
                    #[inline(always)]
                    || {
                        let inputs = self.gather(first..chunk.end.min(first + BATCH), at);
                        match order {
                            Order::GaussNewton => kernel.run::<true>(&inputs.batch, &mut outputs),
                            _ => kernel.run::<false>(&inputs.batch, &mut outputs),
                        }
                        self.add_batch((first, &inputs, &outputs), order, &mut sums, terms);
                    },
                );
            }
            sums
        };
        by_chunk(self.pairs.len(), terms, of_chunk).into_iter().reduce(Merge::merged)
    }

    fn add_slopes(&self, at: Point, by_item: &mut [[f32; 2]], by_pair: &mut Vec<[f32; 2]>) {
        if self.pairs.len() == 0 {
            return;
        }
        let kernel = Kernel::new(self.voting.unpack(at.common));
        by_pair.resize(self.pairs.len(), [0.0; 2]);
        let batches = by_pair.par_chunks_mut(BATCH).enumerate().with_min_len(CHUNK / BATCH);
        batches.for_each(|(index, slopes)| {
            vectorized(
                #[inline(always)]
                || {
                    let all = self.gather(index * BATCH..index * BATCH + slopes.len(), at);
                    for (at, own) in (0..BATCH).zip(slopes) {
                        let [slope, curvature] =
                            kernel.slope(all.batch.gap[at], all.batch.counts(at));
                        let rate = all.reliability[at];
                        *own = [(rate * slope) as f32, (rate * rate * curvature) as f32];
                    }
                },
            );
        });
        by_item.par_iter_mut().enumerate().with_min_len(CHUNK).for_each(|(item, own)| {
            for edge in self.pairs.incidence.of(item) {
                let [slope, curvature] = by_pair[edge.pair()];
                *own =
                    [own[0] + if edge.is_from_left() { slope } else { -slope }, own[1] + curvature];
            }
        });
    }

    /// Each vote is a site of its own, so a pair should have votes of one outcome only.
    fn propagate(&mut self, at: Point, cavity: &(dyn Fn(usize, f64) -> [f64; 2] + Sync)) {
        /// A vote without ties cannot take more than 0.64 of the cavity's variance.
        const MOST_EXPLAINED: f64 = 0.75;
        let (model, pairs) = (self.voting.unpack(at.common), self.pairs);
        let kernel = Kernel::new(model);
        self.sites.resize(pairs.len(), Site::EXACT);
        self.sites.par_iter_mut().enumerate().with_min_len(CHUNK).for_each(|(pair, site)| {
            let vote = pairs.get(pair);
            let share = vote.total().recip().min(1.0);
            let [mean, variance] = cavity(pair, share);
            let reliability = at.raters.get(vote.rater as usize).copied().unwrap_or(1.0);
            let attenuation = attenuation((model.sharpness * reliability).powi(2) * variance);
            let (rate, counts) =
                (attenuation * reliability, [vote.left_votes, vote.right_votes, vote.ties]);
            let [slope, curvature] = kernel.slope(rate * mean, counts.map(|count| share * count));
            let weight = 1.0 - (variance * rate * rate * curvature).min(MOST_EXPLAINED);
            let tilted_mean = mean - variance * rate * slope;
            let scale = attenuation / weight;
            let (offset, response) =
                (attenuation * mean - scale * tilted_mean, attenuation * attenuation);
            *site = Site { scale, offset, weight, response, held: (1.0 - response) * reliability };
        });
    }
}
