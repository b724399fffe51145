//! The one error type: what is wrong, where, and how to fix it.

use std::fmt;

use super::{Caller, printable, quoted};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`], for callers that choose an exit code or an exception class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is unknown, out of range or does not go with the others.
    Setting,
    /// The items, grades or votes cannot be used as they are.
    Data,
    /// A saved model is damaged or was written by a later release.
    ModelFile,
    /// A file could not be read or written.
    Io,
    /// The work was stopped through [`Progress::cancel`](crate::Progress::cancel).
    Cancelled,
}

/// What is wrong, with its place and a fix where they are known.
///
/// It displays as `items.csv, line 14, column "grade": ...`, followed by a line with the hint.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    source: Option<String>,
    position: Option<Position>,
    column: Option<String>,
    command_line_hint: Option<String>,
    library_hint: Option<String>,
}

#[derive(Clone, Copy, Debug)]
enum Position {
    Line(u64),
    Row(usize),
}

impl Error {
    /// An error with no place or hint yet.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            source: None,
            position: None,
            column: None,
            command_line_hint: None,
            library_hint: None,
        }))
    }

    /// An error of kind [`ErrorKind::Data`].
    pub fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    /// An error of kind [`ErrorKind::Setting`].
    pub fn setting(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Setting, message)
    }

    /// Names the file or argument that holds the fault.
    pub fn in_source(mut self, source: impl Into<String>) -> Self {
        self.0.source = Some(source.into());
        self
    }

    /// Names the line of a file, counted from 1.
    pub fn at_line(mut self, line: u64) -> Self {
        self.0.position = Some(Position::Line(line));
        self
    }

    /// Names the row of a table in memory, counted from 0.
    pub fn at_row(mut self, row: usize) -> Self {
        self.0.position = Some(Position::Row(row));
        self
    }

    /// Names the column.
    pub fn in_column(mut self, column: impl Into<String>) -> Self {
        self.0.column = Some(column.into());
        self
    }

    /// Adds a fix that reads the same for every caller.
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        let hint = hint.into();
        self.with_hints(hint.clone(), hint)
    }

    /// Adds a fix in the words of the command line and in those of the library.
    #[doc(hidden)]
    pub fn with_hints(
        mut self,
        command_line: impl Into<String>,
        library: impl Into<String>,
    ) -> Self {
        self.0.command_line_hint = Some(command_line.into());
        self.0.library_hint = Some(library.into());
        self
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The row, if that is all that is known of where the fault is.
    pub(crate) fn bare_row(&self) -> Option<usize> {
        match (self.0.position, &self.0.source) {
            (Some(Position::Row(row)), None) => Some(row),
            _ => None,
        }
    }

    /// The place and the fault, without the hint.
    pub fn message(&self) -> String {
        let position = self.0.position.map(|position| match position {
            Position::Line(line) => format!("line {line}"),
            Position::Row(row) => format!("row {row}"),
        });
        let column = self.0.column.as_ref().map(|name| format!("column {}", quoted(name)));
        let place: Vec<_> =
            [self.0.source.clone(), position, column].into_iter().flatten().collect();
        let separator = if place.is_empty() { "" } else { ": " };
        printable(&format!("{}{separator}{}", place.join(", "), self.0.message)).into_owned()
    }

    /// How to fix it, in the caller's words.
    pub fn hint(&self, caller: Caller) -> Option<String> {
        let hint = match caller {
            Caller::CommandLine => &self.0.command_line_hint,
            Caller::Library => &self.0.library_hint,
        };
        hint.as_deref().map(|hint| printable(hint).into_owned())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message())?;
        match self.hint(Caller::Library) {
            Some(hint) => write!(f, "\nhint: {hint}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// Fails, with `fault` as the cause, unless a saved model keeps one of its invariants.
pub(crate) fn ensure_intact(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged_model(fault)) }
}

pub(crate) fn damaged_model(fault: impl fmt::Display) -> Error {
    Error::new(ErrorKind::ModelFile, format!("not a valid ordinalis model: {fault}"))
        .with_hint("use the file as it was saved, or fit the model again")
}

/// Fails unless a setting has a value that `expected` describes.
pub(crate) fn ensure_setting(holds: bool, name: &str, expected: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::setting(format!("{name} must be {expected}"))) }
}
