//! Judgements of which of two items has the higher grade.

use super::{Column, MISSING, Origin, RaterNames, Table};
use crate::base::{Error, Result};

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
    /// The rater's number, or [`MISSING`] if the votes name no raters.
    pub(crate) rater: u32,
}

impl Vote {
    /// A pair without ties.
    pub fn new(left: usize, right: usize, left_votes: f64, right_votes: f64) -> Self {
        Self { left, right, left_votes, right_votes, ties: 0.0, rater: MISSING }
    }

    /// The same pair with this many ties.
    pub fn with_ties(self, ties: f64) -> Self {
        Self { ties, ..self }
    }

    pub(crate) fn total(&self) -> f64 {
        self.left_votes + self.right_votes + self.ties
    }

    pub(super) fn check(&self) -> Result<()> {
        let counts = [
            ("left_votes", self.left_votes),
            ("right_votes", self.right_votes),
            ("ties", self.ties),
        ];
        counts.into_iter().try_for_each(|(name, count)| check_count(name, count))?;
        if self.left == self.right {
            return Err(Error::data("an item is compared with itself")
                .with_hint("correct or remove this pair"));
        }
        Ok(())
    }
}

/// Fails unless a count from this column is zero or more.
pub(super) fn check_count(column: &str, count: f64) -> Result<()> {
    /// Far above any real count, and far below what would overflow a sum.
    const LARGEST: f64 = 1e15;

    if (0.0..=LARGEST).contains(&count) {
        return Ok(());
    }
    let found = if count.is_nan() { "missing".into() } else { count.to_string() };
    let error = Error::data(format!("the count is {found}"));
    Err(error.in_column(column).with_hint("a count is zero or more, and at most 1e15"))
}

/// A checked list of pairs and their votes.
#[derive(Clone, Debug, Default)]
pub struct Votes {
    pub(super) pairs: Vec<Vote>,
    pub(crate) raters: RaterNames,
}

impl Votes {
    /// Checks that no count is negative or missing and that no item meets itself.
    pub fn new(pairs: Vec<Vote>) -> Result<Self> {
        let origin = Origin::named("pairs");
        Self::checked(
            pairs.into_iter().map(|pair| Ok(Some(Vote { rater: MISSING, ..pair }))),
            &origin,
        )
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
        Ok(Self { pairs, raters: RaterNames::default() })
    }

    /// The same pairs with who voted on each, so that every rater gets a reliability of their own.
    pub fn with_raters<S: AsRef<str>>(
        mut self,
        raters: impl IntoIterator<Item = S>,
    ) -> Result<Self> {
        let table = Table::new(vec![Column::text("rater", raters)])?;
        if table.rows() != self.pairs.len() {
            return Err(Error::data(format!(
                "there are {} raters for {} pairs",
                table.rows(),
                self.pairs.len()
            )));
        }
        let (raters, rater_of) = RaterNames::read(&table);
        self.pairs.iter_mut().enumerate().for_each(|(row, pair)| pair.rater = rater_of(row));
        Ok(Self { raters, ..self })
    }

    /// The pairs whose items both have a new number.
    pub(super) fn take(&self, number_of: &[Option<usize>]) -> Self {
        let renumber = |pair: &Vote| {
            Some(Vote { left: number_of[pair.left]?, right: number_of[pair.right]?, ..*pair })
        };
        Self {
            pairs: self.pairs.iter().filter_map(renumber).collect(),
            raters: self.raters.clone(),
        }
    }

    /// The pairs, in the order given.
    pub fn pairs(&self) -> &[Vote] {
        &self.pairs
    }
}
