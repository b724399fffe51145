//! Judgements of which of two items has the higher grade.

use super::Origin;
use crate::error::{Error, Result};

/// The votes on one pair of items. A vote goes to the item with the **higher** grade.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Vote {
    /// The row of one item.
    pub left: usize,
    /// The row of the other.
    pub right: usize,
    /// How many voted for the left item. Counts may be fractions.
    pub left_votes: f64,
    /// How many voted for the right item.
    pub right_votes: f64,
    /// How many saw no difference.
    pub ties: f64,
}

impl Vote {
    /// A pair without ties.
    pub fn new(left: usize, right: usize, left_votes: f64, right_votes: f64) -> Self {
        Self { left, right, left_votes, right_votes, ties: 0.0 }
    }

    /// The same pair with this many ties.
    pub fn with_ties(self, ties: f64) -> Self {
        Self { ties, ..self }
    }

    pub(crate) fn total(&self) -> f64 {
        self.left_votes + self.right_votes + self.ties
    }

    fn check(&self) -> Result<()> {
        let counts = [
            ("left_votes", self.left_votes),
            ("right_votes", self.right_votes),
            ("ties", self.ties),
        ];
        for (name, count) in counts {
            if !(count.is_finite() && count >= 0.0) {
                let found = if count.is_nan() { "missing".into() } else { count.to_string() };
                let error = Error::data(format!("the count is {found}"));
                return Err(error.in_column(name).with_hint("a count of votes is zero or more"));
            }
        }
        if self.left == self.right {
            return Err(Error::data("an item is compared with itself")
                .with_hint("correct or remove this pair"));
        }
        Ok(())
    }
}

/// A checked list of pairs and their votes.
#[derive(Clone, Debug, Default)]
pub struct Votes {
    pairs: Vec<Vote>,
}

impl Votes {
    /// Checks that no count is negative or missing and that no item meets itself.
    pub fn new(pairs: Vec<Vote>) -> Result<Self> {
        let origin = Origin::named("pairs");
        Self::checked(pairs.into_iter().map(|pair| Ok(Some(pair))), &origin)
    }

    /// Collects the rows of a table, some of which may have been dropped.
    pub(super) fn checked(
        rows: impl Iterator<Item = Result<Option<Vote>>>,
        origin: &Origin,
    ) -> Result<Self> {
        let mut pairs = Vec::with_capacity(rows.size_hint().0);
        for (row, pair) in rows.enumerate() {
            if let Some(pair) = pair? {
                pair.check().map_err(|error| origin.blame_row(row, error))?;
                pairs.push(pair);
            }
        }
        Ok(Self { pairs })
    }

    /// The pairs, in the order given.
    pub fn pairs(&self) -> &[Vote] {
        &self.pairs
    }
}
