//! Several grades for one item, from raters who may be named.

use super::grades::numeric_scale;
use super::votes::check_count;
use super::{Column, Grades, Ids, RaterNames, Scale, Span, Table};
use crate::base::{Error, Result, listed};

/// Grades that raters gave to items: any number an item, singly or as counts of each grade.
#[derive(Clone, Debug)]
pub struct Ratings {
    pub(crate) scale: Scale,
    pub(crate) given: Vec<Rating>,
    pub(crate) raters: RaterNames,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rating {
    pub(crate) item: usize,
    pub(crate) span: Span,
    pub(crate) count: f64,
    pub(crate) rater: u32,
}

impl Ratings {
    /// The columns that a ratings table may have.
    #[doc(hidden)]
    pub const COLUMNS: [&str; 4] = ["id", "grade", "count", "rater"];

    /// Reads a table of `id,grade` and optionally `count` and `rater`, in any letter case. A row
    /// with an empty grade is passed over.
    pub fn from_table(table: &Table, ids: &Ids, scale: Scale) -> Result<Self> {
        let [id, grade] = required_columns(table)?;
        let grades = Grades::from_column(table, grade.name(), Some(scale))?;
        let counts = table.find("count").map(|counts| table.as_numbers(counts)).transpose()?;
        let (raters, rater_of) = RaterNames::read(table);
        let mut given = Vec::with_capacity(table.rows());
        for (row, (item, &span)) in
            ids.resolve(table, id)?.into_iter().zip(grades.spans()).enumerate()
        {
            let Some((item, span)) = item.zip(span) else { continue };
            let count = counts.as_ref().map_or(1.0, |counts| counts.get(row));
            check_count("count", count).map_err(|error| table.origin().blame_row(row, error))?;
            given.push(Rating { item, span, count, rater: rater_of(row) });
        }
        Ok(Self { scale: grades.scale().clone(), given, raters })
    }

    /// The scale where none was declared: the numbers in a ratings table and, if the items have
    /// grades too, in that column of theirs.
    pub fn numeric_scale(table: &Table, items: Option<(&Table, &str)>) -> Result<Scale> {
        let [_, grade] = required_columns(table)?;
        let mut columns = vec![(table, grade, grade.as_text())];
        if let Some((items, name)) = items {
            let column = items.column(name)?;
            columns.push((items, column, column.as_text()));
        }
        let borrowed = columns.iter().map(|(table, column, text)| (*table, *column, &**text));
        numeric_scale(&borrowed.collect::<Vec<_>>())
    }

    /// The ratings of the items that have a new number.
    pub(super) fn take(&self, number_of: &[Option<usize>]) -> Self {
        let renumber = |one: &Rating| Some(Rating { item: number_of[one.item]?, ..*one });
        let given = self.given.iter().filter_map(renumber).collect();
        Self { scale: self.scale.clone(), given, raters: self.raters.clone() }
    }

    /// How many ratings there are, with their counts.
    pub fn count(&self) -> f64 {
        self.given.iter().map(|rating| rating.count).sum()
    }
}

fn required_columns<'t, 'a>(table: &'t Table<'a>) -> Result<[&'t Column<'a>; 2]> {
    match [table.find("id"), table.find("grade")] {
        [Some(id), Some(grade)] => Ok([id, grade]),
        _ => {
            let found = listed(table.columns().iter().map(Column::name));
            let error = Error::data(format!("the columns {found} are not a ratings table"))
                .with_hint(
                    "use id,grade with a row for each rating, and optionally rater or count",
                );
            Err(table.origin().blame(error))
        }
    }
}
