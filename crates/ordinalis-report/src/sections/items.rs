//! Single items that are worth a look.

use maud::{Markup, html};
use ordinalis::Column;

use super::Subject;
use crate::figures::{excerpt, number, percent};
use crate::page::wide_card;
use crate::plot::chip;

const MOST_COLUMNS: usize = 4;

pub(super) fn misses(subject: &Subject) -> Markup {
    let (Some(fit), Some(scale)) = (&subject.diagnosis.grades, subject.scale) else {
        return html! {};
    };
    if fit.misses.is_empty() {
        return html! {};
    }
    let grade = |position: usize| chip(&scale.labels()[position], position, scale.labels().len());
    let header = html! { th.text { "True" } th.text { "Predicted" } th { "Chance" } };
    let rows = fit.misses.iter().map(|miss| {
        let cells = html! {
            td.text { (grade(miss.truth)) } td.text { (grade(miss.predicted)) } td { (percent(miss.chance)) }
        };
        (miss.row, cells)
    });
    let reading = "The items that were missed by most, with the chance that the model gave their \
                   true grade. Look here for wrong grades, and for what the features leave out.";
    wide_card("Worst misses", reading, table(subject, header, rows))
}

/// What takes the misses' place where there are no grades.
pub(super) fn extremes(subject: &Subject) -> Markup {
    if subject.diagnosis.grades.is_some() {
        return html! {};
    }
    let extremes = subject.diagnosis.scores.extremes.iter();
    let rows = extremes.map(|&(row, score)| (row, html! { td { (number(score)) } }));
    let reading = "The two ends of the ranking. If they look wrong, the model has learned \
                   something other than what was meant.";
    wide_card("Highest and lowest", reading, table(subject, html! { th { "Score" } }, rows))
}

/// Each row's id, its own cells, and its values of the main features.
fn table(subject: &Subject, header: Markup, rows: impl Iterator<Item = (usize, Markup)>) -> Markup {
    let importances = subject.diagnosis.effects.iter().flat_map(|effects| &effects.importances);
    let columns = importances.filter_map(|one| subject.data.items().column(&one.name).ok());
    let columns: Vec<&Column> = columns.take(MOST_COLUMNS).collect();
    html! {
        div.scroll {
            table.items {
                thead {
                    tr {
                        th.text { @if subject.ids.is_some() { "Item" } @else { "Row" } }
                        (header)
                        @for column in &columns { th.text.value { (excerpt(column.name())) } }
                    }
                }
                tbody {
                    @for (row, cells) in rows {
                        tr {
                            td.text.id {
                                @match subject.ids {
                                    Some(ids) => (excerpt(&ids.label(row).unwrap_or_default())),
                                    None => (row + 1),
                                }
                            }
                            (cells)
                            @for column in &columns { (cell(column, row)) }
                        }
                    }
                }
            }
        }
    }
}

fn cell(column: &Column, row: usize) -> Markup {
    let label = column.label(row).unwrap_or_default();
    let text = match label.parse::<f64>() {
        Ok(value) if label.len() > 8 && label.contains('.') => number(value),
        _ => excerpt(&label),
    };
    html! { td.text.value.long[text.len() > 30] { (text) } }
}
