//! The named tuples of `_tables.py`, `_grades.py` and `_dataset.py` as the library's types. Numbers
//! are borrowed from NumPy, never copied.

use numpy::{IntoPyArray, PyArray1};
use ordinalis::{
    Caller, Column, ColumnChoices, Dataset, Error, Form, Grades, JudgementKind, Origin, Scale,
    Table, folded, quoted,
};
use ordinalis_io::dataset::{DatasetBuilder, Judgements, Weights, lookalike_ids, unused_columns};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::array::{Matrix, Vector};
use crate::error::{Messages, OrRaise, messages};

#[derive(FromPyObject)]
enum Cells<'py> {
    Numbers(Vector<'py, f64>),
    Text(Vec<PyBackedStr>),
    Sparse(Sparse<'py>),
    Coded { levels: Vec<String>, codes: Vector<'py, usize> },
    InList { place: Vector<'py, f64> },
    LongIntegers { numbers: Vector<'py, f64>, digits: Vec<PyBackedStr> },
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

    fn judgements(
        &self,
        kind: JudgementKind,
        controls: &[String],
        drops_unknown: bool,
    ) -> PyResult<Judgements<'_>> {
        let table = self.read()?;
        let form = Form::of_table(&table, kind, controls).or_raise()?;
        Judgements::new(table, form, drops_unknown).or_raise()
    }
}

impl Cells<'_> {
    fn read(&self, name: String) -> PyResult<Column<'_>> {
        Ok(match self {
            Self::Numbers(numbers) => Column::numbers(name, numbers.values()),
            Self::InList { place } => Column::numbers(name, place.values()).in_list(),
            Self::Text(cells) => Column::text(name, cells.iter().map(|cell| &**cell)),
            Self::Coded { levels, codes } => {
                let codes =
                    codes.values().iter().map(|&code| (code < levels.len()).then_some(code as u32));
                Column::coded(name, levels.clone(), codes).or_raise()?
            }
            Self::LongIntegers { numbers, digits } => Column::numbers(name, numbers.values())
                .with_digits(digits.iter().map(|cell| &**cell)),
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
    continuous: bool,
}

impl GradesArg<'_> {
    pub(crate) fn read(&self) -> PyResult<Grades> {
        let scale = self.scale.as_ref().map(ScaleArg::read).transpose()?;
        let (table, name) = (self.table.read()?, &self.table.names[0]);
        match (scale, self.continuous) {
            (None, true) => Grades::continuous(&table, name),
            (Some(scale), true) => {
                Grades::from_column(&table, name, Some(scale.into_continuous().or_raise()?))
            }
            (scale, false) => Grades::from_column(&table, name, scale),
        }
        .or_raise()
    }
}

#[derive(FromPyObject)]
struct RatingsArg<'py> {
    table: TableArg<'py>,
    scale: Option<ScaleArg>,
    drop_unknown: bool,
}

/// Votes or rankings of people, or any judgements of a judge.
#[derive(FromPyObject)]
struct JudgedArg<'py> {
    table: TableArg<'py>,
    kind: String,
    controls: Vec<String>,
    drop_unknown: bool,
    judge: Option<String>,
    scale: Option<ScaleArg>,
}

/// The kind of this name or, for any other, those of comparisons.
fn kinds_named(name: &str) -> &'static [JudgementKind] {
    if name == "judgements" {
        return JudgementKind::ALL;
    }
    let named = JudgementKind::ALL.iter().find(|kind| kind.name() == name);
    named.map_or(&[JudgementKind::Pairs, JudgementKind::Rankings], std::slice::from_ref)
}

#[derive(FromPyObject)]
pub(crate) struct DatasetArg<'py> {
    items: TableArg<'py>,
    grades: Option<GradesArg<'py>>,
    weights: Option<Vector<'py, f64>>,
    are_sampling_weights: bool,
    pairs: Option<TableArg<'py>>,
    ratings: Option<RatingsArg<'py>>,
    ids: Option<TableArg<'py>>,
    drop_unknown: bool,
    /// As JSON.
    missing_codes: PyBackedStr,
    grade_name: Option<String>,
    judged: Vec<JudgedArg<'py>>,
    split_by: Option<TableArg<'py>>,
    time: Option<TableArg<'py>>,
}

impl DatasetArg<'_> {
    pub(crate) fn read(&self) -> PyResult<Dataset<'_>> {
        self.builder()?.build().or_raise()
    }

    pub(crate) fn builder(&self) -> PyResult<DatasetBuilder<'_>> {
        let (grades, ratings) = (self.grades.as_ref(), self.ratings.as_ref());
        let scale =
            (grades.and_then(|grades| grades.scale.as_ref())).or_else(|| ratings?.scale.as_ref());
        let (mut comparisons, mut judges) = (Vec::new(), Vec::new());
        if let Some(pairs) = &self.pairs {
            comparisons.push(pairs.judgements(JudgementKind::Pairs, &[], self.drop_unknown)?);
        }
        for JudgedArg { table, kind, controls, drop_unknown, judge, scale } in &self.judged {
            let mut judgements = table.judgements(kinds_named(kind)[0], controls, *drop_unknown)?;
            judgements.scale = scale.as_ref().map(ScaleArg::read).transpose()?;
            match judge {
                Some(name) => judges.push((name.clone(), judgements)),
                None => comparisons.push(judgements),
            }
        }
        Ok(DatasetBuilder {
            grades: grades.map(|grades| grades.table.read()).transpose()?,
            scale: scale.map(ScaleArg::read).transpose()?,
            ids: self.ids.as_ref().map(TableArg::read).transpose()?,
            continuous: grades.is_some_and(|grades| grades.continuous),
            are_sampling_weights: self.are_sampling_weights,
            weights: self.weights.as_ref().map(|weights| Weights::Values(weights.values())),
            comparisons,
            judges,
            grade_name: self.grade_name.clone(),
            split_by: self.split_by.as_ref().map(TableArg::read).transpose()?,
            time: self.time.as_ref().map(TableArg::read).transpose()?,
            missing_codes: serde_json::from_str(&self.missing_codes).map_err(|why| {
                PyValueError::new_err(format!(
                    "missing_codes cannot be {}: {why}",
                    self.missing_codes
                ))
            })?,
            ratings: ratings
                .map(|rated| {
                    rated.table.judgements(JudgementKind::Ratings, &[], rated.drop_unknown)
                })
                .transpose()?,
            ..DatasetBuilder::new(self.items.read()?)
        })
    }
}

/// Settings that Python passes as JSON.
pub(crate) fn read_settings<T: serde::de::DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json).map_err(|why| Error::setting(why.to_string())).or_raise()
}

/// What there is to say, before a fit, about codes for "no answer".
#[pyfunction]
pub(crate) fn check_codes(data: DatasetArg<'_>) -> PyResult<Messages> {
    Ok(messages(&data.builder()?.check_codes(Caller::Library).or_raise()?))
}

/// A table's kind; each column that is read, by the name to pass it under and its own; those names that
/// hold the items' ids; and a note on the other columns.
type FormParts = (&'static str, Vec<(String, String)>, Vec<String>, Messages);

/// The form of a table of "pairs", "rankings", "ratings" or "comparisons" that has these columns.
#[pyfunction]
pub(crate) fn judgement_form(
    kind: &str,
    names: Vec<String>,
    roles: Vec<(String, String)>,
    controls: Vec<String>,
) -> PyResult<FormParts> {
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let is_absent =
        |(_, column): &&(String, String)| names.iter().all(|name| folded(name) != folded(column));
    if let Some((_, column)) = roles.iter().find(is_absent) {
        return Err(
            Error::setting(format!("there is no column {}", quoted(column))).in_source(kind)
        )
        .or_raise();
    }
    let choices = ColumnChoices { roles, controls };
    let form = Form::of(&names, kinds_named(kind), &choices)
        .map_err(|error| error.in_source(kind))
        .or_raise()?;
    let mut columns = form.usual_names();
    if choices.roles.is_empty() && form.kind() != JudgementKind::Ratings {
        // Errors then name the columns as the user does.
        columns.iter_mut().for_each(|(usual, own)| usual.clone_from(own));
    }
    let of_items = columns.iter().filter(|(_, own)| form.item_columns().contains(&own.as_str()));
    let of_items = of_items.map(|(name, _)| name.clone()).collect();
    let note = unused_columns(form.kind().name(), &form, &names);
    Ok((form.kind().name(), columns, of_items, messages(note.as_slice())))
}

/// The ids that the judgements name, in the order of their first mention.
#[pyfunction]
pub(crate) fn mentioned_ids(data: DatasetArg<'_>) -> PyResult<(Vec<String>, Messages)> {
    let ids = data.builder()?.mentioned_ids().or_raise()?;
    let warning = messages(lookalike_ids(&ids).as_slice());
    Ok((ids, warning))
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
