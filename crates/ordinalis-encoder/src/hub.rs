//! A repository of the Hugging Face hub, in the cache that it shares with the Python libraries.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use atomic_write_file::AtomicWriteFile;

use crate::download::{Client, Listing};
use crate::source::is_plain_name;
use crate::{Error, Result, Watch};

/// A model in the cache is whole once it has one of these, since they are fetched last.
const WEIGHTS: [&str; 2] = ["model.safetensors", "onnx/model.onnx"];

pub(crate) struct Repository {
    name: String,
    /// A branch, a tag or a commit.
    revision: String,
    /// What that stands for, once it is known. The hub is not asked whether it has moved on.
    commit: Option<String>,
    folder: PathBuf,
    /// Or why the hub is not asked.
    client: Result<Client>,
}

impl Repository {
    /// Takes `owner/name` or `owner/name@revision`.
    pub(crate) fn new(given: &str) -> Result<Self> {
        let (name, revision) = given.split_once('@').unwrap_or((given, "main"));
        let is_name = name
            .split_once('/')
            .is_some_and(|(owner, model)| [owner, model, revision].into_iter().all(is_plain_name));
        if !is_name {
            return Err(Error::unavailable(
                "it is neither a folder nor the name of a model on Hugging Face",
                "a name has its owner first, as in sentence-transformers/all-MiniLM-L6-v2",
            ));
        }
        let cache = cache()?;
        let folder = cache.join(format!("models--{}", name.replace('/', "--")));
        let is_commit = revision.len() == 40 && revision.bytes().all(|one| one.is_ascii_hexdigit());
        let known = fs::read_to_string(folder.join("refs").join(revision)).ok();
        let commit = known.as_deref().map(str::trim).or(is_commit.then_some(revision));
        let commit = commit.filter(|commit| is_plain_name(commit)).map(str::to_owned);
        let client = match is_offline() {
            true => Err(Error::unavailable(
                format!("it is not in the cache {}, and HF_HUB_OFFLINE is set", cache.display()),
                "unset that for one download, or name a folder that holds the model",
            )),
            false => Ok(Client::new(token())),
        };
        Ok(Self { name: name.to_owned(), revision: revision.to_owned(), commit, folder, client })
    }

    pub(crate) fn pinned_name(&self) -> String {
        format!("{}@{}", self.name, self.commit.as_ref().unwrap_or(&self.revision))
    }

    /// Why a file that is not in the cache was not looked for, if it was not.
    pub(crate) fn why_unasked(&self) -> Option<Error> {
        self.client.as_ref().err().cloned()
    }

    /// A file's place in the cache, where it is afterwards if the repository has it.
    pub(crate) fn fetch(&mut self, file: &str, watch: &dyn Watch) -> Result<PathBuf> {
        let is_known =
            self.path("snapshots", file).exists() || self.path(".no_exist", file).exists();
        if !is_known && let Ok(client) = self.client.clone() {
            let address = client.address(&self.name, self.version(), file);
            match client.look_up(&address) {
                Ok(Some(listing)) => self.download(&client, file, &listing, watch)?,
                Ok(None) if self.commit.is_none() => {
                    return Err(Error::unavailable(
                        format!("there is no such folder, and the hub has no {address}"),
                        "check the name; a private model needs HF_TOKEN",
                    ));
                }
                // The mark only saves asking again, so the cache may be read-only.
                Ok(None) => drop(write(&self.path(".no_exist", file), "")),
                // Other programs fill the cache without marking every file that is absent.
                Err(error) if self.is_whole() => self.client = Err(error),
                Err(error) => return Err(error),
            }
        }
        Ok(self.path("snapshots", file))
    }

    fn version(&self) -> &str {
        self.commit.as_ref().unwrap_or(&self.revision)
    }

    fn path(&self, part: &str, file: &str) -> PathBuf {
        self.folder.join(part).join(self.version()).join(file)
    }

    fn is_whole(&self) -> bool {
        WEIGHTS.iter().any(|file| self.path("snapshots", file).exists())
    }

    fn download(
        &mut self,
        client: &Client,
        file: &str,
        listing: &Listing,
        watch: &dyn Watch,
    ) -> Result<()> {
        let folder = self.folder.clone();
        let unwritable = |cause: io::Error| {
            let fault = format!("the cache {} cannot be written: {cause}", folder.display());
            Error::unavailable(fault, "make room there, or set HF_HUB_CACHE to another folder")
        };
        if self.commit.is_none() {
            write(&folder.join("refs").join(&self.revision), &listing.commit)
                .map_err(unwritable)?;
            self.commit = Some(listing.commit.clone());
        }
        let blob = folder.join("blobs").join(&listing.etag);
        if !blob.exists() {
            let mut target = create(&blob).map_err(unwritable)?;
            let address = client.address(&self.name, self.version(), file);
            let keep = |bytes: &[u8]| target.write_all(bytes).map_err(unwritable);
            client.download(&address, listing, keep, watch)?;
            target.commit().map_err(unwritable)?;
        }
        let up = "../".repeat(2 + file.matches('/').count());
        let relative = Path::new(&up).join("blobs").join(&listing.etag);
        link(&blob, &relative, &self.path("snapshots", file)).map_err(unwritable)
    }
}

fn create(path: &Path) -> io::Result<AtomicWriteFile> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    AtomicWriteFile::open(path)
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    let mut file = create(path)?;
    file.write_all(text.as_bytes())?;
    file.commit()
}

/// Makes `path` lead to a blob or, where there are no links, a copy of it.
fn link(blob: &Path, relative: &Path, path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    #[cfg(unix)]
    let linked = std::os::unix::fs::symlink(relative, path);
    #[cfg(windows)]
    let linked = std::os::windows::fs::symlink_file(relative, path);
    // Another process may have been faster.
    if linked.is_ok() || path.exists() {
        return Ok(());
    }
    let mut copy = create(path)?;
    io::copy(&mut fs::File::open(blob)?, &mut copy)?;
    copy.commit()
}

pub(crate) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn path_variable(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(variable(name)?);
    match path.strip_prefix("~") {
        Ok(rest) => Some(env::home_dir()?.join(rest)),
        Err(_) => Some(path),
    }
}

fn home() -> Option<PathBuf> {
    let caches = || path_variable("XDG_CACHE_HOME").or(env::home_dir().map(|at| at.join(".cache")));
    path_variable("HF_HOME").or_else(|| Some(caches()?.join("huggingface")))
}

fn cache() -> Result<PathBuf> {
    let named = path_variable("HF_HUB_CACHE").or_else(|| path_variable("HUGGINGFACE_HUB_CACHE"));
    named.or_else(|| Some(home()?.join("hub"))).ok_or_else(|| {
        Error::unavailable("there is no home directory for the cache", "set HF_HOME to a folder")
    })
}

fn is_offline() -> bool {
    variable("HF_HUB_OFFLINE")
        .is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
}

fn token() -> Option<String> {
    variable("HF_TOKEN").or_else(|| {
        let file = path_variable("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))?;
        Some(fs::read_to_string(file).ok()?.trim().to_owned()).filter(|token| !token.is_empty())
    })
}
