//! Writing results as a table, a batch of rows at a time.

mod parquet;
mod text;

use std::borrow::Cow;
use std::io::{self, Write};

use ordinalis::Scale;

use self::parquet::ParquetWriter;

/// A format for results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// CSV that is safe to open in a spreadsheet.
    Csv,
    /// The same with tabs.
    Tsv,
    /// One JSON object a line.
    JsonLines,
    /// Parquet, with one row group a batch.
    Parquet,
}

impl Format {
    /// The format that a file's extension, such as `csv`, asks for.
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "csv" => Some(Self::Csv),
            "tsv" => Some(Self::Tsv),
            "jsonl" | "ndjson" | "json" => Some(Self::JsonLines),
            "parquet" | "pq" => Some(Self::Parquet),
            _ => None,
        }
    }
}

/// One column of a batch of results.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    name: String,
    values: Values<'a>,
}

impl<'a> Field<'a> {
    /// A named column.
    pub fn new(name: impl Into<String>, values: Values<'a>) -> Self {
        Self { name: name.into(), values }
    }

    /// The name and the values.
    #[doc(hidden)]
    pub fn into_parts(self) -> (String, Values<'a>) {
        (self.name, self.values)
    }
}

/// The values of a [`Field`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Values<'a> {
    /// Text, such as ids.
    Text(Vec<Cow<'a, str>>),
    /// Numbers, written with all their digits.
    Numbers(Vec<f64>),
    /// Whole numbers.
    Integers(Vec<i64>),
    /// Positions on a scale, written as its labels: as numbers if it is numeric and the format has types.
    Grades(&'a Scale, Vec<usize>),
}

impl Values<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Text(values) => values.len(),
            Self::Numbers(values) => values.len(),
            Self::Integers(values) => values.len(),
            Self::Grades(_, values) => values.len(),
        }
    }

    /// The same values with grades replaced by their labels, as numbers if `typed` allows.
    fn labelled(&self, typed: bool) -> Cow<'_, Self> {
        fn parsed<T: std::str::FromStr + Copy>(
            scale: &Scale,
            positions: &[usize],
        ) -> Option<Vec<T>> {
            let labels = scale
                .labels()
                .iter()
                .map(|label| label.parse().ok())
                .collect::<Option<Vec<T>>>()?;
            Some(positions.iter().map(|&position| labels[position]).collect())
        }
        let Self::Grades(scale, positions) = self else { return Cow::Borrowed(self) };
        let numbers = || {
            parsed(scale, positions)
                .map(Self::Integers)
                .or_else(|| parsed(scale, positions).map(Self::Numbers))
        };
        let text = || {
            Self::Text(
                positions
                    .iter()
                    .map(|&position| scale.labels()[position].as_str().into())
                    .collect(),
            )
        };
        Cow::Owned((typed && scale.is_numeric()).then(numbers).flatten().unwrap_or_else(text))
    }
}

/// Writes batches that all have the same fields.
pub struct TableWriter<W: Write + Send> {
    state: State<W>,
}

enum State<W: Write + Send> {
    Text { output: W, format: Format, started: bool },
    Parquet(Box<ParquetWriter<W>>),
}

impl<W: Write + Send> TableWriter<W> {
    /// A writer that has written nothing yet.
    pub fn new(output: W, format: Format) -> Self {
        let state = match format {
            Format::Parquet => State::Parquet(Box::new(ParquetWriter::new(output))),
            _ => State::Text { output, format, started: false },
        };
        Self { state }
    }

    /// Writes some rows, after the header if they are the first.
    ///
    /// # Panics
    /// If the fields differ in length.
    pub fn write(&mut self, fields: &[Field]) -> io::Result<()> {
        assert!(
            fields.windows(2).all(|two| two[0].values.len() == two[1].values.len()),
            "fields differ in length"
        );
        match &mut self.state {
            State::Text { output, format, started } => {
                text::write(output, *format, fields, !std::mem::replace(started, true))
            }
            State::Parquet(writer) => writer.write(fields),
        }
    }

    /// Ends the table and gives the output back.
    pub fn finish(self) -> io::Result<W> {
        match self.state {
            State::Text { mut output, .. } => output.flush().map(|()| output),
            State::Parquet(writer) => writer.finish(),
        }
    }
}
