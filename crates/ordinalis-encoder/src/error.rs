//! What can go wrong, and how to fix it.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::Watch;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The model could not be found, downloaded or read.
    Unavailable,
    /// The model is damaged, or of a kind that is not supported.
    Unusable,
    /// The [`Watch`] stopped the work.
    Cancelled,
}

/// What is wrong with an encoder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Error {
    /// The broad cause.
    pub kind: ErrorKind,
    /// The fault, without the encoder's name.
    pub fault: String,
    /// How to fix it.
    pub hint: String,
}

impl Error {
    pub(crate) fn unavailable(fault: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Unavailable, fault: fault.into(), hint: hint.into() }
    }

    pub(crate) fn unsupported(fault: impl Into<String>) -> Self {
        let hint = "use a sentence encoder of the BERT family, such as intfloat/e5-small-v2; or make \
                    the vectors elsewhere, and give them as a column of lists";
        Self { kind: ErrorKind::Unusable, fault: fault.into(), hint: hint.into() }
    }

    pub(crate) fn damaged(file: &str, cause: impl fmt::Display) -> Self {
        Self {
            kind: ErrorKind::Unusable,
            fault: format!("its {file} is damaged: {cause}"),
            hint: "copy the model again, or delete it from the Hugging Face cache".into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nhint: {}", self.fault, self.hint)
    }
}

impl std::error::Error for Error {}

/// Counts finished steps, and fails if the work is to stop.
pub(crate) fn advance(watch: &dyn Watch, steps: usize) -> Result<()> {
    watch.advance(steps).then_some(()).ok_or_else(|| Error {
        kind: ErrorKind::Cancelled,
        fault: "the work was cancelled".into(),
        hint: "start it again".into(),
    })
}

/// Runs a library on a model's file, in which it may not expect every fault.
pub(crate) fn guarded<T>(file: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::damaged(file, "its parts do not fit together")))
}
