//! The coefficients as a table for a paper.

use super::{LinearSummary, Row};
use crate::base::{InferenceRow, InferenceTable, counted};
use crate::learn::linear::LinearModel;

impl LinearModel<'_> {
    /// The coefficients, any of the dispersion and the thresholds, with notes on the fit. A long
    /// scale's thresholds are left out.
    pub fn coefficient_table(&self) -> InferenceTable {
        let summary = LinearSummary::new(self.fit, self.schema, self.scale);
        let thresholds = if summary.has_long_scale() { &[][..] } else { &summary.thresholds };
        let parts = [
            ("", &summary.coefficients[..]),
            ("dispersion: ", &summary.dispersion),
            ("threshold ", thresholds),
        ];
        let rows = parts
            .into_iter()
            .flat_map(|(kind, rows)| rows.iter().map(move |row| row.for_table(kind)));
        let fit = match summary.aic {
            Some(aic) => {
                format!("; log-likelihood {:.2}, AIC {aic:.2}", summary.ending.log_likelihood)
            }
            None => String::new(),
        };
        let mut notes = vec![
            "A positive coefficient raises the grade.".to_owned(),
            format!("Fitted to {}{fit}.", counted(summary.rows_used, "row")),
            format!("Standard errors: {}.", summary.describe_errors()),
        ];
        notes.extend(summary.random.groups().map(|groups| format!("Groups: {groups}.")));
        notes.extend((!summary.ending.converged).then(|| "The fit did not converge.".to_owned()));
        InferenceTable {
            title: format!("Estimates of {}", summary.equation),
            keys: vec!["term".to_owned()],
            rows: rows.chain(summary.random.table_rows()).collect(),
            confidence: summary.confidence,
            notes,
        }
    }
}

impl Row {
    fn for_table(&self, kind: &str) -> InferenceRow {
        let Self { estimate, std_error, p_value, low, high, .. } = *self;
        InferenceRow {
            labels: vec![format!("{kind}{}", self.name)],
            estimate: Some(estimate),
            std_error,
            p_value,
            low,
            high,
            is_log_odds: self.odds_ratio.is_some(),
        }
    }
}
