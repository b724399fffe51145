//! Natural cubic splines as combinations of B-splines, in the basis that R's `ns()` gives.

const DEGREE: usize = 3;

/// For each column, the coefficient of each B-spline but the first, which is the intercept's. They
/// are the orthonormal null space of the second derivatives at the outer knots, by Householder's QR.
pub(super) fn natural_coefficients(knots: &[f64]) -> Vec<Vec<f64>> {
    let count = knots.len() + 1;
    let bends = |x| (1..=count).map(|index| b_spline(knots, index, DEGREE, 2, x)).collect();
    let mut constraints: [Vec<f64>; 2] = [bends(knots[0]), bends(knots[knots.len() - 1])];
    let mut normals: Vec<Vec<f64>> = Vec::new();
    for (pivot, constraint) in constraints.iter_mut().enumerate() {
        normals.iter().for_each(|normal| reflect(constraint, normal));
        constraint[..pivot].fill(0.0);
        let norm = constraint.iter().map(|x| x * x).sum::<f64>().sqrt();
        constraint[pivot] += if constraint[pivot] < 0.0 { -norm } else { norm };
        normals.push(constraint.clone());
    }
    let column = |index: usize| {
        let mut column: Vec<f64> = (0..count).map(|at| f64::from(at == index)).collect();
        normals.iter().rev().for_each(|normal| reflect(&mut column, normal));
        column
    };
    (normals.len()..count).map(column).collect()
}

/// The spline with these coefficients, which is straight beyond its outer knots.
pub(super) fn value(knots: &[f64], coefficients: &[f64], x: f64) -> f64 {
    let inside = x.max(knots[0]).min(knots[knots.len() - 1]);
    let derivative = |order: usize| -> f64 {
        let terms = coefficients.iter().zip(1..);
        terms.map(|(factor, index)| factor * b_spline(knots, index, DEGREE, order, inside)).sum()
    };
    derivative(0) + if x == inside { 0.0 } else { (x - inside) * derivative(1) }
}

/// A derivative of one B-spline, by the Cox-de Boor recursion. The outer knots count four times.
fn b_spline(knots: &[f64], index: usize, degree: usize, order: usize, x: f64) -> f64 {
    let last = knots.len() - 1;
    let knot = |at: usize| knots[at.saturating_sub(DEGREE).min(last)];
    let (start, end) = (knot(index), knot(index + degree + 1));
    if start == end || x < start || x > end || (x == end && end < knots[last]) {
        return 0.0;
    }
    if degree == 0 {
        return 1.0;
    }
    let part = |index: usize, factor: f64| {
        let span = knot(index + degree) - knot(index);
        let lower = b_spline(knots, index, degree - 1, order.saturating_sub(1), x);
        if span > 0.0 { factor / span * lower } else { 0.0 }
    };
    match order {
        0 => part(index, x - start) + part(index + 1, end - x),
        _ => part(index, degree as f64) - part(index + 1, degree as f64),
    }
}

fn reflect(vector: &mut [f64], normal: &[f64]) {
    let along = |other: &[f64]| normal.iter().zip(other).map(|(a, b)| a * b).sum::<f64>();
    let factor = 2.0 * along(vector) / along(normal);
    vector.iter_mut().zip(normal).for_each(|(value, part)| *value -= factor * part);
}
