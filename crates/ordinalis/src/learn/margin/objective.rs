//! The penalised threshold loss as a function of one vector: the thresholds, then the weights.

use std::ops::Range;

use super::{MarginLoss, MarginSettings};
use crate::base::Result;
use crate::evidence::Observed;
use crate::features::Design;
use crate::num::newton::{Curve, Objective};
use crate::num::{Matrix, add_scaled, dot, exp, ln, sum};
use crate::solve::{GradedRows, add_curvature};

/// A hinge's curvature can vanish at a threshold that no item is near, and Newton divides by it.
const LEAST_CURVATURE: f64 = 1e-9;

/// `softness * ln(1 + e^((margin - z) / softness))`. It is the logistic loss at a margin of 0 and a
/// softness of 1, and tends to the hinge at a margin of 1 as the softness falls.
#[derive(Clone, Copy)]
pub(super) struct SoftHinge {
    pub(super) margin: f64,
    pub(super) softness: f64,
}

impl SoftHinge {
    /// The loss, how fast it falls with `z`, and its curvature.
    #[inline(always)]
    fn at(self, z: f64) -> [f64; 3] {
        let shortfall = (self.margin - z) * (1.0 / self.softness);
        let small = exp(-shortfall.abs());
        let share = 1.0 / (1.0 + small);
        [
            self.softness * (shortfall.max(0.0) - ln(share)),
            if shortfall < 0.0 { small * share } else { share },
            small * share * share * (1.0 / self.softness),
        ]
    }
}

/// A cut lies between two neighbouring grades that occur. Neighbouring cuts may share a threshold.
pub(super) struct MarginObjective<'a> {
    rows: &'a GradedRows<'a>,
    settings: &'a MarginSettings,
    /// For each position on the scale, how many cuts are below it.
    cuts_below: Vec<usize>,
    pub(super) surrogate: SoftHinge,
    /// The cuts that share each threshold.
    pub(super) runs: Vec<Range<usize>>,
    /// The slope and curvature by each cut's own threshold, at the last point.
    pub(super) by_cut: Vec<[f64; 2]>,
    curve: Curve,
}

impl<'a> MarginObjective<'a> {
    pub(super) fn new(
        rows: &'a GradedRows<'a>,
        settings: &'a MarginSettings,
        present: &[u16],
        surrogate: SoftHinge,
    ) -> Self {
        let highest = present[present.len() - 1];
        let below = |grade| present.partition_point(|&other| other < grade);
        Self {
            rows,
            settings,
            cuts_below: (0..=highest).map(below).collect(),
            surrogate,
            runs: (1..present.len()).map(|cut| cut - 1..cut).collect(),
            by_cut: Vec::new(),
            curve: Curve::default(),
        }
    }

    /// Each cut's threshold at a point.
    pub(super) fn thresholds(&self, point: &[f64]) -> Vec<f64> {
        let runs = self.runs.iter().zip(point);
        runs.flat_map(|(run, &threshold)| run.clone().map(move |_| threshold)).collect()
    }

    /// How many cuts lie below the lowest and below the highest grade that an item may have.
    #[inline(always)]
    pub(super) fn place(&self, one: &Observed) -> [usize; 2] {
        [one.span.low, one.span.high].map(|grade| self.cuts_below[usize::from(grade)])
    }

    /// An item's `pass`-th cut, with 1 if its score belongs above it and -1 if below. A cut inside its
    /// interval, or beyond the scale, has 0.
    #[inline(always)]
    fn cut_and_side(&self, pass: usize, [low, high]: [usize; 2], cuts: usize) -> (usize, f64) {
        match self.settings.loss {
            MarginLoss::AllThreshold => (pass, f64::from(pass < low) - f64::from(pass >= high)),
            MarginLoss::ImmediateThreshold if pass == 0 => (low.max(1) - 1, f64::from(low > 0)),
            MarginLoss::ImmediateThreshold => (high.min(cuts - 1), -f64::from(high < cuts)),
        }
    }

    #[inline(always)]
    fn add_block(
        &self,
        [loss, by_cut, by_weight, cross, hessian]: &mut [Matrix<f64>; 5],
        block: &Matrix<f64>,
        observed: &[Observed],
        (thresholds, weights): (&[f64], &[f64]),
    ) {
        let [mut scores, mut slopes, mut curvatures] = [[0.0; Design::BLOCK]; 3];
        let mut places = [[0; 2]; Design::BLOCK];
        for (row, one) in observed.iter().enumerate() {
            (scores[row], places[row]) = (dot(block.row(row), weights), self.place(one));
        }
        let passes = match self.settings.loss {
            MarginLoss::AllThreshold => thresholds.len(),
            MarginLoss::ImmediateThreshold => 2,
        };
        let mut cuts = [0; Design::BLOCK];
        let [mut sides, mut gaps, mut losses, mut pulls, mut bends] = [[0.0; Design::BLOCK]; 5];
        for pass in 0..passes {
            for (row, one) in observed.iter().enumerate() {
                let (cut, side) = self.cut_and_side(pass, places[row], thresholds.len());
                (cuts[row], sides[row]) = (cut, side * one.weight);
                gaps[row] = side * (scores[row] - thresholds[cut]);
            }
            for row in 0..Design::BLOCK {
                let ([loss, fall, bend], weight) = (self.surrogate.at(gaps[row]), sides[row].abs());
                (losses[row], pulls[row], bends[row]) =
                    (weight * loss, sides[row] * fall, weight * bend);
                slopes[row] -= pulls[row];
                curvatures[row] += bends[row];
            }
            loss.row_mut(0)[0] += sum(&losses);
            for (row, &cut) in cuts[..observed.len()].iter().enumerate() {
                add_scaled(&mut by_cut.row_mut(cut)[..2], 1.0, &[pulls[row], bends[row]]);
                add_scaled(cross.row_mut(cut), -bends[row], block.row(row));
            }
        }
        for (row, &slope) in slopes[..observed.len()].iter().enumerate() {
            add_scaled(by_weight.row_mut(0), slope, block.row(row));
        }
        add_curvature(hessian, block, &curvatures);
    }
}

impl Objective for MarginObjective<'_> {
    /// Nearly every step is taken, so the derivatives come in the same pass.
    fn value(&mut self, point: &[f64]) -> Result<f64> {
        let (thresholds, weights) = (self.thresholds(point), &point[self.runs.len()..]);
        let (cuts, width, penalty) = (thresholds.len(), weights.len(), self.settings.penalty);
        let mut padded = weights.to_vec();
        padded.resize(self.rows.design.block().stride(), 0.0);
        let [loss, by_cut, by_weight, cross, hessian] = self.rows.sum(
            [(1, 1), (cuts, 2), (1, width), (cuts, width), (width, width)],
            #[inline(always)]
            |sums, block, observed| self.add_block(sums, block, observed, (&thresholds, &padded)),
        )?;
        let of_cut = |cut| [by_cut.row(cut)[0], by_cut.row(cut)[1] + LEAST_CURVATURE];
        self.by_cut = (0..cuts).map(of_cut).collect();

        let mut curve = Curve::default();
        for run in &self.runs {
            let total = |part: usize| self.by_cut[run.clone()].iter().map(|cut| cut[part]).sum();
            curve.gradient.push(total(0));
            curve.hessian.push_row([total(1)]);
        }
        for (term, row) in (0..width).zip(self.runs.len()..) {
            curve.gradient.push(by_weight.row(0)[term] + penalty * weights[term]);
            let by_run = |run: &Range<usize>| run.clone().map(|cut| cross.row(cut)[term]).sum();
            let own = hessian.row(term)[..=term].iter().copied();
            curve.hessian.push_row(self.runs.iter().map(by_run).chain(own));
            *curve.hessian.at(row, row) += penalty;
        }
        self.curve = curve;
        Ok(loss.row(0)[0] + penalty * dot(weights, weights) / 2.0)
    }

    fn curve(&mut self, _: &[f64]) -> Result<Curve> {
        Ok(std::mem::take(&mut self.curve))
    }
}
