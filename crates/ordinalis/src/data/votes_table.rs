//! Reading votes from the three forms of a pairs table, whose cells name items by id.

use foldhash::{HashMap, HashMapExt};

use super::column::{Cells, label_number};
use super::votes::check_count;
use super::{Column, RaterNames, Table, Vote, Votes};
use crate::error::{Error, Result};
use crate::message::{listed, quoted};

/// The row of each item's id. An id is text: `007` is not `7`.
#[derive(Clone, Debug)]
pub struct Ids {
    rows: HashMap<String, usize>,
    drop_unknown: bool,
    /// The number of items, if they are named by their row positions instead.
    positions: Option<usize>,
}

impl Ids {
    /// Reads a column in which every item has an id of its own.
    pub fn from_column(table: &Table, column: &str) -> Result<Self> {
        let column = table.column(column)?;
        let mut rows = HashMap::with_capacity(table.rows());
        for row in 0..table.rows() {
            let fault = match column.label(row) {
                None => "the id is missing".to_owned(),
                Some(id) if rows.contains_key(&*id) => {
                    format!("an earlier item has the id {} too", quoted(&id))
                }
                Some(id) => {
                    rows.insert(id.into_owned(), row);
                    continue;
                }
            };
            let error = Error::data(fault).with_hint("give every item an id of its own");
            return Err(table.blame_cell(row, column, error));
        }
        Ok(Self { rows, drop_unknown: false, positions: None })
    }

    /// The ids of this many items that are named by their row positions, counted from 0.
    pub fn positions(items: usize) -> Self {
        Self { rows: HashMap::new(), drop_unknown: false, positions: Some(items) }
    }

    /// Makes evidence about any other id be dropped rather than refused, as a split of the items needs.
    pub fn dropping_unknown(self) -> Self {
        Self { drop_unknown: true, ..self }
    }

    /// The items in the columns `left` and `right` of a table.
    pub(crate) fn pairs(&self, table: &Table) -> Result<Vec<(usize, usize)>> {
        let side =
            |name| self.resolve(table, table.find(name).map_or_else(|| table.column(name), Ok)?);
        let mut pairs = Vec::new();
        for (row, (left, right)) in side("left")?.into_iter().zip(side("right")?).enumerate() {
            let Some((left, right)) = left.zip(right) else { continue };
            Vote::new(left, right, 0.0, 0.0)
                .check()
                .map_err(|error| table.origin().blame_row(row, error))?;
            pairs.push((left, right));
        }
        Ok(pairs)
    }

    /// The item that each cell of a column names, or `None` where it is unknown and to be dropped.
    pub(super) fn resolve(&self, table: &Table, column: &Column) -> Result<Vec<Option<usize>>> {
        if let Some(items) = self.positions {
            return self.resolve_positions(table, column, items);
        }
        let text = column.as_text();
        if let Some(row) = (0..table.rows()).find(|&row| text.get(row).is_none()) {
            let error =
                Error::data("the id is missing").with_hint("name an item, or remove this row");
            return Err(table.blame_cell(row, column, error));
        }
        text.translate(None, |row, id| match self.rows.get(id) {
            None if !self.drop_unknown => {
                let error = Error::data(format!("no item has the id {}", quoted(id))).with_hints(
                    "add the item or remove this row; ids are text, so 007 is not 7",
                    "add the item, or pass unknown=\"drop\" if the items are a split of a larger table",
                );
                Err(table.blame_cell(row, column, error))
            }
            found => Ok(found.copied()),
        })
    }

    fn resolve_positions(
        &self,
        table: &Table,
        column: &Column,
        items: usize,
    ) -> Result<Vec<Option<usize>>> {
        let position = |row| {
            let number = match &column.cells {
                Cells::Numbers(numbers) => Some(numbers.get(row)),
                Cells::Text(text) => text.get(row).and_then(label_number),
                Cells::Sparse(_) => None,
            };
            let found =
                number.filter(|&number| number == number as usize as f64 && number < items as f64);
            if found.is_some() || self.drop_unknown {
                return Ok(found.map(|number| number as usize));
            }
            let fault = match column.label(row) {
                Some(name) => format!("there is no item {name} among {items} items"),
                None => "the item is missing".to_owned(),
            };
            let error = Error::data(fault)
                .with_hint("items are named by row positions from 0, unless they are given ids");
            Err(table.blame_cell(row, column, error))
        };
        (0..table.rows()).map(position).collect()
    }
}

impl Votes {
    /// The columns of a pairs table that hold ids or words, which a reader must keep as text.
    #[doc(hidden)]
    pub const TEXT_COLUMNS: [&str; 5] = ["left", "right", "winner", "loser", "rater"];
    /// The columns of a pairs table that hold numbers.
    #[doc(hidden)]
    pub const NUMBER_COLUMNS: [&str; 7] =
        ["left_votes", "right_votes", "ties", "tie", "draws", "count", "weight"];

    /// Reads a table of pairs, whose column names may have any letter case and spaces for `_`:
    ///
    /// - `left,right,left_votes,right_votes` and optionally `ties`;
    /// - `left,right,winner`, where the winner is `left`, `right`, `tie` or one of the two ids;
    /// - `winner,loser`.
    ///
    /// Each may have a `rater`, and a `count` or `weight` by which the row's votes are multiplied.
    pub fn from_table(table: &Table, ids: &Ids) -> Result<Self> {
        let find = |name: &str| table.find(name);
        let (raters, rater_of) = RaterNames::read(table);
        let mut factors = Vec::new();
        for column in ["count", "weight"].into_iter().filter_map(find) {
            factors.push((column.name(), table.as_numbers(column)?));
        }
        let read = |left, right, counts: &dyn Fn(usize) -> Result<[f64; 3]>| {
            let ends = ids.resolve(table, left)?.into_iter().zip(ids.resolve(table, right)?);
            let pairs = ends.enumerate().map(|(row, (left, right))| {
                let mut counts = counts(row)?;
                for (name, factors) in &factors {
                    check_count(name, factors.get(row))
                        .map_err(|error| table.origin().blame_row(row, error))?;
                    counts = counts.map(|count| count * factors.get(row));
                }
                let ([left_votes, right_votes, ties], rater) = (counts, rater_of(row));
                Ok(left.zip(right).map(|(left, right)| Vote {
                    left,
                    right,
                    left_votes,
                    right_votes,
                    ties,
                    rater,
                }))
            });
            Ok(Self { raters: raters.clone(), ..Self::checked(pairs, table.origin())? })
        };
        let ties = ["ties", "tie", "draws"].into_iter().find_map(find);
        if let (Some(ties), Some(_)) = (ties, find("winner")) {
            let error = Error::data("ties are counted only beside left_votes and right_votes")
                .with_hint("use the columns left,right,winner, and write tie as the winner");
            return Err(table.origin().blame(error).in_column(ties.name()));
        }
        match ["left", "right", "left_votes", "right_votes", "winner", "loser"].map(find) {
            [Some(left), Some(right), Some(left_votes), Some(right_votes), None, None] => {
                let (left_votes, right_votes) =
                    (table.as_numbers(left_votes)?, table.as_numbers(right_votes)?);
                let ties = ties.map(|ties| table.as_numbers(ties)).transpose()?;
                let ties = |row| ties.as_ref().map_or(0.0, |ties| ties.get(row));
                read(left, right, &|row| Ok([left_votes.get(row), right_votes.get(row), ties(row)]))
            }
            [Some(left), Some(right), None, None, Some(winner), _] => read(left, right, &|row| {
                let [left, right, named] =
                    [left, right, winner].map(|column| column.label(row).unwrap_or_default());
                single_vote(&left, &right, &named)
                    .map_err(|error| table.blame_cell(row, winner, error))
            }),
            [None, None, None, None, Some(winner), Some(loser)] => {
                read(winner, loser, &|_| Ok([1.0, 0.0, 0.0]))
            }
            _ => {
                let found = listed(table.columns().iter().map(Column::name));
                let error = Error::data(format!("the columns {found} are not one form of a pairs table"))
                    .with_hint("use left,right,left_votes,right_votes[,ties] or left,right,winner or winner,loser");
                Err(table.origin().blame(error))
            }
        }
    }
}

/// The counts (left, right, tie) that one `winner` cell stands for.
fn single_vote(left: &str, right: &str, winner: &str) -> Result<[f64; 3]> {
    let by_word =
        ["left", "right", "tie"].iter().position(|word| word.eq_ignore_ascii_case(winner));
    let by_id = [left, right].iter().position(|&id| id == winner);
    match (by_word, by_id) {
        (Some(word), Some(id)) if word != id => {
            Err(Error::data(format!("{} could be a side or the id of an item", quoted(winner)))
                .with_hint("rename the item, or use the columns winner,loser"))
        }
        (Some(side), _) | (_, Some(side)) => {
            Ok(std::array::from_fn(|index| f64::from(index == side)))
        }
        (None, None) => {
            Err(Error::data(format!("{} names neither item of this pair", quoted(winner)))
                .with_hint(format!(
                    "write left, right, tie, {} or {}",
                    quoted(left),
                    quoted(right)
                )))
        }
    }
}
