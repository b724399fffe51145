//! A vector for each item: a column of lists, or an encoder's embedding of a text.

use std::borrow::Cow;

use super::{Embedder, Embedding, Numbers, SparseRows, Table};
use crate::base::{Error, Progress, Result, ensure_intact};

#[derive(Clone, Debug)]
pub(crate) struct Vectors {
    /// The table's columns: one for each place of the list, or the one of the text.
    pub(crate) columns: Vec<String>,
    /// The places are centred, and scaled so that their variances add up to 1.
    pub(crate) centres: Vec<f64>,
    pub(crate) scales: Vec<f64>,
    pub(crate) embedder: Option<Embedder>,
}

impl Vectors {
    /// Those in the places of a list, where `codes` stand for missing numbers.
    pub(crate) fn of_list(table: &Table, columns: Vec<String>, codes: &[f64]) -> Result<Self> {
        let (places, shape) = (places(table, &columns, codes)?, (table.rows(), columns.len()));
        Ok(Self::new(columns, None, shape, |row, place| places[place].get(row)))
    }

    /// Those of a column of text, unless it is empty.
    pub(crate) fn of_text(
        column: &str,
        embedder: &Embedder,
        rows: &[Option<Embedding>],
    ) -> Option<Self> {
        let shape = (rows.len(), rows.iter().flatten().next()?.0.len());
        let value = |row: usize, place| place_of(&rows[row], place);
        Some(Self::new(vec![column.to_owned()], Some(embedder.clone()), shape, value))
    }

    /// `value` gives a place of a row, or NaN where it is missing.
    fn new(
        columns: Vec<String>,
        embedder: Option<Embedder>,
        (rows, width): (usize, usize),
        value: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let moments = |place| {
            let values = || (0..rows).map(|row| value(row, place)).filter(|one| one.is_finite());
            let count = values().count().max(1) as f64;
            let centre: f64 = values().map(|one| one / count).sum();
            let variance: f64 = values().map(|one| (one - centre).powi(2) / count).sum();
            // Rounding leaves a constant some spread.
            let varies = variance.sqrt() > 1e-12 * centre.abs();
            (centre, if varies { variance } else { 0.0 })
        };
        let (centres, variances): (_, Vec<f64>) = (0..width).map(moments).unzip();
        // An encoder is trained for the angles between its vectors, so their places share a scale.
        // Those of a list may be in any units.
        let shared = embedder.is_some().then(|| variances.iter().sum::<f64>());
        let scale = |&variance: &f64| match variance > 0.0 {
            true => shared.unwrap_or(variance * width as f64).sqrt().recip(),
            false => 0.0,
        };
        let scales = variances.iter().map(scale).collect();
        Self { columns, centres, scales, embedder }
    }

    pub(crate) fn width(&self) -> usize {
        self.centres.len()
    }

    /// A row for each item, in which a missing number stands at its mean.
    pub(crate) fn encode(
        &self,
        table: &Table,
        name: &str,
        codes: &[f64],
        progress: &Progress,
    ) -> Result<SparseRows> {
        let Some(embedder) = &self.embedder else {
            let given = table.columns().iter().filter(|one| one.list() == Some(name));
            if given.count() > self.width() {
                let fault =
                    format!("its lists are longer than the {} numbers of the fit", self.width());
                let error = Error::data(fault).in_column(name);
                return Err(table
                    .origin()
                    .blame(error.with_hint("make them as they were made then")));
            }
            let places = places(table, &self.columns, codes)?;
            return Ok(self.rows(table.rows(), |row, place| places[place].get(row)));
        };
        let embeddings = embedder.embed(table, &self.columns, progress)?;
        let fits = embeddings.iter().flatten().all(|(vector, _)| vector.len() == self.width());
        ensure_intact(fits, "its vectors do not fit its encoder")?;
        Ok(self.rows(table.rows(), |row, place| place_of(&embeddings[row], place)))
    }

    fn rows(&self, count: usize, value: impl Fn(usize, usize) -> f64) -> SparseRows {
        let mut rows = SparseRows::new(self.width());
        for row in 0..count {
            let entry = |place: usize| {
                let standard = (value(row, place) - self.centres[place]) * self.scales[place];
                (standard.abs() > 0.0).then(|| SparseRows::entry(place, standard))
            };
            rows.push_row((0..self.width()).filter_map(entry));
        }
        rows
    }
}

fn place_of(embedding: &Option<Embedding>, place: usize) -> f64 {
    embedding.as_ref().map_or(f64::NAN, |(vector, _)| vector[place].into())
}

/// The numbers at each place of a list.
fn places<'t>(table: &'t Table, names: &[String], codes: &[f64]) -> Result<Vec<Numbers<'t>>> {
    let columns = table.select(names.iter().map(String::as_str))?;
    let mut places = Vec::new();
    for column in columns {
        let numbers = match column.without_codes(codes) {
            Cow::Borrowed(column) => table.as_numbers(column)?,
            Cow::Owned(column) => Numbers::new(Vec::from_iter(table.as_numbers(&column)?.iter())),
        };
        if let Some(row) = numbers.iter().position(f64::is_infinite) {
            let error = Error::data("the value is infinite").with_hint("use a finite number");
            return Err(table.blame_cell(row, column, error));
        }
        places.push(numbers);
    }
    Ok(places)
}
