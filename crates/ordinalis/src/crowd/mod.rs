//! Work on the items that the evidence is about, rather than on new ones: their own grades, what
//! those add up to, and what to ask about them next.

mod alpha;
mod choose;
mod estimate;
mod fill;
mod levels;
mod plan;
mod rank;
mod suggest;

pub use estimate::{Estimand, Estimate, Estimates, estimate};
pub use fill::{Filled, fill};
pub use plan::{Budget, Plan, Purchase, plan};
pub use rank::{Leaderboard, RankSettings, RaterFit, ScoreUnit, Standing, StandingFlag, rank};
pub use suggest::{Ask, Suggestions, suggest};

use serde::{Deserialize, Serialize};

use crate::base::{Notice, Progress, Result};
use crate::data::Dataset;
use crate::evidence::{Cumulative, Evidence};
use crate::features::Schema;
use crate::solve::{Posterior, Task};

/// The settings of [`fill`], [`suggest`], [`estimate`] and [`plan`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FillSettings {
    /// Columns to treat as categories although they hold numbers or mostly different values.
    pub categorical: Vec<String>,
    /// Columns of free text.
    pub text: Vec<String>,
    /// A pretrained encoder that reads those for their meaning too: its name on Hugging Face, or a
    /// folder. `ordinalis_io::enable_encoders` must have been called.
    pub encoder: Option<String>,
    /// Whether votes have a bias towards one side. `None` fits one if the sides look drawn at random.
    pub position_bias: Option<bool>,
    /// The seed of the random draws behind standard errors and suggestions.
    pub seed: u64,
}

impl FillSettings {
    /// Fits the items' scores, and gives what `read` makes of the fit, with the fit's notices.
    fn with_fit<T>(
        &self,
        data: &Dataset,
        progress: &Progress,
        read: impl FnOnce(&Posterior, &Evidence) -> Result<T>,
    ) -> Result<(T, Vec<Notice>)> {
        let mut notices = Vec::from_iter(data.judgement_notices());
        let mut schema = Schema::infer(&data.items, &self.categorical, &self.text, progress)?;
        schema.join_lists(&data.items, &mut notices)?;
        schema.add_embeddings(&data.items, self.encoder.as_deref(), &mut notices, progress)?;
        let features = schema.encode_with(&data.items, &mut notices, progress)?;
        let mut evidence = Evidence::of(data);
        notices.extend(evidence.settle_sides(self.position_bias));
        notices.extend(evidence.notices(evidence.scale(data), !schema.fields.is_empty()));
        let task = Task {
            schema: &schema,
            features: &features,
            evidence: &evidence,
            keys: &data.keys,
            seed: self.seed,
            progress,
        };
        Posterior::of_items(&task, |posterior| {
            notices.extend(posterior.agreement().and_then(|agreement| agreement.warning()));
            notices.extend(posterior.reversal().filter(|notice| !notices.contains(notice)));
            notices.extend(unconverged(posterior));
            Ok((read(posterior, &evidence)?, notices))
        })
    }
}

/// The node of the threshold that is nearest to a score, given the thresholds and the node of the first.
fn nearest_threshold(
    (Cumulative { thresholds, .. }, first): &(Cumulative, usize),
    score: f64,
) -> Option<usize> {
    let above = thresholds.partition_point(|&threshold| threshold < score);
    let around = above.saturating_sub(1)..thresholds.len().min(above + 1);
    let distance = |&at: &usize| (thresholds[at] - score).abs();
    Some(first + around.min_by(|a, b| distance(a).total_cmp(&distance(b)))?)
}

/// A warning for a fit that did not come to rest.
fn unconverged(posterior: &Posterior) -> Option<Notice> {
    (!posterior.converged())
        .then(|| Notice::warning("the fit did not converge, so the scores are rough"))
}
