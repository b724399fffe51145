//! Growing one tree, always by the best split of any leaf. It sees histograms, never rows.

use std::ops::Sub;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::bins::BinnedColumn;
use super::histogram::{BinSums, Histogram, Units, totals};
use super::rows::{Rows, Subsample, Targets};
use super::settings::BoostPlan;
use super::split::{Candidate, Node, SplitSearch};
use super::tree::{Split, Tree};

/// The largest Newton step of a leaf. Where the loss is nearly straight, the true one is far too long.
const MAX_STEP: f32 = 8.0;

/// The growing tree, in memory that every tree of a fit reuses.
pub(super) struct Grower<'a> {
    search: SplitSearch<'a>,
    random: ChaCha8Rng,
    pub(super) splits: Vec<Split>,
    leaves: Vec<Leaf>,
    /// By leaf, and more from larger trees.
    histograms: Vec<Histogram>,
    /// The gains of all splits so far, by column.
    pub(super) gains: Vec<f64>,
}

struct Leaf {
    node: Node,
    depth: usize,
    best: Option<Candidate>,
}

/// A split that was just made. Its two leaves cannot be split until they are weighed.
#[derive(Clone, Copy)]
pub(super) struct Fork {
    old: usize,
    new: usize,
    /// The leaf whose histogram is needed for that, unless neither may be split again. The other's
    /// is the parent's without it.
    pub(super) lesser: Option<usize>,
}

impl<'a> Grower<'a> {
    pub(super) fn new(
        plan: &'a BoostPlan,
        columns: &'a [BinnedColumn],
        random: ChaCha8Rng,
    ) -> Self {
        Self {
            search: SplitSearch { plan, columns, units: Units::holding([0.0; 3]) },
            random,
            splits: Vec::new(),
            leaves: Vec::new(),
            histograms: vec![Histogram::new(columns)],
            gains: vec![0.0; columns.len()],
        }
    }

    /// A tree that follows each row's slope and curvature, or `None` if no split gains anything.
    pub(super) fn grow(&mut self, rows: &mut Rows, slopes: &[[f32; 2]]) -> Option<Tree> {
        let (units, sample) = (Units::holding(totals(slopes)), self.sample());
        let targets = Targets { slopes, units };
        self.start(units, |root| rows.start(targets, sample, Some(root)));
        while let Some(fork) = self.split_best() {
            let split = self.splits[fork.new - 1].clone();
            match fork.lesser {
                Some(lesser) => {
                    self.weigh(fork, |child| rows.split(&split, targets, Some((lesser, child))))
                }
                None => rows.split(&split, targets, None),
            }
        }
        let counts = rows.counts(self.leaves.len());
        self.finish(|leaf| counts[leaf])
    }

    /// Draws the rows of the next tree.
    pub(super) fn sample(&mut self) -> Subsample {
        Subsample { key: self.random.random(), share: self.search.plan.subsample }
    }

    /// Starts a tree on the rows whose histogram `sum` writes.
    pub(super) fn start(&mut self, units: Units, sum: impl FnOnce(&mut Histogram)) {
        self.search.units = units;
        let root = &mut self.histograms[0];
        sum(root);
        let all = root.columns(self.search.columns).next().and_then(|running| running.last());
        let node = Node { sums: all.copied().unwrap_or_default(), bounds: [-MAX_STEP, MAX_STEP] };
        let best = self.search.best(node, root, &mut self.random);
        self.leaves.clear();
        self.leaves.push(Leaf { node, depth: 0, best });
    }

    pub(super) fn is_full(&self) -> bool {
        self.leaves.len() == self.search.plan.max_leaves
    }

    /// Makes the best split of any leaf that is weighed.
    pub(super) fn split_best(&mut self) -> Option<Fork> {
        let (old, Candidate { gain, column, test, moved }) = self.take_best()?;
        let (plan, new, depth) = (self.search.plan, self.leaves.len(), self.leaves[old].depth + 1);
        self.gains[column] += f64::from(gain);
        self.splits.push(Split { leaf: old as u8, column, test });
        let nodes = children(self.leaves[old].node, moved, plan.directions[column], &self.search);
        self.leaves[old] = Leaf { node: nodes[0], depth, best: None };
        self.leaves.push(Leaf { node: nodes[1], depth, best: None });
        if self.histograms.len() == new {
            self.histograms.push(Histogram::new(self.search.columns));
        }
        let lesser = if moved.curvature() <= nodes[0].sums.curvature() { new } else { old };
        Some(Fork {
            old,
            new,
            lesser: (!self.is_full() && depth < plan.max_depth).then_some(lesser),
        })
    }

    /// Finds the best splits of a fork's leaves. `sum` writes the lesser one's histogram.
    pub(super) fn weigh(
        &mut self,
        Fork { old, new, lesser }: Fork,
        sum: impl FnOnce(&mut Histogram),
    ) {
        let [parent, child] = self.histograms.get_disjoint_mut([old, new]).expect("they differ");
        sum(child);
        parent.combine(child, Sub::sub);
        if lesser == Some(old) {
            std::mem::swap(parent, child);
        }
        for index in [old, new] {
            let leaf = &mut self.leaves[index];
            leaf.best = self.search.best(leaf.node, &self.histograms[index], &mut self.random);
        }
    }

    /// The tree, unless it has no split. `rows` says how many a leaf has.
    pub(super) fn finish(&mut self, rows: impl Fn(usize) -> u32) -> Option<Tree> {
        let value = |leaf: &Leaf| self.search.plan.learning_rate * self.search.value(leaf.node);
        let values = self.leaves.iter().map(value).collect();
        let splits = self.splits.drain(..).collect::<Vec<_>>();
        (!splits.is_empty()).then(|| Tree {
            splits,
            values,
            rows: (0..self.leaves.len()).map(rows).collect(),
        })
    }

    fn take_best(&mut self) -> Option<(usize, Candidate)> {
        if self.is_full() {
            return None;
        }
        let gain = |leaf: &Leaf| leaf.best.as_ref().map_or(f32::NEG_INFINITY, |best| best.gain);
        let leaves = self.leaves.iter_mut().enumerate();
        let (index, leaf) = leaves.max_by(|(_, a), (_, b)| gain(a).total_cmp(&gain(b)))?;
        Some((index, leaf.best.take()?))
    }
}

/// The nodes of the rows that stay and of those that move. Under a monotone constraint, neither
/// side's descendants may cross the middle of the two values.
fn children(parent: Node, moved: BinSums, direction: f32, search: &SplitSearch) -> [Node; 2] {
    let mut nodes = [parent.sums - moved, moved].map(|sums| Node { sums, ..parent });
    if direction != 0.0 {
        let middle = search.value(nodes[0]).midpoint(search.value(nodes[1]));
        let higher = usize::from(direction > 0.0);
        nodes[higher].bounds[0] = middle;
        nodes[1 - higher].bounds[1] = middle;
    }
    nodes
}
