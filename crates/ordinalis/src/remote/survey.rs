//! What the columns of all partitions hold, from which one schema is made.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{PartitionRows, Question, Reading};
use crate::base::{Error, Result};
use crate::data::Column;
use crate::features::{Field, Schema};
use crate::num::Merge;

/// Every request carries the categories, so their number is bounded.
const MAX_LEVELS: usize = 100_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Survey {
    pub(super) categorical: Vec<String>,
}

/// What was found in one column.
#[derive(Serialize, Deserialize)]
pub(crate) struct Contents {
    name: String,
    pub(super) rows: usize,
    /// Whether any partition has a number in it that is not a category.
    has_numbers: bool,
    /// One more than [`MAX_LEVELS`] at most.
    levels: BTreeSet<String>,
    /// The cells that hold one of them.
    filled: usize,
}

impl Merge for Contents {
    fn merge(&mut self, other: Self) {
        self.has_numbers |= other.has_numbers;
        self.rows += other.rows;
        self.filled += other.filled;
        for level in other.levels {
            if self.levels.len() <= MAX_LEVELS {
                self.levels.insert(level);
            }
        }
    }
}

impl Question for Survey {
    const NAME: &str = "survey";
    type Answer = Vec<Contents>;

    fn answer(&self, part: &PartitionRows) -> Result<Vec<Contents>> {
        let items = &part.data().items;
        self.categorical.iter().try_for_each(|name| items.column(name).map(drop))?;
        items.columns().iter().map(|column| self.contents(column, part.own())).collect()
    }
}

impl Survey {
    /// The first request of every fit.
    pub(crate) fn request(categorical: &[String]) -> Vec<u8> {
        Reading::default().request(Self::NAME, &Self { categorical: categorical.to_vec() })
    }

    fn contents(&self, column: &Column, rows: usize) -> Result<Contents> {
        let name = column.name().to_owned();
        if column.is_sparse() {
            return Err(Error::data("a cluster cannot fit sparse data")
                .in_column(&name)
                .with_hint("give dense features"));
        }
        if let Some(numbers) =
            column.as_given_numbers().filter(|_| !self.categorical.contains(&name))
        {
            let has_numbers = numbers.iter().any(|value| !value.is_nan());
            return Ok(Contents { name, rows, has_numbers, levels: BTreeSet::new(), filled: 0 });
        }
        let (levels, filled) = column.levels();
        Ok(Contents {
            name,
            rows,
            has_numbers: false,
            levels: levels.into_iter().take(MAX_LEVELS + 1).collect(),
            filled,
        })
    }

    pub(super) fn schema(&self, columns: Vec<Contents>) -> Result<Schema> {
        let field = |Contents { name, has_numbers, levels, filled, .. }| {
            let is_declared = self.categorical.contains(&name);
            if has_numbers && filled > 0 {
                return Err(Error::data("it holds numbers in some partitions and text in others")
                    .in_column(&name)
                    .with_hint("give it one type, or name it in categorical="));
            }
            if levels.len() > MAX_LEVELS {
                return Err(Error::data(format!("it has more than {MAX_LEVELS} categories"))
                    .in_column(&name)
                    .with_hint("drop the column, or merge its rare categories"));
            }
            match filled > 0 || is_declared {
                true => Field::category(&name, levels.into_iter().collect(), filled, is_declared),
                false => Ok(Field::number(name)),
            }
        };
        Ok(Schema { fields: columns.into_iter().map(field).collect::<Result<_>>()? })
    }
}
