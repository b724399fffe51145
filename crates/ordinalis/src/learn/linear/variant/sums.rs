//! A loss with its gradient and its whole Hessian, summed over some rows.

use crate::num::newton::Curve;
use crate::num::{Symmetric, add_scaled, add_to};

#[derive(Clone)]
pub(crate) struct Sums {
    pub(crate) value: f64,
    pub(crate) gradient: Vec<f64>,
    /// Square, and right on and below the diagonal.
    hessian: Vec<f64>,
}

impl Sums {
    pub(crate) fn zeros(size: usize) -> Self {
        Self { value: 0.0, gradient: vec![0.0; size], hessian: vec![0.0; size * size] }
    }

    pub(super) fn clear(&mut self) {
        self.value = 0.0;
        self.gradient.fill(0.0);
        self.hessian.fill(0.0);
    }

    /// A row of the Hessian, up to the diagonal.
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> &[f64] {
        &self.hessian[row * self.gradient.len()..][..=row]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.hessian[row * self.gradient.len()..][..=row]
    }

    /// Adds `factor a b'`, where each vector starts at some parameter and `b` not after `a`.
    #[inline(always)]
    pub(super) fn add_outer(
        &mut self,
        factor: f64,
        (first_row, a): (usize, &[f64]),
        (first, b): (usize, &[f64]),
    ) {
        for (row, value) in (first_row..).zip(a) {
            let end = (first + b.len()).min(row + 1);
            add_scaled(&mut self.row_mut(row)[first..end], factor * value, b);
        }
    }

    /// Adds the derivatives of a function of the parameters from `first` on.
    pub(super) fn add_curve(&mut self, first: usize, curve: &Curve) {
        add_to(&mut self.gradient[first..], &curve.gradient);
        for row in 0..curve.hessian.size() {
            let entries = curve.hessian.row(row);
            add_to(&mut self.row_mut(first + row)[first + row + 1 - entries.len()..], entries);
        }
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        self.value += other.value;
        add_to(&mut self.gradient, &other.gradient);
        add_to(&mut self.hessian, &other.hessian);
        self
    }

    /// The derivatives by the first `size` parameters.
    pub(super) fn into_curve(self, size: usize) -> Curve {
        let mut hessian = Symmetric::default();
        (0..size).for_each(|row| hessian.push_row(self.row(row).iter().copied()));
        Curve { gradient: self.gradient[..size].to_vec(), hessian }
    }
}
