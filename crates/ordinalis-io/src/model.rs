//! Saving and loading models.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use ordinalis::{Error, ErrorKind, Model, Result};

use crate::limits::MAX_MODEL_BYTES;
use crate::{OutputFile, unreadable};

/// Writes a model to a file. An earlier file of that name stays whole until the new one is.
pub fn save_model(model: &Model, path: &Path) -> Result<()> {
    OutputFile::create(path)?.commit_model(model)
}

/// Reads and checks a model that [`save_model`] wrote.
pub fn load_model(path: &Path) -> Result<Model> {
    let model = File::open(path).map_err(unreadable).and_then(|file| {
        let size = file.metadata().map_err(unreadable)?.len();
        read_sized(file, size)
    });
    model.map_err(|error| error.in_source(path.display().to_string()))
}

/// Like [`load_model`], from a stream.
pub fn read_model(input: impl Read) -> Result<Model> {
    read_sized(input, 0)
}

/// `size` is what the input is known to hold at least.
fn read_sized(input: impl Read, size: u64) -> Result<Model> {
    #[cfg(feature = "encoder")]
    crate::enable_encoders();
    let mut input = BufReader::new(input.take(MAX_MODEL_BYTES + 1));
    // A table given in the model's place may be huge, so it is refused before it is read.
    if !input.fill_buf().map_err(unreadable)?.trim_ascii_start().starts_with(b"{") {
        return Err(Error::new(
            ErrorKind::ModelFile,
            "not a valid ordinalis model: it is empty or another kind of file",
        )
        .with_hints(
            "name the file that `ordinalis fit -o` wrote; it comes before the items",
            "name the file that the model was saved to",
        ));
    }
    let mut json = Vec::new();
    if size > MAX_MODEL_BYTES
        || input.read_to_end(&mut json).map_err(unreadable)? as u64 > MAX_MODEL_BYTES
    {
        let fault = format!("the model is larger than the limit of {} GiB", MAX_MODEL_BYTES >> 30);
        return Err(Error::new(ErrorKind::ModelFile, fault));
    }
    let damaged =
        |cause| Error::new(ErrorKind::ModelFile, format!("not a valid ordinalis model: {cause}"));
    Model::from_json(str::from_utf8(&json).map_err(damaged)?)
}
