//! One partition's rows, and how a request has them read.

use serde::{Deserialize, Serialize};

use crate::base::{Error, Progress, Result};
use crate::data::Dataset;
use crate::evidence::Evidence;
use crate::features::{Features, Schema};

/// Some consecutive rows of a larger table, with the votes that they own.
///
/// A vote's other item may lie elsewhere. Its features are then copied here, as a guest without a grade.
pub struct Partition<'a> {
    /// The own rows, then the guests.
    data: Dataset<'a>,
    /// The number of its first row.
    first: u32,
    /// The guests' numbers in the whole table.
    guests: Vec<u32>,
    /// The own rows that are guests elsewhere, counted from the first.
    lent: Vec<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub(super) schema: Schema,
    /// Each grade's class weight; empty for none.
    pub(super) factors: Vec<f64>,
    /// A row that lacks a cell in one of these features has no evidence.
    pub(super) required: Vec<usize>,
    pub(super) drops_votes: bool,
}

/// A partition as it was read for one request.
pub(crate) struct PartitionRows<'a> {
    partition: &'a Partition<'a>,
    reading: &'a Reading,
    pub(crate) features: Features<'a>,
    pub(crate) evidence: Evidence,
    pub(crate) progress: Progress,
}

impl<'a> Partition<'a> {
    /// A partition whose own rows are numbered from `first`. The last rows of `data` are
    /// copies of those with the numbers `guests`, and its rows `lent` are copied elsewhere.
    pub fn new(data: Dataset<'a>, first: u32, guests: Vec<u32>, lent: Vec<u32>) -> Result<Self> {
        let own = data.items.rows().checked_sub(guests.len());
        if own.is_none_or(|own| lent.iter().any(|&row| row as usize >= own)) {
            return Err(Error::data("a partition has fewer rows than its votes name"));
        }
        Ok(Self { data, first, guests, lent })
    }

    pub(crate) fn read<'p>(&'p self, reading: &'p Reading) -> Result<PartitionRows<'p>> {
        let features = reading.schema.encode(&self.data.items, &mut Vec::new())?;
        let mut evidence = Evidence::of(&self.data);
        if !reading.factors.is_empty() {
            evidence.weigh_grades(&reading.factors);
        }
        if !reading.required.is_empty() {
            evidence = evidence.complete(&features, &reading.required);
        }
        if reading.drops_votes {
            evidence = evidence.without_votes();
        }
        Ok(PartitionRows {
            partition: self,
            reading,
            features,
            evidence,
            progress: Progress::default(),
        })
    }
}

impl PartitionRows<'_> {
    pub(super) fn data(&self) -> &Dataset<'_> {
        &self.partition.data
    }

    /// How many rows are not guests.
    pub(crate) fn own(&self) -> usize {
        self.features.rows - self.partition.guests.len()
    }

    /// A row's number in the whole table.
    pub(crate) fn number(&self, row: usize) -> u32 {
        let Partition { first, guests, .. } = self.partition;
        row.checked_sub(self.own()).map_or_else(|| first + row as u32, |guest| guests[guest])
    }

    /// How much each row counts towards a feature's mean. An item counts at home, wherever its votes are.
    pub(crate) fn weights(&self) -> Vec<f64> {
        let mut weights = self.evidence.item_weights();
        for row in self.partition.lent.iter().map(|&row| row as usize) {
            if !self.reading.drops_votes && self.features.is_complete(row, &self.reading.required) {
                weights[row] = weights[row].max(1.0);
            }
        }
        weights[self.own()..].fill(0.0);
        weights
    }

    /// The own rows that have a grade or a vote.
    pub(crate) fn known(&self) -> Vec<u32> {
        (0..).zip(self.weights()).filter(|(_, weight)| *weight > 0.0).map(|(row, _)| row).collect()
    }
}
