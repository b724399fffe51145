//! Grades and scores for the items themselves, from their own votes and ratings and any features.

use super::{FillSettings, Rater, RaterTable};
use crate::base::{Progress, Result};
use crate::data::{Dataset, Span};
use crate::evidence::Cumulative;
use crate::learn::latent::{Draws, Latent, noise_factor};
use crate::predict::{Forecast, Predictions};

/// What the evidence says about each of its own items.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Filled {
    /// The scores, probabilities and notices. An item that was given a grade keeps it, and one with
    /// an interval gets a grade inside it; any other gets the median.
    pub predictions: Predictions,
    /// The standard error of each score's distance from the mean score, right to a few percent.
    pub score_errors: Vec<f64>,
    /// For each item that has votes, the group of items that votes connect it with, counted from 0.
    pub groups: Vec<Option<usize>>,
    /// The raters, where the votes or the ratings name several.
    pub raters: Vec<Rater>,
}

/// Scores every item of a data set and, if any is graded or rated, grades it.
///
/// An item's score is a weighted sum of its features plus a part of its own, so with no features
/// this is the Bradley-Terry model, anchored by the grades.
pub fn fill(data: &Dataset, settings: &FillSettings, progress: &Progress) -> Result<Filled> {
    data.ensure_evidence()?;
    let ((forecast, graded, score_errors, groups, raters), mut notices) =
        settings.with_fit(data, progress, |fit| {
            progress.begin("standard errors", None);
            let draws = Draws::precise(&fit.system(), settings.seed, progress)?;
            let cumulative = fit.cumulative();
            let graded = fit
                .evidence
                .scale(data)
                .map(|scale| (scale.clone(), grades(data, fit, &cumulative)));
            let errors = draws.of_scores().into_iter().map(f64::sqrt).collect();
            let groups = fit
                .evidence
                .vote_groups()
                .0
                .into_iter()
                .map(|group| Some(group? as usize))
                .collect();
            Ok((forecast(fit, &draws, cumulative), graded, errors, groups, Rater::all(data, fit)))
        })?;
    notices.extend(RaterTable(&raters).notices());
    Ok(Filled {
        predictions: Predictions::new(forecast, graded, notices),
        score_errors,
        groups,
        raters,
    })
}

fn grades(data: &Dataset, fit: &Latent, cumulative: &Cumulative) -> Vec<u16> {
    let spans = data.grades.iter().flat_map(|grades| grades.spans());
    let grade = |(item, (&score, span)): (usize, (&f64, &Option<Span>))| {
        let median = cumulative.median(score);
        span.filter(|_| data.weight(item) > 0.0)
            .map_or(median, |span| median.clamp(span.low, span.high))
    };
    fit.scores.iter().zip(spans).enumerate().map(grade).collect()
}

/// The less is known of an item's score, the flatter its probabilities.
fn forecast(fit: &Latent, draws: &Draws, cumulative: Cumulative) -> Forecast {
    let (scores, grades) = (fit.scores.clone(), cumulative.grades);
    if grades == 0 {
        return Forecast::of_scores(scores, &cumulative);
    }
    let (mut probabilities, mut own) = (vec![0.0; scores.len() * grades], cumulative.clone());
    for (item, row) in probabilities.chunks_exact_mut(grades).enumerate() {
        let factor =
            noise_factor(fit.nearest_threshold(item).map_or(0.0, |node| draws.against(item, node)));
        own.thresholds
            .iter_mut()
            .zip(&cumulative.thresholds)
            .for_each(|(own, all)| *own = factor * all);
        own.probabilities(&[factor * scores[item]], row);
    }
    Forecast::of_table(scores, probabilities, grades)
}
