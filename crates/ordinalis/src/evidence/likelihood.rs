//! The likelihood that every learner shares, and the parameters that it has besides the scores.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::observed::{compact, estimable};
use super::vote_terms::{self, PARAMETERS};
use super::{Cumulative, Evidence, Observed, Pairs, VoteModel};
use crate::base::{Result, ensure_setting};
use crate::num::{logistic, logit};

/// What the user has fixed about the votes; `None` is fitted.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VoteSettings {
    pub(crate) sharpness: Option<f64>,
    pub(crate) lapse: Option<f64>,
}

impl VoteSettings {
    pub(crate) fn check(self) -> Result<()> {
        let positive = |sharpness: f64| sharpness.is_finite() && sharpness > 0.0;
        ensure_setting(self.sharpness.is_none_or(positive), "sharpness", "above 0")?;
        ensure_setting(
            self.lapse.is_none_or(|lapse| (0.0..1.0).contains(&lapse)),
            "lapse",
            "at least 0 and below 1",
        )
    }

    /// With what is not fixed held at its plainest value, which makes the linear fit convex.
    pub(crate) fn held(self) -> Self {
        Self { sharpness: self.sharpness.or(Some(1.0)), lapse: self.lapse.or(Some(0.0)) }
    }
}

/// The likelihood's parameters besides the scores.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Parameters {
    pub(crate) thresholds: Vec<f64>,
    pub(crate) votes: VoteModel,
}

/// The mean and spread of a weak normal prior on each vote parameter. Votes without noise would
/// push the sharpness to infinity, and a few votes cannot tell lapses from low sharpness.
const PRIORS: [Option<(f64, f64)>; PARAMETERS] = [Some((0.0, 1.5)), None, Some((-3.0, 1.5)), None];

/// The negative log-likelihood of some evidence, as a function of the scores and the parameters.
pub(crate) struct Likelihood<'a> {
    pub(super) observed: Cow<'a, [Observed]>,
    pub(super) pairs: &'a Pairs,
    pub(crate) layout: Layout,
    /// Of likelihoods that will be added up, only one counts the priors.
    has_priors: bool,
}

/// Which parameters a likelihood has. It takes all the evidence to tell.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// The vote parameters that are fitted, as indices into [`PRIORS`].
    pub(super) free: Vec<usize>,
    grades: usize,
    present: Vec<u16>,
    initial_votes: VoteModel,
}

impl<'a> Likelihood<'a> {
    pub(crate) fn new(evidence: &'a Evidence, settings: VoteSettings) -> Self {
        let (observed, present) = estimable(&evidence.observed, evidence.grades);
        let [left, right, ties] =
            evidence.pairs.counts.each_ref().map(|counts| counts.iter().sum::<f64>());
        let tie_rate = if ties > 0.0 { (ties / (left + right + ties)).min(0.999) } else { 0.0 };
        let initial_votes = VoteModel {
            sharpness: settings.sharpness.unwrap_or(1.0),
            // At equal scores, this margin gives ties their overall rate.
            tie_margin: 2.0 * tie_rate.atanh(),
            lapse: settings.lapse.unwrap_or(0.05),
            tie_rate,
            position_bias: 0.0,
        };
        // Only grades give the scores a unit, so without them the sharpness stays where it is.
        let fitted = [
            settings.sharpness.is_none() && present.len() > 1,
            ties > 0.0,
            settings.lapse.is_none(),
            evidence.pairs.shuffled && left.min(right) > 0.0,
        ];
        let free = (0..PARAMETERS).filter(|&index| fitted[index] && left + right > 0.0).collect();
        let layout = Layout { free, grades: evidence.grades, present, initial_votes };
        Self { observed, pairs: &evidence.pairs, layout, has_priors: true }
    }

    /// One of the likelihoods that add up to that of a larger whole, which has this layout.
    pub(crate) fn of_part(evidence: &'a Evidence, layout: &Layout, has_priors: bool) -> Self {
        let mut observed = Cow::Borrowed(&evidence.observed[..]);
        if layout.present.len() < layout.grades {
            compact(observed.to_mut(), &layout.present);
        }
        Self { observed, pairs: &evidence.pairs, layout: layout.clone(), has_priors }
    }

    /// The grades, on the scale of those that occur.
    pub(crate) fn observed(&self) -> &[Observed] {
        &self.observed
    }

    /// The same likelihood without its grades and thresholds.
    pub(crate) fn votes_only(&self) -> Self {
        let layout = Layout { grades: 0, present: Vec::new(), ..self.layout.clone() };
        Self { observed: Cow::Borrowed(&[]), layout, ..*self }
    }

    /// One pair's slope by the gap between its scores. Those by the packed parameters of the votes are
    /// added to `by_parameters`.
    pub(crate) fn pair_slopes(
        &self,
        pair: usize,
        gap: f64,
        votes: VoteModel,
        by_parameters: &mut [f64],
    ) -> f64 {
        let (sums, term) = vote_terms::of_pair(self.pairs, pair, gap, votes);
        by_parameters
            .iter_mut()
            .zip(&self.layout.free)
            .for_each(|(slope, &index)| *slope += sums.gradient[index]);
        term.slope
    }

    /// The parameters that fit best when every score is zero.
    pub(crate) fn initial(&self) -> Parameters {
        let mut mass = vec![0.0; self.layout.present.len()];
        for one in self.observed.iter() {
            mass[usize::from(one.span.low)] += one.weight / 2.0;
            mass[usize::from(one.span.high)] += one.weight / 2.0;
        }
        let total: f64 = mass.iter().sum();
        // The floor keeps the thresholds finite and apart whatever the weights are.
        mass.iter_mut().for_each(|mass| *mass = (*mass / total).max(1e-9));
        let total: f64 = mass.iter().sum();
        let cumulative = mass.iter().scan(0.0, |below, mass| {
            *below += mass;
            Some(logit(*below / total))
        });
        Parameters {
            thresholds: cumulative.take(self.threshold_count()).collect(),
            votes: self.layout.initial_votes,
        }
    }

    pub(crate) fn threshold_count(&self) -> usize {
        self.layout.present.len().saturating_sub(1)
    }

    /// The length of a packed vector of parameters.
    pub(crate) fn parameter_count(&self) -> usize {
        self.threshold_count() + self.layout.free.len()
    }

    /// The thresholds, then the free vote parameters on scales without bounds.
    pub(crate) fn pack(&self, parameters: &Parameters) -> Vec<f64> {
        let VoteModel { sharpness, tie_margin, lapse, position_bias, .. } = parameters.votes;
        let unbounded = [sharpness.ln(), tie_margin.ln(), logit(lapse), position_bias];
        parameters
            .thresholds
            .iter()
            .copied()
            .chain(self.layout.free.iter().map(|&index| unbounded[index]))
            .collect()
    }

    /// Reads the parameters at the start of a packed vector.
    pub(crate) fn unpack(&self, packed: &[f64]) -> Parameters {
        let (thresholds, rest) = packed.split_at(self.threshold_count());
        let mut votes = self.layout.initial_votes;
        for (&index, &value) in self.layout.free.iter().zip(rest) {
            match index {
                0 => votes.sharpness = value.exp(),
                1 => votes.tie_margin = value.exp(),
                2 => votes.lapse = logistic(value),
                _ => votes.position_bias = value,
            }
        }
        Parameters { thresholds: thresholds.to_vec(), votes }
    }

    /// The negative log prior of the vote parameters, which the loss includes.
    pub(crate) fn prior_loss(&self, packed: &[f64]) -> f64 {
        let priors = self.layout.free.iter().zip(&packed[self.threshold_count()..]);
        priors
            .filter_map(|(&index, value)| {
                self.prior(index).map(|(mean, spread)| ((value - mean) / spread).powi(2) / 2.0)
            })
            .sum()
    }

    pub(super) fn prior(&self, index: usize) -> Option<(f64, f64)> {
        PRIORS[index].filter(|_| self.has_priors)
    }

    /// Where the logarithm of the sharpness is packed, if it is fitted.
    pub(crate) fn sharpness_index(&self) -> Option<usize> {
        (self.layout.free.first() == Some(&0)).then(|| self.threshold_count())
    }

    /// What turns scores into probabilities under these thresholds.
    pub(crate) fn cumulative(&self, thresholds: Vec<f64>) -> Cumulative {
        Cumulative { grades: self.layout.grades, present: self.layout.present.clone(), thresholds }
    }
}
