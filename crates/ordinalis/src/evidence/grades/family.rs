//! A grade's probability under any link and family, from one distance for each threshold.
//!
//! The vector kernels of `logit` are the tuned special case: cumulative, logit and one score.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::link::{Link, Tail};
use crate::data::Span;

/// Which probability the link gives at each threshold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Family {
    /// `P(grade <= k)`.
    #[default]
    Cumulative,
    /// `P(grade = k)`, given that it is `k` or the next.
    Adjacent,
    /// `P(grade = k)`, given that it is `k` or more.
    Sequential,
}

/// The negative log-probability of a grade, and room for its derivatives by the distances.
pub(crate) struct GradeLoss {
    link: Link,
    family: Family,
    cuts: usize,
    /// By the distances of [`cuts_of`](Self::cuts_of), as last evaluated.
    pub(crate) gradient: Vec<f64>,
    /// Row by row, and whole.
    pub(crate) hessian: Vec<f64>,
    /// Below and above each cut.
    tails: Vec<[Tail; 2]>,
    shares: Vec<f64>,
    /// For each cut, the share of the grades above it and the mean slope by it.
    means: Vec<[f64; 2]>,
}

impl GradeLoss {
    pub(crate) fn new(link: Link, family: Family, cuts: usize) -> Self {
        let [gradient, hessian, shares] = Default::default();
        Self { link, family, cuts, gradient, hessian, shares, tails: Vec::new(), means: Vec::new() }
    }

    /// The thresholds that a grade's probability depends on.
    pub(crate) fn cuts_of(&self, span: Span) -> impl Iterator<Item = usize> + use<> {
        let (low, high) = (usize::from(span.low), usize::from(span.high));
        let (first, rest) = match self.family {
            Family::Cumulative => (low.checked_sub(1), high..self.cuts.min(high + 1)),
            Family::Adjacent => (None, 0..self.cuts),
            Family::Sequential => (None, 0..self.cuts.min(high + 1)),
        };
        first.into_iter().chain(rest)
    }

    /// The loss at the distances to [`cuts_of`](Self::cuts_of); infinite if the grade cannot happen.
    #[inline]
    pub(crate) fn evaluate(&mut self, span: Span, distances: &[f64]) -> f64 {
        self.gradient.clear();
        self.gradient.resize(distances.len(), 0.0);
        self.hessian.clear();
        self.hessian.resize(distances.len().pow(2), 0.0);
        if self.family == Family::Cumulative {
            return self.between(span, distances);
        }
        self.read_tails(distances);
        let own = self.add_mass(span.low.into()..usize::from(span.high) + 1, -1.0);
        match self.family {
            Family::Adjacent => own + self.add_mass(0..self.cuts + 1, 1.0),
            _ => own,
        }
    }

    /// Writes every grade's probability, given the distance to every threshold. Cumulative distances
    /// that do not rise are sorted, so that no probability is negative; the result says if they were.
    pub(crate) fn probabilities(
        &mut self,
        distances: &mut [f64],
        probabilities: &mut [f64],
    ) -> bool {
        if self.family != Family::Cumulative {
            self.read_tails(distances);
            self.share_out(0..self.cuts + 1);
            probabilities.copy_from_slice(&self.shares);
            return false;
        }
        let crossed = !distances.is_sorted();
        if crossed {
            distances.sort_by(f64::total_cmp);
        }
        for (grade, probability) in probabilities.iter_mut().enumerate() {
            let around = &distances[grade.saturating_sub(1)..self.cuts.min(grade + 1)];
            *probability = (-self.evaluate(Span::exact(grade as u16), around)).exp();
        }
        crossed
    }

    /// The cumulative family: the difference of two tails, on the side where they are small.
    #[inline]
    fn between(&mut self, span: Span, distances: &[f64]) -> f64 {
        let (outer, large, small) = match *distances {
            [lower, upper] if lower + upper > 0.0 => {
                (0, self.link.above(lower), self.link.above(upper))
            }
            [lower, upper] => (1, self.link.below(upper), self.link.below(lower)),
            [only] => {
                let tail =
                    if span.low == 0 { self.link.below(only) } else { self.link.above(only) };
                (self.gradient[0], self.hessian[0]) = (-tail.slope, -tail.curvature);
                return -tail.value;
            }
            _ => return 0.0,
        };
        let kept = -(small.value - large.value).exp_m1();
        if kept.is_nan() || kept <= 0.0 {
            return f64::INFINITY;
        }
        let (inner, whole) = (1 - outer, 1.0 / kept);
        let lost = (small.value - large.value).exp() * whole;
        self.gradient[outer] = -large.slope * whole;
        self.gradient[inner] = small.slope * lost;
        self.hessian[3 * outer] = (large.slope * large.slope * lost - large.curvature) * whole;
        self.hessian[3 * inner] =
            (small.slope * lost) * small.slope * whole + small.curvature * lost;
        self.hessian[1] = self.gradient[0] * self.gradient[1];
        self.hessian[2] = self.hessian[1];
        -large.value - kept.ln()
    }

    fn read_tails(&mut self, distances: &[f64]) {
        self.tails.clear();
        self.tails.extend(distances.iter().map(|&at| [self.link.below(at), self.link.above(at)]));
    }

    /// In the other families a grade's mass is a product: of the upper tail at each threshold below
    /// it, and the lower tail at the next one (sequential) or at all the rest (adjacent).
    ///
    /// Sets `shares` to each grade's share of the mass of `grades`, and returns that mass's logarithm.
    fn share_out(&mut self, grades: Range<usize>) -> f64 {
        self.shares.clear();
        self.shares.resize(self.tails.len() + 1, 0.0);
        let mut rest = 0.0;
        for (share, [below, _]) in self.shares.iter_mut().zip(&self.tails).rev() {
            rest = below.value + if self.family == Family::Adjacent { rest } else { 0.0 };
            *share = rest;
        }
        let mut passed = 0.0;
        for (share, [_, above]) in self.shares[1..].iter_mut().zip(&self.tails) {
            passed += above.value;
            *share += passed;
        }
        let largest = self.shares[grades.clone()].iter().copied().fold(f64::MIN, f64::max);
        for (grade, share) in self.shares.iter_mut().enumerate() {
            *share = if grades.contains(&grade) { (*share - largest).exp() } else { 0.0 };
        }
        let total: f64 = self.shares.iter().sum();
        self.shares.iter_mut().for_each(|share| *share /= total);
        largest + total.ln()
    }

    /// Adds the derivatives of `sign` times the log mass of some grades, and returns that value. They
    /// are the mean slope over the grades, and the mean curvature plus the slopes' covariance.
    fn add_mass(&mut self, grades: Range<usize>, sign: f64) -> f64 {
        let (mass, size) = (self.share_out(grades), self.tails.len());
        let mut so_far = 0.0;
        self.means.clear();
        for (cut, [below, above]) in self.tails.iter().enumerate() {
            so_far += self.shares[cut];
            let higher = self.shares[cut + 1..].iter().sum::<f64>();
            let lower = if self.family == Family::Adjacent { so_far } else { self.shares[cut] };
            let mean = higher * above.slope + lower * below.slope;
            let square = |tail: &Tail| tail.curvature + tail.slope * tail.slope;
            self.gradient[cut] += sign * mean;
            self.hessian[cut * size + cut] +=
                sign * (higher * square(above) + lower * square(below) - mean * mean);
            for (earlier, &[earlier_higher, earlier_mean]) in self.means.iter().enumerate() {
                let [earlier_below, earlier_above] = self.tails[earlier];
                let mut both = earlier_above.slope * mean;
                if self.family == Family::Adjacent {
                    both += (1.0 - earlier_higher)
                        * (earlier_below.slope - earlier_above.slope)
                        * below.slope;
                }
                self.hessian[cut * size + earlier] += sign * (both - earlier_mean * mean);
                self.hessian[earlier * size + cut] = self.hessian[cut * size + earlier];
            }
            self.means.push([higher, mean]);
        }
        sign * mass
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    const DISTANCES: [f64; 3] = [-1.3, 0.2, 1.7];

    fn models() -> impl Iterator<Item = GradeLoss> {
        let links = [Link::Logit, Link::Probit, Link::Cloglog, Link::Loglog, Link::Cauchit];
        let families = [Family::Cumulative, Family::Adjacent, Family::Sequential];
        links
            .into_iter()
            .flat_map(move |link| families.map(|family| GradeLoss::new(link, family, 3)))
    }

    #[test]
    fn probabilities_meet_each_family_s_definition() {
        for mut model in models() {
            let mut p = [0.0; 4];
            model.probabilities(&mut DISTANCES.clone(), &mut p);
            assert_relative_eq!(p.iter().sum::<f64>(), 1.0, epsilon = 1e-14);
            for (k, x) in DISTANCES.into_iter().enumerate() {
                let found = match model.family {
                    Family::Cumulative => p[..=k].iter().sum(),
                    Family::Adjacent => p[k] / (p[k] + p[k + 1]),
                    Family::Sequential => p[k] / p[k..].iter().sum::<f64>(),
                };
                let expected = match model.link {
                    Link::Logit => 1.0 / (1.0 + (-x).exp()),
                    Link::Probit => 0.5 + libm::erf(x / 2f64.sqrt()) / 2.0,
                    Link::Cloglog => 1.0 - (-x.exp()).exp(),
                    Link::Loglog => (-(-x).exp()).exp(),
                    Link::Cauchit => 0.5 + x.atan() / std::f64::consts::PI,
                };
                assert_relative_eq!(found, expected, epsilon = 1e-14);
            }
        }
    }

    #[test]
    fn losses_match_the_probabilities_and_numeric_derivatives() {
        let spans = (0..4).flat_map(|low| (low..4).map(move |high| Span { low, high }));
        for (mut model, span) in spans.flat_map(|span| models().map(move |model| (model, span))) {
            let mut p = [0.0; 4];
            model.probabilities(&mut DISTANCES.clone(), &mut p);
            let at: Vec<f64> = model.cuts_of(span).map(|cut| DISTANCES[cut]).collect();
            let loss = model.evaluate(span, &at);
            assert_relative_eq!(
                (-loss).exp(),
                p[span.low.into()..=span.high.into()].iter().sum(),
                epsilon = 1e-14
            );
            let (gradient, hessian) = (model.gradient.clone(), model.hessian.clone());
            for row in 0..at.len() {
                let [down, up] = [-1e-5, 1e-5].map(|step| {
                    let mut moved = at.clone();
                    moved[row] += step;
                    (model.evaluate(span, &moved), model.gradient.clone())
                });
                assert_relative_eq!(gradient[row], (up.0 - down.0) / 2e-5, epsilon = 1e-7);
                for column in 0..at.len() {
                    let numeric = (up.1[column] - down.1[column]) / 2e-5;
                    assert_relative_eq!(hessian[row * at.len() + column], numeric, epsilon = 1e-7);
                }
            }
        }
    }

    #[test]
    fn both_tails_are_right() {
        let loss = |link, at: &[f64]| {
            GradeLoss::new(link, Family::Cumulative, 2).evaluate(Span::exact(1), at)
        };
        // The probit figure is R's -pnorm(-45, log.p = TRUE).
        for at in [[45.0, 46.0], [-46.0, -45.0]] {
            assert_relative_eq!(loss(Link::Logit, &at), 45.458675145387, max_relative = 1e-12);
            assert_relative_eq!(loss(Link::Probit, &at), 1017.22609424195, max_relative = 1e-12);
        }
        for (mut model, score) in [-800.0, -45.0, 45.0, 800.0]
            .into_iter()
            .flat_map(|score| models().map(move |model| (model, score)))
        {
            let mut p = [0.0; 4];
            model.probabilities(&mut DISTANCES.map(|distance| distance - score), &mut p);
            assert!(
                p.iter().all(|&p| p >= 0.0) && p[if score < 0.0 { 0 } else { 3 }] > 0.97,
                "{p:?}"
            );
            assert_relative_eq!(p.iter().sum::<f64>(), 1.0, epsilon = 1e-12);
        }
    }
}
