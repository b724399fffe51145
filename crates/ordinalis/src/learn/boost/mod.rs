//! Histogram gradient boosting: one tree a round on one score, trained on the shared likelihood.

mod bins;
mod fit;
mod grow;
mod histogram;
mod importances;
mod model;
mod page;
mod rows;
mod settings;
mod shap;
mod split;
#[cfg(test)]
mod tests;
mod tree;

pub(super) use fit::on_folds;
pub(crate) use importances::Importances;
pub(crate) use model::BoostModel;
pub use settings::BoostSettings;
