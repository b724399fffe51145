//! The columns that say what is ranked, and which cluster and category each judgement is in.

use foldhash::HashMap;

use super::design::Design;
use crate::base::{Error, Result, quoted};
use crate::crowd::levels::Levels;
use crate::data::{Column, Dataset, MISSING, Table};
use crate::evidence::Evidence;

/// The design of the overall board, and the names of its entries.
pub(super) fn entries(
    (data, evidence): (&Dataset, &Evidence),
    ids: &Column,
    of: Option<&str>,
) -> Result<(Design, Vec<String>)> {
    let items = data.items.rows();
    let Some(of) = of else {
        if ids.rows() != items {
            return Err(Error::data(format!("there are {} ids for {items} items", ids.rows())));
        }
        let names = (0..items).map(|item| ids.label(item).unwrap_or_default().into_owned());
        return Ok((Design::overall(items, (0..items as u32).collect(), false), names.collect()));
    };
    let column = data.items.find(of).ok_or_else(|| {
        Error::setting(format!("the items have no column {}", quoted(of))).with_hints(
            "give a table of id and that column with --items",
            "give a table of id and that column as items=",
        )
    })?;
    let Levels { names, codes } = Levels::of(column, items)?;
    if let Some(item) =
        evidence.known_items().into_iter().find(|&item| codes[item as usize] == MISSING)
    {
        let error = Error::data("this item was judged, and its cell is empty")
            .with_hint("fill it in, or remove the item's judgements");
        return Err(data.items.blame_cell(item as usize, column, error));
    }
    Ok((Design::overall(names.len(), codes, true), names))
}

/// The values of a column, by row of the judgements. A ranking has that of its first row.
pub(super) struct Key {
    pub(super) column: String,
    pub(super) names: Vec<String>,
    /// For the people and then each judge. Those of a judge that lacks the column are empty.
    pub(super) codes: Vec<Vec<u32>>,
}

impl Key {
    /// `tables` are the people's and then the judges'. The people's column wins over the items'.
    pub(super) fn find(name: &str, data: &Dataset, tables: &[&Table]) -> Result<Self> {
        if !data.votes.pairs().is_empty() && !data.rankings.answers.is_empty() {
            return Err(Error::setting(
                "cluster and by take one table of votes or of rankings, not both",
            ));
        }
        let sources = [data].into_iter().chain(data.judges.iter().map(|(_, judged)| judged));
        let own = |at: usize| tables.get(at).and_then(|table| table.find(name));
        if let Some(column) = own(0) {
            let Levels { names, codes } = Levels::of(column, column.rows())?;
            let last = data.rankings.answers.iter().map(|answer| answer.row + 1).max();
            if last.map_or(codes.len() != data.votes.pairs().len(), |rows| codes.len() < rows) {
                let fault = "its rows are not those that the judgements were read from";
                return Err(Error::data(fault).in_column(name));
            }
            let of_judge = |at: usize| {
                let Some(column) = own(at) else { return Ok(Vec::new()) };
                let judged = Levels::of(column, column.rows())?;
                let known: HashMap<&String, u32> = names.iter().zip(0..).collect();
                let place = |name: &String| known.get(name).copied().unwrap_or(MISSING);
                let places: Vec<u32> = judged.names.iter().map(place).collect();
                Ok(judged
                    .codes
                    .iter()
                    .map(|&code| *places.get(code as usize).unwrap_or(&MISSING))
                    .collect())
            };
            let codes = [Ok(codes)].into_iter().chain((1..=data.judges.len()).map(of_judge));
            return Ok(Self {
                column: column.name().to_owned(),
                codes: codes.collect::<Result<_>>()?,
                names,
            });
        }
        let column = data.items.find(name).ok_or_else(|| {
            Error::setting(format!(
                "neither the judgements nor the items have a column {}",
                quoted(name)
            ))
        })?;
        let levels = Levels::of(column, data.items.rows())?;
        let codes = sources.map(|source| {
            of_items(source, &levels.codes).map_err(|item| {
                let error =
                    Error::data("this item was compared with one that has another value here")
                        .with_hint(
                            "put the column in the table of judgements, with one value for each",
                        );
                data.items.blame_cell(item, column, error)
            })
        });
        Ok(Self {
            column: column.name().to_owned(),
            codes: codes.collect::<Result<_>>()?,
            names: levels.names,
        })
    }
}

/// The code that the items of each row share, or else an item that differs.
fn of_items(source: &Dataset, codes: &[u32]) -> Result<Vec<u32>, usize> {
    let shared = |first: usize, other: usize| {
        if codes[first] == codes[other] { Ok(codes[first]) } else { Err(other) }
    };
    let votes = source.votes.pairs().iter().map(|vote| shared(vote.left, vote.right));
    let mut rows = votes.collect::<Result<Vec<u32>, usize>>()?;
    for answer in &source.rankings.answers {
        let members = &source.rankings.members[answer.members.clone()];
        rows.resize(rows.len().max(answer.row + 1), MISSING);
        for member in members {
            rows[answer.row] = shared(members[0].item, member.item)?;
        }
    }
    Ok(rows)
}
