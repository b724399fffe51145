//! Pretrained encoders as the core sees them. It runs none itself: `ordinalis-io` supplies them.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::Table;
use crate::base::{Error, Notice, Progress, Result, counted, ensure_setting, quoted};

/// A text's vector, and in how many pieces it was read.
pub type Embedding = (Arc<[f32]>, usize);

/// Loads an encoder by its name or its folder.
type EncoderLoader = fn(&str, &Progress) -> Result<Arc<dyn Encoder>>;

/// A model that makes a vector of a text.
pub trait Encoder: Send + Sync {
    /// What identifies it.
    fn record(&self) -> EncoderRecord;

    /// The length of a vector.
    fn width(&self) -> usize;

    /// What was chosen for it, if anything was.
    fn notice(&self) -> Option<Notice>;

    /// A text is not encoded again while its embedding is held, nor soon afterwards.
    fn encode(&self, texts: &[&str], prefix: &str, progress: &Progress) -> Result<Vec<Embedding>>;
}

/// What a saved model needs to find its encoder again, and to know it.
#[derive(Clone, Debug)]
pub struct EncoderRecord {
    /// A name with its commit, or an absolute path.
    pub location: String,
    /// The SHA-256 of the weights.
    pub weights: String,
    /// A digest of the tokenizer, the window and the pooling.
    pub reading: String,
    /// What stands before each text.
    pub prefix: String,
}

static LOADER: OnceLock<EncoderLoader> = OnceLock::new();

/// Says how encoders are loaded in this process. The first call holds.
pub fn set_encoder_loader(loader: EncoderLoader) {
    LOADER.get_or_init(|| loader);
}

/// An encoder by its name or its folder.
pub fn load_encoder(name: &str, progress: &Progress) -> Result<Arc<dyn Encoder>> {
    let load = LOADER.get().ok_or_else(|| {
        Error::setting("this program cannot run encoders").with_hints(
            "build it with the feature `encoder`",
            "build with the feature `encoder` and, in Rust, call ordinalis_io::enable_encoders()",
        )
    })?;
    load(name, progress)
}

/// A model's encoder, which is loaded when it is first needed.
#[derive(Clone)]
pub(crate) struct Embedder {
    pub(crate) record: EncoderRecord,
    pub(crate) loaded: OnceLock<Arc<dyn Encoder>>,
}

impl Embedder {
    pub(crate) fn open(name: &str, progress: &Progress) -> Result<Self> {
        let encoder = load_encoder(name, progress)?;
        Ok(Self { record: encoder.record(), loaded: encoder.into() })
    }

    /// The same encoder from another place. Any other is refused.
    pub(crate) fn moved_to(&self, name: &str, progress: &Progress) -> Result<Self> {
        let mut found = Self::open(name, progress)?;
        let (own, other) = (&self.record, &mut found.record);
        let fault = if other.weights != own.weights {
            format!("other weights (SHA-256 {:.12}, not {:.12})", other.weights, own.weights)
        } else if other.reading != own.reading {
            "another tokenizer, window or pooling".to_owned()
        } else {
            other.prefix.clone_from(&own.prefix);
            return Ok(found);
        };
        let fault = format!("the encoder \"{name}\" has {fault} than the model was fitted with");
        Err(Error::data(fault).with_hints(
            "name a copy of the first one with --encoder, or fit the model again",
            "name a copy of the first one when you load the model, or fit it again",
        ))
    }

    pub(crate) fn encoder(&self, progress: &Progress) -> Result<&dyn Encoder> {
        if self.loaded.get().is_none() {
            let found = self.moved_to(&self.record.location, progress)?.loaded.into_inner();
            self.loaded.get_or_init(|| found.expect("it was just opened"));
        }
        Ok(&**self.loaded.get().expect("it is loaded"))
    }

    /// Column after column, each row's embedding. A missing cell has none.
    pub(crate) fn embed(
        &self,
        table: &Table,
        columns: &[String],
        progress: &Progress,
    ) -> Result<Vec<Option<Embedding>>> {
        let columns = table.select(columns.iter().map(String::as_str))?;
        let tidied: Vec<_> = columns.iter().map(|column| column.tidied()).collect();
        let texts: Vec<_> = tidied.iter().map(|column| column.as_text()).collect();
        let cells = || texts.iter().flat_map(|text| (0..table.rows()).map(|row| text.get(row)));
        let filled: Vec<&str> = cells().flatten().collect();
        let embeddings = self.encoder(progress)?.encode(&filled, &self.record.prefix, progress)?;
        let mut embeddings = embeddings.into_iter();
        Ok(cells().map(|cell| cell.and_then(|_| embeddings.next())).collect())
    }

    /// What a fit has to say about how it read these texts.
    pub(crate) fn notices(&self, column: &str, embeddings: &[Option<Embedding>]) -> Vec<Notice> {
        let long = embeddings.iter().flatten().filter(|(_, pieces)| *pieces > 1).count();
        let in_pieces = (long > 0).then(|| {
            Notice::note(format!(
                "column {} has {} beyond the encoder's window, read in pieces and averaged",
                quoted(column),
                counted(long, "text")
            ))
        });
        let prefix = &self.record.prefix;
        let prefixed = (!prefix.is_empty()).then(|| {
            Notice::note(format!("the encoder reads each text after its prefix {}", quoted(prefix)))
        });
        let own = self.loaded.get().and_then(|encoder| encoder.notice());
        [own, prefixed, in_pieces].into_iter().flatten().collect()
    }
}

/// Refuses an encoder that has no text to read.
pub(crate) fn ensure_text(encoder: Option<&str>, text: &[String]) -> Result<()> {
    ensure_setting(encoder.is_none() || !text.is_empty(), "encoder", "given with columns of text")
        .map_err(|error| error.with_hints("name them with --text", "name them in text="))
}

impl fmt::Debug for Embedder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.record.fmt(f)
    }
}
