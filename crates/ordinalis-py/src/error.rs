//! The library's errors as Python's usual exceptions.

use ordinalis::{Error, ErrorKind, Notice, printable};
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

/// Each notice's text, and whether it is more than a note.
pub(crate) type Messages = Vec<(String, bool)>;

/// Notices as `warn_of` takes them.
pub(crate) fn messages(notices: &[Notice]) -> Messages {
    notices.iter().map(|notice| (printable(&notice.message).into_owned(), notice.warning)).collect()
}
