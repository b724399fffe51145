//! Reading votes from the three forms of a pairs table, whose cells name items by id.

use super::votes::check_count;
use super::{Column, Ids, RaterNames, Table, Vote, Votes};
use crate::base::{Error, Result, listed, quoted};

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
