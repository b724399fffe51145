//! The named tuples of `_tables.py`, `_grades.py` and `_dataset.py` as the library's types. Numbers
//! are borrowed from NumPy, never copied.

use numpy::{IntoPyArray, PyArray1};
use ordinalis::{Column, Dataset, Grades, Ids, Origin, Ratings, Scale, Table, Votes};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::array::{Matrix, Vector};
use crate::error::OrRaise;

#[derive(FromPyObject)]
enum Cells<'py> {
    Numbers(Vector<'py, f64>),
    Text(Vec<PyBackedStr>),
    Sparse(Sparse<'py>),
}

#[derive(FromPyObject)]
struct Sparse<'py> {
    width: usize,
    starts: Vector<'py, usize>,
    columns: Vector<'py, u32>,
    values: Vector<'py, f64>,
}

#[derive(FromPyObject)]
enum Values<'py> {
    Matrix(Matrix<'py>),
    Columns(Vec<Cells<'py>>),
}

#[derive(FromPyObject)]
pub(crate) struct TableArg<'py> {
    source: Option<PyBackedStr>,
    names: Vec<PyBackedStr>,
    values: Values<'py>,
}

impl TableArg<'_> {
    pub(crate) fn read(&self) -> PyResult<Table<'_>> {
        let names = self.names.iter().map(ToString::to_string);
        let table = match &self.values {
            Values::Matrix(matrix) if self.names.is_empty() => {
                Table::without_columns(matrix.rows())
            }
            Values::Matrix(matrix) => Table::from_matrix(names.collect(), matrix.values()),
            Values::Columns(columns) => Table::new(
                names
                    .zip(columns)
                    .map(|(name, cells)| cells.read(name))
                    .collect::<PyResult<_>>()?,
            ),
        };
        Ok(table
            .or_raise()?
            .with_origin(self.source.as_deref().map(Origin::named).unwrap_or_default()))
    }
}

impl Cells<'_> {
    fn read(&self, name: String) -> PyResult<Column<'_>> {
        Ok(match self {
            Self::Numbers(numbers) => Column::numbers(name, numbers.values()),
            Self::Text(cells) => Column::text(name, cells.iter().map(|cell| &**cell)),
            Self::Sparse(Sparse { width, starts, columns, values }) => {
                Column::sparse(name, *width, starts.values(), columns.values(), values.values())
                    .or_raise()?
            }
        })
    }
}

#[derive(FromPyObject)]
pub(crate) struct ScaleArg {
    labels: Vec<String>,
    numeric: bool,
}

impl ScaleArg {
    pub(crate) fn read(&self) -> PyResult<Scale> {
        if self.numeric { Scale::new(&self.labels) } else { Scale::text(&self.labels) }.or_raise()
    }
}

/// A table of one column, and its scale if one was declared.
#[derive(FromPyObject)]
pub(crate) struct GradesArg<'py> {
    table: TableArg<'py>,
    scale: Option<ScaleArg>,
}

impl GradesArg<'_> {
    pub(crate) fn read(&self) -> PyResult<Grades> {
        self.read_on(None)
    }

    /// On the scale that was declared, or else on `otherwise`.
    fn read_on(&self, otherwise: Option<Scale>) -> PyResult<Grades> {
        let scale = self.scale.as_ref().map(ScaleArg::read).transpose()?.or(otherwise);
        Grades::from_column(&self.table.read()?, &self.table.names[0], scale).or_raise()
    }
}

#[derive(FromPyObject)]
struct RatingsArg<'py> {
    table: TableArg<'py>,
    scale: Option<ScaleArg>,
    drop_unknown: bool,
}

#[derive(FromPyObject)]
pub(crate) struct DatasetArg<'py> {
    items: TableArg<'py>,
    grades: Option<GradesArg<'py>>,
    weights: Option<Vector<'py, f64>>,
    pairs: Option<TableArg<'py>>,
    ratings: Option<RatingsArg<'py>>,
    ids: Option<TableArg<'py>>,
    drop_unknown: bool,
}

impl DatasetArg<'_> {
    pub(crate) fn read(&self) -> PyResult<Dataset<'_>> {
        let items = self.items.read()?;
        let rows = items.rows();
        let mut data = Dataset::new(items);
        let mut shared = None;
        if let Some(ratings) = &self.ratings {
            let table = ratings.table.read()?;
            let scale = shared.insert(self.scale_of(ratings, &table)?).clone();
            let ratings =
                Ratings::from_table(&table, &self.ids(rows, ratings.drop_unknown)?, scale);
            data = ratings.and_then(|ratings| data.with_ratings(ratings)).or_raise()?;
        }
        if let Some(grades) = &self.grades {
            data = data.with_grades(grades.read_on(shared)?).or_raise()?;
        }
        if let Some(weights) = &self.weights {
            data = data.with_weights(weights.values()).or_raise()?;
        }
        data.with_votes(self.votes_among(rows)?).or_raise()
    }

    pub(crate) fn votes(&self) -> PyResult<Votes> {
        self.votes_among(self.items.read()?.rows())
    }

    fn votes_among(&self, rows: usize) -> PyResult<Votes> {
        let Some(pairs) = &self.pairs else { return Ok(Votes::default()) };
        Votes::from_table(&pairs.read()?, &self.ids(rows, self.drop_unknown)?).or_raise()
    }

    fn scale_of(&self, ratings: &RatingsArg, table: &Table) -> PyResult<Scale> {
        if let Some(declared) = &ratings.scale {
            return declared.read();
        }
        let grades = self.grades.as_ref().map(|grades| grades.table.read()).transpose()?;
        Ratings::numeric_scale(
            table,
            grades.as_ref().map(|table| (table, table.columns()[0].name())),
        )
        .or_raise()
    }

    pub(crate) fn ids(&self, rows: usize, drop_unknown: bool) -> PyResult<Ids> {
        let Some(ids) = &self.ids else { return Ok(Ids::positions(rows)) };
        let ids = Ids::from_column(&ids.read()?, &ids.names[0]).or_raise()?;
        Ok(if drop_unknown { ids.dropping_unknown() } else { ids })
    }
}

/// Each item's position on the scale, or NaN where it has no grade or an interval.
#[pyfunction]
pub(crate) fn grade_positions<'py>(
    py: Python<'py>,
    grades: GradesArg<'py>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let grades = grades.read()?;
    let exact = grades.positions().map(|span| span.filter(|span| span.start() == span.end()));
    Ok(exact
        .map(|span| span.map_or(f64::NAN, |span| *span.start() as f64))
        .collect::<Vec<_>>()
        .into_pyarray(py))
}

/// The labels of the grades' scale, and whether they are numbers.
#[pyfunction]
pub(crate) fn grade_scale(grades: GradesArg<'_>) -> PyResult<(Vec<String>, bool)> {
    let grades = grades.read()?;
    Ok((grades.scale().labels().to_vec(), grades.scale().is_numeric()))
}
