//! Putting scores on one scale.

use serde::{Deserialize, Serialize};

use super::sum;

/// The mean of some scores, and the inverse of their spread or zero if they have none.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Standard {
    pub(crate) centre: f64,
    pub(crate) scale: f64,
}

impl Standard {
    pub(crate) fn of(scores: &[f64]) -> Self {
        let count = scores.len() as f64;
        let centre = sum(scores) / count;
        Self::new(centre, scores.iter().map(|s| (s - centre).powi(2)).sum::<f64>() / count)
    }

    pub(crate) fn new(centre: f64, variance: f64) -> Self {
        let spread = variance.sqrt();
        Self {
            centre,
            scale: if spread > 1e-6 * centre.abs() + 1e-12 { 1.0 / spread } else { 0.0 },
        }
    }

    pub(crate) fn apply(self, score: f64) -> f64 {
        (score - self.centre) * self.scale
    }
}
