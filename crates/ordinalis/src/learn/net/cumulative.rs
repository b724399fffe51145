//! The cumulative head: one output, which is the score of the shared likelihood.
//!
//! A vote ties two items' scores together, which a minibatch cannot see. So each epoch minimises a
//! parabola for each item, taken from the whole likelihood at the epoch's start.

use std::slice;

use super::NetSettings;
use super::adam::{Adam, Examples};
use super::inputs::Inputs;
use super::model::{NetModel, Output};
use super::network::Network;
use super::outputs::add_scores;
use super::settings::NetPlan;
use crate::base::{Notice, Progress, Result};
use crate::features::Features;
use crate::predict::VotedPart;
use crate::resample::{Descent, HeldOut, Tested, Trainee, cross_fit};
use crate::solve::{Agreement, Source, Task};

pub(super) fn on_every_row(
    settings: &NetSettings,
    task: &Task,
    notices: &mut Vec<Notice>,
) -> Result<NetModel> {
    task.refuse_judges("net")?;
    let plan = settings.plan(task)?;
    let inputs = Inputs::new(&plan.encoding, task.features);
    let descent = Descent::new(task.evidence, settings.votes(), None, task.progress)?;
    let mut fit = Fit::new(&plan, &inputs, descent, 0);
    plan.schedule.run_to_limit(&mut fit, task.progress)?;
    notices.extend(task.evidence.reversal(&fit.descent.scores));
    let (stretch, mut link) = fit.descent.finish(task.progress)?;
    link.agreement =
        Agreement::of_linear_fit(Source::Local(task.features), task.evidence, task.progress)?;
    let (networks, epochs) = (vec![scaled(fit.kept, stretch)], plan.schedule.limit);
    Ok(NetModel {
        output: Output::Cumulative { offset: 0.0, link: link.into() },
        epochs,
        encoding: plan.encoding,
        networks,
        voted: None,
    })
}

/// `by_fit` has the features that each fit reads, or is empty if all read the task's.
pub(in crate::learn) fn on_folds(
    settings: &NetSettings,
    task: &Task,
    by_fit: &[Features],
    held: &HeldOut,
) -> Result<Tested<NetModel>> {
    let plan = settings.plan(task)?;
    let views = if by_fit.is_empty() { slice::from_ref(task.features) } else { by_fit };
    let inputs = Vec::from_iter(views.iter().map(|view| Inputs::new(&plan.encoding, view)));
    // A departure is learned from the graded items alone, which may be far fewer.
    let of_grades =
        settings.sized(plan.encoding.clone(), task, task.evidence.tally().graded.max(1));
    let fit = |number: usize, descent| {
        Fit::new(
            if number < (held.judges.len() + 1) * held.folds.fits() { &plan } else { &of_grades },
            &inputs[number % inputs.len()],
            descent,
            number,
        )
    };
    let (fits, crossed) = cross_fit(held, plan.schedule, task.progress, fit)?;
    let voted = crossed.voted_part.and_then(|part| {
        let members =
            crossed.weights[..part.members].iter().filter(|&&weight| weight != 0.0).count();
        (members > 0).then_some(VotedPart { members, ..part })
    });
    let weighted = |(fit, &weight): (Fit, &f64)| (weight != 0.0).then(|| scaled(fit.kept, weight));
    let mut networks: Vec<_> =
        fits.into_iter().zip(&crossed.weights).filter_map(weighted).collect();
    if networks.is_empty() {
        networks.push(Network::zeros(&plan.widths));
    }
    let forecast = Some(crossed.link.forecast(crossed.held_out.clone()));
    let output = Output::Cumulative { offset: crossed.offset, link: crossed.link.into() };
    let model = NetModel {
        output,
        epochs: crossed.stopped.steps,
        encoding: plan.encoding,
        networks,
        voted,
    };
    Ok(Tested { model, held_out: crossed.held_out, voted: crossed.voted, forecast })
}

fn scaled(mut network: Network, factor: f64) -> Network {
    let last = network.last_mut();
    let values = last.weights.values_mut().iter_mut().chain(&mut last.bias);
    values.for_each(|value| *value *= factor as f32);
    network
}

struct Fit<'a> {
    inputs: &'a Inputs<'a>,
    descent: Descent<'a>,
    adam: Adam<'a>,
    kept: Network,
}

impl<'a> Fit<'a> {
    fn new(plan: &'a NetPlan, inputs: &'a Inputs, descent: Descent<'a>, number: usize) -> Self {
        let adam = Adam::new(plan, inputs, descent.evidence.known_items(), number);
        Self { inputs, descent, kept: adam.steady.clone(), adam }
    }
}

impl Trainee for Fit<'_> {
    fn train(&mut self, epochs: usize, progress: &Progress) -> Result<()> {
        for _ in 0..epochs {
            self.descent.update_slopes();
            self.adam.epoch(&Parabolas(&self.descent), progress)?;
            self.descent.reset();
            add_scores(
                slice::from_ref(&self.adam.steady),
                self.inputs,
                &mut self.descent.scores,
                progress,
            )?;
            self.descent.refit(1, progress)?;
        }
        Ok(())
    }

    fn keep(&mut self) {
        self.kept = self.adam.steady.clone();
    }
}

impl<'a> AsMut<Descent<'a>> for Fit<'a> {
    fn as_mut(&mut self) -> &mut Descent<'a> {
        &mut self.descent
    }
}

/// Each item's slope and curvature at its score.
struct Parabolas<'a>(&'a Descent<'a>);

impl Examples for Parabolas<'_> {
    fn item(&self, example: usize) -> usize {
        example
    }

    fn error(&self, item: usize, outputs: &[f32], errors: &mut [f32]) {
        let [slope, curvature] = self.0.slopes()[item];
        errors[0] =
            slope + curvature * (outputs[0] - (self.0.scores[item] - self.0.base(item)) as f32);
    }
}
