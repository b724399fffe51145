//! What to ask next: the candidates of each kind of question, and whose grades are in doubt.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::FillSettings;
use super::choose::choose;
use crate::base::{Error, Notice, Progress, Result, counted, ensure_setting};
use crate::data::{Column, Dataset, Ids, Table};
use crate::evidence::Springs;
use crate::learn::latent::{Draws, Latent, noise_factor};
use crate::num::logistic;

/// The most suggestions in one batch.
const MAX_BATCH: usize = 1_000_000;

/// What to suggest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Ask<'a> {
    /// Any pairs to vote on.
    Pairs,
    /// Pairs whose items have the same value in this column, which has a cell for each item.
    PairsWithin(&'a Column<'a>),
    /// Some of these pairs of rows.
    PairsAmong(Vec<(usize, usize)>),
    /// Ungraded items for an expert to grade.
    Grades,
    /// The most informative of the pairs that already have votes.
    VotedPairs,
}

impl Ask<'_> {
    /// Some of the pairs in a table with the columns `left` and `right`.
    pub fn among(table: &Table, ids: &Ids) -> Result<Self> {
        ids.pairs(table).map(Self::PairsAmong)
    }
}

/// Rows of the items, the most useful first.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Suggestions {
    /// Pairs, none twice. New ones have their sides drawn at random, so that a bias to one side shows.
    pub pairs: Vec<(usize, usize)>,
    /// Items to grade, for [`Ask::Grades`].
    pub items: Vec<usize>,
    /// What the fit had to say about the data.
    pub notices: Vec<Notice>,
}

/// The `count` questions whose answers would do most for the grades that [`fill`](super::fill) gives,
/// or for its scores if nothing is graded. It needs no evidence to start from.
pub fn suggest(
    data: &Dataset,
    settings: &FillSettings,
    ask: &Ask,
    count: usize,
    progress: &Progress,
) -> Result<Suggestions> {
    ensure_setting((1..=MAX_BATCH).contains(&count), "n", "from 1 to 1000000")?;
    if data.items.rows() < 2 {
        return Err(data.items.origin().blame(Error::data("suggestions need two items or more")));
    }
    let (mut found, notices) = settings.with_fit(data, progress, |fit| {
        let draws = Draws::new(&fit.system(), 1, 0.03, settings.seed, progress)?;
        let random = ChaCha8Rng::seed_from_u64(settings.seed ^ fit.evidence.pairs.len() as u64);
        let variances = draws.of_scores();
        Planner { doubt: doubt(fit, &draws), data, fit, variances, count, random, progress }
            .plan(ask)
    })?;
    found.notices = notices;
    let available = found.pairs.len() + found.items.len();
    if available < count {
        let choices = counted(available, "choice");
        found.notices.push(Notice::note(format!("{count} were asked for, out of only {choices}")));
    }
    Ok(found)
}

/// How much a smaller variance is worth for each item: the density of its score at the thresholds.
/// Graded items count too, since they are what locates the thresholds.
fn doubt(fit: &Latent, draws: &Draws) -> Vec<f64> {
    /// Keeps items whose grade is plain from being forgotten, in case they were unlucky.
    const FLOOR: f64 = 0.01;

    let of_item = |(item, score): (usize, &f64)| {
        let Some(node) = fit.nearest_threshold(item) else { return 1.0 };
        let variance = draws.against(item, node);
        let density = |threshold: &f64| (-(threshold - score).powi(2) / (2.0 * variance)).exp();
        (FLOOR + fit.point.parameters.thresholds.iter().map(density).sum::<f64>()) / variance.sqrt()
    };
    fit.scores.iter().enumerate().map(of_item).collect()
}

fn is_graded(data: &Dataset, item: usize) -> bool {
    let span = data.grades.as_ref().and_then(|grades| grades.spans()[item]);
    span.is_some_and(|span| span.is_exact()) && data.weight(item) > 0.0
}

struct Planner<'a> {
    data: &'a Dataset<'a>,
    fit: &'a Latent<'a>,
    doubt: Vec<f64>,
    variances: Vec<f64>,
    count: usize,
    random: ChaCha8Rng,
    progress: &'a Progress,
}

impl Planner<'_> {
    fn plan(mut self, ask: &Ask) -> Result<Suggestions> {
        let items = self.variances.len();
        let candidates = match ask {
            Ask::Grades => {
                return Ok(Suggestions { items: self.best_items()?, ..Suggestions::default() });
            }
            Ask::VotedPairs => {
                return Ok(Suggestions { pairs: self.voted()?, ..Suggestions::default() });
            }
            Ask::Pairs => self.close_pairs(vec![(0..items).collect()]),
            Ask::PairsWithin(column) => self.close_pairs(column.groups(items)?),
            Ask::PairsAmong(pairs) => {
                if pairs.iter().any(|&(left, right)| left == right || left.max(right) >= items) {
                    return Err(Error::data("a candidate must be a pair of two different items"));
                }
                pairs.clone()
            }
        };
        Ok(Suggestions { pairs: self.best_pairs(candidates)?, ..Suggestions::default() })
    }

    fn choose(&mut self, known: Springs, candidates: &Springs) -> Result<Vec<(usize, usize)>> {
        let (goal, seed) = ((&self.doubt[..], self.count), self.random.random());
        let chosen = choose(self.fit, known, candidates, goal, seed, self.progress)?;
        Ok(chosen
            .into_iter()
            .map(|at| candidates.get(at))
            .map(|(left, right, _)| (left, right))
            .collect())
    }

    /// Each item with its neighbours in score, since a vote with a plain winner tells little.
    fn close_pairs(&mut self, mut groups: Vec<Vec<usize>>) -> Vec<(usize, usize)> {
        const NEIGHBOURS: usize = 3;

        let pairs_at = |reach: usize| -> usize {
            let of_group =
                |size: usize| (1..=reach.min(size)).map(|step| size - step).sum::<usize>();
            groups.iter().map(|group| of_group(group.len())).sum()
        };
        let mut reach = NEIGHBOURS;
        while pairs_at(reach) < 2 * self.count && reach < self.variances.len() {
            reach *= 2;
        }
        // The jitter mixes items with equal scores, and groups that no vote has connected yet.
        let jitter = |(score, variance): (&f64, &f64)| {
            score + variance.sqrt() * self.random.random_range(-0.3..0.3)
        };
        let places: Vec<f64> = self.fit.scores.iter().zip(&self.variances).map(jitter).collect();
        let mut pairs = Vec::new();
        for group in &mut groups {
            group.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
            for (at, &item) in group.iter().enumerate() {
                pairs.extend(group[at + 1..].iter().take(reach).map(|&other| (item, other)));
            }
        }
        pairs
    }

    fn best_pairs(&mut self, mut pairs: Vec<(usize, usize)>) -> Result<Vec<(usize, usize)>> {
        /// A second vote on a pair may only repeat the first, so a new pair is worth more.
        const REPEAT: f64 = 0.7;

        pairs.iter_mut().for_each(|pair| *pair = unordered(pair.0, pair.1));
        pairs.sort_unstable();
        pairs.dedup();
        let (fit, votes) = (self.fit, self.fit.point.parameters.votes);
        let asked: BTreeSet<_> =
            fit.evidence.pairs.iter().map(|vote| unordered(vote.left, vote.right)).collect();
        let mut candidates = Springs::default();
        for (left, right) in pairs {
            let (gap, variance) = (
                fit.scores[left] - fit.scores[right],
                self.variances[left] + self.variances[right],
            );
            let novelty = if asked.contains(&(left, right)) { REPEAT } else { 1.0 };
            let stiffness =
                expected_stiffness(gap, variance, votes.sharpness) * (1.0 - votes.lapse).powi(2);
            candidates.push(left, right, novelty * stiffness);
        }
        let mut chosen = self.choose(fit.tension.springs.clone(), &candidates)?;
        chosen
            .iter_mut()
            .filter(|_| self.random.random())
            .for_each(|pair| *pair = (pair.1, pair.0));
        Ok(chosen)
    }

    fn best_items(&mut self) -> Result<Vec<usize>> {
        let fit = self.fit;
        let mut open: Vec<usize> =
            (0..fit.scores.len()).filter(|&item| !is_graded(self.data, item)).collect();
        let thresholds = &fit.point.parameters.thresholds;
        if thresholds.len() + 1 < fit.evidence.grades.max(2) {
            // Some grade has not been seen yet, and could lie anywhere: spread them over the scores.
            open.sort_by(|&a, &b| fit.scores[a].total_cmp(&fit.scores[b]));
            let count = self.count.min(open.len());
            return Ok((0..count)
                .map(|at| open[(2 * at + 1) * open.len() / (2 * count)])
                .collect());
        }
        let mut candidates = Springs::default();
        for (item, node) in
            open.into_iter().filter_map(|item| Some((item, fit.nearest_threshold(item)?)))
        {
            let gap = fit.scores[item] - thresholds[node - fit.scores.len()];
            candidates.push(item, node, expected_stiffness(gap, self.variances[item], 1.0));
        }
        Ok(self
            .choose(fit.tension.springs.clone(), &candidates)?
            .into_iter()
            .map(|(item, _)| item)
            .collect())
    }

    /// Starts from the grades alone, and adds the pairs back.
    fn voted(&mut self) -> Result<Vec<(usize, usize)>> {
        let (springs, pairs) = (&self.fit.tension.springs, self.fit.evidence.pairs.len());
        let (mut known, mut candidates, mut summed) =
            (Springs::default(), Springs::default(), BTreeMap::new());
        for spring in 0..springs.len() {
            let (left, right, stiffness) = springs.get(spring);
            if spring < pairs {
                summed.entry(unordered(left, right)).or_insert((left, right, 0.0)).2 +=
                    f64::from(stiffness);
            } else {
                known.push(left, right, stiffness.into());
            }
        }
        summed
            .into_values()
            .for_each(|(left, right, stiffness)| candidates.push(left, right, stiffness));
        self.choose(known, &candidates)
    }
}

fn unordered(one: usize, other: usize) -> (usize, usize) {
    (one.min(other), one.max(other))
}

/// The information about a gap in one logistic verdict on it, on average over the gap's doubt.
fn expected_stiffness(gap: f64, variance: f64, sharpness: f64) -> f64 {
    let factor = sharpness * noise_factor(sharpness * sharpness * variance);
    sharpness * factor * logistic(factor * gap) * logistic(-factor * gap)
}
