//! From a design to the rows of its boards.

use super::clusters::{self, Clusters, Margin};
use super::design::Design;
use super::graph::{Group, Record};
use super::misfit::{Infit, infits};
use super::uncertainty::{Uncertainty, centre};
use super::{PLAIN, RankSettings, Standing, StandingFlag};
use crate::base::{Error, Notice, Progress, Result, quoted};
use crate::data::Dataset;
use crate::evidence::Evidence;
use crate::solve::Posterior;

/// The overall board, or those of all categories together.
#[derive(Clone, Copy)]
pub(super) struct Board<'a> {
    pub(super) data: &'a Dataset<'a>,
    pub(super) evidence: &'a Evidence,
    pub(super) design: &'a Design,
    /// In the order in which they are shown.
    pub(super) groups: &'a [Group],
    pub(super) names: &'a [String],
    pub(super) categories: &'a [String],
    /// The cluster of each row of the judgements.
    pub(super) clusters: Option<&'a [u32]>,
    /// The place of the name whose score is 0.
    pub(super) reference: Option<u32>,
    pub(super) settings: &'a RankSettings,
    pub(super) progress: &'a Progress,
}

pub(super) struct Ranked<'a> {
    pub(super) posterior: &'a Posterior<'a>,
    pub(super) standings: Vec<Standing>,
    pub(super) reliability: f64,
    /// Each one's place among the parameters, and its margin.
    pub(super) controls: Vec<(usize, Margin)>,
    pub(super) position_bias: Option<(usize, Margin)>,
    pub(super) raters: Vec<Infit>,
    pub(super) clusters: Option<usize>,
    pub(super) notices: Vec<Notice>,
}

impl Board<'_> {
    pub(super) fn with_ranked<T>(&self, read: impl FnOnce(Ranked) -> Result<T>) -> Result<T> {
        let Self { evidence, design, settings, progress, .. } = *self;
        let clusters = self.clusters.map(|codes| Clusters::new(codes, evidence.pairs(), design));
        let clusters = clusters.transpose()?;
        progress.begin("Newton steps", None);
        design.with_fit(evidence, (settings.penalty, settings.seed), progress, |posterior| {
            read(self.ranked(posterior, clusters.as_ref())?)
        })
    }

    fn ranked<'p>(
        &self,
        posterior: &'p Posterior<'p>,
        clusters: Option<&Clusters>,
    ) -> Result<Ranked<'p>> {
        let Self { design, groups, settings, .. } = *self;
        let uncertainty =
            Uncertainty::new(posterior, (design, groups), clusters, settings.seed, self.progress)?;
        let parameter = |at: usize| uncertainty.of_parameter(at).map(|margin| (at, margin));
        let controls = posterior.layout().controls().map(parameter).collect::<Result<Vec<_>>>()?;
        let position_bias = posterior.layout().position_bias().map(parameter).transpose()?;
        self.ensure_identified(&controls, position_bias)?;

        let mut scores = design.scores(posterior);
        centre(&mut scores, groups, &[]);
        let mut margins = uncertainty.margins(&[])?;
        let reliability = self.reliability(&scores, &margins);
        let is_reference = |entry: &usize| Some(design.entries[*entry].name) == self.reference;
        let origin = |group: &Group| group.entries.iter().copied().find(is_reference);
        let origins: Vec<_> = groups.iter().map(origin).collect();
        let from_reference = self.reference.map(|_| uncertainty.margins(&origins)).transpose()?;
        let ranges = uncertainty.rank_ranges(&scores, &margins);
        centre(&mut scores, groups, &origins);
        margins = from_reference.unwrap_or(margins);

        let [entries, raters] = self.infits(posterior);
        let standings = self.standings(&scores, &margins, &ranges, &entries);
        let mut notices = Vec::from_iter(crate::crowd::unconverged(posterior));
        notices.extend(clusters.and_then(|clusters| self.thinly_clustered(clusters)));
        let clusters = clusters.map(Clusters::len);
        Ok(Ranked {
            posterior,
            standings,
            reliability,
            controls,
            position_bias,
            raters,
            clusters,
            notices,
        })
    }

    fn entries(&self) -> impl Iterator<Item = usize> + Clone {
        self.groups.iter().flat_map(|group| group.entries.iter().copied())
    }

    /// Only a prior can tell an effect from the scores if it is the same whenever two items meet.
    fn ensure_identified(
        &self,
        controls: &[(usize, Margin)],
        sides: Option<(usize, Margin)>,
    ) -> Result<()> {
        /// In log-odds for a typical difference.
        const HUGE: f64 = 30.0;
        let names = self
            .evidence
            .pairs()
            .controls
            .names
            .iter()
            .map(|name| format!("the control {}", quoted(name)));
        let mut effects =
            names.zip(controls).chain(sides.iter().map(|one| ("the position bias".into(), one)));
        match effects.find(|(_, (_, margin))| !(f64::MIN_POSITIVE..HUGE).contains(&margin.error)) {
            Some((name, _)) if self.settings.penalty == PLAIN => Err(Error::data(format!(
                "without a penalty, {name} cannot be told from the scores"
            ))
            .with_hint("leave it out, or leave the penalty out")),
            _ => Ok(()),
        }
    }

    /// Maximum likelihood spreads the scores by their errors, and a prior shrinks them by as much.
    fn reliability(&self, scores: &[f64], margins: &[Margin]) -> f64 {
        let count = self.entries().count();
        let squares = |of: &dyn Fn(usize) -> f64| {
            self.entries().map(|entry| of(entry).powi(2)).sum::<f64>() / count as f64
        };
        let (spread, error) =
            (squares(&|entry| scores[entry]), squares(&|entry| margins[entry].error));
        let share =
            if self.settings.penalty == PLAIN { error / spread } else { error / (spread + error) };
        (1.0 - share).max(0.0)
    }

    fn infits(&self, posterior: &Posterior) -> [Vec<Infit>; 2] {
        let (pairs, scores) = (self.evidence.pairs(), posterior.scores().0);
        let effects = &posterior.parameters()[posterior.layout().controls()];
        let gap = |pair: usize| {
            let controls = pairs.controls.columns.iter().zip(effects);
            let swayed: f64 = controls.map(|(values, effect)| values[pair] * effect).sum();
            scores[pairs.left[pair] as usize] - scores[pairs.right[pair] as usize] + swayed
        };
        infits(pairs, (self.design, self.evidence.rater_counts()[1]), posterior.votes(), gap)
    }

    fn standings(
        &self,
        scores: &[f64],
        margins: &[Margin],
        ranges: &[[usize; 2]],
        infits: &[Infit],
    ) -> Vec<Standing> {
        /// In logits. Equal records give scores that differ by less.
        const SAME: f64 = 1e-5;
        let (records, unit) = (Record::all(self.data, self.design), self.settings.unit.per_logit());
        let mut standings = Vec::new();
        for Group { number, entries } in self.groups {
            let mut order = entries.clone();
            order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
            standings.extend(order.iter().map(|&entry| {
                let (score, margin, names) =
                    (scores[entry], margins[entry], self.design.entries[entry]);
                let rank = 1 + order.partition_point(|&other| scores[other] > score + SAME);
                Standing {
                    category: self.categories.get(names.category as usize).cloned(),
                    id: self.names[names.name as usize].clone(),
                    score: unit * score,
                    score_se: unit * margin.error,
                    interval: [score - margin.reach, score + margin.reach].map(|end| unit * end),
                    rank,
                    ranks: [ranges[entry][0].min(rank), ranges[entry][1].max(rank)],
                    votes: records[entry].judgements,
                    group: *number,
                    infit: infits[entry].value,
                    flag: match (records[entry].won, records[entry].lost) {
                        (true, false) => Some(StandingFlag::WonAll),
                        (false, true) => Some(StandingFlag::LostAll),
                        _ => infits[entry].misfits.then_some(StandingFlag::Misfit),
                    },
                }
            }));
        }
        standings
    }

    fn thinly_clustered(&self, clusters: &Clusters) -> Option<Notice> {
        let is_thin = |&entry: &usize| (0.5..clusters::FEWEST).contains(&clusters.effective[entry]);
        let (thin, all) = (self.entries().filter(is_thin).count(), self.entries().count());
        let place = if self.categories.is_empty() { "" } else { " within the categories" };
        (thin > 0).then(|| {
            Notice::warning(format!(
                "{thin} of {all} scores{place} rest on fewer than five clusters, which cannot show how much \
                 clusters differ. Their errors are at least the model's, and may be too small"
            ))
        })
    }
}
