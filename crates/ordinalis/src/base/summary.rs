//! Parts of a summary, as text and as JSON.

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
