//! The terms of all comparisons by column: the plain votes, then the strengths, then the rankings'.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::rankings::Ranking;
use crate::data::{Controls, Dataset, Incidence, MISSING, Vote, Voters, pair_share};
use crate::num::sum;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pairs {
    pub(crate) left: Vec<u32>,
    pub(crate) right: Vec<u32>,
    /// The votes for the left item, for the right item, and for a tie. A ranking's only describe it.
    pub(crate) counts: [Vec<f64>; 3],
    pub(crate) incidence: Incidence,
    /// Each pair's rater; empty if they are not named.
    pub(crate) rater: Vec<u32>,
    /// Each pair's place among the data's votes or, for a ranking, its first row in its table.
    pub(crate) rows: Vec<u32>,
    /// Whether a bias towards the left side can be told from the scores.
    pub(crate) shuffled: bool,
    /// Left minus right, over the root mean square of that, which `spreads` has.
    pub(crate) controls: Controls,
    pub(crate) spreads: Vec<f64>,
    /// The controls that were left out, since they never differ within a pair.
    pub(crate) constant_controls: Vec<String>,
    /// How many are plain votes.
    pub(super) plain: usize,
    pub(super) strengths: Vec<u8>,
    pub(super) rankings: Vec<Ranking>,
}

/// What all terms of a ranking share.
#[derive(Clone, Copy)]
struct Answer {
    count: f64,
    is_best_worst: bool,
    rater: u32,
    row: u32,
}

impl Pairs {
    /// Leaves out the pairs that have no votes.
    pub(crate) fn new(items: usize, votes: impl Iterator<Item = Vote>) -> Self {
        let mut pairs = Self::default();
        pairs.push_votes(votes.zip(0..), |_, _| 0.0);
        pairs.linked(items)
    }

    pub(crate) fn of(data: &Dataset) -> Self {
        let (votes, rankings, voters) = (&data.votes, &data.rankings, Voters::of(data));
        let mut names = votes.controls.names.clone();
        let only_ranked =
            rankings.controls.names.iter().filter(|name| votes.controls.of(name).is_none());
        names.extend(only_ranked.cloned());
        let [of_votes, of_rankings] = [&votes.controls, &rankings.controls]
            .map(|own| Vec::from_iter(names.iter().map(|name| own.of(name))));
        let value = |column: Option<&[f64]>, at: usize| column.map_or(0.0, |all| all[at]);
        let controls = Controls { columns: vec![Vec::new(); names.len()], names };
        let mut pairs = Self { controls, ..Self::default() };
        let named = votes.pairs().iter().map(|vote| Vote { rater: voters.of_vote(vote), ..*vote });
        pairs.push_votes(named.zip(0..), |control, row| value(of_votes[control], row));
        for one in &rankings.answers {
            let members = rankings.members[one.members.clone()].iter();
            let (count, is_best_worst, row) = (one.count, one.is_best_worst, one.row as u32);
            pairs.push_ranking(
                Answer { count, is_best_worst, rater: voters.of_ranking(one), row },
                &Vec::from_iter(members.map(|member| (member.item, member.tier))),
                |control, member| value(of_rankings[control], one.members.start + member),
            );
        }
        pairs.standardise_controls();
        pairs.linked(data.items.rows())
    }

    /// The votes as `change` gives them, and the rankings of the items to which `number` gives a number.
    pub(in crate::evidence) fn derived<V: IntoIterator<Item = Vote>>(
        &self,
        items: usize,
        change: impl Fn(Vote) -> V,
        number: impl Fn(usize) -> Option<usize>,
    ) -> Self {
        let Controls { names, columns } = &self.controls;
        let mut pairs = Self {
            controls: Controls { names: names.clone(), columns: vec![Vec::new(); names.len()] },
            spreads: self.spreads.clone(),
            shuffled: self.shuffled,
            ..Self::default()
        };
        let changed = self.voted().flat_map(|pair| {
            change(self.get(pair)).into_iter().map(move |vote| (vote, pair as u32))
        });
        pairs.push_votes(changed, |control, pair| columns[control][pair]);
        pairs.rows.iter_mut().for_each(|pair| *pair = self.rows[*pair as usize]);
        for one in &self.rankings {
            let renumbered = self.members(one).zip(&one.tiers).enumerate();
            let (places, members): (Vec<usize>, Vec<_>) = renumbered
                .filter_map(|(at, (item, &tier))| Some((at, (number(item)?, tier))))
                .unzip();
            let values = Vec::from_iter(columns.iter().map(|all| one.values(|term| all[term])));
            let (rater, row) = (self.get(one.first).rater, self.rows[one.first]);
            pairs.push_ranking(
                Answer { count: one.count, is_best_worst: one.is_best_worst, rater, row },
                &members,
                |control, member| values[control][places[member]],
            );
        }
        pairs.linked(items)
    }

    /// Each vote comes with its row, at which `control` has the value of each control.
    fn push_votes(
        &mut self,
        votes: impl Iterator<Item = (Vote, u32)>,
        control: impl Fn(usize, usize) -> f64,
    ) {
        let (mut strengths, expected) = (Vec::new(), votes.size_hint().0);
        for all in [&mut self.left, &mut self.right, &mut self.rows] {
            all.reserve(expected);
        }
        self.counts.iter_mut().for_each(|all| all.reserve(expected));
        for (vote, row) in votes.filter(|(vote, _)| vote.total() > 0.0) {
            match vote.strength {
                Some(size) => strengths.push((vote, row, size)),
                None => self.push(vote, row, |at| control(at, row as usize)),
            }
        }
        self.plain = self.len();
        for (vote, row, size) in strengths {
            self.push(vote, row, |at| control(at, row as usize));
            self.strengths.push(size);
        }
    }

    /// Leaves out one that puts no item above another. A member is an item and its tier.
    fn push_ranking(
        &mut self,
        answer: Answer,
        members: &[(usize, u16)],
        control: impl Fn(usize, usize) -> f64,
    ) {
        let (Answer { count, is_best_worst, rater, row }, first) = (answer, self.len());
        let tiers: Vec<u16> = members.iter().map(|&(_, tier)| tier).collect();
        if count == 0.0 || tiers.first() == tiers.last() {
            return;
        }
        let ranking = Ranking { first, tiers, count, is_best_worst };
        for (high, low) in ranking.members() {
            let ((left, above), (right, below)) = (members[high], members[low]);
            let won = if above < below { count * pair_share(members.len()) } else { 0.0 };
            let vote = Vote { rater, ..Vote::new(left, right, won, 0.0) };
            self.push(vote, row, |at| control(at, high) - control(at, low));
        }
        self.rankings.push(ranking);
    }

    fn push(&mut self, vote: Vote, row: u32, control: impl Fn(usize) -> f64) {
        self.left.push(vote.left as u32);
        self.right.push(vote.right as u32);
        self.rows.push(row);
        for (counts, count) in
            self.counts.iter_mut().zip([vote.left_votes, vote.right_votes, vote.ties])
        {
            counts.push(count);
        }
        if vote.rater != MISSING {
            self.rater.push(vote.rater);
        }
        self.controls.columns.iter_mut().enumerate().for_each(|(at, all)| all.push(control(at)));
    }

    fn standardise_controls(&mut self) {
        let Controls { names, columns } = std::mem::take(&mut self.controls);
        for (name, mut column) in names.into_iter().zip(columns) {
            let squares =
                self.iter().zip(&column).map(|(vote, value)| vote.total() * value * value);
            let spread = (squares.sum::<f64>() / self.total(0..self.len())).sqrt();
            if !spread.is_normal() {
                self.constant_controls.push(name);
                continue;
            }
            column.iter_mut().for_each(|value| *value /= spread);
            self.controls.names.push(name);
            self.controls.columns.push(column);
            self.spreads.push(spread);
        }
    }

    fn linked(self, items: usize) -> Self {
        Self { incidence: Incidence::new(items, &self.left, &self.right), ..self }
    }

    /// The items of a ranking, the highest first.
    pub(super) fn members(&self, ranking: &Ranking) -> impl Iterator<Item = usize> {
        let others = &self.right[ranking.first..][..ranking.size() - 1];
        [&self.left[ranking.first]].into_iter().chain(others).map(|&item| item as usize)
    }

    pub(crate) fn len(&self) -> usize {
        self.left.len()
    }

    /// Among so many items, those that are in some pair.
    pub(crate) fn compared(&self, items: usize) -> Vec<u32> {
        let items = 0..if self.len() == 0 { 0 } else { items as u32 };
        items.filter(|&item| !self.incidence.of(item as usize).is_empty()).collect()
    }

    /// The pairs that are plain votes or strengths, and so have two sides.
    pub(crate) fn voted(&self) -> Range<usize> {
        0..self.plain + self.strengths.len()
    }

    /// How many rankings there are, with their counts.
    pub(crate) fn ranked(&self) -> f64 {
        self.rankings.iter().fold(0.0, |total, one| total + one.count)
    }

    /// The votes of some pairs for the left item, for the right item, and for a tie.
    pub(super) fn totals(&self, pairs: Range<usize>) -> [f64; 3] {
        self.counts.each_ref().map(|all| sum(&all[pairs.clone()]))
    }

    pub(crate) fn total(&self, pairs: Range<usize>) -> f64 {
        self.totals(pairs).iter().sum()
    }

    pub(crate) fn get(&self, pair: usize) -> Vote {
        let [left_votes, right_votes, ties] = self.counts.each_ref().map(|counts| counts[pair]);
        Vote {
            left: self.left[pair] as usize,
            right: self.right[pair] as usize,
            left_votes,
            right_votes,
            ties,
            rater: self.rater.get(pair).copied().unwrap_or(MISSING),
            strength: self.strengths.get(pair.wrapping_sub(self.plain)).copied(),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Vote> + '_ {
        (0..self.len()).map(|pair| self.get(pair))
    }
}
