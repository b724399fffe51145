//! From a score to the probability of each grade: `P(Y <= k) = logistic(threshold_k - score)`.

use serde::{Deserialize, Serialize};

use crate::base::{Result, ensure_intact};
use crate::num::{logistic, vectorized};

/// Fitted thresholds between the grades that occurred in training.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cumulative {
    /// The length of the scale; zero for a model that gives scores only.
    pub(crate) grades: usize,
    /// The positions of the grades that occurred. The others have probability zero.
    pub(crate) present: Vec<u16>,
    /// Rising, and one fewer than `present`.
    pub(crate) thresholds: Vec<f64>,
}

impl Cumulative {
    /// Writes one row of probabilities for each score.
    pub(crate) fn probabilities(&self, scores: &[f64], rows: &mut [f64]) {
        // F(u) - F(l) = F(u) (1 - F(l)) (1 - e^(l - u)): no factor cancels, so both tails are right.
        let bounds = padded(&self.thresholds);
        let mut column = vec![0.0; scores.len()];
        rows.fill(0.0);
        for (&grade, bounds) in self.present.iter().zip(bounds.windows(2)) {
            let (lower, upper) = (bounds[0], bounds[1]);
            let width = -(lower - upper).exp_m1();
            vectorized(
                #[inline(always)]
                || {
                    for (probability, score) in column.iter_mut().zip(scores) {
                        *probability = logistic(upper - score) * logistic(score - lower) * width;
                    }
                },
            );
            for (row, &probability) in rows.chunks_exact_mut(self.grades).zip(&column) {
                row[usize::from(grade)] = probability;
            }
        }
    }

    pub(crate) fn median(&self, score: f64) -> u16 {
        self.present[self.thresholds.partition_point(|&threshold| threshold < score)]
    }

    /// The same model for scores that are `shift` higher.
    pub(crate) fn shifted(mut self, shift: f64) -> Self {
        self.thresholds.iter_mut().for_each(|threshold| *threshold += shift);
        self
    }

    /// The name of each threshold, such as `low|mid`.
    pub(crate) fn names(&self, labels: &[String]) -> Vec<String> {
        let name = |pair: &[u16]| {
            format!("{}|{}", labels[usize::from(pair[0])], labels[usize::from(pair[1])])
        };
        self.present.windows(2).map(name).collect()
    }

    pub(crate) fn validate(&self, grades: usize) -> Result<()> {
        let fits_scale = self.grades == grades
            && self.present.is_empty() == (grades == 0)
            && self.present.is_sorted_by(|a, b| a < b)
            && self.present.iter().all(|&grade| usize::from(grade) < grades)
            && self.thresholds.len() == self.present.len().saturating_sub(1);
        ensure_intact(fits_scale, "its thresholds do not fit its scale")?;
        ensure_intact(self.thresholds.is_sorted(), "its thresholds do not rise")
    }
}

/// The thresholds between minus and plus infinity, so that grade `k` lies between `k` and `k + 1`.
pub(super) fn padded(thresholds: &[f64]) -> Vec<f64> {
    [&[f64::NEG_INFINITY], thresholds, &[f64::INFINITY]].concat()
}
