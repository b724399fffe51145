//! Choosing the learners that suit the data, and their weights.

use super::model::{AutoModel, Blend, Part, Tried};
use crate::base::{Notice, Result};
use crate::evidence::VoteSettings;
use crate::learn::{
    AutoSettings, BoostSettings, Fitted, Learner, LinearSettings, NetSettings, boost, fit_on_folds,
    linear, net,
};
use crate::num::{Standard, add_scaled};
use crate::resample::{HeldOut, Tested, Validation};
use crate::solve::{Normal, Penalty, Task};

/// With fewer items, held-out evidence cannot tell learners apart.
const FEWEST_ITEMS: usize = 30;
/// With more terms, each fold's linear fit or network would take longer than all the trees.
const MOST_TERMS: usize = 1024;
/// A learner with a smaller share of the blend is not worth its time in prediction.
const LEAST_SHARE: f64 = 0.03;

pub(super) fn fit(task: &Task, notices: &mut Vec<Notice>) -> Result<AutoModel> {
    let Some(why) = why_alone(task) else {
        return fit_on_folds(&AutoSettings {}, task, VoteSettings::default(), notices, blend);
    };
    let linear =
        Learner::from(LinearSettings { penalty: Penalty::Auto, ..LinearSettings::default() });
    Ok(AutoModel::Alone { why: why.to_owned(), fitted: linear.fit(task, notices)? })
}

/// Why the linear model is used alone, if it is.
pub(super) fn why_alone(task: &Task) -> Option<&'static str> {
    let items = task.evidence.known_items().len();
    if task.features.sparse().next().is_some() {
        Some("only the linear model reads text and sparse columns")
    } else if items < FEWEST_ITEMS {
        Some("there are too few items to compare learners")
    } else {
        (task.schema.fields.is_empty() || task.schema.fields.len() > items)
            .then_some("there are no features, or more of them than items")
    }
}

/// A fitted learner whose score is standardised by `standard`, with held-out scores of that size.
struct Candidate {
    fitted: Fitted,
    standard: Standard,
    held_out: Vec<f64>,
    voted: Option<Vec<f64>>,
}

impl Candidate {
    fn new<M>(tested: Tested<M>, wrap: fn(Box<M>) -> Fitted) -> Self {
        let standard = Standard::of(&tested.held_out);
        let held_out = tested.held_out.into_iter().map(|score| standard.apply(score)).collect();
        Self { fitted: wrap(tested.model.into()), standard, held_out, voted: tested.voted }
    }
}

fn blend(task: &Task, held: &HeldOut, notices: &mut Vec<Notice>) -> Result<Tested<AutoModel>> {
    let mut said = Vec::new();
    let trees = boost::on_folds(&BoostSettings::default(), task, held, &mut said)?;
    let mut candidates = vec![Candidate::new(trees, Fitted::Boost)];
    if task.schema.terms() <= MOST_TERMS {
        candidates
            .push(Candidate::new(net::on_folds(&NetSettings::default(), task, held)?, Fitted::Net));
        // Its held-out scores come standardised, and the model is the fit to every item.
        let mut linear = Candidate::new(linear::on_folds(task, held, &mut said)?, Fitted::Linear);
        linear.standard =
            Standard::of(&linear.fitted.forecast(task.features, task.progress)?.scores);
        candidates.push(linear);
    }
    // The members' notes are about settings that the blend does not have.
    notices.extend(said.into_iter().filter(|notice| notice.warning));
    // A few grades cannot tell learners apart, so their shares start from those that suit the votes.
    let of_votes: Vec<&[f64]> = candidates.iter().filter_map(|one| one.voted.as_deref()).collect();
    let expected = (!of_votes.is_empty())
        .then(|| weights(&of_votes, None, &held.stages[0].validation, task))
        .transpose()?;
    let voted = expected.as_ref().map(|weights| weighted_sum(&of_votes, weights));
    let columns: Vec<&[f64]> = candidates.iter().map(|one| &one.held_out[..]).collect();
    let validation = &held.stages.last().expect("there is a stage").validation;
    let shares = shares(&weights(&columns, expected.as_deref(), validation, task)?);
    let blended = weighted_sum(&columns, &shares);
    let loss = |scores: &[f64]| {
        Ok(Some(validation.loss(scores, &mut None, task.progress)?).filter(|loss| loss.is_finite()))
    };
    let (slope, link) = held.validation.calibrate(&blended, voted.as_deref(), task.progress)?;
    let mut blend = Blend {
        offset: 0.0,
        link,
        held_out_loss: loss(&blended)?,
        tried: Vec::new(),
        parts: Vec::new(),
    };
    for (Candidate { fitted, standard, held_out, .. }, share) in candidates.into_iter().zip(shares)
    {
        blend.tried.push(Tried {
            model: fitted.name().to_owned(),
            share,
            held_out_loss: loss(&held_out)?,
        });
        let weight = slope * share * standard.scale;
        blend.offset -= weight * standard.centre;
        blend.parts.extend((weight > 0.0).then_some(Part { weight, fitted }));
    }
    Ok(Tested { model: AutoModel::Blend(blend), held_out: blended, voted })
}

/// The weights, none negative, under which the held-out evidence is likeliest. Their prior is centred
/// on a multiple of those that are `expected`.
fn weights(
    columns: &[&[f64]],
    expected: Option<&[f64]>,
    validation: &Validation,
    task: &Task,
) -> Result<Vec<f64>> {
    /// The scores are much alike, so a ridge pulls the weights towards equal ones.
    const SPREAD: f64 = 1.0;
    /// About expected weights it is tighter, which with 30 generated grades lowered the error by 1%.
    const SPREAD_IF_EXPECTED: f64 = 0.3;
    let ridge = Normal::new(0.0, if expected.is_some() { SPREAD_IF_EXPECTED } else { SPREAD });
    let mut is_kept = vec![true; columns.len()];
    loop {
        let kept: Vec<usize> = (0..columns.len()).filter(|&at| is_kept[at]).collect();
        let prior: Vec<f64> = (0..columns.len())
            .map(|at| expected.map_or(0.0, |all| all[at] * f64::from(is_kept[at])))
            .collect();
        let (mut weights, prior_blend) = (shares(&prior), weighted_sum(columns, &shares(&prior)));
        let mut inputs: Vec<_> = kept.iter().map(|&at| (columns[at], ridge)).collect();
        inputs.extend(expected.map(|all| (&prior_blend[..], Normal::of_slope(all.iter().sum()))));
        let fit = validation.regress(&inputs, task.progress)?;
        weights
            .iter_mut()
            .for_each(|weight| *weight *= fit.weights().get(kept.len()).unwrap_or(&0.0));
        kept.iter().zip(fit.weights()).for_each(|(&at, weight)| weights[at] += weight);
        let total: f64 = weights.iter().map(|weight| weight.abs()).sum();
        match kept.into_iter().min_by(|&a, &b| weights[a].total_cmp(&weights[b])) {
            Some(weakest) if weights[weakest] <= LEAST_SHARE * total => is_kept[weakest] = false,
            _ => return Ok(weights),
        }
    }
}

/// They sum to one, or to zero if no learner found anything.
fn shares(weights: &[f64]) -> Vec<f64> {
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.iter().map(|weight| weight / total).collect()
}

fn weighted_sum(columns: &[&[f64]], weights: &[f64]) -> Vec<f64> {
    let mut total = vec![0.0; columns[0].len()];
    columns
        .iter()
        .zip(weights)
        .for_each(|(column, &weight)| add_scaled(&mut total, weight, column));
    total
}
