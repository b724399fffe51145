//! An objective that may move only in some directions from where it starts.

use crate::base::Result;
use crate::num::Symmetric;
use crate::num::newton::{Curve, Objective};

/// A sparse vector over the parameters.
pub(crate) type Direction = Vec<(usize, f64)>;

/// The dot product of a sparse vector and a dense one.
pub(crate) fn along(direction: &[(usize, f64)], values: &[f64]) -> f64 {
    direction.iter().map(|&(index, factor)| factor * values[index]).sum()
}

/// An objective as a function of the distances moved.
pub(super) struct Restricted<'a, O> {
    pub(super) objective: O,
    pub(super) origin: &'a [f64],
    pub(super) directions: &'a [Direction],
}

impl<O> Restricted<'_, O> {
    pub(super) fn point(&self, distances: &[f64]) -> Vec<f64> {
        let mut point = self.origin.to_vec();
        for (direction, distance) in self.directions.iter().zip(distances) {
            direction.iter().for_each(|&(index, factor)| point[index] += factor * distance);
        }
        point
    }
}

impl<O: Objective> Objective for Restricted<'_, O> {
    fn value(&mut self, distances: &[f64]) -> Result<f64> {
        self.objective.value(&self.point(distances))
    }

    fn curve(&mut self, distances: &[f64]) -> Result<Curve> {
        let whole = self.objective.curve(&self.point(distances))?;
        let mut hessian = Symmetric::default();
        for (row, a) in self.directions.iter().enumerate() {
            let bent = |column: usize| {
                a.iter().map(|&(index, factor)| factor * whole.hessian.get(index, column)).sum()
            };
            let bent: Vec<f64> = (0..whole.gradient.len()).map(bent).collect();
            hessian.push_row(self.directions[..=row].iter().map(|b| along(b, &bent)));
        }
        let gradient = self.directions.iter().map(|direction| along(direction, &whole.gradient));
        Ok(Curve { gradient: gradient.collect(), hessian })
    }
}
