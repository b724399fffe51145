//! Fitting the priors by their marginal likelihood: the blocks' variances, the raters' distribution
//! and the prior on the loading. Each update is MacKay's (1992), from effective degrees of freedom.

use std::ops::Range;

use super::problem::Unknowns;
use super::{Normal, Penalty, Prior, Problem};
use crate::features::Part;

/// Coefficients that share one prior variance.
#[derive(Clone)]
pub(super) struct Block {
    pub(super) role: Role,
    /// Each one's place among a score's weights and own effects.
    pub(super) members: Vec<usize>,
    /// The variance that it gives the scores under a prior of unit variance.
    pub(super) size: f64,
    /// The prior mean of each, unless they are those of a departure.
    pub(super) centre: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Features, which a penalty applies to.
    Terms,
    Groups,
    Judges,
    Items,
}

impl Block {
    pub(super) fn of(role: Role, places: impl Iterator<Item = usize>, size: f64) -> Self {
        Self { role, members: places.collect(), size, centre: 0.0 }
    }

    /// The numbers, and the indicators of categories and missing cells.
    pub(super) fn of_terms(problem: &Problem) -> Vec<Self> {
        /// About the variance that the indicators of one feature have together.
        const INDICATORS: f64 = 0.5;
        let terms = &problem.terms.terms;
        let (numbers, indicators): (Vec<_>, Vec<_>) =
            problem.free_terms().partition(|&at| terms[at].part == Part::Value);
        let features = indicators.chunk_by(|&a, &b| terms[a].feature == terms[b].feature).count();
        let sizes = [numbers.len() as f64, INDICATORS * features as f64];
        let block = |(places, size): (Vec<_>, _)| Self::of(Role::Terms, places.into_iter(), size);
        [numbers, indicators].into_iter().zip(sizes).map(block).collect()
    }
}

/// What a solver finds out about the posterior at a mode.
#[derive(Default)]
pub(super) struct Moments {
    /// For each unknown, one less its posterior variance as a share of its prior variance. Only sums
    /// over a block are reliable, and the raters' own.
    pub(super) determined: Vec<f64>,
    /// The likelihood's curvature by each rater, given the scores.
    pub(super) rater_curvature: Vec<f64>,
    /// The spread of the votes' score over the items, with its uncertainty.
    pub(super) related_spread: f64,
    /// What integrating out the coefficients adds to the loading's precision, and to the slope by
    /// the log sharpness. A joint mode would shrink them and raise that factor instead.
    pub(super) loading_precision: f64,
    pub(super) sharpness_slope: f64,
}

/// A block in one of the scores.
struct Variance {
    block: Block,
    score: usize,
    value: f64,
    /// `None` if the variance is held.
    hyperprior: Option<Gamma>,
    /// The last update of its logarithm, the factor by which that was over-relaxed, and the largest
    /// factor that is still allowed.
    last_update: (f64, f64, f64),
}

/// The gamma distribution of a standard deviation. It keeps the estimate off zero, as in Chung et al.
/// (2013), and finite under separation.
#[derive(Clone, Copy)]
struct Gamma {
    shape: f64,
    scale: f64,
    /// The largest variance.
    ceiling: f64,
}

/// The distribution of the severities or of the reliabilities: Student's t, whose heavy tails let one
/// reversed rater stand out from many good ones.
struct Raters {
    places: Range<usize>,
    /// How much each has judged.
    counts: Vec<f64>,
    /// How firmly the data holds each. Before the first moments, the counts.
    curvature: Vec<f64>,
    centre: f64,
    variance: f64,
}

pub(super) struct Hyperparameters<'a> {
    problem: &'a Problem<'a>,
    unknowns: Unknowns,
    variances: Vec<Variance>,
    /// The severities and the reliabilities.
    raters: [Raters; 2],
    pub(super) prior: Prior,
}

impl<'a> Hyperparameters<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, unknowns: Unknowns, blocks: Vec<Block>) -> Self {
        let (layout, mut prior) = (&problem.layout, Prior::flat(&problem.layout, unknowns.size()));
        if problem.penalty == Penalty::Auto {
            prior = prior.with_even_thresholds(layout);
        }
        if problem.is_penalised() {
            prior = prior.with_finite_controls(layout);
        }
        let variances = (0..unknowns.scores).flat_map(|score| variances(problem, &blocks, score));
        let (places, mut counts) = (layout.places(), problem.evidence.rater_weights());
        let raters = [0, 1].map(|kind| Raters {
            places: places[kind].raters.clone(),
            curvature: counts[kind].clone(),
            counts: std::mem::take(&mut counts[kind]),
            centre: kind as f64,
            variance: Raters::EXPECTED.0.powi(2),
        });
        for one in &raters {
            prior.normals[one.places.clone()].fill(Normal::new(one.centre, Raters::EXPECTED.0));
        }
        if let Some(at) = unknowns.loading() {
            prior.normals[at] = Normal::of_loading(Prior::TYPICAL_SPREAD, layout.grading.link);
        }
        let mut all = Self { problem, unknowns, variances: variances.collect(), raters, prior };
        all.apply(&all.prior.normals.iter().map(|one| one.mean).collect::<Vec<_>>());
        all
    }

    /// Whether there is any to fit.
    pub(super) fn are_free(&self) -> bool {
        self.problem.layout.raters() > 0 || self.fit_blocks()
    }

    pub(super) fn fit_blocks(&self) -> bool {
        self.variances.iter().any(|one| one.hyperprior.is_some())
    }

    /// The prior variance of the coefficients of some blocks, as the grades' score has them.
    pub(super) fn variance(&self, role: Role, point: &[f64]) -> Option<f64> {
        let loading = self.unknowns.loading().map_or(0.0, |at| point[at]);
        let first =
            |score| self.variances.iter().find(|one| (one.block.role, one.score) == (role, score));
        let parts =
            [first(0).map(|one| one.value), first(1).map(|one| loading * loading * one.value)];
        parts.into_iter().flatten().reduce(|a, b| a + b)
    }

    /// The prior precision of the first block of terms.
    pub(super) fn penalty(&self, point: &[f64]) -> f64 {
        match self.problem.penalty {
            Penalty::Fixed(strength) => strength,
            Penalty::Auto => self.variance(Role::Terms, point).map_or(1.0, f64::recip),
        }
    }

    /// The [`variance`](Self::variance) in the score that the votes see.
    pub(super) fn voted_variance(&self, role: Role) -> f64 {
        let is_it =
            |one: &&Variance| (one.block.role, one.score + 1) == (role, self.unknowns.scores);
        self.variances.iter().find(is_it).map_or(0.0, |one| one.value)
    }

    /// Moves towards the likeliest values, and gives the largest relative change.
    pub(super) fn update(&mut self, point: &mut [f64], moments: &Moments) -> f64 {
        let mut change: f64 = 0.0;
        for one in &mut self.variances {
            let at = self.unknowns.weights(one.score).start;
            change = change.max(one.update(&point[at..], &moments.determined[at..]));
        }
        self.normalise_raters(point);
        for one in &mut self.raters {
            change = change.max(one.update(point, &moments.determined, &mut self.prior));
            one.curvature = moments.rater_curvature[one.places.clone()].to_vec();
        }
        let layout = &self.problem.layout;
        if let Some(at) = self.unknowns.loading() {
            let own = Normal::of_loading(moments.related_spread, layout.grading.link)
                .heavy_tailed(point[at]);
            let precision = own.precision + moments.loading_precision;
            self.prior.normals[at] =
                Normal { mean: own.mean * own.precision / precision, precision };
        }
        if let Some(at) =
            layout.voting.sharpness().filter(|_| self.problem.penalty == Penalty::Auto)
        {
            self.prior.tilt = vec![(layout.places()[1].common.start + at, moments.sharpness_slope)];
        }
        self.apply(point);
        change
    }

    /// Turns the votes' score and the reliabilities round, which the votes cannot tell.
    pub(super) fn reverse_voters(&mut self, point: &mut [f64]) {
        let (score, voters) = (self.unknowns.scores - 1, &mut self.raters[1]);
        let offsets = self.problem.free_terms().end..self.problem.terms.terms.len();
        let coefficients = self.unknowns.weights(score).start..self.unknowns.own(score).end;
        let free =
            coefficients.enumerate().filter(|(at, _)| !offsets.contains(at)).map(|(_, at)| at);
        for at in free.chain(voters.places.clone()).chain(self.unknowns.loading()) {
            point[at] = -point[at];
        }
        voters.centre = -voters.centre;
        self.prior.normals[voters.places.clone()].iter_mut().for_each(|one| one.mean = -one.mean);
    }

    /// Makes 0 the mean severity, and 1 the reliability of a typical vote that is not random.
    fn normalise_raters(&self, point: &mut [f64]) {
        let [graders, voters] = &self.raters;
        let count = graders.judged().count() as f64;
        let mean = graders.judged().map(|(at, _)| point[at]).sum::<f64>() / count;
        point[graders.places.clone()].iter_mut().for_each(|severity| *severity -= mean);
        let moment = |power| {
            voters.judged().map(|(at, count)| count * point[at].abs().powi(power)).sum::<f64>()
        };
        let typical = moment(2) / moment(1);
        point[voters.places.clone()].iter_mut().for_each(|reliability| *reliability /= typical);
    }

    fn apply(&mut self, point: &[f64]) {
        for one in &self.variances {
            let normals = &mut self.prior.normals[self.unknowns.weights(one.score).start..];
            for &at in &one.block.members {
                normals[at] = Normal { mean: one.block.centre, precision: 1.0 / one.value };
            }
        }
        // Departures from parallel lines and the dispersion's coefficients are penalised like the terms.
        let layout = &self.problem.layout;
        for at in (0..layout.grading.size()).filter(|&at| layout.grading.term_of(at).is_some()) {
            self.prior.normals[layout.raters() + at].precision = self.penalty(point);
        }
        let [graders, voters] = &self.raters;
        // Weighted by curvature, the constraint's multiplier acts like a change of the scores' scale.
        // By counts it would drive one nearly consistent voter up, and all the others to zero.
        let firmness = |at: usize| voters.curvature[at - voters.places.start].max(1e-9);
        self.prior.constraints = vec![
            graders.judged().map(|(at, _)| (at, 1.0)).collect(),
            voters.judged().map(|(at, _)| (at, firmness(at) * point[at])).collect(),
        ];
        self.prior.constraints.retain(|constraint| !constraint.is_empty());
    }
}

/// The blocks of one score, which are expected to share its spread evenly.
fn variances(problem: &Problem, blocks: &[Block], score: usize) -> Vec<Variance> {
    /// The shape of the hyperprior. A departure's lets it come closer to zero.
    const SHAPES: [f64; 2] = [1.0, 0.25];
    /// The part of the own effects' variance that judges are expected to leave. It matters only with a
    /// few items, as on a leaderboard, where a shape near zero would make the intervals too narrow.
    const UNJUDGED: f64 = 1.0 / 32.0;
    let is_departure = problem.related && score == 0;
    let has_judges = !problem.evidence.judges().is_empty();
    let is_graded_once = problem.evidence.has_grades() && !problem.evidence.repeats_items();
    let has = |block: &&Block| match block.role {
        Role::Terms => problem.is_penalised() && !block.members.is_empty(),
        Role::Groups | Role::Judges => true,
        // One grade an item cannot tell the item's own departure from the noise of grading.
        Role::Items => !is_departure || problem.evidence.repeats_grades(),
    };
    let blocks: Vec<_> = blocks.iter().filter(has).collect();
    let unit = if score == 0 { problem.layout.grading.link.unit() } else { 1.0 };
    let share = (unit * Prior::TYPICAL_SPREAD).powi(2) / blocks.len() as f64;
    let variance = |block: &Block| {
        let block =
            Block { centre: if is_departure { 0.0 } else { unit * block.centre }, ..block.clone() };
        // Beside judges, all else in a score is a departure from theirs.
        let (share, departs) = match block.role {
            Role::Items if has_judges && !is_departure => (UNJUDGED * share, false),
            role => (share, is_departure || (has_judges && role != Role::Judges)),
        };
        let (typical, shape) = (share / block.size.max(1e-6), SHAPES[usize::from(departs)]);
        let (ceiling, is_held) = match problem.penalty {
            Penalty::Fixed(strength) if block.role == Role::Terms => {
                (1.0 / strength, !is_departure)
            }
            // With one grade an item, the data says nothing about this spread.
            _ if block.role == Role::Items && is_graded_once => (typical, true),
            _ => (f64::INFINITY, false),
        };
        let hyperprior = (!is_held).then_some(Gamma { shape, scale: typical.sqrt(), ceiling });
        let value = if is_held { ceiling } else { (shape * typical).min(ceiling) };
        Variance {
            block,
            score,
            value,
            hyperprior,
            last_update: (0.0, 1.0, Variance::MOST_RELAXED),
        }
    };
    blocks.into_iter().map(variance).collect()
}

impl Variance {
    const MOST_RELAXED: f64 = 16.0;
    const LEAST_RELAXED: f64 = 0.2;

    /// Gives the relative change of the spread that is still to come.
    fn update(&mut self, coefficients: &[f64], determined: &[f64]) -> f64 {
        let Some(Gamma { shape, scale, ceiling }) = self.hyperprior else { return 0.0 };
        let members = self.block.members.iter();
        let squares: f64 =
            members.clone().map(|&at| (coefficients[at] - self.block.centre).powi(2)).sum();
        let freedom = members.map(|&at| determined[at]).sum::<f64>().max(0.0);
        let likelier = (squares + shape * self.value) / (freedom + self.value.sqrt() / scale);
        // With few votes an item the update creeps, so it is over-relaxed while it keeps its direction
        // (Salakhutdinov and Roweis 2003). The sites lag a round behind, so it is damped if it keeps turning.
        let (update, (last, last_factor, most)) =
            ((likelier.min(ceiling) / self.value).ln(), self.last_update);
        let (factor, most) = match update * last {
            0.0 => (1.0, most),
            ..0.0 => (most.min(1.0), (most / 1.5).max(Self::LEAST_RELAXED)),
            _ => ((1.5 * last_factor).min(most), most),
        };
        let longest = update.abs().max(0.5);
        self.value = (self.value * (factor * update).clamp(-longest, longest).exp()).min(ceiling);
        self.last_update = (update, factor, most);
        // Aitken's estimate of the way that is left, from how much the last step shrank the update.
        let left =
            update * (last_factor / (1.0 - update / last)).abs().min(2.0 * Self::MOST_RELAXED);
        // Where the data says little about the spread, it need not be found precisely.
        let information = freedom * freedom / self.block.members.len() as f64;
        left.abs() / 2.0 * (0.2 * information.sqrt()).clamp(0.25, 1.0)
    }
}

impl Raters {
    const FREEDOM: f64 = 4.0;
    /// The spread that is expected before any data, and as how many raters that counts.
    const EXPECTED: (f64, f64) = (0.4, 2.0);

    /// The place and the count of each rater who has judged.
    fn judged(&self) -> impl Iterator<Item = (usize, f64)> {
        self.places.clone().zip(self.counts.iter().copied()).filter(|&(_, count)| count > 0.0)
    }

    /// One step of the t distribution's EM algorithm, which gives each rater a normal prior.
    fn update(&mut self, point: &[f64], determined: &[f64], prior: &mut Prior) -> f64 {
        if self.places.is_empty() {
            return 0.0;
        }
        let (expected, count) = Self::EXPECTED;
        let (mut squares, mut freedom, mut total, mut weight) =
            (count * expected.powi(2), count, 0.0, 0.0);
        for (at, _) in self.judged() {
            let (normal, determined) = (&mut prior.normals[at], determined[at].clamp(0.0, 1.0));
            let (square, variance) =
                ((point[at] - self.centre).powi(2), (1.0 - determined) / normal.precision);
            normal.precision =
                (Self::FREEDOM + 1.0) / (Self::FREEDOM * self.variance + square + variance);
            squares += normal.precision * self.variance * square;
            freedom += determined;
            total += normal.precision * point[at];
            weight += normal.precision;
        }
        self.centre = total / weight;
        prior.normals[self.places.clone()].iter_mut().for_each(|normal| normal.mean = self.centre);
        let before = std::mem::replace(&mut self.variance, squares / freedom);
        (before / self.variance).ln().abs() / 4.0
    }
}
