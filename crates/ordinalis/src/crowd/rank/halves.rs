//! Split-half agreement: the correlation of the scores that two halves of the people's judgements give,
//! each fitted by itself (Bisson et al. 2016).

use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::design::Design;
use super::graph::{Group, Record};
use super::uncertainty::centre;
use crate::base::{Progress, Result};
use crate::data::{Dataset, MISSING, Table, Vote};
use crate::evidence::Evidence;
use crate::solve::{Agreement, Penalty};

/// The median over a few random splits, of which many entries need only one. It keeps each of the
/// `clusters` of rows in one half or, failing those, each rater.
pub(super) fn split_half(
    data: &Dataset,
    (design, groups): (&Design, &[Group]),
    clusters: Option<&[u32]>,
    (has_position_bias, seed): (bool, u64),
    progress: &Progress,
) -> Result<Option<f64>> {
    let splits = 100_usize.div_ceil(design.entries.len()).min(5);
    progress.begin("halves", Some(2 * splits));
    let fit = |half: Dataset| {
        if half.ensure_evidence().is_err() {
            return Ok(None);
        }
        let mut evidence = Evidence::of(&half);
        evidence.settle_sides(Some(has_position_bias));
        let scores =
            design.with_fit(&evidence, (Penalty::Auto, seed), &progress.nested(), |posterior| {
                Ok(design.scores(posterior))
            })?;
        progress.advance(1).map(|()| Some((scores, Record::all(&half, design))))
    };
    let of_split = |split: usize| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(split as u64);
        let [first, second] = halves(data, clusters, &mut random)?;
        let (first, second) = rayon::join(|| fit(first), || fit(second));
        let Some((mut first, mut second)) = first?.zip(second?) else { return Ok(None) };
        centre(&mut first.0, groups, &[]);
        centre(&mut second.0, groups, &[]);
        let in_both =
            |&entry: &usize| first.1[entry].judgements.min(second.1[entry].judgements) > 0.0;
        let [a, b] = [&first.0, &second.0]
            .map(|all| Vec::from_iter((0..all.len()).filter(in_both).map(|entry| all[entry])));
        let [aa, bb, ab] = Agreement::moments(&a, &b);
        Ok(Some(ab / (aa * bb).sqrt()).filter(|found| a.len() > 2 && found.is_finite()))
    };
    let found: Result<Vec<_>> = (0..splits).into_par_iter().map(of_split).collect();
    let mut found: Vec<f64> = found?.into_iter().flatten().collect();
    found.sort_by(f64::total_cmp);
    Ok(found.get(found.len() / 2).copied())
}

fn halves(
    data: &Dataset,
    clusters: Option<&[u32]>,
    random: &mut ChaCha8Rng,
) -> Result<[Dataset<'static>; 2]> {
    const FEWEST_RATERS: usize = 4;
    let raters = data.votes.raters.0.len().max(data.rankings.raters.0.len());
    let unit = |row: usize, rater: u32| match clusters {
        Some(codes) => codes[row],
        None if raters >= FEWEST_RATERS => rater,
        None => MISSING,
    };
    let codes = clusters.into_iter().flatten().filter(|&&code| code != MISSING);
    let mut sides: Vec<bool> =
        (0..codes.max().map_or(raters, |&last| last as usize + 1)).map(|at| at % 2 == 0).collect();
    sides.shuffle(random);
    let mut share = |unit: u32, counts: [f64; 3]| {
        let is_counted = counts.iter().all(|count| count.fract() == 0.0);
        match sides.get(unit as usize).copied().or_else(|| (!is_counted).then(|| random.random())) {
            Some(is_first) => counts.map(|count| count * f64::from(is_first)),
            None => counts.map(|count| heads(count, random)),
        }
    };
    let (votes, rankings) = (data.votes.clone(), data.rankings.clone());
    let whole =
        Dataset { votes, rankings, ..Dataset::new(Table::without_columns(data.items.rows())?) };
    let (mut first, mut second) = (whole.clone(), whole);
    for (row, (one, other)) in first.votes.pairs.iter_mut().zip(&mut second.votes.pairs).enumerate()
    {
        let all = [one.left_votes, one.right_votes, one.ties];
        let some = share(unit(row, one.rater), all);
        let with = |[left_votes, right_votes, ties]: [f64; 3]| Vote {
            left_votes,
            right_votes,
            ties,
            ..*one
        };
        (*one, *other) = (with(some), with([0, 1, 2].map(|at| all[at] - some[at])));
    }
    for (one, other) in first.rankings.answers.iter_mut().zip(&mut second.rankings.answers) {
        [one.count, ..] = share(unit(one.row, one.rater), [one.count, 0.0, 0.0]);
        other.count -= one.count;
    }
    Ok([first, second])
}

/// Among so many fair coins. Beyond 64 it stretches the result of 64 to the right mean and spread.
fn heads(coins: f64, random: &mut ChaCha8Rng) -> f64 {
    let thrown = coins.min(64.0);
    let heads = f64::from(random.next_u64().unbounded_shr(64 - thrown as u32).count_ones());
    (coins / 2.0 + (heads - thrown / 2.0) * (coins / thrown.max(1.0)).sqrt()).round()
}
