//! Files for [`ordinalis`]: tables in, results out, and saved models.
//!
//! A [`TableReader`] takes CSV and its relatives, JSON Lines, Parquet, XLSX, Stata and, with the feature
//! `spss`, SPSS, gzipped or not, as people save them. What it cannot read in exactly one way, it refuses with the line and the fix.
//!
//! ```
//! use ordinalis_io::{ColumnType, ReadOptions, TableReader};
//!
//! let file = "Tasting notes\nID;Acidity;Grade\n007;3,5;good\n008;n/a;bad\n".as_bytes();
//! let mut reader = TableReader::new("notes.csv", file, &ReadOptions::default())?;
//! reader.read_as("id", ColumnType::Text)?;
//! let table = reader.read_all()?;
//! assert_eq!(table.column("id")?.label(0).as_deref(), Some("007"));
//! assert_eq!(table.column("Acidity")?.label(0).as_deref(), Some("3.5"));
//! # Ok::<(), ordinalis::Error>(())
//! ```

#[doc(hidden)]
pub mod dataset;
#[cfg(feature = "encoder")]
mod encoder;
mod escape;
mod limits;
mod model;
mod output_file;
mod read;
#[doc(hidden)]
pub mod results;
mod typing;
mod write;

use std::fmt::Display;

use ordinalis::{Error, ErrorKind};

#[cfg(feature = "encoder")]
pub use encoder::enable_encoders;
#[doc(hidden)]
pub use escape::printable_json;
pub use model::{load_model, read_model, save_model};
#[doc(hidden)]
pub use output_file::OutputFile;
pub use read::{ReadOptions, TableReader};
pub use typing::{ColumnType, DateOrder, DecimalMark};
pub use write::{Field, Format, TableWriter, Values};

fn unreadable(cause: impl Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot be read: {cause}"))
}
