//! Work on the items that the evidence is about, rather than on new ones: their own grades, their
//! raters, and what to ask about them next.

mod choose;
mod fill;
mod raters;
mod suggest;

pub use fill::{Filled, fill};
pub use raters::{Flag, Rater};
pub(crate) use raters::{RaterTable, fit_raters};
pub use suggest::{Ask, Suggestions, suggest};

use serde::{Deserialize, Serialize};

use crate::base::{Notice, Progress, Result};
use crate::data::Dataset;
use crate::evidence::Evidence;
use crate::features::Schema;
use crate::learn::latent::{Latent, LatentSettings};

/// The settings of [`fill`] and [`suggest`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FillSettings {
    /// Columns to treat as categories although they hold numbers or mostly different values.
    pub categorical: Vec<String>,
    /// Columns of free text.
    pub text: Vec<String>,
    /// The seed of the random draws behind standard errors and suggestions.
    pub seed: u64,
}

impl FillSettings {
    /// Fits the items' scores, and gives what `read` makes of the fit, with the fit's notices.
    fn with_fit<T>(
        &self,
        data: &Dataset,
        progress: &Progress,
        read: impl FnOnce(&Latent) -> Result<T>,
    ) -> Result<(T, Vec<Notice>)> {
        let mut notices = Vec::new();
        let schema = Schema::infer(&data.items, &self.categorical, &self.text, progress)?;
        let features = schema.encode_with(&data.items, &mut notices, progress)?;
        let evidence = Evidence::of(data);
        notices.extend(evidence.notices(evidence.scale(data), !schema.fields.is_empty()));
        let settings = LatentSettings { seed: self.seed, ..Default::default() };
        let fit = Latent::fit(&features, evidence, settings, progress)?;
        if fit.evidence.has_grades() && fit.evidence.has_votes() {
            let reversal = fit.evidence.reversal(&fit.scores);
            notices.extend(reversal.filter(|notice| !notices.contains(notice)));
        }
        if !fit.converged {
            notices.push(Notice::warning("the fit did not converge, so the scores are rough"));
        }
        Ok((read(&fit)?, notices))
    }
}
