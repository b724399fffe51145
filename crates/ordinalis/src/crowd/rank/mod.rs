//! A leaderboard from votes or rankings, on the one model without a lapse rate.

mod board;
mod clusters;
mod design;
mod graph;
mod halves;
mod keys;
mod misfit;
mod notices;
mod standings;
mod text;
mod uncertainty;

pub use board::{Leaderboard, RankSettings, RaterFit, ScoreUnit, Standing, StandingFlag};

use crate::base::{Error, Progress, Result, ensure_setting, listed, quoted};
use crate::data::{Column, Dataset, MISSING, Table};
use crate::evidence::Evidence;
use crate::model::{Control, Judge, Rater};
use crate::solve::{Penalty, Posterior};
use clusters::Margin;
use design::Design;
use graph::Group;
use keys::Key;
use misfit::Infit;
use standings::{Board, Ranked};

const PLAIN: Penalty = Penalty::Fixed(0.0);
/// Two halves of a scale this reliable agree to 0.99, which is not worth two more fits.
const BEYOND_DOUBT: f64 = 0.995;

/// Ranks the items of a data set by its votes and rankings, with the help of any judges.
///
/// `ids` names the items, whose columns are not features here. `tables` are those that the people's
/// judgements and then each judge's were read from; only a `cluster` or `by` column of theirs needs them.
pub fn rank(
    data: &Dataset,
    ids: &Column,
    tables: &[&Table],
    settings: &RankSettings,
    progress: &Progress,
) -> Result<Leaderboard> {
    let (mut settings, mut evidence) = (settings.clone(), Evidence::of(data));
    check(data, &evidence, &settings)?;
    let (design, names) = keys::entries((data, &evidence), ids, settings.of.as_deref())?;
    let key = |name: &Option<String>| name.as_deref().map(|name| Key::find(name, data, tables));
    let (cluster, by) = (key(&settings.cluster).transpose()?, key(&settings.by).transpose()?);
    let groups = graph::connected(&evidence, &design);
    if groups.is_empty() {
        return Err(Error::data(
            "no judgement compares two different ones of what is to be ranked",
        ));
    }
    let reference =
        settings.reference.as_deref().map(|id| find(id, &names, &groups)).transpose()?;

    let mut notices = Vec::from_iter(data.judgement_notices().chain(evidence.unused_controls()));
    let alone = "each of those is a cluster by itself";
    notices.extend(cluster.as_ref().and_then(|key| notices::of_empty_cells(data, key, alone)));
    let cells = by.as_ref().map(|by| design.by_category(data, &by.codes)).transpose()?;
    let mut cells = cells.map(|(design, data)| (Evidence::of(&data), design, data));
    if settings.penalty == PLAIN {
        let mut boards =
            [(&evidence, &design)].into_iter().chain(cells.iter().map(|one| (&one.0, &one.1)));
        if let Some(warning) = boards.find_map(|board| notices::no_maximum(board, &names)) {
            settings.penalty = Penalty::Auto;
            notices.push(warning);
        }
    }
    let position_bias = settings.position_bias.or((settings.penalty == PLAIN).then_some(false));
    notices.extend(evidence.settle_sides(position_bias));
    let has_position_bias = evidence.pairs().shuffled;

    let clusters = cluster.as_ref().map(|key| &key.codes[0][..]);
    let overall = Board {
        data,
        evidence: &evidence,
        design: &design,
        groups: &groups,
        names: &names,
        categories: &[],
        clusters,
        reference,
        settings: &settings,
        progress,
    };
    let mut board = overall.with_ranked(|ranked| summarised(&overall, ranked))?;
    if board.reliability < BEYOND_DOUBT {
        let options = (has_position_bias, settings.seed);
        board.split_half =
            halves::split_half(data, (&design, &groups), clusters, options, progress)?;
    }
    if let Some(((evidence, design, data), by)) = cells.as_mut().zip(by.as_ref()) {
        evidence.settle_sides(Some(has_position_bias));
        let groups = groups_within_categories(evidence, design, &groups, &settings);
        let within =
            Board { data, evidence, design, groups: &groups, categories: &by.names, ..overall };
        let (standings, more) =
            within.with_ranked(|ranked| Ok((ranked.standings, ranked.notices)))?;
        board.standings.extend(standings);
        board.notices.extend(more.into_iter().chain(notices::of_categories(data, by)));
        board.settings.by = Some(by.column.clone());
    }
    notices.append(&mut board.notices);
    notices.extend(notices::of_board(&board, names.len()));
    Ok(Leaderboard { notices, ..board })
}

fn check(data: &Dataset, evidence: &Evidence, settings: &RankSettings) -> Result<()> {
    if let Penalty::Fixed(strength) = settings.penalty {
        ensure_setting((0.0..1e12).contains(&strength), "penalty", "0 or more, or \"auto\"")?;
    }
    if settings.penalty != Penalty::Auto && !data.judges.is_empty() {
        return Err(Error::setting(
            "judges need the fitted prior, which sets how far they are trusted",
        )
        .with_hint("leave the penalty out"));
    }
    if evidence.has_grades() {
        return Err(Error::data("rank takes votes and rankings, and no grades or ratings")
            .with_hint("fill takes them all, and gives scores too"));
    }
    data.ensure_evidence().map_err(|_| {
        Error::data("there is nothing to rank by: no vote or ranking of people prefers an item")
    })
}

/// The place of a name that is on the board.
fn find(id: &str, names: &[String], groups: &[Group]) -> Result<u32> {
    let ranked = groups.iter().flat_map(|group| &group.entries);
    ranked.clone().find(|&&entry| names[entry] == id).map(|&entry| entry as u32).ok_or_else(|| {
        Error::setting(format!("the reference {} is not on the board", quoted(id)))
            .with_hint(format!("it has {}", listed(ranked.map(|&entry| &names[entry]))))
    })
}

/// Without a prior, a category's own votes must connect its entries.
fn groups_within_categories(
    evidence: &Evidence,
    design: &Design,
    overall: &[Group],
    settings: &RankSettings,
) -> Vec<Group> {
    if settings.penalty != PLAIN {
        return graph::following(overall, design);
    }
    let category = |group: &Group| design.entries[group.entries[0]].category;
    let mut groups = graph::connected(evidence, design);
    groups.retain(|group| category(group) != MISSING);
    groups.sort_by_key(category);
    for alike in groups.chunk_by_mut(|a, b| category(a) == category(b)) {
        alike.iter_mut().zip(0..).for_each(|(group, number)| group.number = number);
    }
    groups
}

/// The overall board, with all else that its fit tells.
fn summarised(board: &Board, mut ranked: Ranked) -> Result<Leaderboard> {
    let (Board { data, evidence, settings, .. }, posterior) = (board, ranked.posterior);
    let effect = |name: &str, spread: f64, (at, margin): (usize, Margin)| {
        let estimate = posterior.parameters()[at];
        let [low, high] = [-1.0, 1.0].map(|side| Some(estimate + side * margin.reach));
        Control {
            name: name.to_owned(),
            spread,
            estimate,
            std_error: Some(margin.error),
            low,
            high,
        }
    };
    let named = evidence.pairs().controls.names.iter().zip(&evidence.pairs().spreads);
    let controls =
        named.zip(ranked.controls).map(|((name, &spread), one)| effect(name, spread, one));
    let effects =
        if data.judges.is_empty() { posterior.raters().0 } else { posterior.rater_effects()? };
    let tally = evidence.tally();
    Ok(Leaderboard {
        controls: controls.collect(),
        position_bias: ranked.position_bias.map(|one| effect("left side", 1.0, one)),
        judges: Judge::all(data, evidence, &effects, &mut ranked.notices),
        raters: raters(data, posterior, &ranked.raters),
        standings: ranked.standings,
        settings: RankSettings::clone(settings),
        judgements: tally.votes + tally.rankings,
        clusters: ranked.clusters,
        log_likelihood: posterior.log_likelihood(),
        reliability: ranked.reliability,
        split_half: None,
        notices: ranked.notices,
        tie_margin: posterior.votes().tie_margin * board.design.flattening(posterior),
    })
}

fn raters(data: &Dataset, posterior: &Posterior, infits: &[Infit]) -> Vec<RaterFit> {
    let mut estimates = posterior.raters().0;
    let is_fitted = !estimates.reliability.is_empty();
    estimates.reliability.resize(infits.len(), [1.0, 0.0]);
    let names = crate::data::Voters::of(data).names.0;
    // Both are in the order of the raters' numbers, and only the second has those who never judged.
    let mut infits = names.iter().zip(infits);
    let fit = |mut rater: Rater| {
        let (_, infit) = infits.find(|(name, _)| **name == rater.name)?;
        if !is_fitted {
            (rater.reliability, rater.reliability_se) = (None, None);
        }
        Some(RaterFit { rater, infit: infit.value, misfits: infit.misfits })
    };
    Rater::all(data, &estimates).into_iter().filter_map(fit).collect()
}
