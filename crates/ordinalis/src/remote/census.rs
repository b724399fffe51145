//! How much evidence the partitions hold, and all else that a fit needs before its first step.

use serde::{Deserialize, Serialize};

use super::sample::SampledRows;
use super::{PartitionRows, Question};
use crate::base::Result;
use crate::evidence::{BinnedEvidence, Sides, Tally};
use crate::features::Moments;
use crate::num::merge_fields;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Census {
    /// The share of the graded rows to send.
    pub(super) sampled: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Counts {
    pub(super) tally: Tally,
    pub(super) known: usize,
    /// At scores of zero.
    pub(super) binned: BinnedEvidence,
    pub(super) sides: Sides,
    pub(super) moments: Vec<Moments>,
    pub(super) sample: SampledRows,
}

merge_fields!(Counts: tally, known, binned, sides, moments, sample);

impl Question for Census {
    const NAME: &str = "census";
    type Answer = Counts;

    fn answer(&self, part: &PartitionRows) -> Result<Counts> {
        Ok(Counts {
            tally: Tally { items: part.own(), ..part.evidence.tally() },
            known: part.known().len(),
            binned: BinnedEvidence::new(&part.evidence, |_| 0.0),
            sides: Sides::of(&part.evidence),
            moments: Moments::of_each(&part.features, &part.weights()),
            sample: SampledRows::of(part, self.sampled),
        })
    }
}
