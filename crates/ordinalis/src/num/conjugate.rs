//! Conjugate gradients: linear systems whose matrix is only ever multiplied by.

use super::Lanes;
use crate::base::{Progress, Result};

/// Every step brings the solution closer, so one that is cut short is still of use.
const MOST_STEPS: usize = 400;

/// Solves `A x = b` in each lane, for a positive definite `A`, until the residual has shrunk by the
/// factor `tolerance`.
pub(crate) fn solve<const N: usize>(
    multiply: impl Fn(&[Lanes<N>]) -> Vec<Lanes<N>>,
    inverse_diagonal: &[f32],
    b: Vec<Lanes<N>>,
    tolerance: f64,
    progress: &Progress,
) -> Result<Vec<Lanes<N>>> {
    let size = b.len();
    let energy_of = |r: &[Lanes<N>]| Lanes::total(size, |at| r[at] * inverse_diagonal[at] * r[at]);
    let (mut solution, mut direction) = (vec![Lanes::ZERO; size], vec![Lanes::ZERO; size]);
    let (mut energy, mut residual, mut momentum) = (energy_of(&b), b, Lanes::ZERO);
    let goal = energy.map(|energy| energy * tolerance * tolerance);
    for _ in 0..MOST_STEPS {
        progress.check()?;
        let open: [bool; N] = std::array::from_fn(|lane| energy[lane] > goal[lane]);
        if !open.contains(&true) {
            break;
        }
        // A lane that is solved stands still.
        let ratio = |above: [f64; N], below: [f64; N]| {
            Lanes(std::array::from_fn(|lane| {
                if open[lane] && below[lane] > 0.0 {
                    (above[lane] / below[lane]) as f32
                } else {
                    0.0
                }
            }))
        };
        for ((direction, &r), &inverse) in direction.iter_mut().zip(&residual).zip(inverse_diagonal)
        {
            *direction = r * inverse + *direction * momentum;
        }
        let bent = multiply(&direction);
        let length = ratio(energy, Lanes::total(size, |at| direction[at] * bent[at]));
        for ((x, r), (&direction, &bent)) in
            solution.iter_mut().zip(&mut residual).zip(direction.iter().zip(&bent))
        {
            *x += direction * length;
            *r = *r - bent * length;
        }
        let before = std::mem::replace(&mut energy, energy_of(&residual));
        momentum = ratio(energy, before);
    }
    Ok(solution)
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn solves_each_lane_by_itself() {
        let matrix = [[4.0, 1.0, 0.0], [1.0, 4.0, -2.0], [0.0, -2.0, 9.0]];
        let multiply = |x: &[Lanes<2>]| {
            matrix.iter().map(|row| x[0] * row[0] + x[1] * row[1] + x[2] * row[2]).collect()
        };
        // The product of the matrix and (1, 2, 3) by hand, beside a lane that starts solved.
        let b = vec![Lanes([6.0, 0.0]), Lanes([3.0, 0.0]), Lanes([23.0, 0.0])];
        let x = solve(multiply, &[0.25, 0.25, 1.0 / 9.0], b, 1e-6, &Progress::default()).unwrap();
        for (found, expected) in x.iter().zip([1.0, 2.0, 3.0]) {
            assert_abs_diff_eq!(found.0[..], [expected, 0.0][..], epsilon = 1e-5);
        }
    }
}
