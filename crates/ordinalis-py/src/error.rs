//! The library's errors as Python's usual exceptions.

use ordinalis::{Error, ErrorKind, Notice};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::prelude::*;

pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, Error> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match error.kind() {
            ErrorKind::Io => PyOSError::new_err(error.to_string()),
            ErrorKind::Cancelled => PyKeyboardInterrupt::new_err(()),
            _ => PyValueError::new_err(error.to_string()),
        })
    }
}

/// The text of each notice, which Python turns into a warning.
pub(crate) fn messages(notices: &[Notice]) -> Vec<String> {
    notices.iter().map(|notice| ordinalis::printable(&notice.message).into_owned()).collect()
}
