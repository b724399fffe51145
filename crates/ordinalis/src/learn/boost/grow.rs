//! Growing one tree, always by the best split of any leaf. It sees histograms, never rows.

use std::ops::Sub;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::bins::Column;
use super::histogram::{Histogram, Sums, Units};
use super::rows::{Rows, Sample};
use super::settings::Plan;
use super::split::{Candidate, Node, Search};
use super::tree::{Split, Tree};

/// The largest Newton step of a leaf. Where the loss is nearly straight, the true one is far too long.
const MAX_STEP: f32 = 8.0;

/// The memory that every tree of a fit reuses.
pub(super) struct Grower<'a> {
    plan: &'a Plan,
    columns: &'a [Column],
    rows: Rows<'a>,
    random: ChaCha8Rng,
    leaves: Vec<Leaf>,
    /// By leaf, and more from larger trees.
    histograms: Vec<Histogram>,
}

struct Leaf {
    node: Node,
    depth: usize,
    best: Option<Candidate>,
}

impl<'a> Grower<'a> {
    pub(super) fn new(
        plan: &'a Plan,
        columns: &'a [Column],
        rows: Rows<'a>,
        random: ChaCha8Rng,
    ) -> Self {
        let histograms = vec![Histogram::new(columns)];
        Self { plan, columns, rows, random, leaves: Vec::new(), histograms }
    }

    /// A tree that follows each row's slope and curvature, or `None` if no split gains anything.
    /// Its splits' gains are added to `gains`, by column.
    pub(super) fn grow(&mut self, slopes: &[[f32; 2]], gains: &mut [f64]) -> Option<Tree> {
        let search = Search { plan: self.plan, columns: self.columns, units: Units::of(slopes) };
        let sample = Sample { key: self.random.random(), share: self.plan.subsample };
        self.rows.start(slopes, search.units, sample, &mut self.histograms[0]);
        let sums: Sums = *self.histograms[0].columns(self.columns).next()?.last()?;
        let node = Node { sums, bounds: [-MAX_STEP, MAX_STEP] };
        let best = search.best(node, &self.histograms[0], &mut self.random);
        self.leaves.clear();
        self.leaves.push(Leaf { node, depth: 0, best });
        let mut splits = Vec::with_capacity(self.plan.max_leaves - 1);
        while self.leaves.len() < self.plan.max_leaves
            && let Some((leaf, candidate)) = self.take_best()
        {
            gains[candidate.column] += f64::from(candidate.gain);
            splits.push(self.split(leaf, candidate, &search));
        }
        let value = |leaf: &Leaf| self.plan.learning_rate * search.value(leaf.node);
        (!splits.is_empty()).then(|| Tree {
            splits,
            values: self.leaves.iter().map(value).collect(),
            rows: (0..self.leaves.len()).map(|leaf| self.rows.count(leaf)).collect(),
        })
    }

    fn take_best(&mut self) -> Option<(usize, Candidate)> {
        let gain = |leaf: &Leaf| leaf.best.as_ref().map_or(f32::NEG_INFINITY, |best| best.gain);
        let leaves = self.leaves.iter_mut().enumerate();
        let (index, leaf) = leaves.max_by(|(_, a), (_, b)| gain(a).total_cmp(&gain(b)))?;
        Some((index, leaf.best.take()?))
    }

    fn split(&mut self, old: usize, candidate: Candidate, search: &Search) -> Split {
        let Candidate { column, test, moved, .. } = candidate;
        let (new, split) = (self.leaves.len(), Split { leaf: old as u8, column, test });
        let depth = self.leaves[old].depth + 1;
        let nodes = children(self.leaves[old].node, moved, self.plan.directions[column], search);
        self.leaves[old] = Leaf { node: nodes[0], depth, best: None };
        self.leaves.push(Leaf { node: nodes[1], depth, best: None });
        if self.histograms.len() == new {
            self.histograms.push(Histogram::new(self.columns));
        }
        if new + 1 == self.plan.max_leaves || depth == self.plan.max_depth {
            self.rows.split(&split, None);
            return split;
        }
        // Only the lesser child's rows are summed; the other's histogram is the parent's without them.
        let lesser = if moved.curvature() <= nodes[0].sums.curvature() { new } else { old };
        let [parent, child] = self.histograms.get_disjoint_mut([old, new]).expect("they differ");
        self.rows.split(&split, Some((lesser, child)));
        parent.combine(child, Sub::sub);
        if lesser == old {
            std::mem::swap(parent, child);
        }
        for (leaf, node) in [old, new].into_iter().zip(nodes) {
            self.leaves[leaf].best = search.best(node, &self.histograms[leaf], &mut self.random);
        }
        split
    }
}

/// The nodes of the rows that stay and of those that move. Under a monotone constraint, neither
/// side's descendants may cross the middle of the two values.
fn children(parent: Node, moved: Sums, direction: f32, search: &Search) -> [Node; 2] {
    let mut nodes = [parent.sums - moved, moved].map(|sums| Node { sums, ..parent });
    if direction != 0.0 {
        let middle = search.value(nodes[0]).midpoint(search.value(nodes[1]));
        let higher = usize::from(direction > 0.0);
        nodes[higher].bounds[0] = middle;
        nodes[1 - higher].bounds[1] = middle;
    }
    nodes
}
