//! A loaded model, from texts to vectors.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use crate::batches::{self, Piece};
use crate::error::advance;
use crate::memo::{Memo, key};
use crate::network::Network;
use crate::recipe::{Pooling, Recipe};
use crate::source::{Source, Stamp, sha256};
use crate::tokens::Splitter;
use crate::{Result, Watch};

/// So many texts are held as tokens at a time.
const CHUNK: usize = 4096;

/// A pretrained model with its tokenizer, pooling and normalisation.
pub struct Encoder {
    location: String,
    stamps: Vec<Stamp>,
    recipe: Recipe,
    splitter: Splitter,
    network: Network,
    reading_digest: String,
    width: usize,
    memo: Mutex<Memo>,
}

/// The vector of one text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Embedding {
    /// For a text in pieces, the mean of theirs by length, before any normalisation.
    pub vector: Arc<[f32]>,
    /// How many windows the text filled.
    pub pieces: usize,
}

impl Encoder {
    /// Loads a model from a folder, or by its name on Hugging Face: `owner/name`, perhaps with
    /// `@revision`. Only what the standard cache lacks is downloaded.
    pub fn open(name: &str, watch: &dyn Watch) -> Result<Self> {
        // The runtime prepares a model on a pool of its own. A thread of rayon's that waited for it
        // would take on other work meanwhile, which may need a lock that the caller holds.
        let loaded = std::thread::scope(|scope| scope.spawn(|| Self::load(name, watch)).join());
        loaded.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn load(name: &str, watch: &dyn Watch) -> Result<Self> {
        let mut source = Source::new(name, watch)?;
        let recipe = Recipe::read(&mut source)?;
        let tokenizer = source.read(&format!("{}tokenizer.json", recipe.folder))?;
        let tokenizer = tokenizer.ok_or_else(|| source.lacks("tokenizer.json"))?;
        let mut encoder = Self {
            splitter: Splitter::new(&tokenizer, &recipe)?,
            network: Network::load(&mut source, &recipe)?,
            reading_digest: sha256(&[recipe.description().as_bytes(), &tokenizer].concat()),
            location: source.location(),
            stamps: source.stamps,
            recipe,
            width: 0,
            memo: Mutex::default(),
        };
        encoder.width = encoder.embed(&[""], "", 1, &())?[0].vector.len();
        Ok(encoder)
    }

    /// A name that opens the same files again: an absolute path, or a name with its commit.
    pub fn location(&self) -> &str {
        &self.location
    }

    /// Whether its files are still as they were read.
    pub fn is_current(&self) -> bool {
        self.stamps.iter().all(Stamp::is_current)
    }

    /// The SHA-256 of the file of weights.
    pub fn weights_digest(&self) -> &str {
        &self.network.digest
    }

    /// A digest of the tokenizer, the window, the pooling and the normalisation.
    pub fn reading_digest(&self) -> &str {
        &self.reading_digest
    }

    /// What the model expects before each text.
    pub fn prefix(&self) -> &str {
        &self.recipe.prefix
    }

    /// Whether the model says how its tokens are pooled. If not, their mean is taken.
    pub fn names_pooling(&self) -> bool {
        self.recipe.pooling.is_some()
    }

    /// The length of a vector.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The embedding of each text, which depends neither on the others nor on `threads`. Recent texts,
    /// and those whose embeddings are still held, are not encoded again.
    pub fn encode(
        &self,
        texts: &[&str],
        prefix: &str,
        threads: usize,
        watch: &dyn Watch,
    ) -> Result<Vec<Embedding>> {
        let keys: Vec<_> = texts.iter().map(|text| key(prefix, text)).collect();
        // Held throughout, so that callers with the same texts do not both encode them.
        let mut memo = self.memo.lock().unwrap_or_else(PoisonError::into_inner);
        let held: Vec<_> = keys.iter().map(|key| memo.get(key)).collect();
        let mut seen = HashSet::new();
        let new: Vec<usize> =
            (0..texts.len()).filter(|&at| held[at].is_none() && seen.insert(keys[at])).collect();
        memo.make_room(texts.len(), new.len());
        if !new.is_empty() {
            watch.begin("texts encoded", new.len());
        }
        for chunk in new.chunks(CHUNK) {
            let chosen: Vec<&str> = chunk.iter().map(|&at| texts[at]).collect();
            let embeddings = self.embed(&chosen, prefix, threads, watch)?;
            chunk.iter().zip(embeddings).for_each(|(&at, one)| memo.insert(keys[at], one));
        }
        Ok(keys.iter().map(|key| memo.get(key).expect("it was held or is new")).collect())
    }

    fn embed(
        &self,
        texts: &[&str],
        prefix: &str,
        threads: usize,
        watch: &dyn Watch,
    ) -> Result<Vec<Embedding>> {
        let (mut pieces, mut ranges) = (Vec::new(), Vec::new());
        for text in texts {
            advance(watch, 0)?;
            let (first, own) = (pieces.len(), self.splitter.pieces(prefix, text)?);
            pieces.extend((0..).zip(own).map(|(at, tokens)| Piece { tokens, is_counted: at == 0 }));
            ranges.push(first..pieces.len());
        }
        let pooling = self.recipe.pooling.unwrap_or(Pooling::Mean);
        let pooled = batches::run((&self.network, pooling), &pieces, threads, watch)?;
        Ok(ranges.into_iter().map(|own| self.join(&pieces[own.clone()], &pooled[own])).collect())
    }

    fn join(&self, pieces: &[Piece], pooled: &[Vec<f32>]) -> Embedding {
        let total: usize = pieces.iter().map(|piece| piece.tokens.len()).sum();
        let mut mean = vec![0.0; pooled[0].len()];
        for (piece, vector) in pieces.iter().zip(pooled) {
            let share = piece.tokens.len() as f64 / total as f64;
            mean.iter_mut().zip(vector).for_each(|(sum, &one)| *sum += share * f64::from(one));
        }
        let norm = mean.iter().map(|value| value * value).sum::<f64>().sqrt().max(1e-12);
        let unit = if self.recipe.normalises { norm } else { 1.0 };
        let vector = mean.iter().map(|value| (value / unit) as f32).collect();
        Embedding { vector, pieces: pieces.len() }
    }
}
