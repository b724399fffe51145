//! JSON Lines: one object a line. Nested keys are joined with dots.

use std::borrow::Cow;

use indexmap::IndexMap;
use ordinalis::{Error, Result, quoted};
use serde_json::{Map, Value};

use super::blocks::{Block, Blocks};
use super::format::Stream;
use super::source::{Heading, Opened, Plan, Rows, Source, uneven_list};
use crate::limits::{MAX_JSON_CELLS_A_BYTE, ensure_columns};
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

/// Whether a text starts as an object or a list of objects does.
pub(super) fn is_json(start: &str) -> bool {
    let mut marks = start.chars().filter(|c| !c.is_whitespace()).skip_while(|&c| c == '[');
    marks.next() == Some('{') && matches!(marks.next(), Some('"' | '}'))
}

/// The keys on the lines of the first few megabytes are the columns.
pub(super) fn open(text: Stream) -> Result<Opened> {
    let blocks = Blocks::new(text, None)?;
    let mut lengths: IndexMap<String, Option<usize>> = IndexMap::new();
    for object in blocks.ahead().iter().flat_map(objects) {
        for (key, value) in leaves(&object?.1) {
            let length = lengths.entry(key.into_owned()).or_default();
            *length = length.or(number_list(value).map(<[Value]>::len));
        }
    }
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
        for (name, value) in leaves(&object).into_iter().filter(|(_, value)| !is_missing(value)) {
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
    lines.filter(|(text, _)| !text.trim_ascii().is_empty()).map(|(text, line)| match serde_json::from_slice(text) {
        Ok(object) => Ok((line, object)),
        Err(cause) => {
            let cause = cause.to_string().replace(" at line 1 column ", " at character ");
            Err(Error::data(format!("the line is not one JSON object: {cause}"))
                .at_line(line)
                .with_hint("write each item as {...} on a line of its own, with null for a missing value"))
        }
    })
}

/// The values that are not objects, with their keys. The parser has bounded the depth.
fn leaves(object: &Map<String, Value>) -> Vec<(Cow<'_, str>, &Value)> {
    let mut found = Vec::with_capacity(object.len());
    for (key, value) in object {
        match value {
            Value::Object(inner) => {
                found.extend(
                    leaves(inner)
                        .into_iter()
                        .map(|(name, value)| (format!("{key}.{name}").into(), value)),
                );
            }
            _ => found.push((key.trim().into(), value)),
        }
    }
    found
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

fn late_key(name: &str) -> Error {
    Error::data(format!(
        "the key {} is on none of the first lines, which give the columns",
        quoted(name)
    ))
    .with_hint("add it to the first line, with the value null")
}
