//! What every other folder uses: errors, notices, progress and text tables.

mod error;
mod inference_table;
mod message;
mod progress;
mod text;

pub use error::{Error, ErrorKind, Result};
pub(crate) use error::{damaged_model, ensure_intact, ensure_setting};
pub(crate) use inference_table::chance;
pub use inference_table::{InferenceRow, InferenceTable, NORMAL_QUANTILE};
pub(crate) use message::decimal;
pub use message::{Caller, Notice, counted, listed, printable, quoted};
pub use progress::{Progress, Stage};
pub(crate) use text::{Section, filled_table, text_table};
