//! Histogram gradient boosting: one tree a round on one score, trained on the shared likelihood.

mod bins;
mod fit;
mod grow;
mod histogram;
mod importances;
mod model;
mod page;
mod remote;
mod row_set;
mod rows;
mod sequence;
mod settings;
mod shap;
mod split;
mod spread;
mod stored;
#[cfg(test)]
mod tests;
mod tree;

pub(super) use bins::coarse_bins;
pub(crate) use bins::{BinnedColumn, Bins};
pub(super) use fit::on_folds;
pub(crate) use importances::Importances;
pub(crate) use model::BoostModel;
pub use remote::Shard;
pub use settings::BoostSettings;
pub(crate) use spread::Spreads;
pub(crate) use tree::{Split, Test, Tree};
