//! Which standard errors a fit gets.

use super::Inference;
use crate::base::{Notice, Result};
use crate::learn::linear::overdispersion::ItemEffects;
use crate::learn::linear::robust::{Errors, Sandwich};
use crate::learn::linear::{Intervals, StandardErrors};
use crate::solve::{MAX_PARAMETERS, Uncertainty};

/// Below so many clusters the sandwich is clearly too small.
const FEW_CLUSTERS: usize = 30;

impl Inference<'_> {
    /// `None` for the model's own.
    pub(super) fn standard_errors(
        &self,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<(Uncertainty, Errors)>> {
        let (Self { fitter, model, fit }, settings) = (self, self.fitter.settings);
        let asked = match settings.is_survey() {
            true => Some(StandardErrors::Survey),
            false => settings.errors.or(settings.cluster.as_ref().map(|_| StandardErrors::Cluster)),
        };
        let is_asked = asked.is_some_and(|errors| errors != StandardErrors::Model);
        let shares_items = fitter.terms.evidence.repeats_items();
        let is_default = settings.errors.is_none()
            && shares_items
            && fit.random.terms.is_empty()
            && model.penalty == Some(0.0)
            && model.point.len() <= MAX_PARAMETERS;
        let has_fractions =
            || fitter.terms.evidence.observed().iter().any(|one| one.weight.fract() != 0.0);
        let is_clustered = matches!(asked, Some(StandardErrors::Cluster | StandardErrors::Survey));
        if model.penalty == Some(0.0) && !is_clustered && !is_default && has_fractions() {
            notices.push(Notice::note(
                "the standard errors take the weights for counts; if they are a survey's, give them as sampling weights",
            ));
        }
        if !is_asked && !is_default {
            return Ok(None);
        }
        let Some(marginal) = &fit.marginal else {
            notices.extend(is_asked.then(|| Notice::warning(
                "a fit with text or judges, or with effects for items or groups beside a penalty, votes or raters, has no \
                 robust standard errors, so these are the model's",
            )));
            return Ok(None);
        };
        let problem = &fitter.problem(&model.shape);
        let sandwich = Sandwich::new(problem, (&fit.mode, marginal), fitter.survey_design());
        if !is_asked && !self.needs_clusters(&sandwich) {
            return Ok(None);
        }
        let has_rows_apart = !problem.evidence.has_votes() && model.groups.is_none();
        let asked = match asked {
            Some(StandardErrors::Survey) => fitter.survey_errors()?,
            Some(StandardErrors::Robust) if has_rows_apart => Errors::Robust,
            _ => Errors::Cluster { column: settings.cluster.clone(), clusters: 0 },
        };
        let measured = sandwich.measure(&asked, &model.uncertainty)?;
        notices.extend(measured.is_none().then(|| {
            Notice::warning(
                "the data is too small for robust standard errors, so these are the model's",
            )
        }));
        if let Some((_, Errors::Cluster { clusters: clusters @ ..FEW_CLUSTERS, .. })) = measured {
            notices.extend(is_asked.then(|| Notice::note(format!(
                "with only {clusters} clusters, intervals are too narrow and p-values too small; a random intercept does better"
            ))));
        }
        Ok(measured)
    }

    /// Whether errors are clustered by item when none are asked for. With few items the sandwich is
    /// itself noisy, so it takes clear evidence that the items have effects of their own.
    fn needs_clusters(&self, sandwich: &Sandwich) -> bool {
        const FEWEST_ITEMS: usize = 40;
        let may_differ = sandwich.problem.evidence.has_votes()
            && self.fitter.settings.intervals == Intervals::Wald;
        self.model.sample.rows >= FEWEST_ITEMS
            || may_differ
                && self
                    .model
                    .uncertainty
                    .covariance()
                    .is_some_and(|bread| ItemEffects::new(sandwich, &bread).are_clear)
    }
}
