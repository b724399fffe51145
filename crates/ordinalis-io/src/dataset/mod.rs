//! From the tables that users bring to a [`Dataset`], for the command line and Python alike.

mod codes;
mod judgements;
mod rank_input;

use std::borrow::Cow;

use ordinalis::{
    Column, Dataset, Error, Grades, Ids, MissingCodes, Notice, Ratings, Result, Scale, Table,
};

pub use judgements::{Judgements, lookalike_ids, unused_columns};
pub use rank_input::RankInput;

/// The parts of a data set, before they are checked against each other.
pub struct DatasetBuilder<'a> {
    /// The features.
    pub items: Table<'a>,
    /// One column, with a grade for each item.
    pub grades: Option<Table<'a>>,
    /// The name by which `missing_codes` knows the grades and ratings, if it is not "grade".
    pub grade_name: Option<String>,
    /// Whether a column without any grade counts as absent.
    pub grades_are_optional: bool,
    /// Without one, the numbers among the grades and ratings make the scale.
    pub scale: Option<Scale>,
    /// Whether the grades are measurements, each value of which is a grade.
    pub continuous: bool,
    /// One column. Without it, judgements name items by row position.
    pub ids: Option<Table<'a>>,
    /// The weights of the grades.
    pub weights: Option<Weights<'a>>,
    /// Whether those are a survey's, and no counts.
    pub are_sampling_weights: bool,
    /// Any number of tables of votes, and at most one of rankings.
    pub comparisons: Vec<Judgements<'a>>,
    /// Each judge's name and judgements.
    pub judges: Vec<(String, Judgements<'a>)>,
    /// The ratings.
    pub ratings: Option<Judgements<'a>>,
    /// One column, of the groups that every split keeps together.
    pub split_by: Option<Table<'a>>,
    /// One column, of the times by which every split tests on later items.
    pub time: Option<Table<'a>>,
    /// The numbers that count as missing cells.
    pub missing_codes: Option<MissingCodes>,
    /// What a fit is to pass on about the ids.
    pub id_warning: Option<Notice>,
}

/// Where the weights are.
pub enum Weights<'a> {
    /// In a table of one column.
    Column(Table<'a>),
    /// One for each item.
    Values(&'a [f64]),
}

impl<'a> DatasetBuilder<'a> {
    /// Items with no evidence yet.
    pub fn new(items: Table<'a>) -> Self {
        Self {
            items,
            grades: None,
            grade_name: None,
            grades_are_optional: false,
            scale: None,
            continuous: false,
            ids: None,
            weights: None,
            are_sampling_weights: false,
            comparisons: Vec::new(),
            judges: Vec::new(),
            ratings: None,
            split_by: None,
            time: None,
            missing_codes: None,
            id_warning: None,
        }
    }

    /// Puts the grades and ratings on one scale, and finds the items that the judgements name.
    pub fn build(mut self) -> Result<Dataset<'a>> {
        self.blank_codes();
        if self.continuous && self.scale.is_none() && self.ratings.is_some() {
            return Err(Error::setting("a continuous outcome cannot be combined with ratings"));
        }
        let ids = self.judgements().next().map(|_| self.ids()).transpose()?;
        let controls = self.controls().filter_map(|name| self.items.find(name));
        let controls: Vec<String> = controls.map(|column| column.name().to_owned()).collect();
        let mut of_controls: Vec<&str> = controls.iter().map(String::as_str).collect();
        of_controls.sort_unstable();
        of_controls.dedup();
        let of_controls = self.items.only(of_controls)?;
        let graded = (self.grades.as_ref().map(|table| (table, &table.columns()[0])))
            .filter(|(_, column)| !(self.grades_are_optional && is_empty(column)))
            .map(|(table, column)| (table, column.name()));

        let (mut data, mut scale) = (Dataset::new(self.items.without(&controls)?), self.scale);
        if let Some((rated, ids)) = self.ratings.zip(ids.as_ref()) {
            let shared = scale.map_or_else(|| Ratings::numeric_scale(&rated.table, graded), Ok)?;
            let ratings = Ratings::from_table(&rated.table, &rated.known(ids), shared.clone())?;
            (data, scale) = (data.with_ratings(ratings)?, Some(shared));
        }
        if let Some((table, name)) = graded {
            data = data.with_grades(match scale {
                None if self.continuous => Grades::continuous(table, name),
                scale => Grades::from_column(table, name, scale),
            }?)?;
        }
        if let Some(groups) = &self.split_by {
            data = data.with_split_by(&groups.columns()[0])?;
        }
        if let Some(times) = &self.time {
            data = data.with_time(&times.columns()[0])?;
        }
        let weights: Option<Cow<[f64]>> = match self.weights {
            Some(Weights::Column(table)) => Some(table.numbers(table.columns()[0].name())?.into()),
            Some(Weights::Values(values)) => Some(values.into()),
            None => None,
        };
        data = match weights {
            Some(weights) if self.are_sampling_weights => data.with_sampling_weights(&weights)?,
            Some(weights) => data.with_weights(weights)?,
            None => data,
        };
        data = data.with_notices(self.id_warning);
        let Some(ids) = &ids else { return Ok(data) };
        for judgements in &self.comparisons {
            data = judgements.add_comparisons(data, (&of_controls, ids))?;
        }
        for (name, judgements) in &self.judges {
            let judged =
                judgements.of_judge((&of_controls, ids), data.grades().map(Grades::scale))?;
            data = data.with_judge(name, judged)?;
        }
        Ok(data)
    }

    fn judgements(&self) -> impl Iterator<Item = &Judgements<'a>> {
        self.comparisons.iter().chain(&self.ratings).chain(self.judges.iter().map(|(_, own)| own))
    }

    /// The name of each control of each table. None of them is a feature.
    pub fn controls(&self) -> impl Iterator<Item = &str> {
        self.judgements().flat_map(|one| one.form.controls()).map(|(name, _)| name)
    }

    /// The ids that the judgements name, in the order of their first mention.
    pub fn mentioned_ids(&self) -> Result<Vec<String>> {
        Ids::mentioned(self.judgements().map(|one| (&one.table, &one.form)))
    }

    /// Makes those ids the items, and gives the table of them, whose column is `id`.
    pub fn take_items_from_judgements(&mut self) -> Result<Table<'static>> {
        let ids = self.mentioned_ids()?;
        self.id_warning = lookalike_ids(&ids);
        let ids = Table::new(vec![Column::text("id", ids)])?;
        (self.items, self.ids) = (Table::without_columns(ids.rows())?, Some(ids.clone()));
        Ok(ids)
    }

    fn blank_codes(&mut self) {
        fn blank(table: &mut Table, codes: &MissingCodes) {
            if let Cow::Owned(blanked) = codes.blank(table) {
                *table = blanked;
            }
        }
        let Some(codes) = &self.missing_codes else { return };
        let of_grades = self.grade_codes();
        blank(&mut self.items, codes);
        if let Some(grades) = &mut self.grades {
            blank(grades, &MissingCodes::Everywhere(of_grades.clone()));
        }
        if let Some(rated) = &mut self.ratings {
            blank(&mut rated.table, &MissingCodes::ByColumn([("grade".into(), of_grades)].into()));
        }
    }

    /// The names by which judgements know the items.
    pub fn ids(&self) -> Result<Ids> {
        match &self.ids {
            Some(table) => Ids::from_column(table, table.columns()[0].name()),
            None => Ok(Ids::positions(self.items.rows())),
        }
    }
}

fn is_empty(column: &Column) -> bool {
    (0..column.rows()).all(|row| column.label(row).is_none())
}
