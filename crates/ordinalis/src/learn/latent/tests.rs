//! The matrix-free fit, against a dense one of the same small problem.

use approx::assert_relative_eq;

use super::{Draws, Latent, LatentSettings};
use crate::base::Progress;
use crate::data::{Numbers, Span, Vote};
use crate::evidence::{Evidence, Observed};
use crate::features::{Feature, Features};
use crate::num::Symmetric;

const ITEMS: usize = 30;

fn data() -> (Features<'static>, Evidence) {
    let x: Vec<f64> = (0..ITEMS).map(|item| (item as f64 * 1.7).sin()).collect();
    let truth = |item: usize| 2.0 * x[item] + (item as f64 * 4.1).cos();
    let grade = |item: usize| {
        Span::exact([-0.8, 0.8].iter().filter(|&&at| truth(item) > at).count() as u16)
    };
    let observed = (0..12).map(|item| Observed::new(item as u32, grade(item), 1.0)).collect();
    let votes = (0..3 * ITEMS).map(|at| (at % ITEMS, (at % ITEMS + 1 + at * 7 % 11) % ITEMS)).map(
        |(left, right)| {
            let won = 4.0 / (1.0 + (truth(right) - truth(left)).exp());
            Vote::new(left, right, won, 4.0 - won)
        },
    );
    let evidence = Evidence::new(ITEMS, 3, observed, votes);
    (
        Features { rows: ITEMS, columns: vec![Feature::Number(Numbers::new(x))], matrix: None },
        evidence,
    )
}

#[test]
fn drawn_standard_errors_are_those_of_the_inverse_hessian() {
    let ((features, evidence), progress) = (data(), Progress::default());
    let fit = Latent::fit(&features, evidence, LatentSettings::default(), &progress).unwrap();
    let system = fit.system();
    // The unknowns are the scores, the two thresholds and the one weight.
    let (size, own) = (ITEMS + 3, system.precisions.own);
    let mut hessian = Symmetric::zeros(vec![0; size]);
    for (left, right, stiffness) in
        (0..system.springs.len()).map(|spring| system.springs.get(spring))
    {
        for (row, column, sign) in
            [(left, left, 1.0), (right, right, 1.0), (left.max(right), left.min(right), -1.0)]
        {
            *hessian.at(row, column) += sign * f64::from(stiffness);
        }
    }
    *hessian.at(size - 1, size - 1) = system.precisions.weights[0];
    for (item, x) in fit.columns.scores(&[1.0]).into_iter().enumerate() {
        *hessian.at(item, item) += own;
        *hessian.at(size - 1, item) -= own * x;
        *hessian.at(size - 1, size - 1) += own * x * x;
    }
    let (cholesky, drawn) =
        (hessian.cholesky(|_| 0.0), Draws::precise(&system, 0, &progress).unwrap().of_scores());
    for (item, drawn) in drawn.into_iter().enumerate() {
        let from_mean =
            |at: usize| if at < ITEMS { f64::from(at == item) - 1.0 / ITEMS as f64 } else { 0.0 };
        assert_relative_eq!(
            drawn.sqrt(),
            cholesky.variance((0..size).map(from_mean).collect()).sqrt(),
            max_relative = 0.1
        );
    }
}

#[test]
fn the_estimates_balance_the_evidence_against_the_priors() {
    let (features, evidence) = data();
    let fit =
        Latent::fit(&features, evidence, LatentSettings::default(), &Progress::default()).unwrap();
    assert!(fit.converged);
    for (slope, own) in fit.tension.by_node.iter().zip(&fit.point.own) {
        assert_relative_eq!(*slope, -own / fit.own_spread.variance, epsilon = 1e-3);
    }
}
