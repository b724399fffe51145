//! The likelihood that every learner shares: the sum over the kinds of evidence.
//!
//! Its parameters lie in one vector: first every kind's raters, whose block of the Hessian is
//! diagonal, and then every kind's common parameters.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::comparisons::{Comparisons, VoteModel, VoteSettings, Voting};
use super::grades::{Grades, Grading};
use super::kind::{CHUNK, Kind, KindSums, Order, Place, Point};
use super::{Cumulative, Evidence, Observed};
use crate::features::{Features, NO_FEATURES};
use crate::num::newton::Curve;

/// The kinds of evidence. The first defines the score, and the others may see a related one.
pub(super) const KINDS: usize = 2;

/// Which parameters a likelihood has. It takes all the evidence to tell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub(crate) grading: Grading,
    pub(crate) voting: Voting,
}

impl Layout {
    /// Proportional odds on the grades that occur, with the raters held as the evidence has them.
    pub(crate) fn new(evidence: &Evidence, votes: VoteSettings) -> Self {
        let grading = Grading::new(evidence);
        // Only grades give the scores a unit, so without them the sharpness stays where it is.
        Self { voting: Voting::new(&evidence.pairs, votes, grading.cuts() > 0), grading }
    }

    /// The same with a parameter for each rater of the ratings and of the votes, where there are several.
    pub(crate) fn fitting_raters(mut self, evidence: &Evidence) -> Self {
        [self.grading.raters, self.voting.raters] = evidence.rater_counts();
        self
    }

    pub(crate) fn places(&self) -> [Place; KINDS] {
        let (mut rater, mut common) = (0, self.raters());
        let sizes =
            [(self.grading.raters, self.grading.size()), (self.voting.raters, self.voting.size())];
        sizes.map(|(raters, size)| {
            (rater, common) = (rater + raters, common + size);
            Place { raters: rater - raters..rater, common: common - size..common }
        })
    }

    /// Where the coefficients of the standardised controls are.
    pub(crate) fn controls(&self) -> std::ops::Range<usize> {
        self.size() - self.voting.control_places().len()..self.size()
    }

    /// The place of the position bias, if it is fitted.
    pub(crate) fn position_bias(&self) -> Option<usize> {
        self.voting.position_bias().map(|at| self.places()[1].common.start + at)
    }

    /// How many of the parameters are raters'.
    pub(crate) fn raters(&self) -> usize {
        self.grading.raters + self.voting.raters
    }

    pub(crate) fn size(&self) -> usize {
        self.raters() + self.grading.size() + self.voting.size()
    }

    /// The parameters with all raters alike, these thresholds of proportional odds, and these votes.
    pub(crate) fn pack(&self, thresholds: &[f64], votes: VoteModel) -> Vec<f64> {
        let raters = [vec![0.0; self.grading.raters], vec![1.0; self.voting.raters]];
        [raters.concat(), self.grading.pack(thresholds), self.voting.pack(votes)].concat()
    }

    /// The parameters that fit best when every score is zero.
    pub(crate) fn initial(&self, evidence: &Evidence) -> Vec<f64> {
        self.pack(&self.grading.initial_thresholds(&evidence.observed), self.voting.initial)
    }

    /// What turns scores into probabilities, if the grading is proportional odds.
    pub(crate) fn cumulative(&self, parameters: &[f64]) -> Cumulative {
        self.grading.cumulative(parameters[self.raters()..][..self.grading.cuts()].to_vec())
    }

    pub(crate) fn votes(&self, parameters: &[f64]) -> VoteModel {
        self.voting.unpack(&parameters[self.raters() + self.grading.size()..])
    }
}

/// The negative log-likelihood of some evidence, as a function of the scores and the parameters.
pub(crate) struct Likelihood<'a> {
    pub(crate) layout: Layout,
    evidence: &'a Evidence,
    grades: Grades<'a>,
    votes: Comparisons<'a>,
}

/// For each item, the loss's slope by its score and a curvature that is never negative.
#[derive(Default)]
pub(crate) struct Slopes {
    pub(crate) by_item: Vec<[f32; 2]>,
    scratch: Vec<[f32; 2]>,
}

impl<'a> Likelihood<'a> {
    /// Under the plain [`Layout`].
    pub(crate) fn plain(evidence: &'a Evidence, votes: VoteSettings) -> Self {
        Self::new(evidence, &Layout::new(evidence, votes), &NO_FEATURES)
    }

    /// `features` has what the grading's non-parallel and dispersion terms read.
    pub(crate) fn new(evidence: &'a Evidence, layout: &Layout, features: &'a Features<'a>) -> Self {
        Self::of_grades(evidence, layout, Grades::new(evidence, &layout.grading, features, true))
    }

    /// One of the likelihoods that add up to that of a larger whole, which has this layout.
    pub(crate) fn of_part(evidence: &'a Evidence, layout: &Layout) -> Self {
        let grades = Grades::new(evidence, &layout.grading, &NO_FEATURES, false);
        Self::of_grades(evidence, layout, grades)
    }

    fn of_grades(evidence: &'a Evidence, layout: &Layout, grades: Grades<'a>) -> Self {
        let votes = Comparisons::new(&evidence.pairs, &layout.voting);
        Self { layout: layout.clone(), evidence, grades, votes }
    }

    pub(super) fn kinds(&self) -> [&dyn Kind<'a>; KINDS] {
        [&self.grades, &self.votes]
    }

    pub(super) fn kinds_mut(&mut self) -> [&mut dyn Kind<'a>; KINDS] {
        [&mut self.grades, &mut self.votes]
    }

    /// The items that were compared, in rising order.
    pub(crate) fn compared(&self) -> Vec<u32> {
        self.evidence.pairs.compared(self.evidence.items)
    }

    /// The grades, on the scale of those that have thresholds.
    pub(crate) fn observed(&self) -> &[Observed] {
        &self.grades.observed
    }

    pub(crate) fn initial(&self) -> Vec<f64> {
        self.layout.initial(self.evidence)
    }

    /// Each kind's view of some scores, the grades' first, and of the parameters.
    pub(super) fn points<'p>(
        &self,
        scores: &[&'p [f64]],
        parameters: &'p [f64],
    ) -> [Point<'p>; KINDS]
    where
        'a: 'p,
    {
        let (places, held) = (self.layout.places(), &self.evidence.raters);
        std::array::from_fn(|kind| Point {
            scores: scores[kind.min(scores.len() - 1)],
            raters: match &parameters[places[kind].raters.clone()] {
                [] => [&held.severity, &held.reliability][kind],
                fitted => fitted,
            },
            common: &parameters[places[kind].common.clone()],
        })
    }

    /// The loss and its derivatives by the parameters. It is infinite outside their domain.
    pub(crate) fn by_parameters(&self, scores: &[f64], parameters: &[f64]) -> (f64, Curve) {
        self.evaluate(&[scores], parameters, Order::Exact, Default::default())
    }

    /// The loss where the grades see the first of some scores, and the other evidence the last.
    pub(crate) fn loss(&self, scores: &[&[f64]], parameters: &[f64]) -> f64 {
        let kinds = self.kinds().into_iter().zip(self.points(scores, parameters));
        kinds
            .map(|(kind, at)| {
                kind.evaluate(at, Order::Exact, &mut []).map_or(f64::INFINITY, |sums| sums.loss)
            })
            .sum()
    }

    pub(super) fn evaluate(
        &self,
        scores: &[&[f64]],
        parameters: &[f64],
        order: Order,
        terms: [&mut [f64]; KINDS],
    ) -> (f64, Curve) {
        let kinds = self.kinds().into_iter().zip(self.points(scores, parameters)).zip(terms);
        let sums = kinds.map(|((kind, at), terms)| kind.evaluate(at, order, terms));
        let Some(sums) = sums.collect::<Option<Vec<_>>>() else {
            return (f64::INFINITY, Curve::default());
        };
        let (loss, curve) = (sums.iter().map(|one| one.loss).sum::<f64>(), self.assemble(&sums));
        // The vector logarithm does not pass on a NaN, but the derivatives do.
        (if loss.is_finite() && curve.hessian.is_finite() { loss } else { f64::INFINITY }, curve)
    }

    fn assemble(&self, sums: &[KindSums]) -> Curve {
        let (mut curve, places) = (Curve::default(), self.layout.places());
        fn raters(sums: &KindSums) -> impl Iterator<Item = &[f64]> {
            sums.raters.chunks_exact(2 + sums.common.gradient.len())
        }
        for rater in sums.iter().flat_map(raters) {
            curve.gradient.push(rater[0]);
            curve.hessian.push_row([rater[1]]);
        }
        for (sums, place) in sums.iter().zip(places) {
            curve.gradient.extend(&sums.common.gradient);
            for (row, at) in place.common.enumerate() {
                let own = sums.common.hessian.row(row);
                let between = match place.raters.is_empty() {
                    true => 0,
                    false => at + 1 - own.len() - place.raters.end,
                };
                let crossed = raters(sums).map(|rater| rater[2 + row]);
                let zeros = std::iter::repeat_n(0.0, between);
                curve.hessian.push_row(crossed.chain(zeros).chain(own.iter().copied()));
            }
        }
        curve
    }

    pub(crate) fn update_slopes(&self, scores: &[f64], parameters: &[f64], slopes: &mut Slopes) {
        slopes.by_item.resize(scores.len(), [0.0; 2]);
        slopes.by_item.par_chunks_mut(4 * CHUNK).for_each(|chunk| chunk.fill([0.0; 2]));
        for (kind, at) in self.kinds().into_iter().zip(self.points(&[scores], parameters)) {
            kind.add_slopes(at, &mut slopes.by_item, &mut slopes.scratch);
        }
    }
}
