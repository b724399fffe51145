//! Notices about a column of categories that may have been meant otherwise.

use foldhash::{HashMap, HashMapExt};
use ordinalis::{FeatureKind, Notice, quoted};
use unicode_normalization::UnicodeNormalization;

use super::Cells;
use super::meaning::{Census, Meaning};

pub(super) fn about_categories(
    name: &str,
    cells: &Cells,
    meanings: &[Meaning],
    census: &Census,
) -> Option<Notice> {
    let name = quoted(name);
    let first = |wanted: fn(Meaning) -> bool| {
        cells.first_word(|word| wanted(meanings[word])).map(|(_, word)| quoted(word))
    };
    if 2 * census.quantities > census.filled() {
        let example = first(|meaning| meaning == Meaning::Quantity)?;
        return Some(Notice::note(format!(
            "column {name} has units, as in {example}, so it is read as categories; remove them to use its numbers"
        )));
    }
    let is_refused =
        FeatureKind::are_too_distinct_for_categories(cells.words.len(), census.filled());
    if !is_refused && let Some([one, other]) = lookalikes(cells) {
        return Some(Notice::warning(format!(
            "column {name} has both {one} and {other}, which count as two categories; if they are one, spell them alike"
        )));
    }
    let example = first(Meaning::is_text)?;
    (20 * census.numbers.max(census.dates) >= census.filled()).then(|| {
        Notice::note(format!(
            "column {name} mixes numbers with words such as {example}, so it is read as categories"
        ))
    })
}

/// Two words that differ only in letter case, spaces, width or a last full stop. They are not merged,
/// since the genotype `Aa` is not `aa`.
fn lookalikes(cells: &Cells) -> Option<[String; 2]> {
    let mut seen = HashMap::new();
    cells.words.iter().find_map(|word| {
        let letters = word.trim_end_matches('.').nfkc().filter(|c| !c.is_whitespace());
        let earlier =
            seen.insert(letters.flat_map(char::to_lowercase).collect::<String>(), word)?;
        Some([quoted(earlier), quoted(word)])
    })
}
