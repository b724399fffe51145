//! Free text as a sparse row: TF-IDF of pieces of words, words and pairs of words, and its length.

use std::sync::OnceLock;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::base::{Progress, Result};
use crate::data::SparseRows;
use crate::data::Text;

/// The most terms that are kept, the commonest first.
const MAX_TERMS: usize = 100_000;
/// Terms are counted in an even sample of about this much text.
const SAMPLE_BYTES: usize = 8 << 20;
/// The characters in the longest piece of a word, with the spaces around the word.
const LONGEST_PIECE: usize = 5;
/// The spread of the length's column, beside terms whose squares add up to 1.
const LENGTH_SPREAD: f64 = 0.15;

/// The terms of one text column. Their columns are followed by one for the text's length, which
/// scaling the rows would otherwise hide.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Vocabulary {
    /// Each term, in which a space is the edge of a word, and its inverse document frequency.
    pub(crate) terms: Vec<(String, f32)>,
    /// The mean and spread of the logarithm of the length.
    pub(crate) length: (f64, f64),
    #[serde(skip)]
    pub(crate) columns: OnceLock<HashMap<String, u32>>,
}

impl Vocabulary {
    /// Keeps the terms that occur in two rows or more.
    pub(crate) fn of(text: &Text, progress: &Progress) -> Result<Self> {
        let cells: Vec<&str> = (0..text.codes.len()).filter_map(|row| text.get(row)).collect();
        let step = cells.iter().map(|cell| cell.len()).sum::<usize>().div_ceil(SAMPLE_BYTES);
        let sample: Vec<Words> = (cells.par_iter().step_by(step.max(1)))
            .map(|cell| Words::of(&cell[..floor_boundary(cell, SAMPLE_BYTES / 64)]))
            .collect();
        // By term: the rows that have it, and the last of them counted from 1.
        let mut seen: HashMap<&str, (u32, u32)> = HashMap::default();
        for (words, row) in sample.iter().zip(1..) {
            progress.check()?;
            words.terms(|term| {
                let (rows, last) = seen.entry(term).or_default();
                *rows += u32::from(std::mem::replace(last, row) != row);
            });
        }
        let mut shared: Vec<(&str, u32)> = seen
            .into_iter()
            .filter_map(|(term, (rows, _))| (rows > 1).then_some((term, rows)))
            .collect();
        progress.check()?;
        shared.sort_unstable_by_key(|&(term, rows)| (std::cmp::Reverse(rows), term));
        shared.truncate(MAX_TERMS);

        let count = sample.len().max(1) as f64;
        let rarity = |rows: u32| 1.0 + libm::log((1.0 + count) / f64::from(1 + rows)) as f32;
        let mean = sample.iter().map(Words::length).sum::<f64>() / count;
        let squares: f64 = sample.iter().map(|words| (words.length() - mean).powi(2)).sum();
        Ok(Self {
            terms: shared.into_iter().map(|(term, rows)| (term.to_owned(), rarity(rows))).collect(),
            length: (mean, (squares / count).sqrt()),
            columns: OnceLock::new(),
        })
    }

    pub(crate) fn width(&self) -> usize {
        self.terms.len() + 1
    }

    /// A column's term in quotes, or `length`.
    pub(crate) fn name(&self, column: usize) -> String {
        self.terms.get(column).map_or_else(|| "length".into(), |(term, _)| format!("\"{term}\""))
    }

    /// A row for each cell. That of a missing cell is empty.
    pub(crate) fn encode(&self, text: &Text, progress: &Progress) -> Result<SparseRows> {
        /// So many rows are held twice at a time.
        const BATCH: usize = 4096;

        let columns = (self.columns)
            .get_or_init(|| self.terms.iter().map(|(term, _)| term.clone()).zip(0..).collect());
        let encode = |row| {
            progress.check()?;
            Ok(text.get(row).map_or_else(Vec::new, |cell| self.row(cell, columns)))
        };
        let mut rows = SparseRows::new(self.width());
        for first in (0..text.codes.len()).step_by(BATCH) {
            let batch = (first..text.codes.len().min(first + BATCH)).into_par_iter().map(encode);
            batch.collect::<Result<Vec<_>>>()?.into_iter().for_each(|row| rows.push_row(row));
        }
        Ok(rows)
    }

    fn row(&self, cell: &str, columns: &HashMap<String, u32>) -> Vec<(u32, f32)> {
        let words = Words::of(cell);
        let mut found: Vec<u32> = Vec::new();
        words.terms(|term| found.extend(columns.get(term)));
        found.sort_unstable();
        let weigh = |same: &[u32]| {
            (same[0], (1.0 + libm::logf(same.len() as f32)) * self.terms[same[0] as usize].1)
        };
        let mut row: Vec<(u32, f32)> = found.chunk_by(u32::eq).map(weigh).collect();
        let norm = row.iter().map(|(_, value)| value * value).sum::<f32>().sqrt();
        row.iter_mut().for_each(|(_, value)| *value /= norm.max(f32::MIN_POSITIVE));
        let (mean, spread) = self.length;
        if spread > 1e-6 {
            let unusual = ((words.length() - mean) / spread).clamp(-4.0, 4.0);
            row.push((self.terms.len() as u32, (LENGTH_SPREAD * unusual) as f32));
        }
        row
    }
}

/// A text in lower case and one Unicode form, with a space around each word and each symbol.
struct Words(String);

impl Words {
    fn of(text: &str) -> Self {
        let mut spaced = String::with_capacity(text.len() + 8);
        let mut in_word = false;
        for letter in text.nfkc().flat_map(char::to_lowercase) {
            let is_word = letter.is_alphanumeric() || is_combining_mark(letter);
            if !letter.is_whitespace() {
                if !(in_word && is_word) {
                    spaced.push(' ');
                }
                // Word processors curl quotes, which does not change what was typed.
                spaced.push(match letter {
                    '‘' | '’' => '\'',
                    '“' | '”' => '"',
                    other => other,
                });
            }
            in_word = is_word;
        }
        Self(spaced + " ")
    }

    fn length(&self) -> f64 {
        libm::log(self.0.chars().count() as f64)
    }

    /// Visits every occurrence of a term.
    fn terms<'t>(&'t self, mut visit: impl FnMut(&'t str)) {
        /// From here on, in Chinese, Japanese and Korean, one character is a syllable or a word.
        const IDEOGRAPHS: char = '\u{2E80}';
        /// Longer runs are addresses, or sentences in a script without spaces.
        const LONGEST_WORDS: usize = 80;

        let spaces: Vec<usize> = self.0.match_indices(' ').map(|(at, _)| at).collect();
        let mut edges = Vec::new();
        for (index, around) in spaces.windows(2).enumerate() {
            let word = &self.0[around[0]..=around[1]];
            edges.clear();
            edges.extend(word.char_indices().map(|(at, _)| at).chain([word.len()]));
            for (first, (start, letter)) in word.char_indices().enumerate() {
                let shortest = if letter >= IDEOGRAPHS { 1 } else { 2 };
                let ends = edges[first..].iter().take(LONGEST_PIECE + 1).skip(shortest);
                ends.for_each(|&end| visit(&word[start..end]));
            }
            let whole = (edges.len() > LONGEST_PIECE + 1).then_some(word);
            let pair = spaces.get(index + 2).map(|&end| &self.0[around[0]..=end]);
            whole
                .into_iter()
                .chain(pair)
                .filter(|term| term.len() <= LONGEST_WORDS)
                .for_each(&mut visit);
        }
    }
}

/// The last place up to `limit` at which the text can be cut.
fn floor_boundary(text: &str, limit: usize) -> usize {
    (0..=limit.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<String> {
        let mut terms = Vec::new();
        Words::of(text).terms(|term| terms.push(term.replace(' ', "_")));
        terms
    }

    #[test]
    fn terms_are_pieces_words_and_pairs() {
        let expected = "_g _go _goo _good go goo good good_ oo ood ood_ od od_ d_ _good_ _good_!_ \
                        _! _!_ !_";
        assert_eq!(terms("Good!").join(" "), expected);
        assert_eq!(terms("很好").join(" "), "_很 _很好 _很好_ 很 很好 很好_ 好 好_");
        assert!(terms(" \n").is_empty());
    }

    #[test]
    fn spellings_of_one_text_agree() {
        assert_eq!(terms("CAFE\u{301}\r\n isn’t\u{a0}ﬁne"), terms("café isn't fine"));
        assert!(terms("नमस्ते").contains(&"_नमस्ते_".to_owned()));
    }
}
