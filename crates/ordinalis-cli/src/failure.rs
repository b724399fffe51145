//! How a command ends.

use std::io::{self, Write};

use ordinalis::{Caller, Error, ErrorKind};

pub(crate) const WRONG_CALL: u8 = 2;
const FAILED: u8 = 1;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) enum Failure {
    Error(Error),
    /// Whoever reads the results has seen enough, as `head` does.
    ClosedPipe,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Failure {
    pub(crate) fn of_write(target: &str, cause: &io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Error::new(ErrorKind::Io, format!("cannot be written: {cause}"))
                .in_source(target)
                .into(),
        }
    }
}

/// Prints an error, if there was one, and gives the exit code.
pub(crate) fn report(outcome: Outcome) -> u8 {
    let Err(Failure::Error(error)) = outcome else { return 0 };
    let hint =
        error.hint(Caller::CommandLine).map(|hint| format!("hint: {hint}\n")).unwrap_or_default();
    // There is nowhere left to report that this failed.
    let _ = write!(io::stderr(), "error: {}\n{hint}", error.message());
    if error.kind() == ErrorKind::Setting { WRONG_CALL } else { FAILED }
}
