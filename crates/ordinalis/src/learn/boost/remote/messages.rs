//! What the driver tells the shards, and what they report.
//!
//! An order describes a state, never a change. So it can be repeated, and a shard that was made anew
//! needs only the trees to take its place.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::evidence::{BinnedEvidence, Layout};
use crate::learn::boost::bins::BinnedColumn;
use crate::learn::boost::histogram::{Histogram, Units};
use crate::learn::boost::rows::Subsample;
use crate::learn::boost::tree::{Split, Tree};
use crate::num::{Standard, merge_fields};
use crate::remote::Remote;
use crate::resample::FoldCounts;

/// The steps in which held-out scores of unit spread are rounded.
pub(super) const HELD_OUT_STEP: f64 = 1.0 / 256.0;

/// How a partition becomes a shard.
#[derive(Serialize, Deserialize)]
pub(super) struct Binning {
    pub(super) columns: Arc<[BinnedColumn]>,
    /// `None` for one sequence of trees on every row.
    pub(super) counts: Option<FoldCounts>,
    pub(super) key: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    /// By fold.
    pub(super) new_trees: Vec<NewTrees>,
    pub(super) ask: Query,
}

/// The trees of a fold from some number on.
#[derive(Serialize, Deserialize)]
pub(super) struct NewTrees {
    pub(super) since: usize,
    pub(super) trees: Vec<Tree>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Query {
    /// For each fold that still grows.
    Histograms(Vec<Option<Growth>>),
    /// Each fold's training evidence by score, in steps of this size.
    Binned(f64),
    Moments,
    /// The held-out evidence by the score of the fold that did not see it.
    HeldOut(Vec<Standard>),
    LeafRows(Vec<Tree>),
}

/// A growing tree.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Growth {
    /// Changes whenever the slopes, the units or the sample do.
    pub(super) start: usize,
    pub(super) layout: Layout,
    pub(super) parameters: Vec<f64>,
    pub(super) units: Units,
    pub(super) sample: Subsample,
    pub(super) splits: Vec<Split>,
    /// The leaves whose histograms are asked for.
    pub(super) wanted: Vec<usize>,
}

/// Only what was asked for is filled in.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Reply {
    /// How many shards lack trees from before the new_trees. If any does, the rest is void.
    pub(super) behind: usize,
    /// By fold.
    pub(super) sums: Vec<LeafSums>,
    pub(super) binned: Vec<BinnedEvidence>,
    /// The sums of the products of any two of: the number one, and each fold's score.
    pub(super) moments: Vec<Vec<f64>>,
    /// By tree and leaf.
    pub(super) leaf_rows: Vec<Vec<usize>>,
}

merge_fields!(Reply: behind, sums, binned, moments, leaf_rows);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct LeafSums {
    /// Of the slopes in the sample. They tell whether the units were right.
    pub(super) totals: [f64; 3],
    pub(super) histograms: Vec<Histogram>,
}

merge_fields!(LeafSums: totals, histograms);

impl Query {
    pub(super) fn send(self, remote: &Remote, new_trees: Vec<NewTrees>) -> Result<Reply> {
        remote.ask_kept(&Order { new_trees, ask: self })
    }
}
