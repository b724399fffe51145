//! Cutting text into blocks of whole rows, which threads can then parse side by side.

use std::io::Read;

use memchr::{memchr, memchr_iter, memrchr};
use ordinalis::{Error, Result};
use rayon::prelude::*;

use super::format::Stream;
use crate::limits::{MAX_CELL_BYTES, too_long};
use crate::unreadable;

const BLOCK_BYTES: usize = 1 << 19;
/// Fixed, so that nothing about a result depends on the number of threads.
const BLOCKS_AT_ONCE: usize = 16;

/// Whole rows, each line of which ends in `\n` whatever the file had.
pub(super) struct Block {
    pub(super) bytes: Vec<u8>,
    pub(super) first_line: u64,
}

pub(super) struct Blocks {
    cutter: Cutter,
    /// The blocks that [`parse`](Self::parse) takes next.
    ahead: Vec<Block>,
}

impl Blocks {
    /// With a `delimiter`, a line end inside quotes does not end a row.
    pub(super) fn new(input: Stream, delimiter: Option<u8>) -> Result<Self> {
        let mut cutter = Cutter { input, delimiter, rest: Vec::new(), line: 1, ended: false };
        Ok(Self { ahead: cutter.next_few()?, cutter })
    }

    pub(super) fn ahead(&self) -> &[Block] {
        &self.ahead
    }

    /// Parses the blocks ahead, and reads the next ones meanwhile.
    pub(super) fn parse<T: Send>(
        &mut self,
        parse: impl Fn(&Block) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        let (next, parsed) = rayon::join(
            || self.cutter.next_few(),
            || self.ahead.par_iter().map(parse).collect::<Vec<_>>(),
        );
        let parsed = parsed.into_iter().collect::<Result<_>>()?;
        self.ahead = next?;
        Ok(parsed)
    }
}

struct Cutter {
    input: Stream,
    delimiter: Option<u8>,
    /// The start of a row whose end has not been read.
    rest: Vec<u8>,
    line: u64,
    ended: bool,
}

impl Cutter {
    fn next_few(&mut self) -> Result<Vec<Block>> {
        let (mut blocks, mut bytes) = (Vec::new(), 0);
        while !self.ended && blocks.len() < BLOCKS_AT_ONCE && bytes < BLOCKS_AT_ONCE * BLOCK_BYTES {
            let block = self.next()?;
            bytes += block.bytes.len();
            blocks.push(block);
        }
        Ok(blocks)
    }

    fn next(&mut self) -> Result<Block> {
        let mut bytes = std::mem::take(&mut self.rest);
        let end = loop {
            // Doubling keeps the time linear in the length of a long row.
            let wanted = bytes
                .len()
                .clamp(BLOCK_BYTES, BLOCK_BYTES.max(MAX_CELL_BYTES.saturating_sub(bytes.len())));
            bytes.reserve(wanted);
            self.ended = (&mut self.input)
                .take(wanted as u64)
                .read_to_end(&mut bytes)
                .map_err(unreadable)?
                < wanted;
            unify_line_ends(&mut bytes, self.ended);
            let (end, quote) = match self.delimiter {
                Some(delimiter) => scan_quotes(&mut bytes, delimiter),
                None => (memrchr(b'\n', &bytes).map_or(0, |at| at + 1), Quote::Closed),
            };
            let overlong = end == 0 && bytes.len() >= MAX_CELL_BYTES;
            match quote {
                Quote::Stray(at) => return Err(self.unclosed(&bytes[..at])),
                Quote::Open(at) if self.ended || overlong => {
                    return Err(self.unclosed(&bytes[..at]));
                }
                _ if overlong => return Err(too_long("row").at_line(self.line)),
                _ if self.ended => break bytes.len(),
                _ if end > 0 => break end,
                _ => {}
            }
        };
        self.rest = bytes.split_off(end);
        let first_line = self.line;
        self.line += count_lines(&bytes);
        Ok(Block { bytes, first_line })
    }

    fn unclosed(&self, before: &[u8]) -> Error {
        Error::data("a cell starts with a quote (\") that is not closed")
            .at_line(self.line + count_lines(before))
            .with_hint("close or remove the quote; inside quotes, write a quote twice")
    }
}

fn count_lines(bytes: &[u8]) -> u64 {
    memchr_iter(b'\n', bytes).count() as u64
}

/// Turns `\r\n` and `\r` into `\n`. A last `\r` waits for the byte after it.
fn unify_line_ends(bytes: &mut Vec<u8>, ended: bool) {
    let undecided = bytes.len() - usize::from(!ended && !bytes.is_empty());
    let (mut from, mut to) = (0, 0);
    while let Some(length) = bytes.get(from..undecided).and_then(|rest| memchr(b'\r', rest)) {
        bytes.copy_within(from..from + length, to);
        bytes[to + length] = b'\n';
        from += length + 1 + usize::from(bytes.get(from + length + 1) == Some(&b'\n'));
        to += length + 1;
    }
    bytes.drain(to..from);
}

enum Quote {
    Closed,
    /// The quote at this offset is still open where the bytes end.
    Open(usize),
    /// The quote at this offset runs over lines into the middle of a cell, and would swallow rows.
    Stray(usize),
}

/// The end of the last whole row, and the state of quotes. It also moves an opening quote before any
/// spaces that precede it, since the parser sees a quote only at the start of a cell.
fn scan_quotes(bytes: &mut [u8], delimiter: u8) -> (usize, Quote) {
    let is_space = |byte: &&u8| **byte == b' ' && delimiter != b' ';
    let ends_cell = |byte: Option<&u8>| {
        byte.is_none_or(|&byte| byte == delimiter || byte == b'\n' || byte == b'\r')
    };
    let quote_from =
        |bytes: &[u8], from: usize| memchr(b'"', &bytes[from..]).map(|offset| from + offset);
    let (mut end, mut at) = (0, 0);
    loop {
        let quote = quote_from(bytes, at);
        end = memrchr(b'\n', &bytes[at..quote.unwrap_or(bytes.len())])
            .map_or(end, |offset| at + offset + 1);
        let Some(open) = quote else { return (end, Quote::Closed) };
        at = open + 1;
        let start = open - bytes[..open].iter().rev().take_while(is_space).count();
        if !ends_cell(bytes[..start].last()) {
            continue;
        }
        bytes.swap(start, open);
        loop {
            let Some(close) = quote_from(bytes, at) else { return (end, Quote::Open(start)) };
            let doubled = bytes.get(close + 1) == Some(&b'"');
            at = close + 1 + usize::from(doubled);
            if !doubled {
                break;
            }
        }
        if !ends_cell(bytes[at..].iter().find(|byte| !is_space(byte)))
            && bytes[open..at].contains(&b'\n')
        {
            return (end, Quote::Stray(start));
        }
    }
}
