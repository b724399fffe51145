//! A score that is a weighted sum of standardised terms, and its table for a summary.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::design::Design;
use super::encoding::Encoding;
use crate::data::{Features, Schema};
use crate::error::{Result, ensure_intact};
use crate::message::decimal;
use crate::model::text_table;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct WeightedSum {
    pub(super) encoding: Encoding,
    pub(super) weights: Vec<f64>,
}

impl WeightedSum {
    /// Each item's score. An item with every feature at its mean has zero.
    pub(super) fn scores(&self, features: &Features) -> Vec<f64> {
        let mut scores = vec![0.0; features.rows];
        Design::new(&self.encoding, features).multiply(&self.weights, &mut scores);
        scores
    }

    /// The weights in the units of the features.
    pub(super) fn coefficients(&self, schema: &Schema) -> Estimates {
        let terms = self.encoding.terms.iter().zip(&self.weights);
        Estimates::new("Term", terms.map(|(term, weight)| (term.name(schema), weight * term.scale)))
    }

    /// How much higher the scores are from the coefficients, whose features are not centred.
    pub(super) fn mean_score(&self) -> f64 {
        let terms = self.encoding.terms.iter().zip(&self.weights);
        terms.map(|(term, weight)| weight * term.scale * term.centre).sum()
    }

    pub(super) fn validate(&self, schema: &Schema) -> Result<()> {
        self.encoding.validate(schema)?;
        let sized = self.weights.len() == self.encoding.terms.len();
        ensure_intact(sized, "its coefficients do not fit its terms")
    }
}

/// Named numbers without standard errors.
#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct Estimates {
    #[serde(skip)]
    title: &'static str,
    rows: Vec<Estimate>,
}

#[derive(Serialize)]
struct Estimate {
    name: String,
    estimate: f64,
}

impl Estimates {
    pub(super) fn new(title: &'static str, rows: impl Iterator<Item = (String, f64)>) -> Self {
        Self { title, rows: rows.map(|(name, estimate)| Estimate { name, estimate }).collect() }
    }
}

impl fmt::Display for Estimates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return Ok(());
        }
        let rows = self.rows.iter().map(|row| vec![row.name.clone(), decimal(row.estimate)]);
        f.write_str(&text_table(&[self.title, "estimate"], rows))
    }
}
