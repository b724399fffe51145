//! A formula's text as names, numbers and operators.

use std::ops::Range;

use crate::base::{Error, Result, quoted};

const MAX_BYTES: usize = 100_000;
const OPERATORS: &str = "~+-*/:^(),=|";
const QUOTES: &str = "`\"'";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'t> {
    /// One or more words, with the spaces between them.
    Name(&'t str),
    Quoted(&'t str),
    Number(f64),
    Operator(char),
    End,
}

/// A cursor over the tokens of a text.
pub(super) struct Tokens<'t> {
    text: &'t str,
    /// With their places in the text; the last is [`Token::End`].
    tokens: Vec<(Token<'t>, Range<usize>)>,
    next: usize,
}

impl<'t> Tokens<'t> {
    pub(super) fn new(text: &'t str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::setting(format!("a formula may have at most {MAX_BYTES} bytes"))
                .with_hint("a dot stands for every column"));
        }
        let (mut tokens, mut start) = (Vec::new(), 0);
        while let Some(first) = text[start..].trim_start().chars().next() {
            start = text.len() - text[start..].trim_start().len();
            let rest = &text[start..];
            let (token, length) = if rest.starts_with("**") {
                (Token::Operator('^'), 2)
            } else if OPERATORS.contains(first) {
                (Token::Operator(first), 1)
            } else if QUOTES.contains(first) {
                let inside = rest[1..].find(first);
                let inside = inside.ok_or_else(|| fault(text, start, "a quote is not closed"))?;
                (Token::Quoted(&rest[1..=inside]), inside + 2)
            } else {
                word(rest)
            };
            tokens.push((token, start..start + length));
            start += length;
        }
        tokens.push((Token::End, text.len()..text.len()));
        Ok(Self { text, tokens, next: 0 })
    }

    /// The token that is `ahead` of the next one.
    pub(super) fn peek(&self, ahead: usize) -> Token<'t> {
        self.tokens.get(self.next + ahead).map_or(Token::End, |&(token, _)| token)
    }

    pub(super) fn skip(&mut self, count: usize) {
        self.next = (self.next + count).min(self.tokens.len() - 1);
    }

    /// Moves past the next token if it is this operator.
    pub(super) fn eat(&mut self, operator: char) -> bool {
        let found = self.peek(0) == Token::Operator(operator);
        self.skip(found.into());
        found
    }

    pub(super) fn expect(&mut self, operator: char) -> Result<()> {
        if self.eat(operator) { Ok(()) } else { Err(self.fault(&format!("expected {operator}"))) }
    }

    /// Where the next token starts.
    pub(super) fn offset(&self) -> usize {
        self.tokens[self.next].1.start
    }

    /// The text from an offset up to the next token.
    pub(super) fn since(&self, offset: usize) -> &'t str {
        self.text[offset..self.offset()].trim_end()
    }

    /// An error at the next token.
    pub(super) fn fault(&self, what: &str) -> Error {
        fault(self.text, self.offset(), what)
    }
}

/// The name or number at the start of `text`, and its length.
fn word(text: &str) -> (Token<'_>, usize) {
    let up_to_operator = |from: usize| {
        let end = text[from..].find(|c| OPERATORS.contains(c) || QUOTES.contains(c));
        text[..end.map_or(text.len(), |end| from + end)].trim_end()
    };
    let word = up_to_operator(0);
    if word.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        // The sign in 1e-3 is no operator.
        let signed = text[word.len()..].starts_with(['+', '-']) && word.ends_with(['e', 'E']);
        let number = if signed { up_to_operator(word.len() + 1) } else { word };
        if let Some(value) = number.parse().ok().filter(|value: &f64| value.is_finite()) {
            return (Token::Number(value), number.len());
        }
    }
    (Token::Name(word), word.len())
}

fn fault(text: &str, offset: usize, what: &str) -> Error {
    let place = match &text[offset..] {
        "" => "at its end".to_owned(),
        rest => format!("character {}, at {}", text[..offset].chars().count() + 1, quoted(rest)),
    };
    Error::setting(format!("formula, {place}: {what}")).with_hint(
        "a formula looks like y ~ a + b:c + log(d); put a name that holds operators in `backticks`",
    )
}
