//! What users bring: tables, the scale, grades, ratings, votes and rankings.

mod column;
mod continuous;
mod controls;
mod dataset;
mod encoder;
mod form;
mod grades;
mod ids;
mod incidence;
mod judges;
mod missing_codes;
mod rankings;
mod rankings_table;
mod rater_names;
mod ratings;
mod scale;
mod sparse;
mod spelling;
mod split_keys;
mod table;
mod vectors;
mod voters;
mod votes;
mod votes_table;

pub use column::Column;
pub(crate) use column::{Cells, Numbers, Text, label_number, number_label};
pub(crate) use controls::Controls;
pub use dataset::Dataset;
pub(crate) use dataset::ensure_learnable;
pub(crate) use encoder::{Embedder, ensure_text};
pub use encoder::{Embedding, Encoder, EncoderRecord, load_encoder, set_encoder_loader};
pub use form::{ColumnChoices, Form, JudgementKind};
pub use grades::Grades;
pub(crate) use grades::Span;
pub use ids::Ids;
pub(crate) use incidence::Incidence;
pub use missing_codes::MissingCodes;
pub use rankings::Rankings;
pub(crate) use rankings::pair_share;
pub(crate) use rater_names::RaterNames;
pub use ratings::Ratings;
pub use scale::Scale;
pub(crate) use sparse::SparseRows;
pub(crate) use spelling::{by_name, number_spelling};
pub use spelling::{folded, lookalikes, tidy};
pub(crate) use split_keys::{Key, SplitKeys};
pub use table::{Origin, Table};
pub(crate) use vectors::Vectors;
pub(crate) use voters::Voters;
pub use votes::{Vote, Votes};

/// The code of a missing cell in a column of categories.
pub(crate) const MISSING: u32 = u32::MAX;
