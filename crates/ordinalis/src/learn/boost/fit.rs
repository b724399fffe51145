//! The rounds of boosting: once on every row, or once for each fold with early stopping.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::bins::{self, Column};
use super::grow::Grower;
use super::page::Page;
use super::rows::Rows;
use super::settings::Plan;
use super::tree::Tree;
use super::{BoostModel, BoostSettings};
use crate::error::Result;
use crate::evidence::Likelihood;
use crate::learn::Task;
use crate::learn::crossfit;
use crate::learn::descent::Descent;
use crate::learn::held_out::{HeldOut, Tested, fit_on_folds};
use crate::learn::link::ScoreLink;
use crate::learn::stopping::{Schedule, Trainee};
use crate::message::Notice;
use crate::progress::Progress;

pub(super) fn fit(
    settings: &BoostSettings,
    task: &Task,
    notices: &mut Vec<Notice>,
) -> Result<BoostModel> {
    if !settings.early_stopping {
        return task.on_known_items(|task| on_every_row(settings, task, notices));
    }
    fit_on_folds(settings, task, settings.votes(), notices, |task, judge, notices| {
        on_folds(settings, task, judge, notices)
    })
}

fn on_every_row(
    settings: &BoostSettings,
    task: &Task,
    notices: &mut Vec<Notice>,
) -> Result<BoostModel> {
    let binned = Binned::new(settings, task)?;
    let likelihood = Likelihood::new(task.evidence, settings.votes());
    let mut booster = Booster::new(&binned, &likelihood, task, 0, 1);
    binned.schedule().run_to_limit(&mut booster, task.progress)?;
    notices.extend(task.evidence.reversal(&booster.descent.scores));
    let (stretch, link) = booster.descent.finish(task, settings.votes())?;
    booster.trees.iter_mut().for_each(|tree| tree.scale(stretch));
    Ok(binned.model(task, booster.trees, &booster.gains, link))
}

pub(in crate::learn) fn on_folds(
    settings: &BoostSettings,
    task: &Task,
    judge: &HeldOut,
    notices: &mut Vec<Notice>,
) -> Result<Tested<BoostModel>> {
    let binned = Binned::new(settings, task)?;
    let folds = &judge.folds;
    let evidence = folds.training(task.evidence);
    let likelihoods: Vec<_> =
        evidence.iter().map(|one| Likelihood::new(one, settings.votes())).collect();
    let booster = |(fold, likelihood)| Booster::new(&binned, likelihood, task, fold, folds.count());
    let mut boosters: Vec<_> = likelihoods.iter().enumerate().map(booster).collect();
    let crossed = crossfit::train(&mut boosters, judge, binned.schedule(), task.progress)?;
    if crossed.stopped.cut_short && settings.n_estimators.is_none() {
        notices.push(Notice::note(format!(
            "the trees were still getting better after {} rounds; raise n_estimators or learning_rate",
            crossed.stopped.steps
        )));
    }
    let (mut trees, mut gains) = (Vec::new(), vec![0.0; binned.columns.len()]);
    for (mut booster, &weight) in
        boosters.into_iter().zip(&crossed.weights).filter(|(_, weight)| **weight > 0.0)
    {
        booster.trees.truncate(booster.kept_trees);
        booster.trees.iter_mut().for_each(|tree| tree.scale(weight));
        trees.append(&mut booster.trees);
        crate::num::add_to(&mut gains, &booster.kept_gains);
    }
    let model = binned.model(task, trees, &gains, crossed.link);
    let model = BoostModel {
        offset: crossed.offset,
        rounds: crossed.stopped.steps,
        folds: folds.count(),
        ..model
    };
    Ok(Tested { model, held_out: crossed.held_out })
}

/// What all folds share.
struct Binned {
    columns: Vec<Column>,
    pages: Vec<Page>,
    plan: Plan,
}

impl Binned {
    fn new(settings: &BoostSettings, task: &Task) -> Result<Self> {
        let columns = bins::columns(task.features, settings.max_bins);
        let plan = settings.plan(task, &columns)?;
        task.progress.check()?;
        Ok(Self { pages: Page::for_training(&columns, task.features), columns, plan })
    }

    fn schedule(&self) -> Schedule {
        let patience = (4.0 / self.plan.learning_rate) as usize;
        Schedule { name: "trees", limit: self.plan.rounds, stride: 8, patience }
    }

    fn model(
        &self,
        task: &Task,
        trees: Vec<Tree>,
        column_gains: &[f64],
        link: ScoreLink,
    ) -> BoostModel {
        let mut gains = vec![0.0; task.schema.fields.len()];
        self.columns
            .iter()
            .zip(column_gains)
            .for_each(|(column, gain)| gains[column.feature] += gain);
        let (columns, rounds) = (self.columns.clone(), self.plan.rounds);
        BoostModel { offset: 0.0, link, rounds, folds: 0, gains, columns, trees }
    }
}

/// One sequence of trees.
struct Booster<'a> {
    pages: &'a [Page],
    descent: Descent<'a>,
    grower: Grower<'a>,
    round: usize,
    next_refit: usize,
    trees: Vec<Tree>,
    /// By column.
    gains: Vec<f64>,
    kept_trees: usize,
    kept_gains: Vec<f64>,
}

impl<'a> Booster<'a> {
    /// The booster of one of `folds` folds, which share the threads.
    fn new(
        binned: &'a Binned,
        likelihood: &'a Likelihood,
        task: &Task,
        fold: usize,
        folds: usize,
    ) -> Self {
        let Binned { columns, pages, plan } = binned;
        let rows = Rows::new(columns, pages, rayon::current_num_threads().div_ceil(folds));
        let mut random = ChaCha8Rng::seed_from_u64(task.seed);
        random.set_stream(1 + fold as u64);
        Self {
            pages,
            descent: Descent::new(likelihood, task.features.rows),
            grower: Grower::new(plan, columns, rows, random),
            round: 0,
            next_refit: 2,
            trees: Vec::new(),
            gains: vec![0.0; columns.len()],
            kept_trees: 0,
            kept_gains: Vec::new(),
        }
    }
}

impl Trainee for Booster<'_> {
    fn train(&mut self, steps: usize, progress: &Progress) -> Result<()> {
        for _ in 0..steps {
            progress.check()?;
            if let Some(tree) = self.grower.grow(self.descent.slopes().1, &mut self.gains) {
                let pages = self.descent.scores.par_chunks_mut(Page::ROWS).zip(self.pages);
                pages.for_each(|(scores, page)| tree.add_to(page, scores));
                self.trees.push(tree);
            }
            self.round += 1;
            // A refit costs about as much as a tree, and the parameters move ever more slowly.
            if self.round == self.next_refit {
                self.descent.refit(1, progress)?;
                self.next_refit += (self.round / 4).clamp(2, 20);
            }
        }
        Ok(())
    }

    fn keep(&mut self) {
        self.kept_trees = self.trees.len();
        self.kept_gains.clone_from(&self.gains);
    }
}

impl<'a> AsMut<Descent<'a>> for Booster<'a> {
    fn as_mut(&mut self) -> &mut Descent<'a> {
        &mut self.descent
    }
}
