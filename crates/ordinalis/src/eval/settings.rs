//! What the user chooses before a comparison.

use serde::Serialize;

use crate::base::{Result, ensure_setting};
use crate::metrics::Metric;

/// How an [`Experiment`](super::Experiment) is run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CompareSettings {
    /// The number of folds.
    pub folds: usize,
    /// The seed of the folds and of the simulated votes.
    pub seed: u64,
    /// The metrics whose tests and tables by data set are printed. The first ranks the models.
    pub metrics: Vec<Metric>,
    /// Trades most of each fold's training grades for simulated votes.
    pub simulate_pairs: Option<Simulation>,
}

/// The experiment of Tang, Pérez-Fernández and De Baets (2020). A few training items keep their
/// grades. The others form pairs of different grades, in which the higher item wins a share of the
/// vote that is drawn evenly from one half to one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Simulation {
    /// The share of the training items that keep their grades. At least five do.
    pub graded_share: f64,
    /// The number of pairs, as a multiple of the items that lose their grades.
    pub pairs_per_item: f64,
}

impl Default for CompareSettings {
    fn default() -> Self {
        let metrics = vec![Metric::Mae, Metric::ZeroOne, Metric::CIndex];
        Self { folds: 10, seed: 0, metrics, simulate_pairs: None }
    }
}

impl Default for Simulation {
    fn default() -> Self {
        Self { graded_share: 0.05, pairs_per_item: 5.0 }
    }
}

impl CompareSettings {
    pub(super) fn check(&self) -> Result<()> {
        ensure_setting(self.folds >= 2, "folds", "2 or more")?;
        ensure_setting(!self.metrics.is_empty(), "metrics", "one name or more")?;
        let Some(Simulation { graded_share: share, pairs_per_item: pairs }) = self.simulate_pairs
        else {
            return Ok(());
        };
        ensure_setting(
            share > 0.0 && share < 1.0,
            "the graded share",
            "between 0 and 1, as in 0.05",
        )?;
        ensure_setting(
            pairs > 0.0 && pairs <= 1000.0,
            "the pairs per item",
            "above 0 and at most 1000",
        )
    }
}
