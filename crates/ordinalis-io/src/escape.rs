//! Keeping users' text from becoming a spreadsheet's formula or a terminal's command.

use std::borrow::Cow;

/// Text for a CSV cell. What a spreadsheet would run gets the apostrophe that marks it as text, and
/// control characters are spelled out.
pub(crate) fn inert_cell(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() && c != '\n' && c != '\t';
    let marked: Cow<str> = if is_formula(text) { format!("'{text}").into() } else { text.into() };
    replace(marked, steers, |c| c.escape_default().to_string())
}

/// Takes off the apostrophe of [`inert_cell`], so that our own output names the same items.
pub(crate) fn unmarked(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| is_formula(text)).unwrap_or(cell)
}

/// Grades such as `-2` and `++` are harmless, and stay as they are.
fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    let is_number = || text.parse::<f64>().is_ok_and(f64::is_finite);
    text.starts_with('=')
        || text.starts_with(['+', '-', '@']) && text.contains(char::is_alphanumeric) && !is_number()
}

/// The same JSON, with escapes for the control characters that JSON allows unescaped.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    replace(json.into(), |c| c.is_control() && c > ' ', |c| format!("\\u{:04x}", u32::from(c)))
}

fn replace(
    text: Cow<str>,
    is_bad: impl Fn(char) -> bool,
    escape: impl Fn(char) -> String,
) -> Cow<str> {
    if !text.contains(&is_bad) {
        return text;
    }
    text.chars().map(|c| if is_bad(c) { escape(c) } else { c.into() }).collect::<String>().into()
}
