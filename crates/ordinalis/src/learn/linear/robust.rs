//! Sandwich covariances, which measure how the gradient varies instead of trusting the model on it.
//!
//! Two pieces of evidence may depend on each other if they share a cluster. A vote belongs to the
//! clusters of both of its items, so the sum over clusters counts the votes between two of them
//! twice, and those are taken off again (Aronow, Samii and Assenova's estimator for dyads).

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::uncertainty::{Covariance, Uncertainty};
use super::variant::{Groups, Problem};
use crate::base::{Error, Result};
use crate::data::MISSING;
use crate::num::{Matrix, Product, Symmetric, add_scaled, add_to, reduce_chunks};

/// What a model's standard errors take to be independent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Errors {
    Model,
    Robust,
    /// By a column or, without one, by item.
    Cluster {
        column: Option<String>,
        clusters: usize,
    },
}

impl Errors {
    /// The covariance of the parameters at an optimum, and what it turned out to assume. `clusters` has
    /// each item's code in the column of clusters.
    pub(super) fn measure(
        &self,
        problem: &Problem,
        point: &[f64],
        of_model: Uncertainty,
        clusters: Option<&[u32]>,
    ) -> Result<(Uncertainty, Self)> {
        let (covariance, errors) = match (self, of_model.covariance()) {
            (Self::Model, _) | (_, None) => return Ok((of_model, Self::Model)),
            (Self::Robust, Some(bread)) => (by_observation(problem, point, &bread), Self::Robust),
            (Self::Cluster { column, .. }, Some(bread)) => {
                let (covariance, clusters) = by_cluster(problem, point, &bread, clusters)?;
                (covariance, Self::Cluster { column: column.clone(), clusters })
            }
        };
        // What is taken off for votes between clusters can, with few of them, leave less than nothing.
        let is_sound = covariance.is_finite()
            && (0..covariance.size()).all(|at| covariance.diagonal(at) >= 0.0);
        Ok(if is_sound {
            (Uncertainty::Covariance(covariance), errors)
        } else {
            (of_model, Self::Model)
        })
    }
}

/// The sandwich over single observations, where a weight counts as that many.
fn by_observation(problem: &Problem, point: &[f64], bread: &Covariance) -> Symmetric {
    let observed = problem.likelihood.observed();
    let meat = sum_squares(observed.len(), point.len(), |part, squares| {
        let mut row = problem.rows.cursor(point);
        for one in &observed[part] {
            row.load(one.item as usize);
            row.evaluate(one.span, -f64::from(one.severity));
            squares.add(one.weight, |gradient| row.add_gradient(1.0, gradient));
        }
    });
    sandwich(bread, &meat, 1.0)
}

/// The sandwich over clusters, and their number. `codes` has each item's cluster, and an item without
/// one is a cluster by itself, as is each group of a random intercept.
fn by_cluster(
    problem: &Problem,
    point: &[f64],
    bread: &Covariance,
    codes: Option<&[u32]>,
) -> Result<(Symmetric, usize)> {
    let code = |item: u32| codes.map(|codes| codes[item as usize]).filter(|&code| code != MISSING);
    let (meat, count) = match &problem.groups {
        Some(groups) => of_groups(problem, groups, point, code)?,
        None => of_items(problem, point, |item| code(item).ok_or(item)),
    };
    if count < 2 {
        return Err(Error::data(
            "clustered errors need two clusters or more, and every row is in one",
        ));
    }
    Ok((sandwich(bread, &meat, count as f64 / (count - 1) as f64), count))
}

/// `cluster` is an item's code or else the item itself.
fn of_items(
    problem: &Problem,
    point: &[f64],
    cluster: impl Fn(u32) -> Result<u32, u32> + Sync,
) -> (Matrix<f64>, usize) {
    let (shape, design) = (problem.rows.shape, &problem.rows.score);
    let (observed, pairs) = (problem.likelihood.observed(), &problem.evidence.pairs);
    let mut items = problem.evidence.known_items();
    items.sort_by_key(|&item| cluster(item));
    let clusters: Vec<&[u32]> = items.chunk_by(|&a, &b| cluster(a) == cluster(b)).collect();
    let mut scores = vec![0.0; design.rows()];
    design.multiply(&point[shape.weights()], &mut scores);
    let votes = problem.votes_at(point);
    let meat = sum_squares(clusters.len(), point.len(), |part, squares| {
        let (mut row, mut ends) = (problem.rows.cursor(point), Matrix::zeros(2, design.width()));
        let (mut edges, [mut total, mut between]) =
            (Vec::new(), [0, 1].map(|_| vec![0.0; point.len() + 1]));
        for members in &clusters[part] {
            let own = cluster(members[0]);
            total.fill(0.0);
            edges.clear();
            for &item in *members {
                let grades = &observed[observed.partition_point(|one| one.item < item)..];
                for one in grades.iter().take_while(|one| one.item == item) {
                    row.load(item as usize);
                    row.evaluate(one.span, -f64::from(one.severity));
                    row.add_gradient(one.weight, &mut total);
                }
                let touching = pairs.incidence.of(item as usize).iter();
                let once =
                    touching.filter(|edge| edge.is_from_left() || cluster(edge.other) != own);
                edges.extend(once.map(|edge| (cluster(edge.other), edge.pair())));
            }
            edges.sort_unstable();
            for shared in edges.chunk_by(|a, b| a.0 == b.0) {
                between.fill(0.0);
                for &(_, pair) in shared {
                    let gap =
                        scores[pairs.left[pair] as usize] - scores[pairs.right[pair] as usize];
                    let by_gap = problem.likelihood.pair_slopes(
                        pair,
                        gap,
                        votes,
                        &mut between[shape.votes()],
                    );
                    design.read(
                        [pairs.left[pair], pairs.right[pair]].into_iter().map(|item| item as usize),
                        &mut ends,
                    );

                    add_scaled(&mut between[shape.weights()], by_gap, ends.row(0));
                    add_scaled(&mut between[shape.weights()], -by_gap, ends.row(1));
                }
                add_to(&mut total, &between);
                if shared[0].0 > own {
                    squares.add(-1.0, |gradient| gradient.copy_from_slice(&between));
                }
            }
            squares.add(1.0, |gradient| gradient.copy_from_slice(&total));
        }
    });
    (meat, clusters.len())
}

fn of_groups(
    problem: &Problem,
    groups: &Groups,
    point: &[f64],
    code: impl Fn(u32) -> Option<u32>,
) -> Result<(Matrix<f64>, usize)> {
    let mut placed = Vec::new();
    for group in (0..groups.len()).filter(|&group| !groups.members(group).is_empty()) {
        let first = code(groups.members(group)[0].item);
        if let Some(stray) = groups.members(group).iter().find(|one| code(one.item) != first) {
            let error =
                Error::data("a group of the random intercept lies in more than one cluster");
            return Err(error
                .at_row(stray.item as usize)
                .with_hint("cluster by the groups, or by what contains them"));
        }
        placed.push((first.ok_or(group), group));
    }
    placed.sort_unstable();
    let (clusters, modes): (Vec<_>, _) =
        (placed.chunk_by(|a, b| a.0 == b.0).collect(), problem.modes(point)?);
    let meat = sum_squares(clusters.len(), point.len(), |part, squares| {
        for members in &clusters[part] {
            let sums = problem.sum_groups(members.iter().map(|&(_, group)| group), point, &modes);
            squares.add(1.0, |gradient| gradient.copy_from_slice(&sums.gradient));
        }
    });
    Ok((meat, clusters.len()))
}

fn sandwich(bread: &Covariance, meat: &Matrix<f64>, factor: f64) -> Symmetric {
    let mut whole = Symmetric::default();
    (0..meat.rows() - 1)
        .for_each(|row| whole.push_row(meat.row(row)[..=row].iter().map(|entry| factor * entry)));
    bread.around(&whole)
}

/// The lower triangle of the sum of the squares that `add` gives for each part of `0..count`.
fn sum_squares(
    count: usize,
    size: usize,
    add: impl Fn(Range<usize>, &mut Squares) + Sync,
) -> Matrix<f64> {
    let of_part = |part| {
        let mut squares = Squares::new(size + 1);
        add(part, &mut squares);
        squares.total()
    };
    reduce_chunks(0..count, count.div_ceil(32).max(256), &of_part, &|mut a, b| {
        add_to(a.values_mut(), b.values());
        a
    })
}

/// A weighted sum of outer products, formed a block of vectors at a time.
pub(super) struct Squares {
    sum: Matrix<f64>,
    vectors: Matrix<f64>,
    weighted: Matrix<f64>,
    waiting: usize,
}

impl Squares {
    const BLOCK: usize = 64;

    pub(super) fn new(size: usize) -> Self {
        let [sum, vectors, weighted] =
            [size, Self::BLOCK, Self::BLOCK].map(|rows| Matrix::zeros(rows, size));
        Self { sum, vectors, weighted, waiting: 0 }
    }

    /// Adds `weight v v'`, where `write` makes `v` out of zeros.
    pub(super) fn add(&mut self, weight: f64, write: impl FnOnce(&mut [f64])) {
        write(&mut self.vectors.row_mut(self.waiting)[..self.sum.rows()]);
        add_scaled(self.weighted.row_mut(self.waiting), weight, self.vectors.row(self.waiting));
        self.waiting += 1;
        if self.waiting == Self::BLOCK {
            self.flush();
        }
    }

    /// Right on and below the diagonal.
    pub(super) fn total(mut self) -> Matrix<f64> {
        self.flush();
        self.sum
    }

    fn flush(&mut self) {
        self.sum.multiply(Product::AddTransposedLower, &self.vectors, &self.weighted);
        self.vectors.values_mut().fill(0.0);
        self.weighted.values_mut().fill(0.0);
        self.waiting = 0;
    }
}
