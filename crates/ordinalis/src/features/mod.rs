//! How a table becomes features, and features become standardised numeric terms.

mod components;
mod design;
mod drift;
mod encoding;
mod kept_rows;
mod moments;
mod schema;
mod table;
mod vocabulary;

pub(crate) use components::Components;
pub(crate) use design::Design;
pub(crate) use drift::{Extent, Extents};
pub(crate) use encoding::{Encoding, Levels, Part, Term};
pub(crate) use kept_rows::KeptRows;
pub(crate) use moments::Moments;
pub use schema::FeatureKind;
pub(crate) use schema::{Field, Schema};
pub(crate) use table::{Feature, Features, NO_FEATURES, sample_of};
pub(crate) use vocabulary::Vocabulary;
