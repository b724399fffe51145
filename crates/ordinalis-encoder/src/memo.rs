//! The embeddings of recent texts, so that folds and further models need not encode them again.

use std::collections::HashMap;
use std::sync::Arc;

use ring::digest::{Context, SHA256};

use crate::Embedding;

/// So many texts are always remembered: 25 MB of vectors of 384 numbers.
const LEAST_ROOM: usize = 1 << 14;

/// A digest stands for the text, which may be long.
pub(crate) type Key = [u8; 32];

#[derive(Default)]
pub(crate) struct Memo {
    known: HashMap<Key, Embedding>,
    /// Twice the most texts of one call, so that a stream of calls takes flat memory.
    room: usize,
}

pub(crate) fn key(prefix: &str, text: &str) -> Key {
    let mut digest = Context::new(&SHA256);
    let parts = [&prefix.len().to_le_bytes()[..], prefix.as_bytes(), text.as_bytes()];
    parts.into_iter().for_each(|part| digest.update(part));
    digest.finish().as_ref().try_into().expect("SHA-256 has 32 bytes")
}

impl Memo {
    pub(crate) fn get(&self, key: &Key) -> Option<Embedding> {
        self.known.get(key).cloned()
    }

    pub(crate) fn insert(&mut self, key: Key, embedding: Embedding) {
        self.known.insert(key, embedding);
    }

    /// Prepares for a call with so many texts, of which some are new. If they do not fit, it forgets
    /// all embeddings that no caller holds.
    pub(crate) fn make_room(&mut self, texts: usize, new: usize) {
        self.room = self.room.max(2 * texts).max(LEAST_ROOM);
        if self.known.len() + new > self.room {
            self.known.retain(|_, one| Arc::strong_count(&one.vector) > 1);
        }
    }
}
