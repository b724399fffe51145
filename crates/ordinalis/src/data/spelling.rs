//! The spellings of one name or value, which differ between frames and file formats.

use std::borrow::Cow;

use foldhash::HashMap;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{label_number, number_label};
use crate::base::quoted;

/// What all spellings of a column's name have in common: `Left Votes` is `left_votes`.
pub fn folded(name: &str) -> String {
    name.trim().to_lowercase().replace(|c: char| c.is_whitespace() || c == '-', "_")
}

/// The one that has this name, or else the first with another spelling of it.
pub(crate) fn by_name<'n, T>(name: &str, all: impl IntoIterator<Item = (&'n str, T)>) -> Option<T> {
    let key = folded(name);
    let alike = all.into_iter().filter(|(own, _)| folded(own) == key);
    alike.min_by_key(|(own, _)| *own != name).map(|(_, found)| found)
}

/// Two texts that differ only in letter case, width, spaces, a hyphen within a word or a last full
/// stop. They are quoted so that the difference shows.
pub fn lookalikes<'t>(texts: impl IntoIterator<Item = &'t str>) -> Option<[String; 2]> {
    /// The letters that are shown before the difference.
    const CONTEXT: usize = 40;

    let mut seen = HashMap::default();
    let (one, other) =
        texts.into_iter().find_map(|text| Some((seen.insert(skeleton(text), text)?, text)))?;
    let shared = one.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    Some([one, other].map(|text| match shared.saturating_sub(CONTEXT) {
        0 => quoted(text),
        skipped => quoted(&format!("...{}", String::from_iter(text.chars().skip(skipped)))),
    }))
}

/// What lookalikes have in common. The hyphens of `A-`, `-1` and `1-2` stay.
fn skeleton(text: &str) -> String {
    let mut letters = text.trim_end_matches('.').nfkc().flat_map(char::to_lowercase).peekable();
    let mut kept = String::with_capacity(text.len());
    while let Some(letter) = letters.next() {
        let joins = matches!(letter, '-' | '_')
            && kept.ends_with(char::is_alphabetic)
            && letters.peek().is_some_and(|next| next.is_alphanumeric());
        kept.extend((!joins && !letter.is_whitespace()).then_some(letter));
    }
    kept
}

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
