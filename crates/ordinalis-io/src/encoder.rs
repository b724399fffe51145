//! The encoders of `ordinalis-encoder`, for the core.

use std::sync::{Arc, Mutex, PoisonError};

use ordinalis::{Embedding, EncoderRecord, Error, ErrorKind, Notice, Progress, Result};
use ordinalis_encoder::{Encoder, Watch};

/// So many encoders stay loaded, with the texts that they remember, for further fits.
const KEPT: usize = 2;

/// With the names that they were asked for by. The latest to be used is last.
static LOADED: Mutex<Vec<(String, Arc<Loaded>)>> = Mutex::new(Vec::new());

struct Loaded(Encoder);

struct Watched<'a>(&'a Progress);

/// Lets fits and models in this process run the encoder that their settings name.
/// [`load_model`](crate::load_model) calls it too.
pub fn enable_encoders() {
    ordinalis::set_encoder_loader(load_encoder);
}

/// An encoder by its name or its folder, loaded anew only if its files have changed.
fn load_encoder(name: &str, progress: &Progress) -> Result<Arc<dyn ordinalis::Encoder>> {
    // A relative path means another folder in another directory.
    let folder = std::path::absolute(name).ok().filter(|path| path.exists());
    let key = folder.map_or_else(|| name.to_owned(), |path| path.display().to_string());
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    loaded.retain(|(_, one)| one.0.is_current());
    let found = loaded.iter().position(|(own, one)| *own == key || one.0.location() == key);
    let entry = match found {
        Some(at) => loaded.remove(at),
        None => {
            let opened = Encoder::open(name, &Watched(progress));
            (key, Arc::new(Loaded(opened.map_err(|error| failure(name, error))?)))
        }
    };
    let encoder = Arc::clone(&entry.1);
    loaded.push(entry);
    if loaded.len() > KEPT {
        loaded.remove(0);
    }
    Ok(encoder)
}

impl ordinalis::Encoder for Loaded {
    fn record(&self) -> EncoderRecord {
        EncoderRecord {
            location: self.0.location().to_owned(),
            weights: self.0.weights_digest().to_owned(),
            reading: self.0.reading_digest().to_owned(),
            prefix: self.0.prefix().to_owned(),
        }
    }

    fn width(&self) -> usize {
        self.0.width()
    }

    fn notice(&self) -> Option<Notice> {
        (!self.0.names_pooling()).then(|| {
            Notice::note("the encoder does not say how to pool its tokens, so their mean is taken")
        })
    }

    fn encode(&self, texts: &[&str], prefix: &str, progress: &Progress) -> Result<Vec<Embedding>> {
        let found = self.0.encode(texts, prefix, rayon::current_num_threads(), &Watched(progress));
        let found = found.map_err(|error| failure(self.0.location(), error))?;
        Ok(found.into_iter().map(|one| (one.vector, one.pieces)).collect())
    }
}

impl Watch for Watched<'_> {
    fn begin(&self, name: &'static str, total: usize) {
        self.0.begin_encoder(name, total);
    }

    fn advance(&self, steps: usize) -> bool {
        self.0.advance(steps).is_ok()
    }
}

fn failure(name: &str, error: ordinalis_encoder::Error) -> Error {
    let kind = match error.kind {
        ordinalis_encoder::ErrorKind::Cancelled => ErrorKind::Cancelled,
        ordinalis_encoder::ErrorKind::Unavailable => ErrorKind::Io,
        _ => ErrorKind::Data,
    };
    Error::new(kind, error.fault).in_source(format!("the encoder \"{name}\"")).with_hint(error.hint)
}
