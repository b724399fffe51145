//! Exact nearest points. A single-precision matrix product rules out nearly all of them, with a
//! margin for its rounding, and the rest are measured in double precision.

use crate::num::{Matrix, Product, dot, prefetch_all, squared_distance, vectorized};

/// The points in a panel: few enough that it and its distances stay in the first-level cache.
const PANEL: usize = 128;
/// How many queries share one pass over the points.
pub(super) const GROUP: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct Points {
    coordinates: Matrix<f64>,
    width: usize,
    /// The points as columns, above a row of their squared lengths.
    panels: Vec<Matrix<f32>>,
}

impl Points {
    pub(super) fn new(coordinates: Matrix<f64>, width: usize) -> Self {
        let mut panels = vec![Matrix::zeros(width + 1, PANEL); coordinates.rows().div_ceil(PANEL)];
        for index in 0..coordinates.rows() {
            let (panel, point) = (&mut panels[index / PANEL], &coordinates.row(index)[..width]);
            for (row, &value) in point.iter().chain([&understated_length(point)]).enumerate() {
                panel.row_mut(row)[index % PANEL] = value as f32;
            }
        }
        Self { coordinates, width, panels }
    }

    pub(super) fn len(&self) -> usize {
        self.coordinates.rows()
    }

    #[inline(always)]
    pub(super) fn point(&self, index: u32) -> &[f64] {
        self.coordinates.row(index as usize)
    }

    /// For each query, its `count` nearest points, nearest first. Among equals the earlier one wins.
    pub(super) fn nearest(&self, queries: &[&[f64]], count: usize) -> Vec<Vec<u32>> {
        let search = |group| {
            vectorized(
                #[inline(always)]
                || self.search_group(group, count.min(self.len())),
            )
        };
        queries.chunks(GROUP).flat_map(search).collect()
    }

    #[inline(always)]
    fn search_group(&self, queries: &[&[f64]], count: usize) -> Vec<Vec<u32>> {
        // A row (-2q, 1) times a column (x, |x|^2) is the squared distance less |q|^2.
        let mut rows = Matrix::zeros(queries.len(), self.width + 1);
        for (index, query) in queries.iter().enumerate() {
            let values = query[..self.width].iter().map(|value| -2.0 * value).chain([1.0]);
            rows.row_mut(index).iter_mut().zip(values).for_each(|(out, value)| *out = value as f32);
        }
        let mut shortlists: Vec<_> =
            queries.iter().map(|query| Shortlist::new(&query[..self.width], count)).collect();
        let mut bounds = Matrix::zeros(queries.len(), PANEL);
        let mut waiting = Vec::new();
        for (panel, first) in self.panels.iter().zip((0..).step_by(PANEL)) {
            bounds.multiply(Product::Plain, &rows, panel);
            // The last panel's candidates have had time to arrive from memory.
            self.measure(&mut waiting, queries, &mut shortlists);
            for (query, shortlist) in shortlists.iter().enumerate() {
                for (bounds, first) in
                    bounds.row(query).as_chunks::<64>().0.iter().zip((first..).step_by(64))
                {
                    let mut candidates = !mask_above(bounds, shortlist.cutoff);
                    while candidates != 0 {
                        let point = first + candidates.trailing_zeros();
                        candidates &= candidates - 1;
                        if (point as usize) < self.len() {
                            prefetch_all(self.point(point));
                            waiting.push((query, point));
                        }
                    }
                }
            }
        }
        self.measure(&mut waiting, queries, &mut shortlists);
        shortlists.into_iter().map(Shortlist::finish).collect()
    }

    /// Offers each waiting point to its query's shortlist, at its exact distance.
    #[inline(always)]
    fn measure(
        &self,
        waiting: &mut Vec<(usize, u32)>,
        queries: &[&[f64]],
        shortlists: &mut [Shortlist],
    ) {
        for (query, point) in waiting.drain(..) {
            shortlists[query].offer(squared_distance(queries[query], self.point(point)), point);
        }
    }
}

/// A squared length, lowered by more than the single-precision product can be off.
fn understated_length(point: &[f64]) -> f64 {
    let margin = 2.0 * (point.len() + 8) as f64 * f64::from(f32::EPSILON);
    dot(point, point) * (1.0 - margin)
}

#[inline(always)]
fn mask_above(values: &[f32; 64], cutoff: f32) -> u64 {
    let mut mask = 0;
    for (bit, &value) in values.iter().enumerate() {
        mask |= u64::from(value > cutoff) << bit;
    }
    mask
}

/// The best points so far. It is cut back only when it has doubled, which is cheaper than a heap.
struct Shortlist {
    count: usize,
    /// Rounded squared distances as bits, which sort as the numbers do, with their points.
    entries: Vec<(u64, u32)>,
    worst: u64,
    query_length: f64,
    /// A point whose single-precision bound is above this cannot make the list.
    cutoff: f32,
}

impl Shortlist {
    /// The low bits that are rounded away, so that distances that differ only by rounding are ties.
    const NOISE_BITS: u32 = 12;

    fn new(query: &[f64], count: usize) -> Self {
        let entries = Vec::with_capacity(2 * count);
        Self {
            count,
            entries,
            worst: u64::MAX,
            query_length: understated_length(query),
            cutoff: f32::INFINITY,
        }
    }

    #[inline(always)]
    fn offer(&mut self, squared_distance: f64, point: u32) {
        let rounded = squared_distance.to_bits().saturating_add(1 << (Self::NOISE_BITS - 1))
            >> Self::NOISE_BITS;
        if rounded < self.worst {
            self.entries.push((rounded, point));
            if self.entries.len() == 2 * self.count {
                self.cut_back();
            }
        }
    }

    fn cut_back(&mut self) {
        self.worst = self.entries.select_nth_unstable(self.count - 1).1.0;
        self.entries.truncate(self.count);
        self.cutoff =
            ((f64::from_bits(self.worst << Self::NOISE_BITS) - self.query_length) as f32).next_up();
    }

    fn finish(mut self) -> Vec<u32> {
        self.entries.sort_unstable();
        self.entries.iter().take(self.count).map(|&(_, point)| point).collect()
    }
}
