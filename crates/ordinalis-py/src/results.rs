//! Tables of results as dicts of columns.

use numpy::IntoPyArray;
use ordinalis_io::{Field, Values};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::model::indices;

/// Text becomes a list and all else an array. Grades are their positions on the scale.
pub(crate) fn columns<'py, 'f>(
    py: Python<'py>,
    fields: impl IntoIterator<Item = Field<'f>>,
) -> PyResult<Bound<'py, PyDict>> {
    let table = PyDict::new(py);
    for (name, values) in fields.into_iter().map(Field::into_parts) {
        match values {
            Values::Text(cells) => table.set_item(name, cells),
            Values::Numbers(numbers) => table.set_item(name, numbers.into_pyarray(py)),
            Values::Integers(integers) => table.set_item(name, integers.into_pyarray(py)),
            Values::Grades(_, positions) => table.set_item(name, indices(py, positions)),
            _ => unreachable!("results have no other values"),
        }?;
    }
    Ok(table)
}
