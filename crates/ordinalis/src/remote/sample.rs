//! A sample of the partitions' graded rows, from whose fit the driver starts.

use serde::{Deserialize, Serialize};

use super::PartitionRows;
use crate::data::{MISSING, Numbers};
use crate::evidence::{Evidence, Observed};
use crate::features::{Feature, Features, Schema};
use crate::num::{Merge, scrambled};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SampledRows {
    /// Row after row.
    #[serde(with = "super::as_bytes")]
    cells: Vec<f64>,
    /// One for each row, whose item is its number in the whole table.
    observed: Vec<Observed>,
}

impl Merge for SampledRows {
    fn merge(&mut self, other: Self) {
        self.cells.extend(other.cells);
        self.observed.extend(other.observed);
    }
}

impl SampledRows {
    /// The share of a table's rows from which two passes over all of them reach the maximum, as far as
    /// 32 MB hold those.
    pub(super) fn share(rows: usize, columns: usize) -> f64 {
        ((4_000_000 / columns.max(1)).min(100_000) as f64 / rows as f64).min(1.0)
    }

    /// Rows are drawn by their numbers, so the partitions' sizes do not matter.
    pub(super) fn of(part: &PartitionRows, share: f64) -> Self {
        let mut sample = Self::default();
        for one in part.evidence.observed() {
            let (row, item) = (one.item as usize, part.number(one.item as usize));
            if f64::from(scrambled(item, 1)) < share * 2f64.powi(32) {
                sample.cells.extend(part.features.columns.iter().map(|feature| feature.cell(row)));
                sample.observed.push(Observed { item, ..*one });
            }
        }
        sample
    }

    /// `None` if there are no rows.
    pub(super) fn read(
        &self,
        schema: &Schema,
        grades: usize,
    ) -> Option<(Features<'static>, Evidence)> {
        let (rows, width) = (self.observed.len(), schema.fields.len());
        let column = |(at, empty): (usize, &Feature)| {
            let cells = self.cells.iter().copied().skip(at).step_by(width);
            let Feature::Category { levels, .. } = *empty else {
                return Feature::Number(Numbers::new(Vec::from_iter(cells)));
            };
            let codes = cells.map(|cell| if cell.is_nan() { MISSING } else { cell as u32 });
            Feature::Category { codes: codes.collect(), levels }
        };
        let columns = schema.without_rows().columns.iter().enumerate().map(column).collect();
        let observed = self.observed.iter().zip(0..).map(|(one, item)| Observed { item, ..*one });
        let evidence = Evidence::new(rows, grades, observed.collect(), std::iter::empty());
        (rows > 0).then_some((Features { rows, columns, matrix: None }, evidence))
    }
}
