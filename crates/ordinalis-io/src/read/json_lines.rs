//! JSON Lines: one object a line. Nested keys are joined with dots.

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::IndexMap;
use ordinalis::{Error, Result, quoted};
use serde_json::{Map, Value};

use super::blocks::{Block, Blocks};
use super::format::Stream;
use super::source::{Heading, Opened, Plan, Rows, Source, folded, uneven_list};
use crate::limits::{MAX_JSON_CELLS_A_BYTE, MAX_JSON_PREFIX_BYTES, ensure_columns};
use crate::typing::{Cells, Numerals};

struct JsonLines {
    blocks: Blocks,
    keys: IndexMap<String, Key>,
}

/// The columns that one key fills.
struct Key {
    first_column: usize,
    /// The length of its first list of numbers, if it has one.
    length: Option<usize>,
}

/// Whether a text starts as an object or a list of objects does, perhaps below a comment.
pub(super) fn is_json(start: &str) -> bool {
    let lines = start.lines().skip_while(|line| line.starts_with(['#', '/', '`']));
    let mut marks =
        lines.flat_map(str::chars).filter(|c| !c.is_whitespace()).skip_while(|&c| c == '[');
    marks.next() == Some('{') && matches!(marks.next(), Some('"' | '}'))
}

/// The keys on the lines of the first few megabytes are the columns.
pub(super) fn open(text: Stream) -> Result<Opened> {
    let blocks = Blocks::new(text, None)?;
    let lengths = find_keys(blocks.ahead())?;
    ensure_columns(lengths.values().map(|length| length.unwrap_or(1)).sum())?;
    let (mut headings, mut keys) = (Vec::new(), IndexMap::new());
    for (name, length) in lengths {
        let first_column = headings.len();
        match length {
            Some(length) => {
                headings.extend((0..length).map(|place| Heading::in_list(&name, place)))
            }
            None => headings.push(Heading::new(&name)),
        }
        keys.insert(name, Key { first_column, length });
    }
    let source = Box::new(JsonLines { blocks, keys });
    Ok(Opened { headings, numerals: Numerals::LikelyPoint, notices: Vec::new(), source })
}

/// Each key, with the length of its first list of numbers.
fn find_keys(blocks: &[Block]) -> Result<IndexMap<String, Option<usize>>> {
    let mut lengths: IndexMap<String, Option<usize>> = IndexMap::new();
    let mut spellings = HashMap::new();
    for object in blocks.iter().flat_map(objects) {
        let (line, object) = object?;
        let leaves = leaves(&object).map_err(|error| error.at_line(line))?;
        for (key, value) in leaves {
            if !lengths.contains_key(&*key) {
                ensure_columns(lengths.len() + 1)?;
                let (first, since) =
                    spellings.entry(folded(&key)).or_insert((key.to_string(), line));
                if *since != line && !object.contains_key(first) {
                    return Err(respelled_key(&key, first).at_line(line));
                }
            }
            let length = lengths.entry(key.into_owned()).or_default();
            *length = length.or(number_list(value).map(<[Value]>::len));
        }
    }
    Ok(lengths)
}

impl Source for JsonLines {
    fn read(&mut self, plan: &Plan) -> Result<Vec<Rows>> {
        self.blocks.parse(|block| parse(block, &self.keys, plan))
    }
}

fn parse(block: &Block, keys: &IndexMap<String, Key>, plan: &Plan) -> Result<Rows> {
    let mut rows = Rows::new(plan);
    let most_rows =
        MAX_JSON_CELLS_A_BYTE * block.bytes.len().max(1 << 16) / plan.types.len().max(1);
    for object in objects(block) {
        let (line, object) = object?;
        if rows.lines.len() > most_rows {
            let fault =
                format!("most lines leave out nearly all of the file's {} keys", keys.len());
            return Err(Error::data(fault)
                .at_line(line)
                .with_hint("keep the keys that the items have in common"));
        }
        let mut row = vec![&Value::Null; rows.columns.len()];
        let leaves = leaves(&object).map_err(|error| error.at_line(line))?;
        for (name, value) in leaves.into_iter().filter(|(_, value)| !is_missing(value)) {
            match keys.get(&*name) {
                None if plan.skips_rest => {}
                None => return Err(late_key(&name).at_line(line)),
                Some(&Key { first_column, length: None }) => row[first_column] = value,
                Some(&Key { first_column, length: Some(length) }) => {
                    let list = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                    if list.len() == length {
                        row[first_column..]
                            .iter_mut()
                            .zip(list)
                            .for_each(|(cell, value)| *cell = value);
                    } else if rows.columns[first_column..][..length].iter().any(Option::is_some) {
                        return Err(uneven_list(&name, line, list.len(), length));
                    }
                }
            }
        }
        rows.lines.push(line);
        for (value, cells) in row.into_iter().zip(&mut rows.columns) {
            if let Some(cells) = cells {
                push(value, cells);
            }
        }
    }
    Ok(rows)
}

fn objects(block: &Block) -> impl Iterator<Item = Result<(u64, Map<String, Value>)>> {
    let lines = block.bytes.split(|&byte| byte == b'\n').zip(block.first_line..);
    lines.filter(|(text, _)| !text.trim_ascii().is_empty()).map(|(text, line)| {
        let object = serde_json::from_slice(text);
        Ok((line, object.map_err(|cause| not_an_object(text, &cause).at_line(line))?))
    })
}

/// The values that are not objects, with their keys.
fn leaves(object: &Map<String, Value>) -> Result<Vec<(Cow<'_, str>, &Value)>> {
    fn collect<'j>(
        prefix: &str,
        object: &'j Map<String, Value>,
        found: &mut Vec<(Cow<'j, str>, &'j Value)>,
    ) -> Result<()> {
        if prefix.len() > MAX_JSON_PREFIX_BYTES {
            let limit = format!("the limit of {MAX_JSON_PREFIX_BYTES} bytes");
            let fault = format!("the keys that lead to a nested object are longer than {limit}");
            return Err(Error::data(fault).with_hint("shorten them, or nest less"));
        }
        for (key, value) in object {
            match value {
                Value::Object(inner) => collect(&format!("{prefix}{}.", key.trim()), inner, found)?,
                _ if prefix.is_empty() => found.push((key.trim().into(), value)),
                _ => found.push(([prefix, key.trim()].concat().into(), value)),
            }
        }
        Ok(())
    }
    let mut found = Vec::with_capacity(object.len());
    collect("", object, &mut found).map(|()| found)
}

fn number_list(value: &Value) -> Option<&[Value]> {
    let list = value.as_array()?;
    (list.iter().any(Value::is_number)
        && list.iter().all(|item| item.is_number() || item.is_null()))
    .then_some(list)
}

fn is_missing(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty)
}

fn push(value: &Value, cells: &mut Cells) {
    match value {
        Value::Null => cells.push_missing(),
        Value::Bool(truth) => cells.push_bool(*truth),
        Value::Number(number) => match number.as_i128() {
            Some(integer) => cells.push_integer(integer),
            None => cells.push_number(number.as_f64().unwrap_or(f64::NAN)),
        },
        Value::String(text) => cells.push_text(text),
        Value::Array(_) | Value::Object(_) => cells.push_text(&value.to_string()),
    }
}

fn not_an_object(line: &[u8], cause: &serde_json::Error) -> Error {
    if line.trim_ascii_start().starts_with(b"[") {
        return Error::data("it is one JSON list, not JSON Lines")
            .with_hint("put each item on a line of its own, as `jq -c '.[]'` does");
    }
    let cause = cause.to_string().replace(" at line 1 column ", " at character ");
    Error::data(format!("the line is not one JSON object: {cause}"))
        .with_hint("write each item as {...} on a line of its own, with null for a missing value")
}

fn respelled_key(name: &str, first: &str) -> Error {
    Error::data(format!("the key {} is {} on earlier lines", quoted(name), quoted(first)))
        .with_hint("spell it in one way")
}

fn late_key(name: &str) -> Error {
    Error::data(format!(
        "the key {} is on none of the first lines, which give the columns",
        quoted(name)
    ))
    .with_hint("add it to the first line, with the value null")
}
