//! NumPy arrays as slices.

use numpy::ndarray::{Dimension, Ix1, Ix2};
use numpy::{Element, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

pub(crate) type Vector<'py, T> = Array<'py, T, Ix1>;
pub(crate) type Matrix<'py> = Array<'py, f64, Ix2>;

/// An array that is borrowed if its memory allows, and else copied. One that came over a network
/// often starts at an odd address.
pub(crate) struct Array<'py, T: Element, D: Dimension>(PyReadonlyArray<'py, T, D>);

impl<'py, T: Element + 'py, D: Dimension + 'py> FromPyObject<'_, 'py> for Array<'py, T, D> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array: PyReadonlyArray<T, D> = object.extract()?;
        let is_usable = array.is_c_contiguous() && array.as_slice().is_ok();
        Ok(Self(if is_usable { array } else { object.call_method0("copy")?.extract()? }))
    }
}

impl<'py, T: Element, D: Dimension> Array<'py, T, D> {
    pub(crate) fn py(&self) -> Python<'py> {
        self.0.py()
    }

    pub(crate) fn values(&self) -> &[T] {
        self.0.as_slice().expect("it was checked or copied")
    }

    pub(crate) fn rows(&self) -> usize {
        self.0.shape()[0]
    }
}
