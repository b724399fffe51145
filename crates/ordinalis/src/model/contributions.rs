//! Why a model gives an item its score.

use super::Model;
use crate::base::{Error, Progress, Result};
use crate::data::Table;
use crate::learn::Fitted;

impl Model {
    /// For one item after another, what each [feature](Self::features) adds to its score, and then
    /// the base score. Each item's numbers sum to its score. Those of `boost` are exact Shapley values
    /// (path-dependent TreeSHAP), and `auto` weighs those of its members. Other models have none.
    pub fn contributions(&self, items: &Table, progress: &Progress) -> Result<Vec<f64>> {
        let fitted = &self.0.fitted;
        if !matches!(fitted, Fitted::Auto(_) | Fitted::Boost(_)) {
            let fault = format!("the {} model has no contributions", fitted.name());
            return Err(Error::setting(fault).with_hint("fit the auto or the boost model"));
        }
        let schema = self.schema();
        let all = fitted
            .contributions(&schema.encode_with(items, &mut Vec::new(), progress)?, progress)?;
        if !self.has_encoder() {
            return Ok(all);
        }
        Ok(all
            .chunks_exact(schema.fields.len() + 1)
            .flat_map(|row| schema.sum_by_shown(row))
            .collect())
    }
}
