//! One item under a model of any shape: its probabilities, and the chain rule to the parameters.

use super::sums::Sums;
use super::{Shape, is_centred};
use crate::data::Span;
use crate::evidence::GradeLoss;
use crate::features::{Design, Features};
use crate::num::{Matrix, add_scaled, dot};

/// Some features seen through a shape.
pub(crate) struct Rows<'a> {
    pub(crate) shape: &'a Shape,
    pub(crate) score: Design<'a>,
    dispersion: Design<'a>,
}

/// A cursor on one item, at one point.
///
/// Derivatives have one more entry than the point: the last is by an effect added to the score.
pub(crate) struct Row<'a> {
    rows: &'a Rows<'a>,
    point: &'a [f64],
    blocks: [Matrix<f64>; 2],
    /// How a threshold's own parameters move it.
    by_cut: Vec<f64>,
    z: Vec<f64>,
    /// The terms of the score, and a 1 for the effect.
    x: Vec<f64>,
    score: f64,
    /// One over the dispersion.
    shrink: f64,
    loss: GradeLoss,
    cuts: Vec<usize>,
    distances: Vec<f64>,
}

impl<'a> Rows<'a> {
    pub(crate) fn new(shape: &'a Shape, features: &'a Features<'a>) -> Self {
        Self {
            shape,
            score: Design::new(&shape.score, features),
            dispersion: Design::new(&shape.dispersion, features),
        }
    }

    pub(crate) fn cursor(&'a self, point: &'a [f64]) -> Row<'a> {
        let shape = self.shape;
        Row {
            rows: self,
            point,
            blocks: [&self.score, &self.dispersion].map(|design| Matrix::zeros(1, design.width())),
            by_cut: vec![1.0; shape.threshold(1)],
            z: vec![0.0; self.dispersion.width()],
            x: vec![1.0; self.score.width() + 1],
            score: 0.0,
            shrink: 1.0,
            loss: GradeLoss::new(shape.link, shape.family, shape.cuts),
            cuts: Vec::new(),
            distances: Vec::new(),
        }
    }
}

impl Row<'_> {
    #[inline(always)]
    pub(crate) fn load(&mut self, item: usize) {
        let (shape, width) = (self.rows.shape, self.x.len() - 1);
        self.rows.score.read(item..item + 1, &mut self.blocks[0]);
        self.x[..width].copy_from_slice(&self.blocks[0].row(0)[..width]);
        self.score = dot(&self.point[shape.weights()], &self.x);
        for (factor, &term) in self.by_cut[1..].iter_mut().zip(&shape.non_parallel) {
            *factor = -self.x[term];
        }
        if !self.z.is_empty() {
            self.rows.dispersion.read(item..item + 1, &mut self.blocks[1]);
            for ((z, centred), term) in
                self.z.iter_mut().zip(self.blocks[1].row(0)).zip(&shape.dispersion.terms)
            {
                *z = centred + if is_centred(term) { 0.0 } else { term.centre * term.scale };
            }
            self.shrink =
                (-dot(&self.z, &self.point[shape.dispersions()])).clamp(-100.0, 100.0).exp();
        }
    }

    /// The negative log-probability of a grade. The methods below give its derivatives.
    #[inline(always)]
    pub(crate) fn evaluate(&mut self, span: Span, effect: f64) -> f64 {
        self.measure(self.loss.cuts_of(span), effect);
        self.loss.evaluate(span, &self.distances)
    }

    /// Writes each grade's probability, and says whether curves that cross had to be repaired.
    pub(crate) fn probabilities(&mut self, effect: f64, probabilities: &mut [f64]) -> bool {
        self.measure(0..self.rows.shape.cuts, effect);
        self.loss.probabilities(&mut self.distances, probabilities)
    }

    #[inline(always)]
    fn measure(&mut self, cuts: impl Iterator<Item = usize>, effect: f64) {
        /// Further than any link can tell apart, but with a square that is finite.
        const FARTHEST: f64 = 1e150;

        self.cuts.clear();
        self.distances.clear();
        for cut in cuts {
            let threshold = dot(&self.by_cut, &self.point[self.rows.shape.threshold(cut)..]);
            self.cuts.push(cut);
            self.distances
                .push(((threshold - self.score - effect) * self.shrink).clamp(-FARTHEST, FARTHEST));
        }
    }

    /// The first and second derivative by the effect.
    #[inline(always)]
    pub(super) fn by_effect(&self) -> [f64; 2] {
        let [slope, curvature] =
            [&self.loss.gradient, &self.loss.hessian].map(|part| part.iter().sum::<f64>());
        [-self.shrink * slope, self.shrink * self.shrink * curvature]
    }

    #[inline(always)]
    pub(crate) fn add_gradient(&self, weight: f64, gradient: &mut [f64]) {
        let shape = self.rows.shape;
        for (&cut, slope) in self.cuts.iter().zip(&self.loss.gradient) {
            let own = &mut gradient[shape.threshold(cut)..][..self.by_cut.len()];
            add_scaled(own, weight * self.shrink * slope, &self.by_cut);
        }
        let by_dispersion = -dot(&self.loss.gradient, &self.distances);
        add_scaled(&mut gradient[shape.dispersions()], weight * by_dispersion, &self.z);
        add_scaled(&mut gradient[shape.weights().start..], weight * self.by_effect()[0], &self.x);
    }

    /// Adds `weight` times the gradient of a grade's probability, and returns as much of that probability.
    pub(crate) fn add_probability(
        &mut self,
        span: Span,
        effect: f64,
        weight: f64,
        gradient: &mut [f64],
    ) -> f64 {
        let share = weight * (-self.evaluate(span, effect)).exp();
        if share > 0.0 {
            self.add_gradient(-share, gradient);
        }
        share
    }

    /// Adds the loss of a grade with all of its derivatives.
    #[inline(always)]
    pub(super) fn add(&mut self, span: Span, weight: f64, effect: f64, sums: &mut Sums) {
        sums.value += weight * self.evaluate(span, effect);
        self.add_gradient(weight, &mut sums.gradient);
        let (shape, shrink) = (self.rows.shape, self.shrink);
        let cut = |index: usize| (shape.threshold(self.cuts[index]), &self.by_cut[..]);
        let (z, x) =
            ((shape.dispersions().start, &self.z[..]), (shape.weights().start, &self.x[..]));
        let (mut z_z, mut x_z) = (0.0, 0.0);
        for (index, bends) in self.loss.hessian.chunks_exact(self.cuts.len().max(1)).enumerate() {
            for (other, bend) in bends[..=index].iter().enumerate() {
                sums.add_outer(weight * shrink * shrink * bend, cut(index), cut(other));
            }
            sums.add_outer(-weight * shrink * shrink * bends.iter().sum::<f64>(), x, cut(index));
            // A wider dispersion shrinks every distance, and with them the slope by this one.
            let by_both = weight * (dot(bends, &self.distances) + self.loss.gradient[index]);
            sums.add_outer(-shrink * by_both, z, cut(index));
            z_z += by_both * self.distances[index];
            x_z += by_both * shrink;
        }
        if !self.z.is_empty() {
            sums.add_outer(z_z, z, z);
            sums.add_outer(x_z, x, z);
        }
        sums.add_outer(weight * self.by_effect()[1], x, x);
    }
}
