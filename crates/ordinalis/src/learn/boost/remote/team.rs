//! The driver's side: the sequences of all folds, which share each round trip.

use super::orders::{Growth, HELD_OUT_STEP, LeafSums, News, Report, Wanted};
use crate::error::Result;
use crate::evidence::{Layout, Likelihood, Outline, Parameters};
use crate::learn::boost::grow::Fork;
use crate::learn::boost::histogram::Units;
use crate::learn::boost::rows::Subsample;
use crate::learn::boost::sequence::{Sequence, Setup};
use crate::learn::crossfit::Pooled;
use crate::learn::stopping::Trainee;
use crate::num::Standard;
use crate::progress::Progress;
use crate::remote::Remote;

pub(super) struct Team<'a> {
    pub(super) remote: &'a Remote<'a>,
    pub(super) setup: &'a Setup<'a>,
    pub(super) members: Vec<Member<'a>>,
}

/// One fold.
pub(super) struct Member<'a> {
    pub(super) sequence: Sequence<'a>,
    /// How many of its trees the pieces were told of.
    told: usize,
    layout: Layout,
    pub(super) parameters: Parameters,
    start: usize,
    units: Units,
    sample: Subsample,
    /// Those of the slopes of the last root.
    totals: [f64; 3],
    awaited: Awaited,
}

/// The histograms that a fold's tree needs next.
enum Awaited {
    Root,
    Forks(Vec<Fork>),
    Nothing,
}

impl<'a> Team<'a> {
    pub(super) fn new(
        remote: &'a Remote,
        setup: &'a Setup,
        seed: u64,
        folds: usize,
    ) -> Result<Self> {
        let digests = Wanted::Digests(1.0).send(remote, Vec::new())?.digests;
        let member = |fold: usize| {
            let outline = remote.unfold(&digests[fold], 1.0);
            let likelihood = Likelihood::new(&outline.evidence, setup.settings.votes());
            Member {
                sequence: setup.sequence(seed, fold),
                told: 0,
                parameters: likelihood.initial(),
                layout: likelihood.layout,
                start: 0,
                units: Units::holding([0.0; 3]),
                sample: Subsample::ALL,
                totals: [0.0; 3],
                awaited: Awaited::Nothing,
            }
        };
        Ok(Self { remote, setup, members: (0..folds).map(member).collect() })
    }

    /// Each fold's training evidence at its present scores.
    pub(super) fn outlines(&mut self) -> Result<Vec<Outline>> {
        // Fine beside what even one tree adds to a score.
        let step = (f64::from(self.setup.plan.learning_rate) / 16.0).max(1e-4);
        let digests = self.ask(Wanted::Digests(step))?.digests;
        Ok(digests.iter().map(|digest| self.remote.unfold(digest, step)).collect())
    }

    /// The folds' scores on one scale, and the held-out evidence at those scores.
    pub(super) fn pool(&mut self) -> Result<(Pooled, Outline)> {
        let (moments, folds) = (self.ask(Wanted::Moments)?.moments, self.members.len());
        let mean = |a: usize, b: usize| moments[a][b] / moments[0][0];
        let covariance = |a: usize, b: usize| mean(1 + a, 1 + b) - mean(0, 1 + a) * mean(0, 1 + b);
        let standards: Vec<_> = (0..folds)
            .map(|fold| Standard::new(mean(0, 1 + fold), covariance(fold, fold)))
            .collect();
        let correlation =
            |a: usize, b: usize| covariance(a, b) * standards[a].scale * standards[b].scale;
        let correlations = (0..folds).flat_map(|a| (0..folds).map(move |b| correlation(a, b)));
        let agreement = correlations.sum::<f64>() / (folds * folds) as f64;
        let digests = self.ask(Wanted::HeldOut(standards.clone()))?.digests;
        let outline = self.remote.unfold(&digests[0], HELD_OUT_STEP);
        Ok((Pooled { standards, held_out: outline.scores.clone(), agreement }, outline))
    }

    /// The pieces' report once they have all the trees.
    fn ask(&mut self, ask: Wanted) -> Result<Report> {
        loop {
            let report =
                ask.clone().send(self.remote, self.members.iter().map(Member::news).collect())?;
            for member in &mut self.members {
                member.told = if report.behind > 0 { 0 } else { member.sequence.trees.len() };
            }
            if report.behind == 0 {
                return Ok(report);
            }
        }
    }

    /// Adds a tree to each fold, and says whether the parameters are due a refit.
    fn round(&mut self) -> Result<bool> {
        self.members.iter_mut().for_each(Member::begin);
        while self.members.iter().any(|member| !matches!(member.awaited, Awaited::Nothing)) {
            let report =
                self.ask(Wanted::Histograms(self.members.iter().map(Member::growth).collect()))?;
            self.members
                .iter_mut()
                .zip(report.sums)
                .for_each(|(member, sums)| member.advance(sums));
        }
        let mut is_due = false;
        for Member { sequence, .. } in &mut self.members {
            let tree = sequence.grower.finish(|_| 0);
            is_due = sequence.end_round(tree);
        }
        Ok(is_due)
    }

    fn refit(&mut self, progress: &Progress) -> Result<()> {
        for (outline, member) in self.outlines()?.iter().zip(&mut self.members) {
            let likelihood = Likelihood::new(&outline.evidence, self.setup.settings.votes());
            member.parameters =
                likelihood.refit(&outline.scores, &member.parameters, 1, progress)?;
        }
        Ok(())
    }
}

impl Trainee for Team<'_> {
    fn train(&mut self, steps: usize, progress: &Progress) -> Result<()> {
        for _ in 0..steps {
            if self.round()? {
                self.refit(progress)?;
            }
        }
        Ok(())
    }

    fn keep(&mut self) {
        self.members.iter_mut().for_each(|member| member.sequence.keep());
    }
}

impl Member<'_> {
    fn news(&self) -> News {
        News { since: self.told, trees: self.sequence.trees[self.told..].to_vec() }
    }

    /// The units depend on slopes that no one has summed yet. Guessing them from the last tree's saves
    /// a round trip.
    fn begin(&mut self) {
        self.sample = self.sequence.grower.sample();
        self.await_root(Units::holding(self.totals.map(|total| 1.25 * total)));
    }

    fn await_root(&mut self, units: Units) {
        (self.start, self.units, self.awaited) = (self.start + 1, units, Awaited::Root);
    }

    fn growth(&self) -> Option<Growth> {
        let wanted = match &self.awaited {
            Awaited::Root => vec![0],
            Awaited::Forks(forks) => forks.iter().filter_map(|fork| fork.lesser).collect(),
            Awaited::Nothing => return None,
        };
        Some(Growth {
            start: self.start,
            layout: self.layout.clone(),
            parameters: self.parameters.clone(),
            units: self.units,
            sample: self.sample,
            splits: self.sequence.grower.splits.clone(),
            wanted,
        })
    }

    /// Takes the histograms that were awaited, and makes every split that they allow.
    fn advance(&mut self, LeafSums { totals, mut histograms }: LeafSums) {
        let grower = &mut self.sequence.grower;
        match std::mem::replace(&mut self.awaited, Awaited::Nothing) {
            Awaited::Root => {
                let finest = Units::holding(totals);
                self.totals = totals;
                if !self.units.can_replace(finest) {
                    return self.await_root(finest);
                }
                grower.start(Units { noise: finest.noise, ..self.units }, |root| {
                    *root = histograms.remove(0)
                });
            }
            Awaited::Forks(forks) => {
                for (fork, histogram) in forks.into_iter().zip(histograms) {
                    grower.weigh(fork, |lesser| *lesser = histogram);
                }
            }
            Awaited::Nothing => return,
        }
        let level = std::iter::from_fn(|| grower.split_best());
        let forks: Vec<Fork> = level.filter(|fork| fork.lesser.is_some()).collect();
        if !forks.is_empty() && !grower.is_full() {
            self.awaited = Awaited::Forks(forks);
        }
    }
}
