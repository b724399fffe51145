//! A table of coefficients or contrasts as columns and as text.

use ordinalis::{Error, InferenceTable, Result, quoted};

use super::{numbers, texts};
use crate::{Field, Format, TableWriter};

/// The names that [`inference_text`] takes.
pub const TEXT_FORMATS: [&str; 3] = ["markdown", "latex", "csv"];

/// The keys, and then `estimate, std_error, p_value, low, high` and any odds ratios. NaN stands for
/// what is withheld.
pub fn inference_fields(table: &InferenceTable) -> Vec<Field<'_>> {
    let keys = table.keys.iter().enumerate();
    let labels = keys.map(|(at, key)| texts(key, &table.rows, |row| row.labels[at].clone()));
    let figures = (table.figures().iter())
        .map(|(name, of)| numbers(name, &table.rows, |row| of(row).unwrap_or(f64::NAN)));
    labels.chain(figures).collect()
}

/// The table in one of the [`TEXT_FORMATS`].
pub fn inference_text(table: &InferenceTable, format: &str) -> Result<String> {
    match format {
        "markdown" => Ok(table.to_markdown()),
        "latex" => Ok(table.to_latex()),
        "csv" => {
            let mut writer = TableWriter::new(Vec::new(), Format::Csv);
            let bytes = writer.write(&inference_fields(table)).and_then(|()| writer.finish());
            Ok(String::from_utf8(bytes.expect("memory takes any bytes"))
                .expect("the cells are text"))
        }
        _ => Err(Error::setting(format!("there is no format {}", quoted(format)))
            .with_hint(format!("the formats are {}", TEXT_FORMATS.join(", ")))),
    }
}
