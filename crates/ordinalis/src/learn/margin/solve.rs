//! Finding the minimum: Newton's method on ever sharper surrogates, with the thresholds kept in order.

use super::objective::{MarginObjective, SoftHinge};
use super::{MarginSettings, Surrogate};
use crate::base::{Progress, Result};
use crate::num::newton::{Outcome, Search, Stop};
use crate::num::{logit, rising_pools};
use crate::solve::GradedRows;

const STOP: Stop = Stop { gain: 1e-9, steps: 200 };
/// The hinge is reached in steps, each a good start for the next. The last is within 0.0007 of it at
/// its kink, and all but equal elsewhere.
const SOFTNESSES: [f64; 6] = [1.0, 0.25, 0.06, 0.015, 0.004, 0.001];
/// Which thresholds coincide nearly always settles in two rounds.
const MOST_ROUNDS: usize = 30;

pub(super) struct Solution {
    /// Rising, one between each two grades that occur.
    pub(super) thresholds: Vec<f64>,
    pub(super) weights: Vec<f64>,
    pub(super) converged: bool,
}

pub(super) fn solve(
    rows: &GradedRows,
    settings: &MarginSettings,
    present: &[u16],
    progress: &Progress,
) -> Result<Solution> {
    let (margin, softnesses) = match settings.surrogate {
        Surrogate::Logistic => (0.0, &SOFTNESSES[..1]),
        Surrogate::Hinge => (1.0, &SOFTNESSES[..]),
    };
    let mut objective =
        MarginObjective::new(rows, settings, present, SoftHinge { margin, softness: 1.0 });
    let mut point = initial_thresholds(rows, &objective, present.len());
    point.resize(point.len() + rows.design.width(), 0.0);
    let mut converged = false;
    for &softness in softnesses {
        objective.surrogate.softness = softness;
        converged = minimise_in_order(&mut objective, &mut point, progress)?;
    }
    let (thresholds, weights) =
        (objective.thresholds(&point), point.split_off(objective.runs.len()));
    Ok(Solution { thresholds, weights, converged })
}

/// The log-odds of the grades' cumulative shares.
fn initial_thresholds(rows: &GradedRows, objective: &MarginObjective, grades: usize) -> Vec<f64> {
    let mut mass = vec![0.5; grades];
    rows.observed.iter().for_each(|one| mass[objective.place(one)[0]] += one.weight);
    let total: f64 = mass.iter().sum();
    let mut below = 0.0;
    let threshold = |mass: &f64| {
        below += mass;
        logit((below / total).clamp(1e-9, 1.0 - 1e-9))
    };
    mass[..grades - 1].iter().map(threshold).collect()
}

/// The immediate-threshold loss would swap the thresholds around a rare grade. So after each search,
/// the cuts whose own Newton steps would cross are made to share a threshold, and the others are
/// freed. Once that changes nothing, the point is the minimum among those in order.
fn minimise_in_order(
    objective: &mut MarginObjective,
    point: &mut Vec<f64>,
    progress: &Progress,
) -> Result<bool> {
    for _ in 0..MOST_ROUNDS {
        let mut search = Search::start(objective, std::mem::take(point))?;
        let outcome = search.run(objective, STOP, progress)?;
        *point = search.point;
        let thresholds = objective.thresholds(point);
        let cuts = thresholds.iter().zip(&objective.by_cut);
        let pools = rising_pools(cuts.map(|(at, [slope, bend])| (at - slope / bend, *bend)));
        let runs: Vec<_> = pools.into_iter().map(|pool| pool.members).collect();
        if runs == objective.runs && thresholds.is_sorted() {
            return Ok(outcome == Outcome::Converged);
        }
        let mut means: Vec<f64> = (runs.iter())
            .map(|run| thresholds[run.clone()].iter().sum::<f64>() / run.len() as f64)
            .collect();
        means.sort_by(f64::total_cmp);
        point.splice(..objective.runs.len(), means);
        objective.runs = runs;
    }
    Ok(false)
}
