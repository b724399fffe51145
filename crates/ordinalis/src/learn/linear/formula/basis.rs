//! The columns that one variable becomes. What they need from the training data is saved with them.

use super::spline;

#[derive(Clone, Debug)]
pub(crate) enum Basis {
    /// The number itself.
    Number,
    /// An indicator for each level, with the reference moved to the front.
    Category { levels: usize, reference: u32 },
    /// An indicator for each value of a column that also counts as numbers, the reference first.
    Factor { values: Vec<f64> },
    /// Polynomials of rising degree that are orthonormal over the training rows, as in R. They follow
    /// `p[k+1] = ((x - centres[k]) p[k] - norms[k] p[k-1]) / norms[k+1]` from `p[0] = 1 / norms[0]`.
    Polynomial { centres: Vec<f64>, norms: Vec<f64> },
    /// A cubic spline that is straight beyond its outer knots, with each column's B-spline coefficients.
    NaturalSpline { knots: Vec<f64>, coefficients: Vec<Vec<f64>> },
    /// The same curves in truncated powers. Only saved models have it.
    Spline { knots: Vec<f64> },
}

impl Basis {
    /// `points` are values with their weights, and more of the values differ than the degree.
    pub(super) fn polynomial(points: &[(f64, f64)], degree: usize) -> Self {
        let sum = |term: &dyn Fn(usize, f64) -> f64| -> f64 {
            points.iter().enumerate().map(|(at, &(x, weight))| weight * term(at, x)).sum()
        };
        let (mut centres, mut norms) = (Vec::new(), vec![sum(&|_, _| 1.0).sqrt()]);
        let (mut before, mut now) = (vec![0.0; points.len()], vec![1.0 / norms[0]; points.len()]);
        for step in 0..degree {
            let origin = points[0].0;
            let centre = origin + sum(&|at, x| (x - origin) * now[at] * now[at]);
            let unscaled = |at: usize, x: f64| (x - centre) * now[at] - norms[step] * before[at];
            let norm = sum(&|at, x| unscaled(at, x).powi(2)).sqrt();
            let next = points.iter().enumerate().map(|(at, &(x, _))| unscaled(at, x) / norm);
            let next = next.collect();
            before = std::mem::replace(&mut now, next);
            centres.push(centre);
            norms.push(norm);
        }
        Self::Polynomial { centres, norms }
    }

    /// Knots at evenly spaced quantiles of `points`, which are sorted. Those that coincide are merged.
    pub(super) fn spline(points: &[(f64, f64)], columns: usize) -> Self {
        let mut total = 0.0;
        let reached: Vec<f64> = (points.iter())
            .map(|(_, weight)| {
                total += weight;
                total
            })
            .collect();
        // The quantiles of the rows repeated by their weights, which are scaled up if they are shares.
        let unit = (total / points.len() as f64).min(1.0);
        let value = |rank: f64| {
            let passed = reached.partition_point(|&mass| mass < (rank + 0.5) * unit);
            points[passed.min(points.len() - 1)].0
        };
        let inner = (1..columns).map(|knot| {
            let rank = (total / unit - 1.0) * knot as f64 / columns as f64;
            let (low, high) = (value(rank.floor()), value(rank.ceil()));
            low + rank.fract() * (high - low)
        });
        let mut knots = vec![points[0].0];
        knots.extend(inner.chain([points[points.len() - 1].0]));
        knots.dedup();
        // The coefficients have no unit, and on the unit interval no derivative overflows.
        let share = |knot: &f64| (knot - knots[0]) / (knots[knots.len() - 1] - knots[0]);
        let coefficients = spline::natural_coefficients(&Vec::from_iter(knots.iter().map(share)));
        Self::NaturalSpline { knots, coefficients }
    }

    pub(super) fn width(&self) -> usize {
        match self {
            Self::Number => 1,
            Self::Category { levels, .. } => *levels,
            Self::Factor { values } => values.len(),
            Self::Polynomial { centres, .. } => centres.len(),
            Self::NaturalSpline { coefficients, .. } => coefficients.len(),
            Self::Spline { knots } => knots.len().saturating_sub(1),
        }
    }

    /// One of the columns at a value, which for a category is its code with the reference first.
    pub(super) fn at(&self, column: usize, x: f64) -> f64 {
        match self {
            _ if x.is_nan() => x,
            Self::Number => x,
            Self::Category { .. } | Self::Factor { .. } => f64::from(x == column as f64),
            Self::Polynomial { centres, norms } => {
                let step = |(before, now): (f64, f64), k: usize| {
                    (now, ((x - centres[k]) * now - norms[k] * before) / norms[k + 1])
                };
                (0..=column).fold((0.0, 1.0 / norms[0]), step).1
            }
            Self::NaturalSpline { knots, coefficients } => {
                spline::value(knots, &coefficients[column], x)
            }
            Self::Spline { knots } => {
                let last = knots.len() - 1;
                let share = |value: f64| (value - knots[0]) / (knots[last] - knots[0]);
                let beyond = (share(x) - 1.0).max(0.0);
                let bend = |knot: usize| {
                    let (reach, past) =
                        (1.0 - share(knots[knot]), share(x).min(1.0) - share(knots[knot]));
                    // The squares of `beyond` would cancel between two bends, so they are left out.
                    past.max(0.0).powi(3) / reach + 3.0 * reach * beyond
                };
                if column == 0 { share(x) } else { bend(column - 1) - bend(last - 1) }
            }
        }
    }

    pub(super) fn is_intact(&self) -> bool {
        match self {
            Self::Polynomial { centres, norms } => norms.len() == centres.len() + 1,
            Self::Category { levels, reference } => (*reference as usize) < (*levels).max(1),
            Self::NaturalSpline { knots, .. } => knots.len() > 1,
            _ => true,
        }
    }
}
