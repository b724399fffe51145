//! The searchable form of the stored data, and the paper's rule on what a search finds.

use std::collections::HashMap;

use rayon::prelude::*;

use super::NeighborsSettings;
use super::couples::{Centre, Couples};
use super::nearest::{GROUP, Points};
use super::stored::{Stored, StoredGrade};
use crate::base::{Progress, Result};
use crate::num::Matrix;

/// The most entries that the graded items' lists of nearest voted items hold at a time: 128 MB.
const LIST_BUDGET: usize = 1 << 25;

#[derive(Clone, Debug)]
pub(crate) struct Index {
    pub(super) graded: Points,
    couples: Option<Couples>,
}

/// An item to grade. A training item names its own stored grade and votes, which are then not used.
pub(super) struct Query<'a> {
    pub(super) point: &'a [f64],
    pub(super) own_grade: Option<u32>,
    pub(super) own_votes: Option<u32>,
}

/// The median and the mean of the ends of the intervals that an item's couples give.
pub(super) struct Verdict {
    pub(super) median: u16,
    pub(super) mean: f64,
}

impl Index {
    pub(super) fn new(stored: &Stored, width: usize) -> Self {
        let points = |values: &[f64], count: usize| {
            let mut matrix = Matrix::zeros(count, width);
            (0..count).for_each(|row| {
                matrix.row_mut(row)[..width].copy_from_slice(&values[row * width..][..width])
            });
            Points::new(matrix, width)
        };
        let couples = (!stored.shares.is_empty()).then(|| {
            let items = points(&stored.voted_points, stored.voted_items);
            Couples::new(items, &stored.left, &stored.right, stored.shares.clone())
        });
        Self { graded: points(&stored.graded_points, stored.grades.len()), couples }
    }

    pub(super) fn estimate(
        &self,
        queries: &[Query],
        given: &[Vec<StoredGrade>],
        settings: &NeighborsSettings,
        grades: usize,
        progress: &Progress,
    ) -> Result<Vec<Verdict>> {
        progress.begin("items", Some(queries.len()));
        let count = settings.n_neighbors.min(self.graded.len());
        let reach = self.couples.as_ref().map_or(0, |couples| couples.reach(settings.n_couples));
        // What lies near a graded item is kept across as many queries as the budget allows.
        let batch = if self.graded.len() * reach <= LIST_BUDGET {
            1 << 20
        } else {
            LIST_BUDGET / (count * reach)
        };
        let mut verdicts = Vec::with_capacity(queries.len());
        for queries in queries.chunks(batch.max(GROUP)) {
            let neighbours = in_groups(queries, |group| {
                progress.advance(if self.couples.is_none() { group.len() } else { 0 })?;
                Ok(self.neighbours(group, count))
            })?;
            let shares = match &self.couples {
                Some(couples) => Some(self.shares(
                    couples,
                    queries,
                    &neighbours,
                    settings.n_couples,
                    progress,
                )?),
                None => None,
            };
            let verdict = |(index, neighbours): (usize, &Vec<u32>)| {
                let given =
                    neighbours.iter().map(|&neighbour| given[neighbour as usize].as_slice());
                verdict(given, shares.as_ref().map(|shares| shares[index].as_slice()), grades)
            };
            verdicts.par_extend(neighbours.par_iter().enumerate().map(verdict));
        }
        Ok(verdicts)
    }

    fn neighbours(&self, queries: &[Query], count: usize) -> Vec<Vec<u32>> {
        let spare = usize::from(queries.iter().any(|query| query.own_grade.is_some()));
        let points: Vec<&[f64]> = queries.iter().map(|query| query.point).collect();
        let mut found = self.graded.nearest(&points, count + spare);
        for (found, query) in found.iter_mut().zip(queries) {
            found.retain(|&neighbour| Some(neighbour) != query.own_grade);
            found.truncate(count);
        }
        found
    }

    /// For each query and each of its neighbours, the share by which the query wins their comparison.
    fn shares(
        &self,
        couples: &Couples,
        queries: &[Query],
        neighbours: &[Vec<u32>],
        count: usize,
        progress: &Progress,
    ) -> Result<Vec<Vec<f64>>> {
        let reach = couples.reach(count);
        let mut needed = neighbours.concat();
        needed.sort_unstable();
        needed.dedup();
        let lists = in_groups(&needed, |group| {
            progress.check()?;
            Ok(couples.items.nearest(
                &group.iter().map(|&item| self.graded.point(item)).collect::<Vec<_>>(),
                reach,
            ))
        })?;
        let lists: HashMap<u32, Vec<u32>> = needed.into_iter().zip(lists).collect();
        in_groups(&queries.iter().zip(neighbours).collect::<Vec<_>>(), |group| {
            let own_lists = couples
                .items
                .nearest(&group.iter().map(|(query, _)| query.point).collect::<Vec<_>>(), reach);
            let of_query = |(&(query, neighbours), nearest): (&(&Query, &Vec<u32>), Vec<u32>)| {
                let share = |neighbour: &u32| {
                    let other =
                        Centre { point: self.graded.point(*neighbour), nearest: &lists[neighbour] };
                    couples.mean_share(
                        Centre { point: query.point, nearest: &nearest },
                        other,
                        count,
                        query.own_votes,
                    )
                };
                neighbours.iter().map(share).collect()
            };
            progress.advance(group.len())?;
            Ok(group.iter().zip(own_lists).map(of_query).collect())
        })
    }
}

/// Maps groups of inputs in parallel, and joins their outputs in order.
fn in_groups<T: Sync, R: Send>(
    inputs: &[T],
    map: impl Fn(&[T]) -> Result<Vec<R>> + Sync + Send,
) -> Result<Vec<R>> {
    let groups: Vec<Vec<R>> = inputs.par_chunks(GROUP).map(map).collect::<Result<_>>()?;
    Ok(groups.into_iter().flatten().collect())
}

/// A neighbour that the query beats by a share `a` says "from its grade to the top" with weight `a`,
/// and "from the bottom to its grade" with the rest. Without pairs it says just its grade.
fn verdict<'a>(
    neighbours: impl Iterator<Item = &'a [StoredGrade]>,
    shares: Option<&[f64]>,
    grades: usize,
) -> Verdict {
    let mut ends: Vec<(u16, f64)> = Vec::new();
    for (index, given) in neighbours.enumerate() {
        let above = shares.map_or(0.5, |shares| shares[index]);
        for &StoredGrade(low, high, weight) in given {
            ends.extend([(low, weight * above), (high, weight * (1.0 - above))]);
            if shares.is_some() {
                ends.extend([(grades as u16 - 1, weight * above), (0, weight * (1.0 - above))]);
            }
        }
    }
    ends.sort_by_key(|&(position, _)| position);
    let total: f64 = ends.iter().map(|(_, weight)| weight).sum();
    let mut below = 0.0;
    // A flat minimum goes to its lowest grade, and rounding must not hide that it is flat.
    let median = ends.iter().find(|(_, weight)| {
        below += weight;
        below >= total * (0.5 - 1e-12)
    });
    let mean = ends.iter().map(|&(position, weight)| f64::from(position) * weight / total).sum();
    Verdict { median: median.map_or(0, |&(position, _)| position), mean }
}
