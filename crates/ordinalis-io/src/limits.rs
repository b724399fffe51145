//! The largest inputs that are read. `docs/limits.md` states them for users.

use ordinalis::{Error, Result};

const MIB: usize = 1 << 20;

pub(crate) const MAX_COLUMNS: usize = 100_000;
/// Of one cell, and of one row of a text file.
pub(crate) const MAX_CELL_BYTES: usize = 16 * MIB;
/// Of all the parts of a workbook together, once unpacked.
const MAX_WORKBOOK_BYTES: u64 = 2048 * MIB as u64;
/// How many times its own size a workbook may unpack to. Real ones stay below 30.
const MAX_EXPANSION: u64 = 200;
/// What any workbook may unpack to, however small its file.
const FREE_EXPANSION_BYTES: u64 = 64 * MIB as u64;
/// Rows times columns of one sheet, empty cells included.
pub(crate) const MAX_SHEET_CELLS: usize = 100_000_000;
/// A key that a line of JSON leaves out takes memory, but no room in the file.
pub(crate) const MAX_JSON_CELLS_A_BYTE: usize = 16;
/// The key of an object is repeated in the name of every value inside it.
pub(crate) const MAX_JSON_PREFIX_BYTES: usize = 256;
pub(crate) const MAX_MODEL_BYTES: u64 = 4096 * MIB as u64;

pub(crate) fn ensure_columns(count: usize) -> Result<()> {
    if count <= MAX_COLUMNS {
        return Ok(());
    }
    Err(Error::data(format!("there are more columns than the limit of {MAX_COLUMNS}")).with_hint(
        "each item is a row and each feature a column; remove the columns that you do not need",
    ))
}

pub(crate) fn ensure_expansion(packed: u64, unpacked: u64) -> Result<()> {
    let limit = if unpacked > MAX_WORKBOOK_BYTES {
        format!("{} GiB", MAX_WORKBOOK_BYTES >> 30)
    } else if unpacked > packed.saturating_mul(MAX_EXPANSION).max(FREE_EXPANSION_BYTES) {
        format!("{MAX_EXPANSION} times its size")
    } else {
        return Ok(());
    };
    Err(Error::data(format!("the workbook unpacks to more than the limit of {limit}"))
        .with_hint("save the sheet as CSV"))
}

/// The error for a `part` ("row", "cell") of more than [`MAX_CELL_BYTES`].
pub(crate) fn too_long(part: &str) -> Error {
    Error::data(format!("the {part} is longer than the limit of {} MiB", MAX_CELL_BYTES / MIB))
        .with_hint("shorten or remove it")
}
