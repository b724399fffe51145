//! A Hessian with the raters integrated out, which is cheap since their block of it is diagonal.

use crate::num::{Direction, Merge, Symmetric, add_scaled, sparse};
use crate::solve::{Covariance, Prior, Uncertainty};

pub(crate) struct Marginal {
    /// About the common parameters and the weights: the Schur complement.
    pub(crate) information: Symmetric,
    /// For each rater, how far their estimate falls when each of those rises.
    regressions: Vec<Vec<f64>>,
    /// Each rater's variance if those were known.
    conditional: Vec<f64>,
}

impl Marginal {
    /// `hessian` starts with so many raters, and includes the prior.
    pub(super) fn new(hessian: Symmetric, raters: usize, prior: &Prior) -> Self {
        if raters == 0 {
            return Self { information: hessian, regressions: Vec::new(), conditional: Vec::new() };
        }
        let (common, size) = (raters..hessian.size(), hessian.size() - raters);
        let cross = |rater| common.clone().map(|at| hessian.get(at, rater)).collect::<Vec<_>>();
        let mut conditional: Vec<f64> = (0..raters)
            .map(|at| 1.0 / hessian.diagonal(at).max(prior.normals[at].precision))
            .collect();
        let regression =
            |rater| cross(rater).iter().map(|entry| entry * conditional[rater]).collect();
        let mut regressions: Vec<Vec<f64>> = (0..raters).map(regression).collect();
        // Conditioning on a constraint is a correction of rank one (Rue and Held 2005, section 2.3.3).
        for constraint in &prior.constraints {
            let (mut shared, mut variance) = (vec![0.0; size], 0.0);
            for &(rater, factor) in constraint {
                add_scaled(&mut shared, factor, &regressions[rater]);
                variance += factor * factor * conditional[rater];
            }
            for &(rater, factor) in constraint {
                let gain = factor * conditional[rater] / variance;
                add_scaled(&mut regressions[rater], -gain, &shared);
                conditional[rater] *= 1.0 - gain * factor;
            }
        }
        let (mut information, mut own) = (Symmetric::dense(size), Symmetric::default());
        for (rater, regression) in regressions.iter().enumerate() {
            information.add_outer(-1.0, (0, &cross(rater)), (0, regression));
        }
        common.for_each(|row| own.push_row((raters..=row).map(|column| hessian.get(row, column))));
        Self { information: information.merged(own), regressions, conditional }
    }

    /// Of estimates that may move in these directions only.
    pub(crate) fn uncertainty(&self, directions: &[Direction]) -> Uncertainty {
        match self.information.size() {
            size if size == directions.len() => Uncertainty::Information(self.information.clone()),
            size => Uncertainty::within(self.information.along(directions), directions, size),
        }
    }

    pub(super) fn variance(&self, rater: usize, common: Option<&Covariance>) -> f64 {
        let shared =
            common.map_or(0.0, |common| common.variance(&sparse(&self.regressions[rater])));
        self.conditional[rater] + shared
    }

    /// Adds a derivative by one of all unknowns to a vector over the common parameters and weights. One
    /// by a rater acts on them through that rater's estimate, which gives the efficient score.
    #[inline]
    pub(crate) fn add(&self, (unknown, value): (usize, f64), total: &mut [f64]) {
        match self.regressions.get(unknown) {
            Some(regression) => add_scaled(&mut total[..regression.len()], -value, regression),
            None => total[unknown - self.regressions.len()] += value,
        }
    }
}
