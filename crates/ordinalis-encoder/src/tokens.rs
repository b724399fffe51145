//! Texts as pieces of tokens that fit the model's window.

use tokenizers::{EncodeOptions, Override, Tokenizer};

use crate::error::guarded;
use crate::recipe::Recipe;
use crate::{Error, Result};

const FILE: &str = "tokenizer.json";

pub(crate) struct Splitter {
    tokenizer: Tokenizer,
    window: usize,
    lowers_case: bool,
    /// How many special tokens follow a text.
    closing: usize,
}

impl Splitter {
    pub(crate) fn new(json: &[u8], recipe: &Recipe) -> Result<Self> {
        let tokenizer = guarded(FILE, || {
            tokenizers::from_bytes(json).map_err(|cause| Error::damaged(FILE, cause))
        })?;
        let mut splitter =
            Self { tokenizer, window: recipe.window, lowers_case: recipe.lowers_case, closing: 0 };
        let (empty, word) = (splitter.tokens("")?, splitter.tokens("a")?);
        if empty.is_empty() {
            return Err(Error::unsupported("its tokenizer does not mark where a text starts"));
        }
        let from_the_end = empty.iter().rev().zip(word.iter().rev());
        splitter.closing = from_the_end.take_while(|(a, b)| a == b).count();
        Ok(splitter)
    }

    /// The fewest pieces of even length that hold all of a text, each with the prefix and the
    /// special tokens.
    pub(crate) fn pieces(&self, prefix: &str, text: &str) -> Result<Vec<Vec<i32>>> {
        let whole = self.tokens(&format!("{prefix}{text}"))?;
        if whole.len() <= self.window {
            return Ok(vec![whole]);
        }
        let frame = self.tokens(prefix.trim_end())?.len();
        if frame >= self.window {
            let fault = format!("its window of {} tokens has no room for text", self.window);
            return Err(Error::unsupported(fault));
        }
        let (opening, rest) = whole.split_at(frame - self.closing);
        let (body, closing) = rest.split_at(rest.len() - self.closing);
        let count = body.len().div_ceil(self.window - frame);
        let edge = |piece: usize| piece * body.len() / count;
        Ok((0..count)
            .map(|at| [opening, &body[edge(at)..edge(at + 1)], closing].concat())
            .collect())
    }

    fn tokens(&self, text: &str) -> Result<Vec<i32>> {
        let mut options = EncodeOptions::default();
        (options.padding, options.truncation) = (Override::Off, Override::Off);
        let text = if self.lowers_case { text.to_lowercase() } else { text.to_owned() };
        guarded(FILE, || {
            let found = self.tokenizer.encode(text.as_str(), &options).wait();
            let found = found.map_err(|cause| Error::damaged(FILE, cause))?;
            Ok(found.iter().flat_map(|one| one.ids()).map(|&id| id as i32).collect())
        })
    }
}
