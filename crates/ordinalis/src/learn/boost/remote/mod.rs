//! Boosting on a cluster. Each partition keeps a binned [`Shard`] of the rows, and the driver grows the
//! trees of all folds side by side, a level in each round trip.

mod driver;
mod messages;
mod shard;

pub use shard::Shard;

use driver::Driver;
use messages::{Binning, Query};

use super::sequence::Setup;
use super::{BoostModel, BoostSettings, Spreads};
use crate::base::{Notice, Result};
use crate::evidence::Tally;
use crate::remote::Remote;
use crate::resample::{Crossed, Descent, FoldCounts, Starts, Validation};
use crate::solve::{Agreement, Source};

/// A histogram sums in 2^30 steps, so more rows in one tree would leave each too few.
const MAX_ROWS_PER_TREE: f64 = (1 << 26) as f64;

impl BoostSettings {
    pub(crate) fn fit_on(
        &self,
        remote: &Remote,
        seed: u64,
        notices: &mut Vec<Notice>,
    ) -> Result<BoostModel> {
        let spreads = remote.ask(&Spreads { known: remote.known })?;
        let columns = spreads
            .iter()
            .enumerate()
            .flat_map(|(feature, spread)| spread.columns(feature, self.max_bins));
        let mut setup = Setup::new(self, remote.schema(), remote.known, columns.collect())?;
        setup.plan.subsample = setup.plan.subsample.min(MAX_ROWS_PER_TREE / remote.known as f64);
        let counts = self
            .early_stopping
            .then(|| FoldCounts::for_stopping(&Tally { items: remote.known, ..remote.tally }));
        remote.keep(&Binning {
            columns: setup.columns.clone(),
            counts,
            key: (seed ^ seed >> 32) as u32,
        })?;
        let driver = Driver::new(remote, &setup, seed, counts.map_or(1, |counts| counts.count))?;
        let model = match counts {
            Some(_) => on_folds(driver, notices)?,
            None => Some(on_every_row(driver, notices)?),
        };
        match model {
            Some(mut model) => {
                model.link.agreement = Agreement::of_linear_fit(
                    Source::Cluster(remote),
                    &remote.aggregate,
                    remote.progress,
                )?;
                with_leaf_rows(model, remote)
            }
            None => self.fit_on(&remote.without_votes()?, seed, notices),
        }
    }
}

fn on_every_row(mut driver: Driver, notices: &mut Vec<Notice>) -> Result<BoostModel> {
    let (setup, progress) = (driver.setup, driver.remote.progress);
    setup.schedule().run_to_limit(&mut driver, progress)?;
    let (aggregate, state) = (driver.aggregates()?.remove(0), driver.states.remove(0));
    notices.extend(aggregate.reversal());
    let descent = Descent::new(
        &aggregate.evidence,
        setup.settings.votes(),
        Some(aggregate.scores),
        progress,
    )?;
    let (stretch, link) = descent.finish(progress)?;
    Ok(setup.model([(state.sequence, stretch)], link))
}

/// `None` if the votes are noise, so that the grades must be fitted alone.
fn on_folds(driver: Driver, notices: &mut Vec<Notice>) -> Result<Option<BoostModel>> {
    let (setup, remote, mut drivers) = (driver.setup, driver.remote, [driver]);
    let mut starts = Starts::default();
    let (stopped, (pooled, validation, reversal)) = setup.schedule().run(
        &mut drivers,
        remote.progress,
        |drivers| {
            let (pooled, aggregate) = drivers[0].pool()?;
            let reversal = aggregate.reversal();
            let validation = Validation::new(aggregate.evidence, setup.settings.votes());
            let loss = validation.loss_from(&mut starts, &pooled.held_out, remote.progress)?;
            Ok((loss, (pooled, validation, reversal)))
        },
        |_| (),
    )?;
    let crossed = Crossed::new(pooled, None, &validation, stopped, remote.progress)?;
    if let Some(warning) = validation.noisy_votes(&remote.aggregate, &crossed.held_out) {
        notices.push(warning);
        if remote.aggregate.has_grades() {
            return Ok(None);
        }
    }
    notices.extend(reversal);
    let [driver] = drivers;
    Ok(Some(setup.crossed_model(
        driver.states.into_iter().map(|state| state.sequence),
        &crossed,
        notices,
    )))
}

/// Counts the rows of each leaf, which explanations of the model need.
fn with_leaf_rows(mut model: BoostModel, remote: &Remote) -> Result<BoostModel> {
    let report = Query::LeafRows(model.trees.clone()).send(remote, Vec::new())?;
    for (tree, counts) in model.trees.iter_mut().zip(report.leaf_rows) {
        tree.rows = counts.into_iter().map(|count| count.max(1) as u32).collect();
    }
    Ok(model)
}
