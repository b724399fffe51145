//! Limited-memory BFGS, for smooth problems with too many unknowns for a Hessian.

use std::collections::VecDeque;

use super::newton::Stop;
use super::{add_scaled, dot};
use crate::base::{Progress, Result};

/// How many past steps shape the next one.
const MEMORY: usize = 12;

/// A past step, and how the gradient changed along it.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

/// Moves `point` towards a minimum of a function that gives its value and gradient, and says whether
/// it got there.
pub(crate) fn minimise(
    point: &mut Vec<f64>,
    function: impl Fn(&[f64]) -> Result<(f64, Vec<f64>)>,
    stop: Stop,
    progress: &Progress,
) -> Result<bool> {
    let (mut value, mut gradient) = function(point)?;
    let mut secants = VecDeque::new();
    'steps: for _ in 0..stop.steps {
        progress.advance(1)?;
        let mut step = direction(&gradient, &secants);
        if -dot(&step, &gradient) / 2.0 <= stop.gain * value.abs() {
            return Ok(true);
        }
        for _ in 0..40 {
            let mut next = point.clone();
            add_scaled(&mut next, 1.0, &step);
            let (next_value, next_gradient) = function(&next)?;
            if next_value <= value + 1e-4 * dot(&step, &gradient) {
                let mut change = next_gradient.clone();
                add_scaled(&mut change, -1.0, &gradient);
                let curvature = dot(&step, &change);
                if curvature > 0.0 {
                    secants.truncate(MEMORY - 1);
                    secants.push_front(Secant { step, change, curvature });
                }
                (*point, value, gradient) = (next, next_value, next_gradient);
                continue 'steps;
            }
            step.iter_mut().for_each(|part| *part /= 2.0);
        }
        break;
    }
    Ok(false)
}

/// The two-loop recursion, given the newest secant first.
fn direction(gradient: &[f64], secants: &VecDeque<Secant>) -> Vec<f64> {
    let mut direction: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
    let mut shares = Vec::with_capacity(secants.len());
    for secant in secants {
        let share = dot(&secant.step, &direction) / secant.curvature;
        add_scaled(&mut direction, -share, &secant.change);
        shares.push(share);
    }
    let scale = match secants.front() {
        Some(newest) => newest.curvature / dot(&newest.change, &newest.change),
        None => 1.0 / dot(gradient, gradient).sqrt().max(1.0),
    };
    direction.iter_mut().for_each(|part| *part *= scale);
    for (secant, share) in secants.iter().zip(shares).rev() {
        let correction = share - dot(&secant.change, &direction) / secant.curvature;
        add_scaled(&mut direction, correction, &secant.step);
    }
    direction
}
