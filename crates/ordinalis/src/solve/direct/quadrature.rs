//! A random intercept, integrated out of each group by adaptive Gauss-Hermite quadrature.
//!
//! A group's effect is `spread * u` with `u` standard normal, so that a spread of zero is an ordinary
//! point. With `f(u)` the group's loss plus `u^2 / 2`, least at the mode `m` with curvature `c`, the
//! loss without `u` is `ln(c) / 2 - ln sum_q w_q exp(z_q^2 / 2 - f(m + z_q / sqrt(c)))`. One point
//! gives Laplace's approximation. The derivatives follow `m` and `c` as they move with the parameters,
//! so Newton's method converges as fast as it does without groups.

use rayon::prelude::*;

use super::{Cursor, Loss};
use crate::base::Result;
use crate::evidence::Observed;
use crate::num::newton::{Curve, Objective};
use crate::num::{Merge, Symmetric, add_scaled, normal_nodes, reduce_chunks, vectorized};
use crate::solve::Problem;

pub(crate) const MAX_QUADRATURE: usize = 50;

/// The loss of grades in groups, whose modes it keeps between a value and its derivatives.
pub(super) struct GroupLoss<'a> {
    problem: &'a Problem<'a>,
    groups: Groups,
    modes: Vec<Mode>,
}

impl<'a> GroupLoss<'a> {
    pub(super) fn new(problem: &'a Problem<'a>) -> Self {
        let grading = &problem.layout.grading;
        let parts = problem.groups.zip(grading.quadrature.zip(grading.group_spread()));
        let (codes, (points, spread)) =
            parts.expect("the direct solver takes groups only by quadrature");
        let groups = Groups::new(problem.likelihood().observed(), codes, points, spread);
        Self { problem, modes: vec![Mode::default(); groups.len()], groups }
    }

    /// For each group that has grades, its likeliest effect and that one's standard deviation.
    pub(super) fn effects(mut self, point: &[f64]) -> Result<Vec<Option<[f64; 2]>>> {
        self.value(point)?;
        let spread = point[self.groups.spread];
        let effect = |(group, mode): (usize, &Mode)| {
            (!self.groups.members(group).is_empty())
                .then(|| [spread * mode.at, spread.abs() / mode.curvature.sqrt()])
        };
        Ok(self.modes.iter().enumerate().map(effect).collect())
    }

    pub(super) fn gradients(mut self, point: &[f64]) -> Result<Vec<(Vec<u32>, Vec<f64>)>> {
        self.value(point)?;
        let filled = (0..self.modes.len())
            .into_par_iter()
            .filter(|&group| !self.groups.members(group).is_empty());
        let items = |group| self.groups.members(group).iter().map(|one| one.item).collect();
        Ok(filled.map(|group| (items(group), self.sum(group..group + 1, point).gradient)).collect())
    }

    fn sum(&self, groups: std::ops::Range<usize>, point: &[f64]) -> Curve {
        let (mut row, mut room) = (cursor(self.problem, point), self.groups.workspace(point.len()));
        let (mut total, spread) = (Expansion::zeros(point.len()), point[self.groups.spread]);
        vectorized(
            #[inline(always)]
            || {
                for group in groups.take_while(|_| self.problem.progress.check().is_ok()) {
                    self.groups.add(
                        group,
                        &mut row,
                        (spread, self.modes[group]),
                        &mut room,
                        &mut total,
                    );
                }
            },
        );
        total.curve
    }
}

fn cursor<'a>(problem: &'a Problem, point: &'a [f64]) -> Cursor<'a> {
    Cursor::new((&problem.layout.grading, problem.terms), problem.features(), point)
}

impl Objective for GroupLoss<'_> {
    fn value(&mut self, point: &[f64]) -> Result<f64> {
        self.problem.progress.check()?;
        let values = self.modes.par_iter_mut().enumerate().map_init(
            || cursor(self.problem, point),
            |row, (group, mode)| self.groups.value(group, row, point[self.groups.spread], mode),
        );
        Ok(values.collect::<Vec<_>>().iter().sum())
    }

    fn curve(&mut self, point: &[f64]) -> Result<Curve> {
        let count = self.modes.len();
        let curve = reduce_chunks(
            0..count,
            count.div_ceil(32),
            &|some| self.sum(some, point),
            &Merge::merged,
        );
        self.problem.progress.check().map(|()| curve)
    }
}

impl Loss for GroupLoss<'_> {
    fn curvatures(&self) -> [f64; 2] {
        [self.modes.iter().map(|mode| mode.of_grades).sum(), 0.0]
    }
}

/// A loss with its gradient and its whole Hessian.
#[derive(Clone)]
struct Expansion {
    value: f64,
    curve: Curve,
}

impl Expansion {
    fn zeros(size: usize) -> Self {
        Self {
            value: 0.0,
            curve: Curve { gradient: vec![0.0; size], hessian: Symmetric::dense(size) },
        }
    }

    fn clear(&mut self) {
        self.value = 0.0;
        self.curve.gradient.fill(0.0);
        self.curve.hessian.clear();
    }
}

/// The observations of each group.
struct Groups {
    observed: Vec<Observed>,
    starts: Vec<usize>,
    nodes: Vec<(f64, f64)>,
    /// Where the spread is among the parameters.
    spread: usize,
}

/// Where a group's `u` is likeliest.
#[derive(Clone, Copy, Default)]
struct Mode {
    at: f64,
    curvature: f64,
    /// The grades' curvature by the effect itself.
    of_grades: f64,
}

impl Groups {
    /// `codes` has the group of each item, of which there are `count`.
    fn new(
        observed: &[Observed],
        (codes, count): (&[u32], usize),
        points: usize,
        spread: usize,
    ) -> Self {
        let group = |one: &Observed| codes[one.item as usize] as usize;
        let mut observed = observed.to_vec();
        observed.sort_by_key(group);
        let starts =
            (0..=count).map(|code| observed.partition_point(|one| group(one) < code)).collect();
        Self { observed, starts, nodes: normal_nodes(points), spread }
    }

    fn len(&self) -> usize {
        self.starts.len() - 1
    }

    fn members(&self, group: usize) -> &[Observed] {
        &self.observed[self.starts[group]..self.starts[group + 1]]
    }

    /// `f` and its first two derivatives by `u`, and the grades' curvature by the effect.
    #[inline(always)]
    fn at(&self, group: usize, row: &mut Cursor, spread: f64, u: f64) -> [f64; 4] {
        let mut sums = [u * u / 2.0, u, 1.0, 0.0];
        for one in self.members(group) {
            row.load(one.item as usize);
            let [loss, slope, curvature] = row.evaluate(one.span, spread * u);
            sums[0] += one.weight * loss;
            sums[1] += one.weight * spread * slope;
            sums[2] += one.weight * spread * spread * curvature;
            sums[3] += one.weight * curvature;
        }
        sums
    }

    /// Moves `mode` to the group's mode under this spread, and returns the group's loss.
    #[inline(always)]
    fn value(&self, group: usize, row: &mut Cursor, spread: f64, mode: &mut Mode) -> f64 {
        let mut u = mode.at;
        let mut here = self.at(group, row, spread, u);
        let mut share = 1.0;
        for _ in 0..200 {
            // Only the cauchit link can make the curvature less than the prior's.
            let step = -here[1] / if here[2] > 0.01 { here[2] } else { 1.0 };
            if !here[0].is_finite() || step.abs() < 1e-11 {
                break;
            }
            let there = self.at(group, row, spread, u + share * step);
            if there[0] <= here[0] * (1.0 + 1e-12) {
                (u, here, share) = (u + share * step, there, 1.0);
            } else {
                share /= 2.0;
            }
        }
        if !(here[0].is_finite() && here[2] > 0.0) {
            return f64::INFINITY;
        }
        *mode = Mode { at: u, curvature: here[2], of_grades: here[3] };
        let mut mass = if self.nodes.len() == 1 { 1.0 } else { 0.0 };
        for &(z, weight) in self.nodes.iter().filter(|_| self.nodes.len() > 1) {
            mass += weight
                * (z * z / 2.0 + here[0] - self.at(group, row, spread, u + z / here[2].sqrt())[0])
                    .exp();
        }
        here[0] + here[2].ln() / 2.0 - mass.ln()
    }

    /// Room for [`add`](Self::add).
    fn workspace(&self, size: usize) -> Vec<Expansion> {
        vec![Expansion::zeros(size + 1); 3 + self.nodes.len()]
    }

    /// Adds the derivatives of a group's loss.
    #[inline(always)]
    fn add(
        &self,
        group: usize,
        row: &mut Cursor,
        (spread, mode): (f64, Mode),
        room: &mut [Expansion],
        total: &mut Expansion,
    ) {
        // The third and fourth derivatives by `u` are differences of Hessians beside the mode.
        let (delta, width) = (2e-4 / spread.abs().max(1.0), 1.0 / mode.curvature.sqrt());
        let offsets =
            [-delta, 0.0, delta].into_iter().chain(self.nodes.iter().map(|(z, _)| z * width));
        let places: Vec<f64> = offsets.map(|offset| mode.at + offset).collect();
        room.iter_mut().for_each(Expansion::clear);
        for one in self.members(group) {
            row.load(one.item as usize);
            for (sums, u) in room.iter_mut().zip(&places) {
                sums.value += row.add(one.span, one.weight, spread * u, &mut sums.curve);
            }
        }
        for (sums, &u) in room.iter_mut().zip(&places) {
            self.standardise(sums, spread, u);
        }
        let ([down, middle, up], nodes) =
            room.split_first_chunk().expect("there are three beside the nodes");
        let (size, c) = (middle.curve.gradient.len() - 1, mode.curvature);
        let third = |index: usize| {
            (up.curve.hessian.row(size)[index] - down.curve.hessian.row(size)[index])
                / (2.0 * delta)
        };
        let by_mode: Vec<f64> =
            middle.curve.hessian.row(size)[..size].iter().map(|cross| -cross / c).collect();
        let by_c: Vec<f64> =
            (0..size).map(|index| third(index) + third(size) * by_mode[index]).collect();

        let mass = |sums: &Expansion, (z, weight): (f64, f64)| {
            weight * (z * z / 2.0 + middle.value - sums.value).exp()
        };
        let whole: f64 = nodes.iter().zip(&self.nodes).map(|(sums, &node)| mass(sums, node)).sum();
        let (mut mean, mut pull, mut stretch) = (vec![0.0; size], 0.0, 0.0);
        for (sums, &node) in
            nodes.iter().zip(&self.nodes).filter(|&(sums, &node)| mass(sums, node) > 0.0)
        {
            let (share, slope) = (mass(sums, node) / whole, sums.curve.gradient[size]);
            let mut moves = by_mode.clone();
            add_scaled(&mut moves, -node.0 * width / (2.0 * c), &by_c);
            let mut gradient = sums.curve.gradient[..size].to_vec();
            add_scaled(&mut gradient, slope, &moves);
            add_followed(total, share, sums, &moves);
            total.curve.hessian.add_outer(-share, (0, &gradient), (0, &gradient));
            add_scaled(&mut mean, share, &gradient);
            pull += share * slope;
            stretch += share * slope * node.0 * width;
        }
        total.curve.hessian.add_outer(1.0, (0, &mean), (0, &mean));
        total.curve.hessian.add_outer((0.75 * stretch - 0.5) / (c * c), (0, &by_c), (0, &by_c));
        // What the second derivatives of `c` and of the mode contribute.
        let of_c = (1.0 - stretch) / (2.0 * c);
        let (even, odd) = (of_c / (delta * delta), (pull + of_c * third(size)) / (2.0 * delta * c));
        for (sums, factor) in [(down, even + odd), (middle, -2.0 * even), (up, even - odd)] {
            add_followed(total, factor, sums, &by_mode);
        }
        add_scaled(&mut mean, 0.5 / c, &by_c);
        add_scaled(&mut total.curve.gradient[..size], 1.0, &mean);
    }

    /// Turns derivatives by the effect into those of `f` by `u` and by the spread.
    #[inline(always)]
    fn standardise(&self, sums: &mut Expansion, spread: f64, u: f64) {
        let size = sums.curve.gradient.len() - 1;
        let (slope, curvature) = (sums.curve.gradient[size], sums.curve.hessian.row(size)[size]);
        for index in 0..size {
            let cross = if index == self.spread {
                u * curvature
            } else {
                sums.curve.hessian.row(size)[index]
            };
            sums.curve.hessian.row_mut(index.max(self.spread))[index.min(self.spread)] = u * cross;
            sums.curve.hessian.row_mut(size)[index] = spread * cross;
        }
        sums.curve.hessian.row_mut(size)[self.spread] += slope;
        sums.curve.hessian.row_mut(size)[size] = spread * spread * curvature + 1.0;
        (sums.curve.gradient[self.spread], sums.curve.gradient[size]) =
            (u * slope, spread * slope + u);
        sums.value += u * u / 2.0;
    }
}

/// Adds a multiple of the Hessian by the parameters when `u`, the last variable, `moves` with them.
#[inline(always)]
fn add_followed(total: &mut Expansion, factor: f64, sums: &Expansion, moves: &[f64]) {
    let (cross, own) =
        (sums.curve.hessian.row(moves.len()), sums.curve.hessian.row(moves.len())[moves.len()]);
    for (row, &moved) in moves.iter().enumerate() {
        let entries = total
            .curve
            .hessian
            .row_mut(row)
            .iter_mut()
            .zip(sums.curve.hessian.row(row))
            .zip(cross.iter().zip(moves));
        for ((total, entry), (other_cross, other)) in entries {
            *total += factor * (entry + (cross[row] + own * moved) * other + other_cross * moved);
        }
    }
}
