//! How a table becomes features, and features become standardised numeric terms.

mod design;
mod encoding;
mod moments;
mod schema;
mod table;
mod vocabulary;

pub(crate) use design::Design;
pub(crate) use encoding::{Encoding, Levels, Part, Term};
pub(crate) use moments::Moments;
pub use schema::FeatureKind;
pub(crate) use schema::{Field, Schema};
pub(crate) use table::{Feature, Features, NO_FEATURES};
pub(crate) use vocabulary::Vocabulary;
