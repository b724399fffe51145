//! Boosting on one machine: once on every row, or once for each fold with early stopping.

use std::sync::Arc;

use rayon::prelude::*;

use super::rows::Rows;
use super::sequence::{Sequence, Setup};
use super::stored::StoredPage;
use super::{BoostModel, BoostSettings, bins};
use crate::base::{Notice, Progress, Result};
use crate::features::Features;
use crate::learn::{WithTest, fit_on_folds};
use crate::resample::{Descent, HeldOut, Tested, Trainee, cross_fit};
use crate::solve::{Agreement, Source, Task};

pub(super) fn fit(
    settings: &BoostSettings,
    task: &Task,
    notices: &mut Vec<Notice>,
) -> Result<WithTest<BoostModel>> {
    if !settings.early_stopping {
        task.refuse_judges("boost")?;
        return Ok((task.on_known_items(|task| on_every_row(settings, task, notices))?, None));
    }
    fit_on_folds(settings, task, settings.votes(), notices, |task, held, notices| {
        on_folds(settings, task, &[], held, notices)
    })
}

fn on_every_row(
    settings: &BoostSettings,
    task: &Task,
    notices: &mut Vec<Notice>,
) -> Result<BoostModel> {
    let binned = Binned::new(settings, task, &[])?;
    let mut booster = binned.booster(
        Descent::new(task.evidence, settings.votes(), None, task.progress)?,
        task,
        0,
        1,
    );
    binned.setup.schedule().run_to_limit(&mut booster, task.progress)?;
    notices.extend(task.evidence.reversal(&booster.descent.scores));
    let (stretch, mut link) = booster.descent.finish(task.progress)?;
    link.agreement =
        Agreement::of_linear_fit(Source::Local(task.features), task.evidence, task.progress)?;
    Ok(binned.setup.model([(booster.sequence, stretch)], link))
}

/// `by_fit` has the features that each fit reads, or is empty if all read the task's.
pub(in crate::learn) fn on_folds(
    settings: &BoostSettings,
    task: &Task,
    by_fit: &[Features],
    held: &HeldOut,
    notices: &mut Vec<Notice>,
) -> Result<Tested<BoostModel>> {
    let binned = Binned::new(settings, task, by_fit)?;
    let booster = |number, descent| binned.booster(descent, task, number, held.folds.fits());
    let (boosters, crossed) = cross_fit(held, binned.setup.schedule(), task.progress, booster)?;
    let sequences = boosters.into_iter().map(|booster| booster.sequence);
    Ok(Tested {
        model: binned.setup.crossed_model(sequences, &crossed, notices),
        forecast: Some(crossed.link.forecast(crossed.held_out.clone())),
        held_out: crossed.held_out,
        voted: crossed.voted,
    })
}

struct Binned<'a> {
    setup: Setup<'a>,
    /// For all fits, or for each.
    pages: Vec<Vec<Arc<StoredPage>>>,
}

impl<'a> Binned<'a> {
    fn new(settings: &'a BoostSettings, task: &Task<'a>, by_fit: &[Features]) -> Result<Self> {
        let columns = bins::columns(task.features, settings.max_bins);
        let setup = Setup::new(settings, task.schema, task.features.rows, columns)?;
        task.progress.check()?;
        let views = if by_fit.is_empty() { std::slice::from_ref(task.features) } else { by_fit };
        let pages = views.par_iter().map(|view| StoredPage::all(&setup.columns, view)).collect();
        Ok(Self { setup, pages })
    }

    /// The booster of one of `folds` folds, which share the threads.
    fn booster<'b>(
        &'b self,
        descent: Descent<'b>,
        task: &Task,
        fold: usize,
        folds: usize,
    ) -> Booster<'b> {
        let threads = rayon::current_num_threads().div_ceil(folds);
        Booster {
            rows: Rows::new(
                Arc::clone(&self.setup.columns),
                &self.pages[fold % self.pages.len()],
                threads,
            ),
            descent,
            sequence: self.setup.sequence(task.seed, fold),
        }
    }
}

/// One sequence of trees, with its rows.
struct Booster<'a> {
    rows: Rows,
    descent: Descent<'a>,
    sequence: Sequence<'a>,
}

impl Trainee for Booster<'_> {
    fn train(&mut self, steps: usize, progress: &Progress) -> Result<()> {
        for _ in 0..steps {
            progress.check()?;
            let tree = self.sequence.grower.grow(&mut self.rows, self.descent.update_slopes());
            if let Some(tree) = &tree {
                self.rows.add_to(&tree.values, &mut self.descent.scores);
            }
            if self.sequence.end_round(tree) {
                self.descent.refit(1, progress)?;
            }
        }
        Ok(())
    }

    fn keep(&mut self) {
        self.sequence.keep();
    }
}

impl<'a> AsMut<Descent<'a>> for Booster<'a> {
    fn as_mut(&mut self) -> &mut Descent<'a> {
        &mut self.descent
    }
}
