//! Notices about a column of categories that may have been meant otherwise.

use ordinalis::{FeatureKind, Notice, lookalikes, quoted};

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
    // They are not merged, since the genotype `Aa` is not `aa`.
    if !is_refused && let Some([one, other]) = lookalikes(cells.words.iter().map(|word| &**word)) {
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
