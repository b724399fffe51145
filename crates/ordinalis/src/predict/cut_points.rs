//! The cut-points with the highest quadratic weighted kappa, found exactly.
//!
//! Kappa is `1 - errors / chance`, and both are sums over the items of a square in the grade that
//! each is given. So the best grades under the weights `errors - (1 - kappa) * chance` are a rising
//! least-squares fit, rounded: the one fit to the true grades, stretched about their mean by
//! `1 / kappa`. Repeating that with the kappa that it reaches (Dinkelbach's method for ratios) ends at
//! the global maximum, with no search and no starting point.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::expected_position;
use crate::data::Span;
use crate::evidence::Observed;
use crate::num::{Pool, rising_pools};

/// Rising boundaries on the expected position, one between each two grades.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct CutPoints(pub(crate) Vec<f64>);

/// A true grade, beside the position expected by a model that did not see it.
pub(crate) struct Placement {
    expected: f64,
    span: Span,
    weight: f64,
}

impl Placement {
    /// For observations whose items index `expected`.
    pub(crate) fn all(observed: &[Observed], expected: &[f64]) -> Vec<Self> {
        let one = |one: &Observed| Self {
            expected: expected[one.item as usize],
            span: one.span,
            weight: one.weight,
        };
        observed.iter().map(one).collect()
    }
}

impl CutPoints {
    pub(crate) fn tune(mut items: Vec<Placement>, grades: usize) -> Self {
        items.sort_by(|a, b| a.expected.total_cmp(&b.expected));
        // No cut-point can part items with the same expectation.
        let alike: Vec<&[Placement]> = items.chunk_by(|a, b| a.expected == b.expected).collect();
        let pools = rising_pools(alike.iter().map(|items| mean_and_weight(items)));
        if pools.len() < 2 {
            // The expectations say nothing, so no cut-points beat plain rounding.
            return Self((1..grades).map(|grade| grade as f64 - 0.5).collect());
        }
        let given = best_grades(&pools, &items, grades);
        let cut_point = |grade: usize| match given.partition_point(|&given| given < grade as f64) {
            0 => -1.0,
            all if all == pools.len() => grades as f64,
            above => {
                let first = pools[above].members.start;
                alike[first - 1][0].expected.midpoint(alike[first][0].expected)
            }
        };
        Self((1..grades).map(cut_point).collect())
    }

    pub(crate) fn grade(&self, probabilities: &[f64]) -> u16 {
        let expected = expected_position(probabilities);
        self.0.partition_point(|&cut_point| cut_point < expected) as u16
    }

    pub(crate) fn fit_scale_of(&self, grades: usize) -> bool {
        self.0.len() + 1 == grades && self.0.is_sorted()
    }
}

impl fmt::Display for CutPoints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|cut| format!("{cut:.3}")).collect::<Vec<_>>().join(", "))
    }
}

fn mean_and_weight(items: &[Placement]) -> (f64, f64) {
    let weight: f64 = items.iter().map(|item| item.weight).sum();
    (items.iter().map(|item| item.weight * item.span.middle()).sum::<f64>() / weight, weight)
}

/// The grade to give each pool.
fn best_grades(pools: &[Pool], items: &[Placement], grades: usize) -> Vec<f64> {
    let (mean, _) = mean_and_weight(items);
    let spread: f64 =
        items.iter().map(|item| item.weight * (item.span.middle() - mean).powi(2)).sum();
    let stretched = |kappa: f64| -> Vec<f64> {
        let grade = |pool: &Pool| (mean + (pool.mean - mean) / kappa).round();
        pools.iter().map(|pool| grade(pool).clamp(0.0, (grades - 1) as f64)).collect()
    };
    let kappa_of = |given: &[f64]| {
        let (mut agreement, mut chance) = (0.0, spread);
        for (pool, grade) in pools.iter().zip(given) {
            agreement += 2.0 * pool.weight * (pool.mean - mean) * (grade - mean);
            chance += pool.weight * (grade - mean).powi(2);
        }
        agreement / chance
    };
    // The two outer grades alone have a kappa above zero, which is all that the method needs.
    let mut kappa = f64::MIN_POSITIVE;
    loop {
        let given = stretched(kappa);
        match kappa_of(&given) {
            higher if higher > kappa => kappa = higher,
            _ => return given,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::metrics::{Metric, Outcomes};

    fn tuned(expected: &[f64], truth: &[usize], weights: &[f64], grades: usize) -> Vec<f64> {
        let item = |((&expected, &grade), &weight): ((&f64, &usize), &f64)| Placement {
            expected,
            span: Span::exact(grade as u16),
            weight,
        };
        CutPoints::tune(expected.iter().zip(truth).zip(weights).map(item).collect(), grades).0
    }

    fn kappa(cut_points: &[f64], expected: &[f64], truth: &[usize], weights: &[f64]) -> f64 {
        let grade = |expected| cut_points.iter().filter(|&cut| cut < expected).count();
        let given: Vec<usize> = expected.iter().map(grade).collect();
        let outcomes = Outcomes::new(truth, Some(weights)).unwrap().with_grades(&given).unwrap();
        Metric::Qwk.of(&outcomes).unwrap_or(0.0)
    }

    #[test]
    fn scores_in_the_right_order_reach_a_kappa_of_one() {
        let (expected, truth) = ([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], [0, 0, 1, 1, 2, 2]);
        let cut_points = tuned(&expected, &truth, &[1.0; 6], 3);
        approx::assert_relative_eq!(cut_points[..], [0.25, 0.45][..]);
        assert_eq!(kappa(&cut_points, &expected, &truth, &[1.0; 6]), 1.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(0),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_cut_points_do_better(items in prop::collection::vec((0..7u8, 0..4usize, 1..4u8), 2..14)) {
            let expected: Vec<f64> = items.iter().map(|item| f64::from(item.0) / 2.0).collect();
            let truth: Vec<usize> = items.iter().map(|item| item.1).collect();
            let weights: Vec<f64> = items.iter().map(|item| f64::from(item.2)).collect();
            let place = |digit: i32| f64::from(digit % 8) / 2.0 - 0.25;
            let every = (0..512).map(|all| [place(all), place(all / 8), place(all / 64)]);
            let best = every.map(|cuts| kappa(&cuts, &expected, &truth, &weights)).fold(0.0, f64::max);
            let reached = kappa(&tuned(&expected, &truth, &weights, 4), &expected, &truth, &weights);
            prop_assert!(best < 1e-9 || reached > best - 1e-9, "{reached} < {best}");
        }
    }
}
