//! The estimates under given priors, and the rounds that alternate them with the priors' own fit.

use super::columns::Columns;
use super::system::{Parts, Precisions, System};
use super::tune::PriorVariance;
use super::{Draws, Layout, Shrunk, noise_factor};
use crate::base::{Progress, Result};
use crate::data::{Incidence, MISSING};
use crate::evidence::{
    Cumulative, Evidence, Likelihood, Parameters, Springs, Tension, VoteSettings,
};
use crate::features::Features;
use crate::num::{Lanes, add_scaled, add_to, dot};

#[derive(Clone, Copy, Default)]
pub(crate) struct LatentSettings {
    pub(crate) votes: VoteSettings,
    /// A ridge penalty on every weight, in place of fitted priors. Items then have no own part.
    pub(crate) penalty: Option<f64>,
    /// Whether to take the raters as they are in the evidence, rather than fit them.
    pub(crate) hold_raters: bool,
    pub(crate) seed: u64,
}

/// A fit, at its end or on the way.
pub(crate) struct Latent<'a> {
    pub(super) settings: LatentSettings,
    pub(super) columns: Columns<'a>,
    pub(crate) layout: Layout,
    /// With the raters' reliabilities and severities in it.
    pub(crate) evidence: Evidence,
    pub(crate) point: Point,
    pub(crate) scores: Vec<f64>,
    pub(crate) tension: Tension,
    incidence: Incidence,
    pub(super) own_spread: PriorVariance,
    pub(super) block_spreads: Vec<PriorVariance>,
    pub(crate) reliability: Shrunk,
    pub(crate) severity: Shrunk,
    pub(crate) rounds: usize,
    pub(crate) converged: bool,
}

pub(crate) struct Point {
    pub(super) weights: Vec<f64>,
    pub(super) own: Vec<f64>,
    pub(crate) parameters: Parameters,
}

impl<'a> Latent<'a> {
    pub(crate) fn fit(
        features: &'a Features,
        evidence: Evidence,
        settings: LatentSettings,
        progress: &Progress,
    ) -> Result<Self> {
        /// The priors stop moving when they change by less than this share a round.
        const SETTLED: f64 = 0.01;
        const MOST_ROUNDS: usize = 40;
        /// With many ties, the votes' parameters and the scores close in on each other only slowly.
        const MOST_STEPS: usize = 200;

        progress.begin("rounds", None);
        let mut fit = Self::start(features, evidence, settings);
        fit.descend(1e-2, 4, progress)?;
        while fit.rounds < MOST_ROUNDS {
            let change = fit.tune(progress)?;
            fit.tension = fit.likelihood().tension(&fit.scores, &fit.packed());
            fit.descend(1e-2, 2, progress)?;
            fit.rounds += 1;
            progress.advance(1)?;
            if change < SETTLED {
                break;
            }
        }
        fit.converged = fit.descend(1e-6, MOST_STEPS, progress)?;
        Ok(fit)
    }

    fn start(features: &'a Features, evidence: Evidence, settings: LatentSettings) -> Self {
        let mut counted = evidence.item_weights();
        if !evidence.has_grades() && !evidence.has_votes() {
            counted.fill(1.0);
        }
        let layout = Layout::of(features, &counted);
        let mut columns = Columns::new(layout.blocks(features), &counted);
        if settings.penalty.is_some() {
            columns.blocks.iter_mut().for_each(|block| block.excess.fill(1.0));
        }
        let (own_spread, block_spreads) =
            PriorVariance::initial(&columns, &evidence, settings.penalty);
        let is_fitted = |&rater: &u32| rater != MISSING && !settings.hold_raters;
        let ratings = evidence.observed.iter().map(|one| one.rater);
        let mut fit = Self {
            point: Point {
                weights: vec![0.0; columns.width()],
                own: vec![0.0; evidence.items],
                parameters: Likelihood::new(&evidence, settings.votes).initial(),
            },
            scores: vec![0.0; evidence.items],
            reliability: Shrunk::new(evidence.pairs.rater.iter().copied().filter(is_fitted), 1.0),
            severity: Shrunk::new(ratings.filter(is_fitted), 0.0),
            tension: Tension::default(),
            incidence: Incidence::default(),
            rounds: 0,
            converged: false,
            settings,
            columns,
            layout,
            evidence,
            own_spread,
            block_spreads,
        };
        fit.apply_raters();
        fit.tension = fit.likelihood().tension(&fit.scores, &fit.packed());
        fit.incidence = fit.incidence_of(&fit.tension.springs);
        fit
    }

    pub(super) fn apply_raters(&mut self) {
        if !self.settings.hold_raters {
            self.evidence.set_raters(&self.reliability.values, &self.severity.values);
        }
    }

    /// The sharpness is held, since only a stretch of all the scores can change it.
    fn likelihood(&self) -> Likelihood<'_> {
        let sharpness = Some(self.point.parameters.votes.sharpness);
        Likelihood::new(&self.evidence, VoteSettings { sharpness, ..self.settings.votes })
    }

    fn packed(&self) -> Vec<f64> {
        self.likelihood().pack(&self.point.parameters)
    }

    /// Takes Newton steps until one promises less than `gain` for each item, and says if one did.
    fn descend(&mut self, gain: f64, steps: usize, progress: &Progress) -> Result<bool> {
        let enough = gain * gain.sqrt() * self.evidence.items as f64;
        for _ in 0..steps {
            if self.step(progress)? <= enough {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Takes as much of a Newton step as lowers the loss, and gives what it gained.
    fn step(&mut self, progress: &Progress) -> Result<f64> {
        let single = |value: f64| Lanes([value as f32]);
        let double = |lanes: &[Lanes<1>]| lanes.iter().map(|one| f64::from(one.0[0])).collect();
        let (system, Point { weights, own, .. }) = (self.system(), &self.point);
        let priors = &system.precisions;
        let forces = Parts {
            nodes: self.tension.by_node.iter().map(|slope| single(-slope)).collect(),
            own: own.iter().map(|own| single(-priors.own * own)).collect(),
            weights: weights.iter().zip(&priors.weights).map(|(w, p)| single(-p * w)).collect(),
        };
        let step = system.solve(forces, 0.03, progress)?;
        let of_votes = (self.tension.by_vote_parameter.iter())
            .map(|[slope, curvature]| -slope / curvature.max(slope.abs()).max(1e-9));
        let mut of_parameters: Vec<f64> = double(&step.nodes[own.len()..]);
        of_parameters.extend(of_votes);
        let steps: [Vec<f64>; 3] = [double(&step.weights), double(&step.own), of_parameters];

        let penalty = |weights: &[f64], own: &[f64]| {
            let of_weights = weights.iter().zip(&priors.weights).map(|(w, p)| p * w * w);
            (of_weights.sum::<f64>() + priors.own * dot(own, own)) / 2.0
        };
        let likelihood = self.likelihood();
        let packed = likelihood.pack(&self.point.parameters);
        let before = self.tension.loss + penalty(weights, own);
        for halvings in 0..20 {
            let mut moved = [weights.clone(), own.clone(), packed.clone()];
            for (moved, step) in moved.iter_mut().zip(&steps) {
                add_scaled(moved, 0.5f64.powi(halvings), step);
            }
            let [weights, own, packed] = moved;
            let mut scores = self.columns.scores(&weights);
            add_to(&mut scores, &own);
            let tension = likelihood.tension(&scores, &packed);
            let gained = before - tension.loss - penalty(&weights, &own);
            // Without this allowance, a step at the minimum would fail on the sums' rounding.
            if gained >= -1e-12 * before.abs() {
                self.point = Point { weights, own, parameters: likelihood.unpack(&packed) };
                (self.scores, self.tension) = (scores, tension);
                return Ok(gained);
            }
        }
        Ok(0.0)
    }

    pub(crate) fn system(&self) -> System<'_> {
        self.system_of(&self.tension.springs, &self.incidence)
    }

    /// The posterior that these springs would give in place of the evidence's.
    pub(crate) fn system_of<'s>(
        &'s self,
        springs: &'s Springs,
        incidence: &'s Incidence,
    ) -> System<'s> {
        let of_weights =
            self.columns.blocks.iter().zip(&self.block_spreads).flat_map(|(block, spread)| {
                block.excess.iter().map(|excess| excess / spread.variance)
            });
        let precisions =
            Precisions { own: 1.0 / self.own_spread.variance, weights: of_weights.collect() };
        let sizes = (self.evidence.items, self.tension.by_node.len());
        System::new(&self.columns, (springs, incidence), precisions, sizes)
    }

    pub(crate) fn incidence_of(&self, springs: &Springs) -> Incidence {
        Incidence::new(self.tension.by_node.len(), &springs.left, &springs.right)
    }

    /// Without any prior.
    pub(crate) fn log_likelihood(&self) -> f64 {
        self.likelihood().prior_loss(&self.packed()) - self.tension.loss
    }

    pub(crate) fn cumulative(&self) -> Cumulative {
        self.likelihood().cumulative(self.point.parameters.thresholds.clone())
    }

    /// The node of the threshold that is nearest to an item's score, if there are grades.
    pub(crate) fn nearest_threshold(&self, item: usize) -> Option<usize> {
        let (thresholds, score) = (&self.point.parameters.thresholds, self.scores[item]);
        let above = thresholds.partition_point(|&threshold| threshold < score);
        let around = above.saturating_sub(1)..thresholds.len().min(above + 1);
        let distance = |&at: &usize| (thresholds[at] - score).abs();
        Some(self.evidence.items + around.min_by(|a, b| distance(a).total_cmp(&distance(b)))?)
    }

    /// The weights of each block of the layout.
    pub(crate) fn weights(&self) -> Vec<Vec<f64>> {
        self.columns.restore(&self.point.weights)
    }

    /// The standard deviation of what the features leave unexplained of an item's score.
    pub(crate) fn own_deviation(&self) -> f64 {
        if self.own_spread.is_negligible() { 0.0 } else { self.own_spread.variance.sqrt() }
    }

    /// The factor by which a new item's grade follows its features less sharply than a known item's
    /// follows its score: nothing is known of its own part, and the weights never saw it.
    pub(crate) fn flattening(&self, progress: &Progress) -> Result<f64> {
        if self.settings.penalty.is_some() {
            return Ok(1.0);
        }
        let (system, known) = (self.system(), self.evidence.known_items());
        let draws = self.rough_draws(&system, progress)?;
        let blocks = 0..self.block_spreads.len();
        let determined: f64 = blocks.map(|block| draws.determined_weights(block)).sum();
        let leverage = (determined / known.len() as f64).min(0.9);
        Ok(noise_factor(self.own_spread.variance + draws.of_explained(&known) / (1.0 - leverage)))
    }

    /// Enough draws for sums over all the data, which need more the less there is of it.
    pub(super) fn rough_draws(&self, system: &System, progress: &Progress) -> Result<Draws> {
        let batches = (100_000 / system.work()).clamp(1, 4);
        Draws::new(system, batches, 0.03, self.settings.seed, progress)
    }
}
