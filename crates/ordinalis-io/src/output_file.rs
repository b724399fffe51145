//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use ordinalis::{Error, ErrorKind, Model, Result};

/// A file being written. Until [`commit`](Self::commit), an earlier file of that name stays as it
/// was, whether this one is dropped, the disk fills or the process is killed.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    target: Target,
}

#[derive(Debug)]
enum Target {
    Replacement(AtomicWriteFile),
    /// A device or a pipe, such as `/dev/null`, which must be written to and not replaced.
    Stream(File),
}

impl OutputFile {
    /// Starts a file. Call it before long work, so that a wrong path costs no time.
    pub fn create(path: &Path) -> Result<Self> {
        let target = match fs::metadata(path) {
            Ok(found) if !found.is_file() => File::create(path).map(Target::Stream),
            // A symbolic link is followed, not replaced.
            Ok(_) => {
                fs::canonicalize(path).and_then(AtomicWriteFile::open).map(Target::Replacement)
            }
            Err(_) => AtomicWriteFile::open(path).map(Target::Replacement),
        };
        Ok(Self {
            path: path.to_owned(),
            target: target.map_err(|cause| unwritable(path, &cause))?,
        })
    }

    /// Puts what was written in the place of the earlier file.
    pub fn commit(self) -> Result<()> {
        match self.target {
            Target::Replacement(file) => {
                file.commit().map_err(|cause| unwritable(&self.path, &cause))
            }
            Target::Stream(_) => Ok(()),
        }
    }

    /// Writes a model and commits it.
    pub fn commit_model(self, model: &Model) -> Result<()> {
        self.commit_text(&model.to_json())
    }

    /// Writes some text and a line end, and commits them.
    pub fn commit_text(mut self, text: &str) -> Result<()> {
        writeln!(self, "{text}").map_err(|cause| unwritable(&self.path, &cause))?;
        self.commit()
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.target {
            Target::Replacement(file) => file.write(bytes),
            Target::Stream(file) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot be written: {cause}"))
        .in_source(path.display().to_string())
}
