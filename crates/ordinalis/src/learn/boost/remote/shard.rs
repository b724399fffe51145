//! A worker's side: one partition's binned rows, with their scores under each fold's trees.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::messages::{Binning, Growth, HELD_OUT_STEP, LeafSums, NewTrees, Order, Query, Reply};
use crate::base::Result;
use crate::evidence::{BinnedEvidence, Evidence, Likelihood, Slopes};
use crate::learn::boost::bins::BinnedColumn;
use crate::learn::boost::histogram::totals;
use crate::learn::boost::row_set::Leaves;
use crate::learn::boost::rows::{Rows, Subsample, Targets};
use crate::learn::boost::stored::StoredPage;
use crate::learn::boost::tree::Tree;
use crate::num::{Merge, Standard, dot, sum};
use crate::remote::{Partition, Request, as_bytes, decode, encode, merged};
use crate::resample::Folds;

/// What a worker keeps of a partition while trees are grown.
#[derive(Serialize, Deserialize)]
pub struct Shard {
    binned: Binned,
    /// By fold.
    tracks: Vec<Track>,
    /// The folds, and the evidence among the items that they hold out.
    held_out: Option<(Folds, Evidence)>,
}

/// The rows that have evidence here or elsewhere.
#[derive(Serialize, Deserialize)]
struct Binned {
    columns: Arc<[BinnedColumn]>,
    pages: Vec<Arc<StoredPage>>,
    /// Each row's number in the whole table.
    #[serde(with = "as_bytes")]
    numbers: Vec<u32>,
    /// The rows after so many are guests.
    own: usize,
}

/// One fold's view of the rows.
#[derive(Serialize, Deserialize)]
struct Track {
    evidence: Evidence,
    /// The sums of so many trees.
    trees: usize,
    #[serde(with = "as_bytes")]
    scores: Vec<f64>,
    #[serde(skip)]
    work: Option<Work>,
}

/// The growing tree, which any order can rebuild.
struct Work {
    slopes: Slopes,
    rows: Rows,
    totals: [f64; 3],
    start: Option<usize>,
    splits: usize,
}

impl Shard {
    /// Bins a partition, on a request from [`Cluster::keep`](crate::cluster::Cluster::keep).
    pub fn new(partition: &Partition, request: &[u8]) -> Result<Self> {
        let Request { reading, question, .. } = decode(request)?;
        let (part, Binning { columns, counts, key }) =
            (partition.read(&reading)?, decode(&question)?);
        let mut rows = part.known();
        let own = rows.len();
        rows.extend(
            part.evidence.known_items().into_iter().filter(|&row| row as usize >= part.own()),
        );
        let pages = match rows.len() == part.features.rows {
            true => StoredPage::all(&columns, &part.features),
            false => StoredPage::all(&columns, &part.features.take(&rows)),
        };
        let numbers: Vec<u32> = rows.iter().map(|&row| part.number(row as usize)).collect();
        let evidence = part.evidence.take(&rows);
        let (training, held_out) = match counts
            .map(|counts| Folds::by_number(&numbers, counts, key))
        {
            Some(folds) => {
                let is_out = |item| folds.of(item).is_some();
                let among = evidence.filter(is_out, |left, right| is_out(left) && is_out(right));
                (folds.training(&evidence), Some((folds, among)))
            }
            None => (vec![evidence], None),
        };
        let track =
            |evidence| Track { evidence, trees: 0, scores: vec![0.0; rows.len()], work: None };
        Ok(Self {
            tracks: training.into_iter().map(track).collect(),
            binned: Binned { columns, pages, numbers, own },
            held_out,
        })
    }

    /// The one reply of some shards to a request from [`Cluster::ask_kept`](crate::cluster::Cluster::ask_kept).
    pub fn answer(shards: &mut [&mut Self], request: &[u8]) -> Result<Vec<u8>> {
        let (order, threads): (Order, _) = (decode(request)?, rayon::current_num_threads());
        let threads_each = threads.div_ceil(shards.len().max(1));
        let mut all: Option<Reply> = None;
        // A few at a time and in order, so that neither memory nor the sums depend on the threads' pace.
        for shards in shards.chunks_mut(4 * threads) {
            let reports: Vec<_> =
                shards.par_iter_mut().map(|shard| shard.report(&order, threads_each)).collect();
            all = all.into_iter().chain(reports).reduce(Merge::merged);
        }
        Ok(encode(&all.unwrap_or_default()))
    }

    /// One reply that stands for several.
    pub fn merge(replies: &[Vec<u8>]) -> Result<Vec<u8>> {
        Ok(encode(&merged::<Reply>(replies)?))
    }

    /// For moving a shard to another worker, or to a disk.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        decode(bytes)
    }

    /// About how many bytes of memory it takes.
    pub fn size(&self) -> usize {
        let rows = self.binned.numbers.len();
        let of_track = |Track { evidence, .. }: &Track| {
            17 * rows + size_of_val(evidence.observed()) + 56 * evidence.pairs().len()
        };
        rows * (4 + 3 * self.binned.columns.len() / 2)
            + self.tracks.iter().map(of_track).sum::<usize>()
    }

    fn report(&mut self, Order { new_trees, ask }: &Order, threads: usize) -> Reply {
        let mut report = Reply::default();
        if self.tracks.iter().zip(new_trees).any(|(track, new_trees)| track.trees < new_trees.since)
        {
            return Reply { behind: 1, ..report };
        }
        let (binned, threads) = (&self.binned, threads.div_ceil(self.tracks.len()));
        self.tracks
            .iter_mut()
            .zip(new_trees)
            .for_each(|(track, new_trees)| track.catch_up(binned, new_trees));
        match ask {
            Query::Histograms(growths) => {
                let sums = |(track, growth): (&mut Track, &Option<Growth>)| {
                    growth
                        .as_ref()
                        .map(|growth| track.sums(binned, growth, threads))
                        .unwrap_or_default()
                };
                report.sums = self.tracks.par_iter_mut().zip(growths).map(sums).collect();
            }
            Query::Binned(step) => {
                let binned = |track: &Track| {
                    BinnedEvidence::new(&track.evidence, |item| track.scores[item] / step)
                };
                report.binned = self.tracks.par_iter().map(binned).collect();
            }
            Query::Moments => report.moments = self.moments(),
            Query::HeldOut(standards) => report.binned.extend(self.held_out_evidence(standards)),
            Query::LeafRows(trees) => {
                report.leaf_rows = trees.par_iter().map(|tree| binned.leaf_rows(tree)).collect()
            }
        }
        report
    }

    fn moments(&self) -> Vec<Vec<f64>> {
        let scores = || self.tracks.iter().map(|track| &track.scores[..self.binned.own]);
        let of_one = std::iter::once(self.binned.own as f64).chain(scores().map(sum)).collect();
        let of_fold = |own: &[f64]| {
            std::iter::once(sum(own)).chain(scores().map(|other| dot(own, other))).collect()
        };
        std::iter::once(of_one).chain(scores().map(of_fold)).collect()
    }

    fn held_out_evidence(&self, standards: &[Standard]) -> Option<BinnedEvidence> {
        let (folds, evidence) = self.held_out.as_ref()?;
        let score = |item| {
            folds.of(item).map_or(0.0, |fold| standards[fold].apply(self.tracks[fold].scores[item]))
        };
        Some(BinnedEvidence::new(evidence, |item| score(item) / HELD_OUT_STEP))
    }
}

impl Binned {
    fn leaf_rows(&self, tree: &Tree) -> Vec<usize> {
        let mut counts = vec![0; tree.values.len()];
        for (page, first) in self.pages.iter().zip((0..self.own).step_by(StoredPage::ROWS)) {
            let (mut leaves, own) = (Leaves::of(tree, page), page.rows.min(self.own - first));
            counts
                .iter_mut()
                .enumerate()
                .for_each(|(leaf, count)| *count += leaves.count(leaf, own));
        }
        counts
    }
}

impl Track {
    fn catch_up(&mut self, binned: &Binned, new_trees: &NewTrees) {
        let Some(unseen) =
            new_trees.trees.get(self.trees - new_trees.since..).filter(|trees| !trees.is_empty())
        else {
            return;
        };
        let pages = self.scores.par_chunks_mut(StoredPage::ROWS).zip(&binned.pages);
        pages.for_each(|(scores, page)| {
            unseen.iter().for_each(|tree| Leaves::of(tree, page).add_to(&tree.values, scores))
        });
        self.trees += unseen.len();
    }

    /// A guest carries the slopes of the votes here, and histograms add those to the ones at its home.
    fn sums(&mut self, binned: &Binned, growth: &Growth, threads: usize) -> LeafSums {
        let work = self.work.get_or_insert_with(|| Work {
            slopes: Slopes::default(),
            rows: Rows::new(Arc::clone(&binned.columns), &binned.pages, threads),
            totals: [0.0; 3],
            start: None,
            splits: 0,
        });
        if work.start != Some(growth.start) || work.splits > growth.splits.len() {
            let likelihood = Likelihood::of_part(&self.evidence, &growth.layout);
            likelihood.update_slopes(&self.scores, &growth.parameters, &mut work.slopes);
            if growth.sample.share < 1.0 {
                for (slopes, &number) in work.slopes.by_item.iter_mut().zip(&binned.numbers) {
                    *slopes = if growth.sample.has(number) { *slopes } else { [0.0; 2] };
                }
            }
            work.rows.start(
                Targets { slopes: &work.slopes.by_item, units: growth.units },
                Subsample::ALL,
                None,
            );
            (work.totals, work.start, work.splits) =
                (totals(&work.slopes.by_item), Some(growth.start), 0);
        }
        let targets = Targets { slopes: &work.slopes.by_item, units: growth.units };
        growth.splits[work.splits..].iter().for_each(|split| work.rows.split(split, targets, None));
        work.splits = growth.splits.len();
        LeafSums {
            totals: work.totals,
            histograms: growth
                .wanted
                .iter()
                .map(|&leaf| work.rows.histogram(leaf, targets))
                .collect(),
        }
    }
}
