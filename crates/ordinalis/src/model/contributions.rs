//! Why a boosted model gives an item its score.

use super::Model;
use crate::base::{Error, Progress, Result};
use crate::data::Table;
use crate::learn::Fitted;

impl Model {
    /// For one item after another, what each [feature](Self::features) adds to its score, and then
    /// the base score. These are exact Shapley values (path-dependent TreeSHAP), so each item's
    /// numbers sum to its score. Only the `boost` model has them.
    pub fn contributions(&self, items: &Table, progress: &Progress) -> Result<Vec<f64>> {
        let Fitted::Boost(trees) = &self.0.fitted else {
            let fault = format!("the {} model has no contributions", self.0.fitted.name());
            return Err(Error::setting(fault).with_hint("fit the boost model"));
        };
        trees.contributions(&self.0.features.encode(items, &mut Vec::new())?, progress)
    }
}
