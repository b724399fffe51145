//! One round of fitting what the scores depend on: the priors, the sharpness and the raters.
//!
//! Each gains by letting the scores overfit, so each is charged for the directions that it lets the
//! data determine, as in MacKay's evidence framework.

use super::columns::{Block, Columns};
use super::raters::Say;
use super::system::System;
use super::{Draws, Latent};
use crate::base::{Progress, Result};
use crate::evidence::Evidence;
use crate::num::dot;

/// The variance of a normal prior.
#[derive(Clone, Copy)]
pub(super) struct PriorVariance {
    pub(super) variance: f64,
    /// What it is expected to be before any data; `None` if it is held.
    expected: Option<f64>,
}

impl PriorVariance {
    const NEGLIGIBLE: Self = Self { variance: 1e-12, expected: None };

    /// Those of the items' own parts and of each block, which share a variance of 4 in the scores.
    pub(super) fn initial(
        columns: &Columns,
        evidence: &Evidence,
        penalty: Option<f64>,
    ) -> (Self, Vec<Self>) {
        if let Some(penalty) = penalty {
            let held = Self { variance: 1.0 / penalty, expected: None };
            return (Self::NEGLIGIBLE, vec![held; columns.blocks.len()]);
        }
        let varying = columns.blocks.iter().filter(|block| block.size > 1e-20).count();
        // One grade an item cannot tell the item's own part from the noise of grading.
        let repeated = evidence.observed.windows(2).any(|two| two[0].item == two[1].item);
        let has_own = evidence.has_votes() || repeated || varying == 0 || !evidence.has_grades();
        let share = 4.0 / (varying + usize::from(has_own)) as f64;
        let fitted = |size: f64| match size > 1e-20 {
            true => Self { variance: share / size, expected: Some(share / size) },
            false => Self::NEGLIGIBLE,
        };
        (fitted(has_own.into()), columns.blocks.iter().map(|block| fitted(block.size)).collect())
    }

    pub(super) fn is_negligible(self) -> bool {
        self.expected.is_none()
    }

    /// Moves to the variance under which the data is likelier, given the sum of the squared estimates
    /// and how many the data determines. Gives the relative change, less if few estimates feel it.
    fn update(&mut self, squares: f64, determined: f64) -> f64 {
        /// As how many estimates the expected variance counts.
        const WEIGHT: f64 = 1.0;

        let Some(expected) = self.expected else { return 0.0 };
        let likelier = (squares + WEIGHT * expected) / (determined + WEIGHT);
        (std::mem::replace(&mut self.variance, likelier) / likelier).ln().abs() / 2.0
    }

    fn scale(&mut self, factor: f64) {
        if let Some(expected) = &mut self.expected {
            *expected *= factor * factor;
            self.variance *= factor * factor;
        }
    }
}

impl Latent<'_> {
    /// Gives the largest relative change. The tension is out of date afterwards.
    pub(super) fn tune(&mut self, progress: &Progress) -> Result<f64> {
        let system = self.system();
        let draws = self.rough_draws(&system, progress)?;
        let own = (dot(&self.point.own, &self.point.own), draws.determined_own(&system));
        let of_block = |(index, block): (usize, &Block)| {
            let weights = self.point.weights[block.range.clone()].iter().zip(&block.excess);
            let squares = weights.map(|(weight, excess)| excess * weight * weight).sum::<f64>();
            (squares, draws.determined_weights(index))
        };
        let blocks: Vec<_> = self.columns.blocks.iter().enumerate().map(of_block).collect();
        let stretch = self.likelier_stretch(&draws, &blocks);
        let (of_voters, of_raters) = (self.say_of_voters(&draws), self.say_of_raters(&system));
        drop(system);

        let mut changes = vec![stretch.ln().abs(), self.own_spread.update(own.0, own.1)];
        for (spread, (squares, determined)) in self.block_spreads.iter_mut().zip(blocks) {
            changes.push(spread.update(squares, determined));
        }
        if !of_voters.is_empty() {
            changes.push(self.reliability.update(&of_voters));
            self.normalise_reliability();
        }
        if !of_raters.is_empty() {
            changes.push(self.severity.update(&of_raters));
            let shift = self.severity.recentre();
            self.point.parameters.thresholds.iter_mut().for_each(|threshold| *threshold -= shift);
        }
        self.stretch(stretch);
        self.point.parameters.votes.sharpness /= stretch;
        self.apply_raters();
        Ok(changes.into_iter().fold(0.0, f64::max))
    }

    fn fits_sharpness(&self) -> bool {
        self.settings.votes.sharpness.is_none()
            && self.evidence.has_votes()
            && !self.point.parameters.thresholds.is_empty()
    }

    /// The factor on all scores, thresholds and priors, and against the sharpness, under which the
    /// grades are likelier. The votes do not feel it.
    fn likelier_stretch(&self, draws: &Draws, blocks: &[(f64, f64)]) -> f64 {
        /// The inverse variance of the prior on the logarithm of the sharpness.
        const PRIOR: f64 = 1.0 / (1.5 * 1.5);

        if !self.fits_sharpness() {
            return 1.0;
        }
        let (tension, parameters) = (&self.tension, &self.point.parameters);
        let nodes = [&self.scores[..], &parameters.thresholds].concat();
        let mut slope = dot(&parameters.thresholds, &tension.by_node[self.scores.len()..])
            - PRIOR * parameters.votes.sharpness.ln()
            - parameters.thresholds.len() as f64;
        for (one, [by_score, _]) in &tension.by_grade {
            slope += by_score * one.seen_score(&self.scores);
        }
        let mut curvature = PRIOR;
        for spring in self.evidence.pairs.len()..tension.springs.len() {
            let (left, right, stiffness) = tension.springs.get(spring);
            let determined = f64::from(stiffness) * draws.of_gap(left, right);
            slope += determined;
            curvature += determined + f64::from(stiffness) * (nodes[left] - nodes[right]).powi(2);
        }
        // A penalty that the user has fixed is not stretched with the weights.
        for (&(squares, determined), penalty) in
            blocks.iter().zip(self.settings.penalty.iter().cycle())
        {
            slope += penalty * squares - determined;
            curvature += 2.0 * penalty * squares;
        }
        (-slope / curvature).clamp(-0.5, 0.5).exp()
    }

    fn stretch(&mut self, factor: f64) {
        let point = &mut self.point;
        let thresholds = &mut point.parameters.thresholds;
        for values in [&mut point.weights, &mut point.own, thresholds, &mut self.scores] {
            values.iter_mut().for_each(|value| *value *= factor);
        }
        self.block_spreads.iter_mut().for_each(|spread| spread.scale(factor));
        self.own_spread.scale(factor);
        self.severity.scale(factor);
        if self.settings.hold_raters {
            self.evidence.observed.iter_mut().for_each(|one| one.severity *= factor as f32);
        }
    }

    fn say_of_voters(&self, draws: &Draws) -> Vec<Say> {
        let mut says = vec![Say::default(); self.reliability.values.len()];
        let pairs = &self.evidence.pairs;
        for (pair, &rater) in pairs.rater.iter().enumerate() {
            let Some(say) = says.get_mut(rater as usize) else { break };
            let (left, right, stiffness) = self.tension.springs.get(pair);
            let (gap, doubt) = (self.scores[left] - self.scores[right], draws.of_gap(left, right));
            let (reliability, stiffness) = (pairs.reliability_of(pair), f64::from(stiffness));
            // The second term is the charge for the vote's own pull on the gap.
            say.slope +=
                (f64::from(self.tension.by_pair[pair]) * gap + stiffness * doubt) / reliability;
            say.curvature += stiffness * (gap * gap + doubt) / reliability.powi(2);
            say.information += stiffness * gap * gap / reliability.powi(2);
        }
        says
    }

    fn say_of_raters(&self, system: &System) -> Vec<Say> {
        let mut says = vec![Say::default(); self.severity.values.len()];
        for &(one, [slope, curvature]) in &self.tension.by_grade {
            if let Some(say) = says.get_mut(one.rater as usize) {
                let followed = curvature * f64::from(system.inverse_diagonal[one.item as usize]);
                say.slope -= slope;
                say.curvature += curvature;
                say.information += curvature * (1.0 - followed).max(0.0);
            }
        }
        says
    }

    /// Makes 1 the reliability of a typical vote that is not random, and moves the difference into
    /// the sharpness or, where that is held, into the scores.
    fn normalise_reliability(&mut self) {
        let (mut squares, mut sizes) = (0.0, 0.0);
        for vote in self.evidence.pairs.iter() {
            let reliability = self.reliability.values[vote.rater as usize];
            squares += vote.total() * reliability * reliability;
            sizes += vote.total() * reliability.abs();
        }
        let typical = squares / sizes;
        self.reliability.scale(1.0 / typical);
        if self.fits_sharpness() {
            self.point.parameters.votes.sharpness *= typical;
        } else if self.point.parameters.thresholds.is_empty() {
            self.stretch(typical);
        }
    }
}
