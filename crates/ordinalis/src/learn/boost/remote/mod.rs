//! Boosting on a cluster. Each partition keeps a binned [`Piece`] of the rows, and the driver grows the
//! trees of all folds side by side, a level in each round trip.

mod orders;
mod piece;
mod team;

pub use piece::Piece;

use orders::{Recipe, Wanted};
use team::Team;

use super::sequence::Setup;
use super::{BoostModel, BoostSettings, Spreads};
use crate::error::Result;
use crate::evidence::{Likelihood, Tally};
use crate::learn::crossfit::Crossed;
use crate::learn::descent::Descent;
use crate::learn::folds::Deal;
use crate::learn::judge::Judge;
use crate::message::Notice;
use crate::remote::Remote;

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
        let deal = self
            .early_stopping
            .then(|| Deal::for_stopping(&Tally { items: remote.known, ..remote.tally }));
        remote.keep(&Recipe {
            columns: setup.columns.clone(),
            deal,
            key: (seed ^ seed >> 32) as u32,
        })?;
        let team = Team::new(remote, &setup, seed, deal.map_or(1, |deal| deal.count))?;
        let model = match deal {
            Some(_) => on_folds(team, notices)?,
            None => Some(on_every_row(team, notices)?),
        };
        match model {
            Some(model) => with_leaf_rows(model, remote),
            None => self.fit_on(&remote.without_votes()?, seed, notices),
        }
    }
}

fn on_every_row(mut team: Team, notices: &mut Vec<Notice>) -> Result<BoostModel> {
    let (setup, progress) = (team.setup, team.remote.progress);
    setup.schedule().run_to_limit(&mut team, progress)?;
    let (outline, member) = (team.outlines()?.remove(0), team.members.remove(0));
    notices.extend(outline.reversal());
    let likelihood = Likelihood::new(&outline.evidence, setup.settings.votes());
    let descent = Descent::at(&likelihood, outline.scores, member.parameters);
    let (stretch, link) = descent.finish(&outline.evidence, setup.settings.votes(), progress)?;
    Ok(setup.model([(member.sequence, stretch)], link))
}

/// `None` if the votes are noise, so that the grades must be fitted alone.
fn on_folds(team: Team, notices: &mut Vec<Notice>) -> Result<Option<BoostModel>> {
    let (setup, remote, mut teams) = (team.setup, team.remote, [team]);
    let mut trial = None;
    let (stopped, (pooled, judge, reversal)) =
        setup.schedule().run(&mut teams, remote.progress, |teams| {
            let (pooled, outline) = teams[0].pool()?;
            let reversal = outline.reversal();
            let judge = Judge { evidence: outline.evidence, votes: setup.settings.votes() };
            let next = judge.try_scores(&pooled.held_out, trial.as_ref(), remote.progress)?;
            Ok((trial.insert(next).loss(), (pooled, judge, reversal)))
        })?;
    let crossed = Crossed::new(pooled, &judge, stopped, remote.progress)?;
    if let Some(warning) = judge.noisy_votes(&remote.outline, &crossed.held_out) {
        notices.push(warning);
        if remote.outline.has_grades() {
            return Ok(None);
        }
    }
    notices.extend(reversal);
    let [team] = teams;
    Ok(Some(setup.crossed_model(
        team.members.into_iter().map(|member| member.sequence),
        &crossed,
        notices,
    )))
}

/// Counts the rows of each leaf, which explanations of the model need.
fn with_leaf_rows(mut model: BoostModel, remote: &Remote) -> Result<BoostModel> {
    let report = Wanted::LeafRows(model.trees.clone()).send(remote, Vec::new())?;
    for (tree, counts) in model.trees.iter_mut().zip(report.leaf_rows) {
        tree.rows = counts.into_iter().map(|count| count.max(1) as u32).collect();
    }
    Ok(model)
}
