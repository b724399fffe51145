//! Newton's method with step halving. It sees sums over the data, never the data.

use serde::{Deserialize, Serialize};

use super::{Cholesky, Direction, Symmetric, add_scaled, along, dot, merge_fields};
use crate::base::{Progress, Result};

/// A smooth function to minimise.
pub(crate) trait Objective {
    /// The value at a point; infinite outside the domain.
    fn value(&mut self, point: &[f64]) -> Result<f64>;

    /// The derivatives at `point`, which is the one last given to [`value`](Self::value).
    fn curve(&mut self, point: &[f64]) -> Result<Curve>;

    /// Combinations of the unknowns that no step may change.
    fn constraints(&self) -> &[Direction] {
        &[]
    }
}

/// The first and second derivatives at one point.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Curve {
    pub(crate) gradient: Vec<f64>,
    pub(crate) hessian: Symmetric,
}

merge_fields!(Curve: gradient, hessian);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Outcome {
    Converged,
    /// The value keeps falling, ever more slowly, along this direction: there is no minimum.
    Unbounded(Vec<f64>),
    /// The steps ran out, or none of them lowered the value.
    Stalled,
}

/// When to stop.
#[derive(Clone, Copy)]
pub(crate) struct Stop {
    /// The share of the value that the next step must promise to gain.
    pub(crate) gain: f64,
    pub(crate) steps: usize,
}

impl Stop {
    /// The last step is then near 1e-6, so the estimates are good to its square and the Hessian,
    /// taken before it, to about six digits.
    pub(crate) const EXACT: Self = Self { gain: 1e-12, steps: 200 };
    /// For a sum over many rows, where a further pass costs much and would move no estimate by a
    /// thousandth of its standard error. The Hessian is good to about five digits.
    pub(crate) const CLOSE: Self = Self { gain: 1e-10, ..Self::EXACT };
    /// Where each pass reads files. The last step still leaves the estimates good to about seven digits,
    /// and the Hessian before it to three or four.
    pub(crate) const NEAR: Self = Self { gain: 1e-7, ..Self::EXACT };
    /// For a starting point or a model that only predicts.
    pub(crate) const ROUGH: Self = Self { gain: 1e-6, steps: 50 };
}

/// A point on the way to a minimum, with the objective's value and derivatives.
#[derive(Clone, Debug)]
pub(crate) struct Search {
    pub(crate) point: Vec<f64>,
    pub(crate) value: f64,
    pub(crate) curve: Curve,
    pub(crate) steps: usize,
}

impl Search {
    pub(crate) fn start(
        objective: &mut (impl Objective + ?Sized),
        point: Vec<f64>,
    ) -> Result<Self> {
        let value = objective.value(&point)?;
        let curve = objective.curve(&point)?;
        Ok(Self { point, value, curve, steps: 0 })
    }

    pub(crate) fn run(
        &mut self,
        objective: &mut impl Objective,
        stop: Stop,
        progress: &Progress,
    ) -> Result<Outcome> {
        let scale = self.value.abs();
        let mut flat_steps = 0;
        for _ in 0..stop.steps {
            let Some((cholesky, damped)) = positive_factor(&self.curve.hessian) else { break };
            let step = newton_step(&cholesky, &self.curve.gradient, objective.constraints());
            let gain = -dot(&step, &self.curve.gradient) / 2.0;
            let long = step.iter().any(|change| change.abs() > 0.01);
            // Near a true minimum steps shrink with their gain; towards infinity they do not.
            flat_steps = if long && gain < 1e-9 * scale { flat_steps + 1 } else { 0 };
            if flat_steps == 3 {
                return Ok(Outcome::Unbounded(step));
            }
            if gain <= stop.gain * self.value.abs() && !long {
                self.point = moved(&self.point, &step, 1.0);
                self.value -= gain;
                self.steps += 1;
                return Ok(if damped { Outcome::Stalled } else { Outcome::Converged });
            }
            if !self.advance(objective, &step, gain)? {
                break;
            }
            progress.advance(1)?;
        }
        Ok(Outcome::Stalled)
    }

    /// Takes as much of the step as lowers the value, and says whether any part does.
    fn advance(&mut self, objective: &mut impl Objective, step: &[f64], gain: f64) -> Result<bool> {
        // Without this allowance, the last steps would fail on the sums' rounding.
        let rounding = 1e-13 * self.value.abs();
        for halvings in 0..40 {
            let share = 0.5f64.powi(halvings);
            let point = moved(&self.point, step, share);
            let value = objective.value(&point)?;
            if value <= self.value - 1e-4 * share * gain + rounding {
                *self =
                    Self { curve: objective.curve(&point)?, point, value, steps: self.steps + 1 };
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The step to the minimum of the quadratic model, among those that keep the constraints.
fn newton_step(hessian: &Cholesky, gradient: &[f64], constraints: &[Direction]) -> Vec<f64> {
    let solve = |constraint: &Direction| {
        let mut normal = vec![0.0; gradient.len()];
        constraint.iter().for_each(|&(at, factor)| normal[at] = factor);
        hessian.solve(normal)
    };
    let descent = hessian.solve(gradient.iter().map(|slope| -slope).collect());
    let mut moves: Vec<Vec<f64>> = constraints.iter().map(solve).chain([descent]).collect();
    for (at, constraint) in constraints.iter().enumerate() {
        let (own, later) = moves[at..].split_first_mut().expect("each constraint has a move");
        for other in later {
            let factor = -along(constraint, other) / along(constraint, own);
            add_scaled(other, factor, own);
        }
    }
    moves.pop().expect("the step is last")
}

fn moved(point: &[f64], step: &[f64], share: f64) -> Vec<f64> {
    point.iter().zip(step).map(|(start, change)| start + share * change).collect()
}

/// Factors the Hessian, with its diagonal raised if that is needed to make it positive definite, and
/// says whether it was.
fn positive_factor(hessian: &Symmetric) -> Option<(Cholesky, bool)> {
    let factor = |damping: f64| {
        let mut damped = hessian.clone();
        for row in 0..damped.size() {
            *damped.at(row, row) += damping * (hessian.diagonal(row).abs() + 1e-3);
        }
        Some(damped.cholesky(|row| 1e-13 * damped.diagonal(row).abs()))
            .filter(|factor| factor.singular.is_empty())
    };
    if let Some(exact) = factor(0.0) {
        return Some((exact, false));
    }
    // The least damping that works leaves the matrix almost singular, and the step far too long.
    let enough =
        (-10..12).map(|power| 4f64.powi(power)).find(|&damping| factor(damping).is_some())?;
    Some((factor(2.0 * enough)?, true))
}
