//! Text for people to read: tables, and the parts of a summary.

use std::fmt;

use comfy_table::{CellAlignment, presets};
use serde::Serialize;

use super::printable;

/// A learner's own part of the summary, in both forms.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Section {
    #[serde(flatten)]
    fields: serde_json::Value,
    #[serde(skip)]
    pub(crate) text: String,
}

impl Section {
    pub(crate) fn new(part: &(impl Serialize + fmt::Display)) -> Self {
        let fields = serde_json::to_value(part).expect("a summary holds only lists and structs");
        Self { fields, text: part.to_string() }
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A plain table whose first column is names and whose others are numbers.
pub(crate) fn text_table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_preset(presets::NOTHING).set_header(header.iter().map(|name| printable(name)));
    table.add_rows(
        rows.into_iter()
            .map(|row| row.iter().map(|cell| printable(cell).into_owned()).collect::<Vec<_>>()),
    );
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if index == 0 { 0 } else { 2 }, 0));
        if index > 0 {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// The same without the columns in which every cell is empty.
pub(crate) fn filled_table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows = Vec::from_iter(rows);
    let shown = Vec::from_iter((0..N).filter(|&at| rows.iter().any(|row| !row[at].is_empty())));
    let cells = |row: &[String; N]| shown.iter().map(|&at| row[at].clone()).collect();
    text_table(&Vec::from_iter(shown.iter().map(|&at| header[at])), rows.iter().map(cells))
}
