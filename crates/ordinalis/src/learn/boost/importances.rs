//! Each feature's share of some total, such as the fall in the trees' training loss.

use std::fmt;

use serde::Serialize;

use crate::base::text_table;
use crate::features::Schema;

/// The largest first.
#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct Importances<'a>(Vec<Importance<'a>>, #[serde(skip)] &'static str);

#[derive(Serialize)]
struct Importance<'a> {
    name: &'a str,
    share: f64,
}

impl<'a> Importances<'a> {
    pub(crate) fn new(title: &'static str, schema: &'a Schema, gains: &[f64]) -> Self {
        let total = gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let fields = schema.shown().zip(schema.sum_by_shown(gains));
        let mut all: Vec<_> = fields
            .map(|(field, gain)| Importance { name: &field.name, share: gain / total })
            .collect();
        all.sort_by(|a, b| b.share.total_cmp(&a.share));
        Self(all, title)
    }
}

impl fmt::Display for Importances<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 30;

        let row =
            |one: &Importance| vec![one.name.to_owned(), format!("{:.1}%", 100.0 * one.share)];
        f.write_str(&text_table(&["Feature", self.1], self.0.iter().take(SHOWN).map(row)))?;
        match self.0.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            rest => write!(f, "\nand {rest} more in the JSON summary"),
        }
    }
}
