//! Damping for the raters' steps between rounds of expectation propagation.
//!
//! A step is taken at fixed sites, which then react to it. With few votes an item, as in adaptive
//! comparative judgement, that can make it several times too long, so that the raters swing ever wider.

use crate::num::dot;

pub(super) struct Relaxation {
    factor: f64,
    last: Vec<f64>,
}

impl Default for Relaxation {
    fn default() -> Self {
        Self { factor: 1.0, last: Vec::new() }
    }
}

impl Relaxation {
    /// Once a step takes back much of the last one, the factor falls to the one at which that would have
    /// landed right (Irons and Tuck 1969).
    pub(super) fn apply(&mut self, step: &mut [f64]) {
        const LEAST: f64 = 0.1;

        let ratio = dot(&self.last, step) / dot(&self.last, &self.last);
        if ratio < -0.5 {
            self.factor = (self.factor / (1.0 - ratio)).max(LEAST);
        }
        self.last = step.to_vec();
        step.iter_mut().for_each(|change| *change *= self.factor);
    }
}
