//! Stata's data files, of any release.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::sync::Arc;

use chrono::{NaiveDate, TimeDelta};
use dta::stata::dta::dta_error::DtaError;
use dta::stata::dta::dta_reader::DtaReader;
use dta::stata::dta::record_reader::RecordReader;
use dta::stata::dta::value::Value;
use dta::stata::dta::value_label_table::ValueLabelTable;
use dta::stata::temporal::TemporalKind;
use encoding_rs::{Encoding, UTF_8};
use ordinalis::{Notice, Result};

use super::{Cases, Cell, Variable, rewound, rows_at_once};
use crate::read::guard::guarded;
use crate::read::source::Opened;

/// From this code on, a label is that of one of the missing values `.` and `.a` to `.z`.
const FIRST_MISSING: i32 = 2_147_483_621;

type Records = RecordReader<BufReader<File>>;
/// By the variable and the row where each first occurs.
type LongTexts = HashMap<(u32, u64), String>;

struct Stata {
    records: Records,
    long_texts: Arc<LongTexts>,
    /// For each column of dates, the milliseconds in its unit.
    date_units: Vec<Option<f64>>,
}

/// Whether a file starts as one of Stata's: with a tag or, before release 117, with the numbers of its
/// release, its byte order and its type.
pub(in crate::read) fn is_stata(head: &[u8]) -> bool {
    head.starts_with(b"<stata_dta>") || matches!(head, [102..=115, 0..=2, 1, 0, ..])
}

pub(in crate::read) fn open(file: File, encoding: Option<&'static Encoding>) -> Result<Opened> {
    let records = || {
        let reader = encoding.into_iter().fold(DtaReader::new(), DtaReader::encoding);
        let header = reader.from_reader(rewound(&file)?).read_header().map_err(Stata::damaged)?;
        let mut characteristics = header.read_schema().map_err(Stata::damaged)?;
        characteristics
            .skip_to_end()
            .and_then(|()| characteristics.into_record_reader())
            .map_err(Stata::damaged)
    };
    let (used, (variables, long_texts)) = guarded(Stata::damaged, || {
        let records = records()?;
        Ok((records.encoding(), dictionary(records).map_err(Stata::damaged)?))
    })?;
    let assumed = (encoding.is_none() && used != UTF_8).then(|| {
        Notice::note(format!(
            "Stata 13 and older name no encoding, so its text is read as {}. If accents come out \
             wrong, name another, such as utf-8 (--encoding, encoding=), or save it for Stata 14",
            used.name()
        ))
    });
    let long_texts = Arc::new(long_texts);
    super::open(variables, Vec::from_iter(assumed), || {
        let records = records()?;
        let date_units =
            records.schema().variables().iter().map(|one| date_unit(one.format())).collect();
        Ok(Stata { records, long_texts: long_texts.clone(), date_units })
    })
}

/// The labels and the long texts, which follow the rows.
fn dictionary(records: Records) -> Result<(Vec<Variable>, LongTexts), DtaError> {
    let (schema, encoding) = (records.schema().clone(), records.encoding());
    let (mut reader, mut long_texts) = (records.seek_long_strings()?, LongTexts::new());
    while let Some(text) = reader.read_long_string()? {
        let decoded = encoding.decode_without_bom_handling(text.data()).0.into_owned();
        long_texts.insert((text.variable(), text.observation()), decoded);
    }
    let mut sets = ValueLabelTable::new();
    reader.into_value_label_reader()?.read_remaining_into(&mut sets)?;
    let variables = schema.variables().iter().map(|variable| {
        let entries =
            sets.get(variable.value_label_name()).into_iter().flat_map(|set| set.entries());
        let labels = entries.filter(|entry| entry.value() < FIRST_MISSING);
        let labels = labels.map(|entry| (entry.value().into(), entry.label().to_owned())).collect();
        Variable { name: variable.name().to_owned(), labels, missing: Vec::new() }
    });
    Ok((variables.collect(), long_texts))
}

/// Weeks, months and longer periods stay the numbers that they are.
fn date_unit(format: &str) -> Option<f64> {
    match TemporalKind::from_format(&format.replacen("%-", "%", 1))? {
        TemporalKind::Date => Some(86_400e3),
        TemporalKind::DateTime | TemporalKind::DateTimeLeap => Some(1.0),
        _ => None,
    }
}

impl Cases for Stata {
    const FORMAT: &str = "a Stata file";

    fn read(&mut self, mut visit: impl FnMut(usize, Cell)) -> Result<usize> {
        let most = rows_at_once(self.date_units.len());
        for row in 0..most {
            let Some(record) = self.records.read_record().map_err(Self::damaged)? else {
                return Ok(row);
            };
            for (column, (value, &unit)) in record.values().iter().zip(&self.date_units).enumerate()
            {
                let cell = cell(value, unit, &self.long_texts);
                visit(
                    column,
                    cell.ok_or_else(|| Self::damaged("a date or a long text is out of range"))?,
                );
            }
        }
        Ok(most)
    }
}

fn cell<'a>(
    value: &'a Value,
    date_unit: Option<f64>,
    long_texts: &'a LongTexts,
) -> Option<Cell<'a>> {
    let number = match value {
        Value::Byte(number) => number.present().map(f64::from),
        Value::Int(number) => number.present().map(f64::from),
        Value::Long(number) => number.present().map(f64::from),
        Value::Float(number) => number.present().map(f64::from),
        Value::Double(number) => number.present(),
        Value::String(text) => return Some(Cell::Text(text)),
        Value::LongStringRef(place) => match (place.variable(), place.observation()) {
            (0, 0) => None,
            place => return long_texts.get(&place).map(|text| Cell::Text(text)),
        },
    };
    match (number, date_unit) {
        (None, _) => Some(Cell::Missing),
        (Some(number), None) => Some(Cell::Number(number)),
        (Some(number), Some(unit)) => {
            let epoch = NaiveDate::from_ymd_opt(1960, 1, 1)?.and_hms_opt(0, 0, 0)?;
            epoch
                .checked_add_signed(TimeDelta::try_milliseconds((number * unit) as i64)?)
                .map(Cell::Date)
        }
    }
}
