//! For each item, the pairs that it is part of.

use serde::{Deserialize, Serialize};

/// One pair, seen from one of its items.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Edge {
    /// The pair's other item.
    pub(crate) other: u32,
    /// Twice the pair's index, plus one if this is the view from its right item.
    pub(crate) id: u32,
}

impl Edge {
    pub(crate) fn pair(self) -> usize {
        (self.id / 2) as usize
    }

    pub(crate) fn is_from_left(self) -> bool {
        self.id.is_multiple_of(2)
    }
}

/// Every item's edges, stored one item after another.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Incidence {
    /// Empty if there are no pairs, which spares large tables without votes an index of zeros.
    starts: Vec<u32>,
    edges: Vec<Edge>,
}

impl Incidence {
    pub(crate) fn new(items: usize, left: &[u32], right: &[u32]) -> Self {
        if left.is_empty() {
            return Self::default();
        }
        let mut starts = vec![0; items + 1];
        for &item in left.iter().chain(right) {
            starts[item as usize + 1] += 1;
        }
        for item in 0..items {
            starts[item + 1] += starts[item];
        }
        let mut next = starts.clone();
        let mut edges = vec![Edge::default(); 2 * left.len()];
        for ((&left, &right), id) in left.iter().zip(right).zip((0..).step_by(2)) {
            for (item, edge) in
                [(left, Edge { other: right, id }), (right, Edge { other: left, id: id + 1 })]
            {
                edges[next[item as usize] as usize] = edge;
                next[item as usize] += 1;
            }
        }
        Self { starts, edges }
    }

    /// For each of an item's edges, the one that comes a little later among all items'.
    #[inline]
    pub(crate) fn ahead(&self, item: usize) -> impl Iterator<Item = Edge> {
        const DISTANCE: usize = 16;
        let first = self.starts.get(item).map_or(0, |&start| start as usize + DISTANCE);
        (first..).map(|at| self.edges[at.min(self.edges.len() - 1)])
    }

    #[inline]
    pub(crate) fn of(&self, item: usize) -> &[Edge] {
        match self.starts.get(item..item + 2) {
            Some(&[start, end]) => &self.edges[start as usize..end as usize],
            _ => &[],
        }
    }
}
