//! Where a model's files are: in a folder, or on the hub.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use ring::digest::{self, SHA256};
use serde_json::Value;

use crate::hub::Repository;
use crate::{Error, Result, Watch};

pub(crate) struct Source<'w> {
    place: Place,
    watch: &'w dyn Watch,
    /// Every file that was asked for.
    pub(crate) stamps: Vec<Stamp>,
}

enum Place {
    Folder(PathBuf),
    Hub(Box<Repository>),
}

/// A file's size and time of change, or that it was absent.
pub(crate) struct Stamp(PathBuf, Option<(u64, Option<SystemTime>)>);

impl Stamp {
    fn of(path: &Path) -> Self {
        let found = fs::metadata(path).ok();
        Self(path.to_owned(), found.map(|found| (found.len(), found.modified().ok())))
    }

    pub(crate) fn is_current(&self) -> bool {
        Self::of(&self.0).1 == self.1
    }
}

impl<'w> Source<'w> {
    /// A folder of this name wins over a repository.
    pub(crate) fn new(name: &str, watch: &'w dyn Watch) -> Result<Self> {
        let place = match std::path::absolute(name) {
            Ok(path) if path.is_dir() => Place::Folder(path),
            Ok(path) if path.is_file() => {
                let hint = "name the folder that holds the model's config.json";
                return Err(Error::unavailable("it is a file, not a folder", hint));
            }
            _ => Place::Hub(Repository::new(name)?.into()),
        };
        Ok(Self { place, watch, stamps: Vec::new() })
    }

    /// A name that finds the same files from any directory, and after the repository has changed.
    pub(crate) fn location(&self) -> String {
        match &self.place {
            Place::Folder(path) => path.display().to_string(),
            Place::Hub(repository) => repository.pinned_name(),
        }
    }

    /// A file's content, or `None` if the model has no such file.
    pub(crate) fn read(&mut self, file: &str) -> Result<Option<Vec<u8>>> {
        if !file.split('/').all(is_plain_name) {
            return Err(Error::unsupported(format!("it names the file {file:?} outside itself")));
        }
        let path = match &mut self.place {
            Place::Folder(folder) => folder.join(file),
            Place::Hub(repository) => repository.fetch(file, self.watch)?,
        };
        self.stamps.push(Stamp::of(&path));
        match fs::read(&path) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::unavailable(
                format!("{} cannot be read: {cause}", path.display()),
                "check that it is a file, and its permissions",
            )),
        }
    }

    /// Like [`read`](Self::read), with the content's SHA-256, by which the cache names large files.
    pub(crate) fn read_digested(&mut self, file: &str) -> Result<Option<(Vec<u8>, String)>> {
        let Some(bytes) = self.read(file)? else { return Ok(None) };
        let digest = sha256(&bytes);
        let blob = self.stamps.last().and_then(|stamp| fs::read_link(&stamp.0).ok());
        match blob.as_deref().and_then(Path::file_name).and_then(|name| name.to_str()) {
            Some(name) if is_sha256(name) && name != digest => {
                Err(Error::damaged(file, "it has changed since it was downloaded"))
            }
            _ => Ok(Some((bytes, digest))),
        }
    }

    /// A file of JSON, or null if the model has no such file.
    pub(crate) fn json(&mut self, file: &str) -> Result<Value> {
        self.read(file)?.map_or(Ok(Value::Null), |bytes| {
            serde_json::from_slice(&bytes).map_err(|cause| Error::damaged(file, cause))
        })
    }

    /// The error for a file that the model needs.
    pub(crate) fn lacks(&self, file: &str) -> Error {
        let hint = "a model needs config.json, tokenizer.json, and model.safetensors or \
                    onnx/model.onnx; SentenceTransformer(NAME).save(FOLDER) writes them";
        let unasked = match &self.place {
            Place::Hub(repository) => repository.why_unasked(),
            Place::Folder(_) => None,
        };
        unasked.unwrap_or_else(|| Error::unavailable(format!("it has no {file}"), hint))
    }
}

/// Whether a name is safe as one part of a path and of an address.
pub(crate) fn is_plain_name(name: &str) -> bool {
    name.starts_with(|first| first != '.')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
}

pub(crate) fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex(digest::digest(&SHA256, bytes).as_ref())
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
