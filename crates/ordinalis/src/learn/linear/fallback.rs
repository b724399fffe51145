//! What is fitted instead when the likelihood has no maximum.

use super::{LinearFit, LinearSettings};
use crate::base::{Error, Notice, Result};
use crate::solve::Penalty;

/// A model or, if its likelihood has no maximum, the cause.
pub(super) type Attempt<T = LinearFit> = Result<T, String>;

/// The attempt's model under these settings. If there is none, that without lapses, and failing
/// that the one under a penalty.
pub(super) fn with_fallback(
    settings: &LinearSettings,
    has_votes: bool,
    notices: &mut Vec<Notice>,
    attempt: impl Fn(&LinearSettings, &mut Vec<Notice>) -> Result<Attempt>,
) -> Result<LinearFit> {
    let converged = |attempt: &Attempt| attempt.as_ref().is_ok_and(|model| model.ending.converged);
    let mut said = Vec::new();
    let mut outcome = attempt(settings, &mut said)?;
    // A fitted lapse rate can put every upset down to guessing, and so let the scores run away.
    let may_run_away =
        has_votes && settings.lapse.is_none() && settings.penalty == Penalty::Fixed(0.0);
    if may_run_away && !converged(&outcome) {
        let mut instead = vec![Notice::note(
            "these votes cannot tell guesses from close calls, so the fit used lapse=0",
        )];
        let attentive =
            attempt(&LinearSettings { lapse: Some(0.0), ..settings.clone() }, &mut instead)?;
        if converged(&attentive) {
            (outcome, said) = (attentive, instead);
        }
    }
    if let Err(cause) = &outcome
        && settings.penalty != Penalty::Auto
    {
        // From the start: with no inference to protect, rows with missing cells can stay.
        said = vec![Notice::warning(format!(
            "{cause}, so the likelihood has no maximum. The fit used penalty=\"auto\" instead, and has no p-values"
        ))];
        outcome =
            attempt(&LinearSettings { penalty: Penalty::Auto, ..settings.clone() }, &mut said)?;
    }
    notices.append(&mut said);
    outcome.map_err(Error::data)
}
