//! The wording that errors and notices share.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Who reads a hint: the same fix is a flag on the command line and an argument in code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caller {
    /// The `ordinalis` command.
    CommandLine,
    /// The Python package or the Rust library, whose settings have the same names.
    Library,
}

/// Something that the user should know about a result that is otherwise usable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Notice {
    /// Whether the result may mislead, as opposed to a plain remark on what was done.
    pub warning: bool,
    /// One or two sentences, without a final full stop.
    pub message: String,
}

impl Notice {
    /// A remark on what was done.
    pub fn note(message: impl Into<String>) -> Self {
        Self { warning: false, message: message.into() }
    }

    /// A reason to distrust the result.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { warning: true, message: message.into() }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.warning { "warning" } else { "note" };
        write!(f, "{level}: {}", printable(&self.message))
    }
}

/// Escapes control characters, so that users' text cannot steer a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return Cow::Borrowed(text);
    }
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    Cow::Owned(text.chars().map(escape).collect())
}

/// A user's text in quotes, cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("\"{}...\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

/// The first few names in quotes, and how many more there are.
pub fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(10).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// "1 row", "2 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number with four decimals, or with an exponent where those would hide it.
pub(crate) fn decimal(value: f64) -> String {
    if value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
        format!("{value:.4}")
    } else {
        format!("{value:.3e}")
    }
}
