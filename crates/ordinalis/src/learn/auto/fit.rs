//! Fitting every member on the same folds, and blending them.

use super::model::{AutoModel, Blend, Part, Tried};
use super::reduction::{Reading, extended, extended_schema, scores_by_fit};
use super::shares::{shares, weighted_sum, weights};
use super::{ByCut, Reduction};
use crate::base::{Notice, Result};
use crate::evidence::VoteSettings;
use crate::learn::{
    AutoSettings, BoostSettings, Fitted, Learner, LinearSettings, NetSettings, WithTest, boost,
    fit_on_folds, linear, net,
};
use crate::num::Standard;
use crate::resample::{HeldOut, Tested};
use crate::solve::{Penalty, Task, Uncertainty};

/// With fewer items, held-out evidence cannot tell learners apart.
const FEWEST_ITEMS: usize = 30;

pub(super) fn fit(task: &Task, notices: &mut Vec<Notice>) -> Result<WithTest<AutoModel>> {
    let Some(why) = why_alone(task) else {
        return fit_on_folds(&AutoSettings {}, task, VoteSettings::default(), notices, blend);
    };
    let linear =
        Learner::from(LinearSettings { penalty: Penalty::Auto, ..LinearSettings::default() });
    Ok((AutoModel::Alone { why: why.to_owned(), fitted: linear.fit(task, notices)? }, None))
}

/// Why the linear model is used alone, if it is.
pub(super) fn why_alone(task: &Task) -> Option<&'static str> {
    if task.evidence.known_items().len() < FEWEST_ITEMS {
        return Some("there are too few items to compare learners");
    }
    task.schema.fields.is_empty().then_some("there are no features")
}

/// A fitted learner whose score is standardised by `standard`, with held-out scores of that size.
struct Candidate {
    fitted: Fitted,
    standard: Standard,
    held_out: Vec<f64>,
    voted: Option<Vec<f64>>,
    /// The factor from its score for the votes to the size of those.
    voted_scale: f64,
}

impl Candidate {
    fn new<M>(tested: Tested<M>, wrap: fn(Box<M>) -> Fitted) -> Self {
        let standard = Standard::of(&tested.held_out);
        let held_out = tested.held_out.into_iter().map(|score| standard.apply(score)).collect();
        Self {
            fitted: wrap(tested.model.into()),
            standard,
            held_out,
            voted: tested.voted,
            voted_scale: 1.0,
        }
    }

    /// For a model that is the fit to every item, and whose held-out scores were standardised over
    /// all items. Where it fits its own items closely, new ones have the smaller spread.
    fn of_whole_fit(mut self, task: &Task) -> Result<Self> {
        let all = Standard::of(&self.fitted.forecast(task.features, task.progress)?.scores);
        let shift = if all.scale > 0.0 { self.standard.centre / all.scale } else { 0.0 };
        self.standard =
            Standard { centre: all.centre + shift, scale: all.scale * self.standard.scale };
        if self.voted.is_some() {
            self.voted_scale =
                Standard::of(&self.fitted.voted_scores(task.features, task.progress)?.0).scale;
        }
        Ok(self)
    }

    /// The blend of the linear member alone, which was tried last, under its own link.
    fn alone(self, mut tried: Vec<Tried>) -> Tested<Blend> {
        let Self { fitted, standard, held_out, voted, .. } = self;
        let Fitted::Linear(linear) = &fitted else { unreachable!("it is the linear member") };
        tried.iter_mut().for_each(|one| one.share = f64::from(one.model == fitted.name()));
        let blend = Blend {
            offset: 0.0,
            link: linear.link(),
            held_out_loss: tried.last().and_then(|own| own.held_out_loss),
            tried,
            parts: vec![Part { weight: 1.0, voted_weight: 1.0, fitted }],
            reductions: Vec::new(),
            by_cut: None,
            importances: Vec::new(),
        };
        let spread = if standard.scale > 0.0 { standard.scale.recip() } else { 0.0 };
        let held_out = held_out.iter().map(|score| standard.centre + spread * score).collect();
        Tested { model: blend, held_out, voted, forecast: None }
    }
}

fn blend(task: &Task, held: &HeldOut, notices: &mut Vec<Notice>) -> Result<Tested<AutoModel>> {
    let (mut said, mut reading) = (Vec::new(), Reading::default());
    let (mut linear, block_scores) = linear::on_folds(task, held, &mut said, |fit| {
        reading = Reading::new(task, fit);
        reading.blocks.iter().map(|(block, _)| *block).collect()
    })?;
    // A blend shows no standard errors, and their matrix would be most of a wide model's file.
    linear.model.uncertainty = Uncertainty::Unknown;
    for (stage, scores) in held.stages.iter().zip(linear.voted.iter().chain([&linear.held_out])) {
        stage.set_baseline(scores.clone(), task.progress)?;
    }
    let Reading { blocks, for_trees, for_net } = reading;
    let reduction =
        |(block, components)| Reduction::new(block, components, &linear.model, task.features);
    let reductions: Vec<Reduction> = blocks.into_iter().map(reduction).collect();
    let mut columns = Vec::new();
    for (reduction, held_out) in reductions.iter().zip(block_scores.out_of_fold) {
        columns.push(held_out);
        columns.extend(reduction.columns(&linear.model, task.features).into_iter().skip(1));
    }
    let schema = &extended_schema(task.schema, reductions.len());
    let columns_by_fit = scores_by_fit(&columns, block_scores.dense_by_fit);
    let view = |reads: &[bool], columns| extended(task.features, |at| reads[at], columns);
    let features = [&for_trees, &for_net].map(|reads| view(reads, &columns));
    let [trees_by_fit, net_by_fit] = [&for_trees, &for_net]
        .map(|reads| Vec::from_iter(columns_by_fit.iter().map(|columns| view(reads, columns))));
    let [of_trees, of_net] = features.each_ref().map(|features| Task { schema, features, ..*task });
    // Side by side, one trains while the other judges its held-out items on one thread.
    let of_net = Task { progress: &task.progress.nested(), ..of_net };
    let (trees, net) = rayon::join(
        || boost::on_folds(&BoostSettings::default(), &of_trees, &trees_by_fit, held, &mut said),
        || net::on_folds(&NetSettings::default(), &of_net, &net_by_fit, held),
    );
    let candidates = vec![
        Candidate::new(trees?, Fitted::Boost),
        Candidate::new(net?, Fitted::Net),
        Candidate::new(linear, Fitted::Linear).of_whole_fit(task)?,
    ];
    // The members' notes are about settings that the blend does not have.
    notices.extend(said.into_iter().filter(|notice| notice.warning));

    let Tested { model: mut blend, held_out, voted, .. } =
        weigh(candidates, reductions, task, held)?;
    // Without reductions, as where the linear member won alone, the features are the table's own.
    let own = extended(task.features, |at| for_trees[at], &[]);
    let (of_cuts, by_fit) = match blend.reductions.is_empty() {
        true => (Task { features: &own, ..*task }, &[][..]),
        false => (of_trees, &trees_by_fit[..]),
    };
    let (by_cut, forecast) =
        ByCut::fit(&of_cuts, by_fit, held, blend.link.forecast(held_out.clone()))?;
    blend.by_cut = by_cut;
    blend.measure_importances(task)?;
    Ok(Tested { model: AutoModel::Blend(blend.into()), held_out, voted, forecast: Some(forecast) })
}

/// Gives each candidate the share that the held-out evidence supports. The linear one comes last.
fn weigh(
    mut candidates: Vec<Candidate>,
    reductions: Vec<Reduction>,
    task: &Task,
    held: &HeldOut,
) -> Result<Tested<Blend>> {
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
        Ok(Some(validation.loss(scores, task.progress)?).filter(|loss| loss.is_finite()))
    };
    let tried = |(one, &share): (&Candidate, &f64)| {
        Ok(Tried {
            model: one.fitted.name().to_owned(),
            share,
            held_out_loss: loss(&one.held_out)?,
        })
    };
    let tried = candidates.iter().zip(&shares).map(tried).collect::<Result<_>>()?;
    let linear = candidates.last().expect("there are candidates");
    if !reductions.is_empty() && !gains_on(linear, (&blended, voted.as_deref()), held, task)? {
        return Ok(candidates.pop().expect("there are candidates").alone(tried));
    }
    let (slope, link) = held.validation.calibrate(&blended, voted.as_deref(), task.progress)?;
    let mut blend = Blend {
        offset: 0.0,
        link,
        held_out_loss: loss(&blended)?,
        tried,
        parts: Vec::new(),
        reductions,
        by_cut: None,
        importances: Vec::new(),
    };
    let mut of_voted = expected.into_iter().flatten();
    for (Candidate { fitted, standard, voted_scale, .. }, share) in
        candidates.into_iter().zip(shares)
    {
        let weight = slope * share * standard.scale;
        blend.offset -= weight * standard.centre;
        let makes_reductions = matches!(fitted, Fitted::Linear(_)) && !blend.reductions.is_empty();
        let voted_weight = voted_scale * of_voted.next().unwrap_or(0.0);
        let is_kept = weight > 0.0 || voted_weight > 0.0 || makes_reductions;
        blend.parts.extend(is_kept.then_some(Part { weight, voted_weight, fitted }));
    }
    let held_out = blended.iter().map(|score| slope * score).collect();
    // Votes are judged by the scores' direction, which a slope of zero would lose.
    Ok(Tested { model: blend, held_out, voted: voted.or(Some(blended)), forecast: None })
}

/// Whether a blend's held-out scores, and any that the votes see, clearly beat the linear member's.
///
/// On wide data that member is hard to beat, and its priors calibrate it better than a few held-out
/// grades could. So there it stands alone unless the others add more than their tuning explains.
fn gains_on(
    linear: &Candidate,
    (held_out, voted): (&[f64], Option<&[f64]>),
    held: &HeldOut,
    task: &Task,
) -> Result<bool> {
    /// In nats: about one for each of the two other members' length, and one for its share.
    const CHANCE: f64 = 4.0;

    let of_votes = voted.zip(linear.voted.as_deref());
    let by_stage = of_votes.into_iter().chain([(held_out, &linear.held_out[..])]);
    for (stage, (blended, alone)) in held.stages.iter().zip(by_stage) {
        let loss = |scores| stage.validation.loss(scores, task.progress);
        let no_signal = -stage.validation.regress(&[], task.progress)?.log_likelihood;
        if loss(blended)? + CHANCE < loss(alone)?.min(no_signal) {
            return Ok(true);
        }
    }
    Ok(false)
}
