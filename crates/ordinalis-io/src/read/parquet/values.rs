//! Parquet's types as cells.

use chrono::DateTime;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::Result;
use parquet::file::reader::FileReader;
use parquet::schema::types::ColumnDescriptor;

use super::file::ParquetFile;
use crate::typing::Cells;

const SECONDS_A_DAY: i64 = 86_400;

/// Reads one leaf of one row group, whatever its type.
pub(super) trait Decode: Send {
    /// Decodes up to `rows` more rows.
    fn decode(&mut self, rows: usize) -> Result<&Levels>;

    fn levels(&self) -> &Levels;

    /// Adds one of the values, not counting nulls, of the latest rows.
    fn push(&self, index: usize, cells: &mut Cells);
}

/// For each value or null, how deep it is defined and whether it continues a list.
#[derive(Default)]
pub(super) struct Levels {
    pub(super) definitions: Vec<i16>,
    pub(super) repetitions: Vec<i16>,
}

struct Decoder<T: DataType> {
    reader: ColumnReaderImpl<T>,
    logical: Logical,
    push: fn(&T::T, Logical, &mut Cells),
    levels: Levels,
    values: Vec<T::T>,
}

/// What the stored integers or bytes stand for.
#[derive(Clone, Copy, PartialEq)]
enum Logical {
    Plain,
    Unsigned,
    Decimal {
        scale: i32,
    },
    Date,
    Timestamp {
        per_second: i64,
    },
    /// A time of day, or a duration.
    Time {
        per_second: i64,
    },
    Half,
    Uuid,
}

/// With a `duration_unit`, so many of the integers make a second.
pub(super) fn decoder(
    file: &ParquetFile,
    group: usize,
    leaf: usize,
    duration_unit: Option<i64>,
) -> Result<Box<dyn Decode>> {
    fn boxed<T: DataType>(
        reader: ColumnReaderImpl<T>,
        logical: Logical,
        push: fn(&T::T, Logical, &mut Cells),
    ) -> Box<dyn Decode> {
        Box::new(Decoder { reader, logical, push, levels: Levels::default(), values: Vec::new() })
    }
    let logical = Logical::of(&file.metadata().file_metadata().schema_descr().column(leaf));
    let logical = duration_unit.map_or(logical, |per_second| Logical::Time { per_second });
    Ok(match file.get_row_group(group)?.get_column_reader(leaf)? {
        ColumnReader::BoolColumnReader(reader) => {
            boxed(reader, logical, |&value, _, cells| cells.push_bool(value))
        }
        ColumnReader::FloatColumnReader(reader) => {
            boxed(reader, logical, |&value, _, cells| cells.push_number(value.into()))
        }
        ColumnReader::DoubleColumnReader(reader) => {
            boxed(reader, logical, |&value, _, cells| cells.push_number(value))
        }
        ColumnReader::Int32ColumnReader(reader) => {
            boxed(reader, logical, |&value, logical, cells| match logical {
                Logical::Unsigned => cells.push_integer(value.cast_unsigned().into()),
                _ => push_integer(value.into(), logical, cells),
            })
        }
        ColumnReader::Int64ColumnReader(reader) => {
            boxed(reader, logical, |&value, logical, cells| push_integer(value, logical, cells))
        }
        ColumnReader::Int96ColumnReader(reader) => {
            boxed(reader, Logical::Timestamp { per_second: 1_000_000 }, |value, logical, cells| {
                push_integer(value.to_micros(), logical, cells)
            })
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            boxed(reader, logical, |value, logical, cells| push_bytes(value.data(), logical, cells))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            boxed(reader, logical, |value, logical, cells| push_bytes(value.data(), logical, cells))
        }
    })
}

impl<T: DataType> Decode for Decoder<T> {
    fn decode(&mut self, rows: usize) -> Result<&Levels> {
        let Levels { definitions, repetitions } = &mut self.levels;
        definitions.clear();
        repetitions.clear();
        self.values.clear();
        let (_, _, levels) = self.reader.read_records(
            rows,
            Some(definitions),
            Some(repetitions),
            &mut self.values,
        )?;
        // Levels that can only be zero are not stored.
        definitions.resize(levels, 0);
        repetitions.resize(levels, 0);
        Ok(&self.levels)
    }

    fn levels(&self) -> &Levels {
        &self.levels
    }

    fn push(&self, index: usize, cells: &mut Cells) {
        (self.push)(&self.values[index], self.logical, cells);
    }
}

impl Logical {
    fn of(column: &ColumnDescriptor) -> Self {
        let per_second = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => 1_000_000_000,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(timestamp)), _) => {
                Self::Timestamp { per_second: per_second(&timestamp.unit) }
            }
            (Some(LogicalType::Time(time)), _) => Self::Time { per_second: per_second(&time.unit) },
            (Some(LogicalType::Float16), _) => Self::Half,
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (_, ConvertedType::TIMESTAMP_MILLIS) => Self::Timestamp { per_second: 1_000 },
            (_, ConvertedType::TIMESTAMP_MICROS) => Self::Timestamp { per_second: 1_000_000 },
            (_, ConvertedType::DATE) => Self::Date,
            (_, ConvertedType::DECIMAL) => Self::Decimal { scale: column.type_scale() },
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        }
    }
}

fn push_integer(value: i64, logical: Logical, cells: &mut Cells) {
    let mut push_date =
        |seconds, nanoseconds: i64| match DateTime::from_timestamp(seconds, nanoseconds as u32) {
            Some(date) => cells.push_date(date.naive_utc()),
            None => cells.push_integer(value.into()),
        };
    match logical {
        Logical::Date => push_date(value.saturating_mul(SECONDS_A_DAY), 0),
        Logical::Timestamp { per_second } => {
            push_date(
                value.div_euclid(per_second),
                value.rem_euclid(per_second) * (1_000_000_000 / per_second),
            );
        }
        Logical::Time { per_second } => {
            cells.push_number(value as f64 / (per_second * SECONDS_A_DAY) as f64)
        }
        Logical::Decimal { scale } => push_decimal(value.into(), scale, cells),
        Logical::Unsigned => cells.push_integer(value.cast_unsigned().into()),
        _ => cells.push_integer(value.into()),
    }
}

fn push_decimal(digits: i128, scale: i32, cells: &mut Cells) {
    if scale == 0 {
        cells.push_integer(digits);
    } else {
        // Through text, since dividing by a power of ten would round twice.
        cells.push_number(format!("{digits}e-{scale}").parse().unwrap_or(f64::NAN));
    }
}

fn push_bytes(bytes: &[u8], logical: Logical, cells: &mut Cells) {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    match (logical, bytes) {
        (Logical::Half, &[low, high]) => {
            cells.push_number(half::f16::from_le_bytes([low, high]).into())
        }
        (Logical::Decimal { scale }, [first, rest @ ..]) => {
            let digits = rest.iter().fold(i128::from(first.cast_signed()), |digits, &byte| {
                digits.saturating_mul(256).saturating_add(byte.into())
            });
            push_decimal(digits, scale, cells);
        }
        (Logical::Uuid, _) if bytes.len() == 16 => {
            cells.push_text(
                &[0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-"),
            );
        }
        _ => match str::from_utf8(bytes) {
            Ok(text) => cells.push_text(text),
            Err(_) => cells.push_text(&hex(bytes)),
        },
    }
}
