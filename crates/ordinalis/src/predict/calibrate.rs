//! Probabilities for a score that no likelihood trained, or that saw too much of its own grades.

use serde::{Deserialize, Serialize};

use super::Forecast;
use crate::base::{Progress, Result};
use crate::evidence::{Cumulative, Evidence, Observed};
use crate::num::Standard;
use crate::solve::{Normal, Regression};

/// A cumulative link on one raw score: the latent score is `slope * raw`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Calibration {
    pub(crate) slope: f64,
    pub(crate) cumulative: Cumulative,
}

impl Calibration {
    /// A prior on the spread of the latent score that only keeps separated grades finite.
    pub(crate) const ANY_SLOPE: Normal = Normal::new(0.0, 6.0);

    /// Fits the slope and thresholds to observations whose items index `raw`. For honest
    /// probabilities, each raw score must come from a model that did not see that item's grade.
    pub(crate) fn fit(
        raw: &[f64],
        observed: &[Observed],
        grades: usize,
        progress: &Progress,
    ) -> Result<Self> {
        let raw: Vec<f64> = observed.iter().map(|one| raw[one.item as usize]).collect();
        let observed =
            observed.iter().zip(0..).map(|(one, item)| Observed { item, ..*one }).collect();
        Self::under(
            Self::ANY_SLOPE,
            &raw,
            &Evidence::new(raw.len(), grades, observed, std::iter::empty()),
            progress,
        )
    }

    /// The same for the grades of some evidence, under a prior on the slope by the standardised scores.
    pub(crate) fn under(
        prior: Normal,
        raw: &[f64],
        evidence: &Evidence,
        progress: &Progress,
    ) -> Result<Self> {
        let (grades, standard) = (evidence.without_votes(), Standard::of(raw));
        let items = grades.known_items();
        let inputs: Vec<f64> =
            items.iter().map(|&item| standard.apply(raw[item as usize])).collect();
        let grades = grades.take(&items);
        let mut fit = Regression::calibrate(&grades, (&inputs, prior), progress)?;
        if fit.weights()[0] < 0.0 {
            // Held-out scores without signal lean slightly against the grades; the model never should.
            fit = Regression::calibrate(
                &grades,
                (&vec![0.0; inputs.len()], Self::ANY_SLOPE),
                progress,
            )?;
        } else if prior.mean > 0.0 {
            fit = Regression::calibrate(
                &grades,
                (&inputs, prior.heavy_tailed(fit.weights()[0])),
                progress,
            )?;
        }
        let slope = fit.weights()[0].max(0.0) * standard.scale;
        Ok(Self {
            slope,
            cumulative: fit.layout.cumulative(&fit.point).shifted(slope * standard.centre),
        })
    }

    pub(crate) fn forecast(&self, mut raw: Vec<f64>) -> Forecast {
        raw.iter_mut().for_each(|score| *score *= self.slope);
        Forecast::of_scores(raw, &self.cumulative)
    }

    /// The same probabilities, for a learner whose raw score is the one to show.
    pub(crate) fn forecast_of_raw(&self, raw: Vec<f64>) -> Forecast {
        let probabilities = self.forecast(raw.clone()).probabilities();
        Forecast::of_table(raw, probabilities, self.cumulative.grades)
    }
}
