//! A score that is a weighted sum of standardised terms, and its table for a summary.

use std::fmt;

use serde::Serialize;

use crate::base::{Result, decimal, ensure_intact, text_table};
use crate::features::{Design, Encoding, Features, Schema};

#[derive(Clone, Debug)]
pub(crate) struct WeightedSum {
    pub(crate) encoding: Encoding,
    pub(crate) weights: Vec<f64>,
}

impl WeightedSum {
    /// Each item's score. An item with every feature at its mean has zero.
    pub(crate) fn scores(&self, features: &Features) -> Vec<f64> {
        let mut scores = vec![0.0; features.rows];
        Design::new(&self.encoding, features).multiply(&self.weights, &mut scores);
        scores
    }

    /// The weights in the units of the features.
    pub(crate) fn coefficients(&self, schema: &Schema) -> Estimates {
        let terms = self.encoding.terms.iter().zip(&self.weights);
        Estimates::new("Term", terms.map(|(term, weight)| (term.name(schema), weight * term.scale)))
    }

    /// How much higher the scores are from the coefficients, whose features are not centred.
    pub(crate) fn mean_score(&self) -> f64 {
        let terms = self.encoding.terms.iter().zip(&self.weights);
        terms.map(|(term, weight)| weight * term.scale * term.centre).sum()
    }

    pub(crate) fn validate(&self, schema: &Schema) -> Result<()> {
        self.encoding.validate(schema)?;
        let sized = self.weights.len() == self.encoding.terms.len();
        ensure_intact(sized, "its coefficients do not fit its terms")
    }
}

/// Named numbers without standard errors.
#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct Estimates {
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
    pub(crate) fn new(title: &'static str, rows: impl Iterator<Item = (String, f64)>) -> Self {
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
