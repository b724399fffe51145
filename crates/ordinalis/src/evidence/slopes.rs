//! The cheap derivatives that trees and networks follow, and the refit of the parameters between
//! their steps.

use rayon::prelude::*;

use super::cumulative::padded;
use super::grade_terms::{self, CHUNK};
use super::{Likelihood, Parameters, vote_terms};
use crate::base::{Progress, Result};
use crate::num::newton::{Curve, Objective, Search, Stop};

/// For each item, the loss's slope by its score and a curvature that is never negative.
#[derive(Default)]
pub(crate) struct Slopes {
    pub(crate) by_item: Vec<[f32; 2]>,
    by_pair: Vec<[f32; 2]>,
}

impl Slopes {
    pub(crate) fn update(
        &mut self,
        likelihood: &Likelihood,
        scores: &[f64],
        parameters: &Parameters,
    ) {
        let Likelihood { observed, pairs, .. } = likelihood;
        self.by_item.resize(scores.len(), [0.0; 2]);
        self.by_pair.resize(pairs.len(), [0.0; 2]);
        vote_terms::slopes(pairs, scores, parameters.votes, &mut self.by_pair);
        let bounds = padded(&parameters.thresholds);
        self.by_item.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, slopes)| {
            let first = chunk * CHUNK;
            slopes.fill([0.0; 2]);
            if !self.by_pair.is_empty() {
                for (item, own) in (first..).zip(slopes.iter_mut()) {
                    *own = pairs.incidence.of(item).iter().fold(
                        [0.0; 2],
                        |[slope, curvature], edge| {
                            let [pair_slope, pair_curvature] = self.by_pair[edge.pair()];
                            [
                                slope + if edge.is_from_left() { pair_slope } else { -pair_slope },
                                curvature + pair_curvature,
                            ]
                        },
                    );
                }
            }
            let [start, end] = [first, first + CHUNK]
                .map(|item| observed.partition_point(|one| (one.item as usize) < item));
            grade_terms::add_slopes(&observed[start..end], scores, &bounds, first, slopes);
        });
    }
}

impl Likelihood<'_> {
    /// The parameters after at most `steps` Newton steps towards the best ones for these scores.
    pub(crate) fn refit(
        &self,
        scores: &[f64],
        parameters: &Parameters,
        steps: usize,
        progress: &Progress,
    ) -> Result<Parameters> {
        let mut objective = AtScores { likelihood: self, scores, curve: Curve::default() };
        let mut search = Search::start(&mut objective, self.pack(parameters))?;
        search.run(&mut objective, Stop { steps, ..Stop::ROUGH }, &progress.nested())?;
        Ok(self.unpack(&search.point))
    }
}

/// The loss as a function of the parameters alone.
struct AtScores<'a> {
    likelihood: &'a Likelihood<'a>,
    scores: &'a [f64],
    curve: Curve,
}

impl Objective for AtScores<'_> {
    fn value(&mut self, point: &[f64]) -> Result<f64> {
        let (loss, curve) = self.likelihood.evaluate(self.scores, point, &mut [], &mut []);
        self.curve = curve;
        Ok(loss)
    }

    fn curve(&mut self, _: &[f64]) -> Result<Curve> {
        Ok(std::mem::take(&mut self.curve))
    }
}
