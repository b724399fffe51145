//! How votes follow from scores: the parameters of that, and which of them are fitted.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Pairs;
use super::kernel::{Kernel, PARAMETERS};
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
}

/// How votes follow from scores.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct VoteModel {
    pub(crate) sharpness: f64,
    pub(crate) tie_margin: f64,
    pub(crate) lapse: f64,
    pub(crate) tie_rate: f64,
    /// The log-odds in favour of the left side between equal items.
    pub(crate) position_bias: f64,
}

impl VoteModel {
    /// The chances that a typical rater votes left, right or for a tie.
    pub(crate) fn chances(self, gap: f64) -> [f64; 3] {
        Kernel::new(self).chances(gap)
    }
}

impl fmt::Display for VoteModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sharpness {:.3}, lapse rate {:.1}%", self.sharpness, 100.0 * self.lapse)?;
        if self.tie_rate > 0.0 {
            write!(f, ", tie margin {:.3}", self.tie_margin)?;
        }
        if self.position_bias != 0.0 {
            write!(f, ", bias to the left {:.3}", self.position_bias)?;
        }
        Ok(())
    }
}

/// Which parameters of a [`VoteModel`] are fitted, and the values of the others.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Voting {
    /// Indices in the kernel's order.
    pub(super) free: Vec<usize>,
    pub(crate) initial: VoteModel,
    /// How many reliabilities are fitted.
    pub(crate) raters: usize,
}

impl Voting {
    pub(crate) fn new(pairs: &Pairs, settings: VoteSettings, scores_have_unit: bool) -> Self {
        let [left, right, ties] = pairs.counts.each_ref().map(|counts| counts.iter().sum::<f64>());
        let tie_rate = if ties > 0.0 { (ties / (left + right + ties)).min(0.999) } else { 0.0 };
        let initial = VoteModel {
            sharpness: settings.sharpness.unwrap_or(1.0),
            // At equal scores, this margin gives ties their overall rate.
            tie_margin: 2.0 * tie_rate.atanh(),
            lapse: settings.lapse.unwrap_or(0.05),
            tie_rate,
            position_bias: 0.0,
        };
        let fitted = [
            settings.sharpness.is_none() && scores_have_unit,
            ties > 0.0,
            settings.lapse.is_none(),
            pairs.shuffled && left.min(right) > 0.0,
        ];
        let free = (0..PARAMETERS).filter(|&index| fitted[index] && left + right > 0.0).collect();
        Self { free, initial, raters: 0 }
    }

    /// The number of common parameters.
    pub(crate) fn size(&self) -> usize {
        self.free.len()
    }

    /// Where the logarithm of the sharpness is packed, if it is fitted.
    pub(crate) fn sharpness(&self) -> Option<usize> {
        self.free.iter().position(|&index| index == 0)
    }

    /// Where the logit of the lapse rate is packed, if it is fitted.
    pub(crate) fn lapse(&self) -> Option<usize> {
        self.free.iter().position(|&index| index == 2)
    }

    /// The fitted parameters, on scales without bounds.
    pub(crate) fn pack(&self, votes: VoteModel) -> Vec<f64> {
        let VoteModel { sharpness, tie_margin, lapse, position_bias, .. } = votes;
        let unbounded = [sharpness.ln(), tie_margin.ln(), logit(lapse), position_bias];
        self.free.iter().map(|&index| unbounded[index]).collect()
    }

    pub(crate) fn unpack(&self, packed: &[f64]) -> VoteModel {
        let mut votes = self.initial;
        for (&index, &value) in self.free.iter().zip(packed) {
            match index {
                0 => votes.sharpness = value.exp(),
                1 => votes.tie_margin = value.exp(),
                2 => votes.lapse = logistic(value),
                _ => votes.position_bias = value,
            }
        }
        votes
    }
}
