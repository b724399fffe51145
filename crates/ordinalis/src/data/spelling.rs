//! The spellings of one value, which differ between frames and file formats.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{label_number, number_label};

/// A cell without the differences that nobody can see: padding, and accents stored apart from their letters.
pub fn tidy(cell: &str) -> Cow<'_, str> {
    let cell = cell
        .trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'));
    if cell.is_ascii() || is_nfc(cell) {
        cell.into()
    } else {
        cell.nfc().collect::<String>().into()
    }
}

/// A function that gives all spellings of a number one label. If the `labels` are all 0, 1, false or
/// true, those words are numbers too.
pub(crate) fn number_spelling(labels: &[String]) -> impl Fn(&str) -> Option<String> + use<> {
    let truth = |cell: &str| {
        let found = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(cell));
        found.map(|truth| truth as f64)
    };
    let are_truths =
        labels.iter().all(|label| matches!(truth(label).or(label_number(label)), Some(0.0 | 1.0)));
    move |cell| {
        let number = label_number(cell).or_else(|| truth(cell).filter(|_| are_truths));
        number.map(without_rounding_error).map(number_label)
    }
}

/// A small number to the six digits that single precision keeps: 0.3 for 0.1 + 0.2.
pub(super) fn without_rounding_error(value: f64) -> f64 {
    match value.abs() {
        ..1e-12 => 0.0,
        ..1000.0 => format!("{value:.5e}").parse().expect("it was a number"),
        _ => value,
    }
}
