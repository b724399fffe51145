//! Choosing the learners that suit the data, and their weights.

use rayon::prelude::*;

use super::model::{AutoModel, Blend, Part, Tried};
use crate::base::{Notice, Result};
use crate::evidence::VoteSettings;
use crate::learn::{
    AutoSettings, BoostSettings, Fitted, Learner, LinearSettings, NetSettings, Penalty, boost,
    fit_on_folds, net,
};
use crate::num::{Standard, add_scaled};
use crate::resample::{HeldOut, Pooled, Tested};
use crate::solve::Task;

/// With fewer items, held-out evidence cannot tell learners apart.
const FEWEST_ITEMS: usize = 30;
/// With more terms, each fold's linear fit or network would take longer than all the trees.
const MOST_TERMS: usize = 1024;
/// A learner with a smaller share of the blend is not worth its time in prediction.
const LEAST_SHARE: f64 = 0.03;

pub(super) fn fit(task: &Task, notices: &mut Vec<Notice>) -> Result<AutoModel> {
    let items = task.evidence.known_items().len();
    let why = if task.features.has_sparse() {
        "only the linear model reads text and sparse columns"
    } else if items < FEWEST_ITEMS {
        "there are too few items to compare learners"
    } else if task.schema.fields.is_empty() || task.schema.fields.len() > items {
        "there are no features, or more of them than items"
    } else {
        return fit_on_folds(&AutoSettings {}, task, VoteSettings::default(), notices, blend);
    };
    Ok(AutoModel::Alone { why: why.to_owned(), fitted: linear().fit(task, notices)? })
}

fn linear() -> Learner {
    LinearSettings { penalty: Penalty::Auto, ..LinearSettings::default() }.into()
}

/// A fitted learner whose score is standardised by `standard`, with held-out scores of that size.
struct Candidate {
    fitted: Fitted,
    standard: Standard,
    held_out: Vec<f64>,
}

fn blend(task: &Task, held: &HeldOut, _: &mut Vec<Notice>) -> Result<Tested<AutoModel>> {
    let trees = boost::on_folds(&BoostSettings::default(), task, held, &mut Vec::new())?;
    let mut candidates = vec![Candidate::new(Fitted::Boost(trees.model.into()), trees.held_out)];
    if task.schema.terms() <= MOST_TERMS {
        let network = net::on_folds(&NetSettings::default(), task, held)?;
        candidates.push(Candidate::new(Fitted::Net(network.model.into()), network.held_out));
        candidates.push(linear_candidate(task, held)?);
    }
    let shares = shares(&candidates, held, task)?;
    let mut blended = vec![0.0; candidates[0].held_out.len()];
    for (candidate, &share) in candidates.iter().zip(&shares) {
        add_scaled(&mut blended, share, &candidate.held_out);
    }
    let loss = |scores: &[f64]| {
        Ok(Some(held.validation.try_scores(scores, None, task.progress)?.loss())
            .filter(|loss| loss.is_finite()))
    };
    let (slope, link) = held.validation.calibrate(&blended, task.progress)?;
    let mut blend = Blend {
        offset: 0.0,
        link,
        held_out_loss: loss(&blended)?,
        tried: Vec::new(),
        parts: Vec::new(),
    };
    for (Candidate { fitted, standard, held_out }, share) in candidates.into_iter().zip(shares) {
        blend.tried.push(Tried {
            model: fitted.name().to_owned(),
            share,
            held_out_loss: loss(&held_out)?,
        });
        let weight = slope * share * standard.scale;
        blend.offset -= weight * standard.centre;
        blend.parts.extend((weight > 0.0).then_some(Part { weight, fitted }));
    }
    Ok(Tested { model: AutoModel::Blend(blend), held_out: blended })
}

impl Candidate {
    fn new(fitted: Fitted, held_out: Vec<f64>) -> Self {
        let standard = Standard::of(&held_out);
        Self {
            fitted,
            standard,
            held_out: held_out.into_iter().map(|score| standard.apply(score)).collect(),
        }
    }
}

/// The linear model on every item, judged by its fits to each fold.
fn linear_candidate(task: &Task, held: &HeldOut) -> Result<Candidate> {
    task.progress.begin("linear fits", Some(held.folds.count() + 1));
    let fit = |learner: &Learner, evidence| {
        let progress = &task.progress.nested();
        let fitted = learner.fit(&Task { evidence, progress, ..*task }, &mut Vec::new())?;
        let scores = fitted.forecast(task.features, progress)?.scores;
        task.progress.advance(1).map(|()| (fitted, scores))
    };
    let (fitted, scores) = fit(&linear(), task.evidence)?;
    let Fitted::Linear(whole) = &fitted else { unreachable!("the learner was linear") };
    let (settled, by_fold) = (whole.settled().into(), held.folds.training(task.evidence));
    let by_fold: Vec<_> =
        by_fold.par_iter().map(|evidence| Ok(fit(&settled, evidence)?.1)).collect::<Result<_>>()?;
    let held_out =
        Pooled::new(&by_fold.iter().map(Vec::as_slice).collect::<Vec<_>>(), held).held_out;
    Ok(Candidate { fitted, standard: Standard::of(&scores), held_out })
}

/// The shares, none negative, under which the held-out evidence is likeliest. They sum to one, or to
/// zero if no learner found anything.
fn shares(candidates: &[Candidate], held: &HeldOut, task: &Task) -> Result<Vec<f64>> {
    /// The scores are much alike, so a ridge pulls the shares towards equal ones.
    const RIDGE: f64 = 1.0;

    let mut shares = vec![0.0; candidates.len()];
    let mut kept: Vec<usize> = (0..candidates.len()).collect();
    while !kept.is_empty() {
        let columns: Vec<_> = kept.iter().map(|&index| &candidates[index].held_out[..]).collect();
        let weights = held.validation.regress(&columns, RIDGE, None, task.progress)?.weights;
        let total: f64 = weights.iter().map(|weight| weight.abs()).sum();
        let weakest = (0..kept.len())
            .min_by(|&a, &b| weights[a].total_cmp(&weights[b]))
            .expect("some are kept");
        if weights[weakest] > LEAST_SHARE * total {
            kept.iter().zip(weights).for_each(|(&index, weight)| shares[index] = weight / total);
            break;
        }
        kept.remove(weakest);
    }
    Ok(shares)
}
