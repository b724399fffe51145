//! What users bring (tables, grades, votes) and how a table becomes features.

mod column;
mod dataset;
mod features;
mod grades;
mod ids;
mod incidence;
mod rater_names;
mod ratings;
mod scale;
mod schema;
mod sparse;
mod table;
mod vocabulary;
mod votes;
mod votes_table;

pub(crate) use column::Numbers;
pub use column::{Column, folded};
pub use dataset::Dataset;
pub(crate) use dataset::ensure_learnable;
pub(crate) use features::{Feature, Features, MISSING};
pub use grades::Grades;
pub(crate) use grades::Span;
pub use ids::Ids;
pub(crate) use incidence::Incidence;
pub(crate) use rater_names::RaterNames;
pub use ratings::Ratings;
pub use scale::Scale;
pub use schema::FeatureKind;
pub(crate) use schema::{Field, Schema};
pub(crate) use sparse::SparseRows;
pub use table::{Origin, Table};
pub use votes::{Vote, Votes};
