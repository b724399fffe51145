//! The CORAL and CORN heads: one output for each threshold, trained as a yes or no.
//!
//! CORAL's output `k` is the log-odds of `Y > k`, and all outputs share their weights. CORN's is that
//! of `Y > k` among the items that got as far as `k`.

use super::adam::{Adam, Examples};
use super::inputs::Inputs;
use super::model::{NetModel, Output};
use super::network::{Network, Pass};
use super::outputs::add_outputs;
use super::settings::NetPlan;
use super::{Head, NetSettings};
use crate::base::{Notice, Progress, Result};
use crate::evidence::Observed;
use crate::features::Design;
use crate::num::{logistic, logit};
use crate::predict::Forecast;
use crate::resample::{Folds, Trainee};
use crate::solve::Task;

pub(super) fn fit(
    settings: &NetSettings,
    task: &Task,
    notices: &mut Vec<Notice>,
) -> Result<NetModel> {
    let plan = settings.plan(task)?;
    let inputs = Inputs::new(&plan.encoding, task.features);
    let questions = Questions {
        head: settings.head,
        observed: task.evidence.observed(),
        grades: task.evidence.grades(),
    };
    let (fits, epochs) = if settings.early_stopping {
        let folds = Folds::for_stopping(task, notices);
        let fit = |fold| Fit::new(&plan, &inputs, questions, fold, Some(&folds));
        let mut fits: Vec<_> = (0..folds.fits()).map(fit).collect();
        let look = |fits: &mut [Fit]| Ok((fits.iter().map(|fit| fit.held_out_loss).sum(), ()));
        let (stopped, ()) = plan.schedule.run(&mut fits, task.progress, look, |_| ())?;
        (fits.split_off(folds.averaged().start), stopped.steps)
    } else {
        let mut fit = Fit::new(&plan, &inputs, questions, 0, None);
        plan.schedule.run_to_limit(&mut fit, task.progress)?;
        (vec![fit], plan.schedule.limit)
    };
    let networks = fits.into_iter().map(|fit| fit.kept).collect();
    let output = if settings.head == Head::Coral { Output::Coral } else { Output::Corn };
    Ok(NetModel { output, epochs, encoding: plan.encoding, networks, voted: None })
}

/// The mean of the networks' probabilities. Counting the thresholds that are likelier passed than
/// not is then the same as taking the median.
pub(super) fn forecast(
    head: Head,
    networks: &[Network],
    inputs: &Inputs,
    progress: &Progress,
) -> Result<Forecast> {
    let grades = networks[0].widths().last().expect("a network has outputs") + 1;
    let mut probabilities = vec![0.0; inputs.rows() * grades];
    add_outputs(networks, inputs, &mut probabilities, progress, |outputs, row| {
        let mut reached = 1.0 / networks.len() as f64;
        for (&output, probability) in outputs.iter().zip(&mut *row) {
            let passed = match head {
                Head::Corn => reached * logistic(output.into()),
                // CORAL's biases fall at the optimum, but training may stop short of it.
                _ => reached.min(logistic(output.into()) / networks.len() as f64),
            };
            *probability += reached - passed;
            reached = passed;
        }
        row[grades - 1] += reached;
    })?;
    Ok(Forecast::of_probabilities(probabilities, grades))
}

/// Each observed grade as answers to "is it above k?".
#[derive(Clone, Copy)]
struct Questions<'a> {
    head: Head,
    observed: &'a [Observed],
    grades: usize,
}

impl Questions<'_> {
    /// The answers to the questions that the head asks of this example, from the first.
    fn answers(&self, example: usize) -> impl Iterator<Item = f64> {
        let grade = usize::from(self.observed[example].span.low);
        let asked = if self.head == Head::Corn {
            (grade + 1).min(self.grades - 1)
        } else {
            self.grades - 1
        };
        (0..asked).map(move |threshold| f64::from(grade > threshold))
    }

    /// The outputs that fit these examples best if no feature matters.
    fn base_odds(&self, examples: &[u32]) -> Vec<f32> {
        let mut counts = vec![(0.5, 1.0); self.grades - 1];
        for &example in examples {
            let weight = self.observed[example as usize].weight;
            for ((yes, all), answer) in counts.iter_mut().zip(self.answers(example as usize)) {
                (*yes, *all) = (*yes + weight * answer, *all + weight);
            }
        }
        counts.into_iter().map(|(yes, all)| logit((yes / all).min(1.0 - 1e-9)) as f32).collect()
    }

    fn loss(&self, example: usize, outputs: &[f32]) -> f64 {
        let terms = outputs.iter().zip(self.answers(example));
        let loss = |(&output, answer): (&f32, f64)| {
            -logistic((2.0 * answer - 1.0) * f64::from(output)).max(1e-300).ln()
        };
        self.observed[example].weight * terms.map(loss).sum::<f64>()
    }
}

impl Examples for Questions<'_> {
    fn item(&self, example: usize) -> usize {
        self.observed[example].item as usize
    }

    fn error(&self, example: usize, outputs: &[f32], errors: &mut [f32]) {
        errors.fill(0.0);
        for ((error, &output), answer) in errors.iter_mut().zip(outputs).zip(self.answers(example))
        {
            *error = (self.observed[example].weight * (logistic(output.into()) - answer)) as f32;
        }
    }

    /// CORAL's outputs start with equal weights, and keep them by taking equal steps.
    fn constrain(&self, gradient: &mut Network) {
        if self.head == Head::Coral {
            let weights = &mut gradient.last_mut().weights;
            for row in 0..weights.rows() {
                let slopes = &mut weights.row_mut(row)[..self.grades - 1];
                slopes.fill(slopes.iter().sum());
            }
        }
    }
}

struct Fit<'a> {
    inputs: &'a Inputs<'a>,
    questions: Questions<'a>,
    adam: Adam<'a>,
    held_out: Vec<u32>,
    held_out_loss: f64,
    kept: Network,
}

impl<'a> Fit<'a> {
    fn new(
        plan: &'a NetPlan,
        inputs: &'a Inputs,
        questions: Questions<'a>,
        fold: usize,
        folds: Option<&Folds>,
    ) -> Self {
        let examples = |is_wanted: &dyn Fn(usize) -> bool| -> Vec<u32> {
            let all = 0..questions.observed.len() as u32;
            all.filter(|&example| is_wanted(questions.item(example as usize))).collect()
        };
        let held_out = examples(&|item| folds.is_some_and(|folds| folds.of(item) == Some(fold)));
        let seen = examples(&|item| folds.is_none_or(|folds| folds.learns(fold, item)));
        let start = questions.base_odds(&seen);
        let mut adam = Adam::new(plan, inputs, seen, fold);
        adam.start_at(&start);
        Self { inputs, questions, kept: adam.steady.clone(), adam, held_out, held_out_loss: 0.0 }
    }
}

impl Trainee for Fit<'_> {
    fn train(&mut self, epochs: usize, progress: &Progress) -> Result<()> {
        (0..epochs).try_for_each(|_| self.adam.epoch(&self.questions, progress))?;
        self.held_out_loss = 0.0;
        let mut pass = Pass::new(self.inputs, &self.kept.widths(), Design::BLOCK);
        for batch in self.held_out.chunks(Design::BLOCK) {
            let examples = batch.iter().map(|&example| example as usize);
            pass.read(examples.clone().map(|example| self.questions.item(example)));
            let outputs = pass.forward(&self.adam.steady);
            let losses = examples
                .enumerate()
                .map(|(row, example)| self.questions.loss(example, outputs.row(row)));
            self.held_out_loss += losses.sum::<f64>();
        }
        Ok(())
    }

    fn keep(&mut self) {
        self.kept = self.adam.steady.clone();
    }
}
