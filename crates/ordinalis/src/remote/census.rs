//! How much evidence the partitions hold, and of which kinds.

use serde::{Deserialize, Serialize};

use super::{PartitionRows, Question};
use crate::base::Result;
use crate::evidence::{BinnedEvidence, Sides, Tally};
use crate::features::Moments;
use crate::num::merge_fields;

#[derive(Serialize, Deserialize)]
pub(crate) struct Census;

#[derive(Serialize, Deserialize)]
pub(crate) struct Counts {
    pub(super) tally: Tally,
    pub(super) known: usize,
    /// At scores of zero.
    pub(super) binned: BinnedEvidence,
    pub(super) sides: Sides,
}

merge_fields!(Counts: tally, known, binned, sides);

impl Question for Census {
    const NAME: &str = "census";
    type Answer = Counts;

    fn answer(&self, part: &PartitionRows) -> Result<Counts> {
        Ok(Counts {
            tally: Tally { items: part.own(), ..part.evidence.tally() },
            known: part.known().len(),
            binned: BinnedEvidence::new(&part.evidence, |_| 0.0),
            sides: Sides::of(&part.evidence),
        })
    }
}

/// Asks for the sums from which the features are centred and scaled.
#[derive(Serialize, Deserialize)]
pub(crate) struct FeatureMoments;

impl Question for FeatureMoments {
    const NAME: &str = "moments";
    type Answer = Vec<Moments>;

    fn answer(&self, part: &PartitionRows) -> Result<Vec<Moments>> {
        Ok(Moments::of_each(&part.features, &part.weights()))
    }
}
