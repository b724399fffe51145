//! Pretrained sentence encoders of the BERT family, from Hugging Face or a folder.
//!
//! ```no_run
//! use ordinalis_encoder::Encoder;
//!
//! let encoder = Encoder::open("intfloat/e5-small-v2", &())?;
//! let embeddings = encoder.encode(&["A fine film"], encoder.prefix(), 4, &())?;
//! assert_eq!(embeddings[0].vector.len(), encoder.width());
//! # Ok::<(), ordinalis_encoder::Error>(())
//! ```
//!
//! The runtime is [rten](https://docs.rs/rten). Only weights, a graph of standard operators and JSON
//! are read from a model, so it runs no code. `ordinalis-io` hands these encoders to `ordinalis`.

mod batches;
mod bert;
mod download;
mod encoder;
mod error;
mod hub;
mod memo;
mod network;
mod recipe;
mod source;
mod tokens;

pub use encoder::{Embedding, Encoder};
pub use error::{Error, ErrorKind, Result};

/// Follows long work, and may stop it. `()` does neither.
pub trait Watch: Sync {
    /// Starts counting something new.
    fn begin(&self, name: &'static str, total: usize);

    /// Counts finished steps, and says whether to go on.
    fn advance(&self, steps: usize) -> bool;
}

impl Watch for () {
    fn begin(&self, _: &'static str, _: usize) {}

    fn advance(&self, _: usize) -> bool {
        true
    }
}
