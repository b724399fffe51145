//! Comparisons as evidence. Each term depends on the gap between two scores, through
//! `d = sharpness * reliability * gap + position_bias + controls`.
//!
//! `votes`, `strengths` and `rankings` each have a likelihood of `d`. They share all else.

mod batch;
mod pairs;
mod rankings;
mod sides;
mod sites;
mod strengths;
mod sums;
mod votes;
mod voting;

use std::ops::Range;

use rayon::prelude::*;

pub(crate) use pairs::Pairs;
pub(crate) use sides::Sides;
pub(crate) use voting::{VoteModel, VoteSettings, Voting};

use super::kind::{
    BATCH, CHUNK, Cavities, Kind, KindSums, Order, Pattern, Place, Point, Predictors, by_chunk,
};
use crate::num::newton::Curve;
use crate::num::{Merge, Symmetric, vectorized};
use batch::{Batch, Local, Outputs};
use rankings::Ranking;
use sites::Site;
use strengths::Levels;
use sums::Evaluated;
use voting::Likelihoods;

pub(super) struct Comparisons<'a> {
    pairs: &'a Pairs,
    voting: Voting,
    /// The sizes of strength that have thresholds, and do not occur here.
    lacking: Vec<u8>,
    /// One for each pair once expectation propagation has begun.
    sites: Vec<Site>,
}

/// The terms that have one likelihood.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Votes,
    Strengths,
    Rankings,
}

/// A batch, with what turned each gap into the kernel's `gap = reliability * seen`.
struct Gathered {
    batch: Batch,
    seen: [f64; BATCH],
    scale: [f64; BATCH],
    reliability: [f64; BATCH],
    response: [f64; BATCH],
}

/// The likelihoods at a point, with the rankings' terms, which cannot be had a batch at a time.
struct Kernels<'k> {
    likelihoods: Likelihoods<'k>,
    ranked: Vec<[f64; 3]>,
}

impl<'a> Comparisons<'a> {
    pub(super) fn new(pairs: &'a Pairs, voting: &Voting) -> Self {
        let lacking = voting.levels.lacking_in(pairs);
        Self { pairs, voting: voting.clone(), lacking, sites: Vec::new() }
    }

    fn parts(&self) -> [(Part, Range<usize>); 3] {
        let (plain, voted) = (self.pairs.plain, self.pairs.voted().end);
        [
            (Part::Votes, 0..plain),
            (Part::Strengths, plain..voted),
            (Part::Rankings, voted..self.pairs.len()),
        ]
    }

    fn reliability(&self, pair: usize, at: Point) -> f64 {
        self.pairs
            .rater
            .get(pair)
            .and_then(|&rater| at.raters.get(rater as usize))
            .map_or(1.0, |one| *one)
    }

    /// What the controls add to a pair's `d`.
    #[inline(always)]
    fn controlled(&self, pair: usize, at: Point) -> f64 {
        let columns = self.pairs.controls.columns.iter();
        columns
            .zip(&at.common[self.voting.control_places()])
            .map(|(all, effect)| all[pair] * effect)
            .sum()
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
        if self.voting.controls > 0 {
            let shifts = all.batch.shift.iter_mut().zip(range.clone());
            shifts.for_each(|(shift, pair)| *shift = self.controlled(pair, at));
        }
        for (index, site) in (0..BATCH).zip(self.sites.get(range).unwrap_or_default()) {
            all.seen[index] = site.scale * all.seen[index] + site.offset;
            all.batch.shift[index] = site.scale * all.batch.shift[index] + site.shift;
            (all.scale[index], all.response[index]) = (site.scale, site.response);
            all.reliability[index] = site.response * all.reliability[index] + site.held;
            all.batch.counts.iter_mut().for_each(|counts| counts[index] *= site.weight);
        }
        all.batch.gap = std::array::from_fn(|index| all.reliability[index] * all.seen[index]);
        all
    }

    fn kernels<'k>(&'k self, at: Point<'k>) -> Kernels<'k> {
        let likelihoods = self.voting.likelihoods(at.common);
        let of_ranking = |ranking: &Ranking| {
            let (mut utilities, end) = (vec![0.0], ranking.first + ranking.size() - 1);
            for first in (ranking.first..end).step_by(BATCH) {
                let Batch { gap, shift, .. } = self.gather(first..end.min(first + BATCH), at).batch;
                let behind =
                    gap.iter().zip(shift).map(|(gap, shift)| -likelihoods.sharpness * gap - shift);
                utilities.extend(behind.take(end - first));
            }
            let weight = self.sites.get(ranking.first).map_or(1.0, |site| site.weight);
            ranking.evaluate(&utilities, weight * ranking.count)
        };
        let ranked =
            self.pairs.rankings.par_iter().with_min_len(64).flat_map_iter(of_ranking).collect();
        Kernels { likelihoods, ranked }
    }

    /// A strength's or a ranking's term, which is at `at` in a batch.
    fn local(&self, kernels: &Kernels, pair: usize, (batch, at): (&Batch, usize)) -> Local {
        match self.pairs.strengths.get(pair - self.pairs.plain) {
            Some(&size) => kernels.likelihoods.strength(
                size,
                [batch.gap[at], batch.shift[at]],
                batch.counts(at),
            ),
            None => {
                let [loss, slope, curvature] = kernels.ranked[pair - self.pairs.voted().end];
                Local {
                    loss,
                    first: [slope, 0.0, 0.0],
                    second: [[curvature, 0.0, 0.0], [0.0; 3], [0.0; 3]],
                }
            }
        }
    }

    fn evaluate_part(
        &self,
        (part, pairs): (Part, Range<usize>),
        (at, kernels, order): (Point, &Kernels, Order),
        terms: &mut [f64],
    ) -> Vec<KindSums> {
        let (size, Likelihoods { votes, sharpness, .. }) =
            (self.voting.size(), kernels.likelihoods);
        let is_gauss_newton = order == Order::GaussNewton;
        let of_chunk = |chunk: Range<usize>, terms: &mut [f64]| {
            let mut sums = KindSums {
                loss: 0.0,
                common: Curve { gradient: vec![0.0; size], hessian: Symmetric::dense(size) },
                raters: vec![0.0; self.voting.raters * (2 + size)],
            };
            let mut batches = terms.chunks_mut(BATCH * (2 + self.width()));
            let mut outputs = Outputs::ZERO;
            for first in chunk.clone().step_by(BATCH) {
                let range = pairs.start + first..pairs.start + chunk.end.min(first + BATCH);
                let terms = batches.next().unwrap_or_default();
                vectorized(
                    #[inline(always)]
                    || {
                        let inputs = self.gather(range.clone(), at);
                        match (part, is_gauss_newton) {
                            (Part::Votes, true) => votes.run::<true>(&inputs.batch, &mut outputs),
                            (Part::Votes, false) => votes.run::<false>(&inputs.batch, &mut outputs),
                            _ => (0..BATCH).for_each(|index| {
                                let pair = range.clone().nth(index);
                                let local = pair
                                    .map(|pair| self.local(kernels, pair, (&inputs.batch, index)));
                                let lead = [sharpness, sharpness * inputs.batch.gap[index]];
                                outputs.set(
                                    index,
                                    local.unwrap_or_default(),
                                    lead,
                                    [[1.0, 0.0]; 2],
                                    is_gauss_newton,
                                );
                            }),
                        }
                        let batch = Evaluated { part, inputs: &inputs, outputs: &outputs };
                        self.add_common(range.clone(), batch, &mut sums);
                        self.write_terms((range.start, order), batch, &mut sums, terms);
                    },
                );
            }
            sums
        };
        by_chunk(pairs.len(), terms, of_chunk)
    }

    /// Writes the slope and the curvature by the gap of some terms of one part.
    #[inline(always)]
    fn write_slopes(
        &self,
        (part, first): (Part, usize),
        (at, kernels): (Point, &Kernels),
        slopes: &mut [[f32; 2]],
    ) {
        let (all, likelihoods) =
            (self.gather(first..first + slopes.len(), at), kernels.likelihoods);
        let batch = &all.batch;
        let written = |index: usize, [slope, curvature]: [f64; 2], factor: f64| {
            let rate = factor * all.reliability[index];
            [(rate * slope) as f32, (rate * rate * curvature) as f32]
        };
        if part == Part::Votes {
            for (index, own) in (0..BATCH).zip(slopes) {
                let gap = [batch.gap[index], batch.shift[index]];
                *own = written(index, likelihoods.votes.slope(gap, batch.counts(index)), 1.0);
            }
            return;
        }
        for (index, own) in slopes.iter_mut().enumerate() {
            let local = self.local(kernels, first + index, (batch, index));
            *own = written(index, [local.first[0], local.second[0][0]], likelihoods.sharpness);
        }
    }
}

impl<'a> Kind<'a> for Comparisons<'a> {
    fn pattern(&self, place: &Place) -> Pattern<'a> {
        let voting = &self.voting;
        let are_alike = voting.thresholds().is_empty() && place.raters.is_empty();
        let listed = if are_alike { 1 } else { self.pairs.len() };
        let mut parameters = Vec::with_capacity(listed * self.width());
        let common = |at: usize| (place.common.start + at) as u32;
        for pair in 0..listed {
            parameters.extend((0..voting.free.len()).map(common));
            if !voting.thresholds().is_empty() {
                parameters.extend(self.thresholds_of(pair).map(|at| common(at.unwrap_or(0))));
            }
            parameters.extend(voting.control_places().map(common));
            if !place.raters.is_empty() {
                parameters.push(place.raters.start as u32 + self.pairs.rater[pair]);
            }
        }
        Pattern { predictors: Predictors::Gaps(self.pairs), width: self.width(), parameters }
    }

    fn evaluate(&self, at: Point, order: Order, mut terms: &mut [f64]) -> Option<KindSums> {
        let (places, stride) = (self.voting.thresholds(), 2 + self.width());
        let thresholds = Some(&at.common[places.clone()]).filter(|all| Levels::allow(all))?;
        let (kernels, mut sums) = (self.kernels(at), Vec::new());
        for (part, pairs) in self.parts() {
            let own = terms.split_off_mut(..pairs.len() * stride).unwrap_or_default();
            if !pairs.is_empty() || part == Part::Votes {
                sums.extend(self.evaluate_part((part, pairs), (at, &kernels, order), own));
            }
        }
        let mut sums = sums.into_iter().reduce(Merge::merged)?;
        for &size in &self.lacking {
            sums.loss +=
                self.voting.levels.keep_apart(thresholds, size, places.start, &mut sums.common);
        }
        Some(sums)
    }

    fn add_slopes(&self, at: Point, by_item: &mut [[f32; 2]], by_pair: &mut Vec<[f32; 2]>) {
        if self.pairs.len() == 0 {
            return;
        }
        let kernels = self.kernels(at);
        by_pair.resize(self.pairs.len(), [0.0; 2]);
        for (part, pairs) in self.parts() {
            let batches = by_pair[pairs.clone()].par_chunks_mut(BATCH).enumerate();
            batches.with_min_len(CHUNK / BATCH).for_each(|(index, slopes)| {
                vectorized(
                    #[inline(always)]
                    || {
                        self.write_slopes(
                            (part, pairs.start + index * BATCH),
                            (at, &kernels),
                            slopes,
                        )
                    },
                );
            });
        }
        by_item.par_iter_mut().enumerate().with_min_len(CHUNK).for_each(|(item, own)| {
            for edge in self.pairs.incidence.of(item) {
                let [slope, curvature] = by_pair[edge.pair()];
                *own =
                    [own[0] + if edge.is_from_left() { slope } else { -slope }, own[1] + curvature];
            }
        });
    }

    fn propagate(&mut self, at: Point, cavities: &Cavities) {
        self.sites = self.matched_sites(at, cavities);
    }
}
