//! Results as Parquet.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::{Field, Values};

/// Holds the output until the first batch gives the schema.
pub(super) struct ParquetWriter<W: Write + Send> {
    output: Option<W>,
    file: Option<SerializedFileWriter<W>>,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub(super) fn new(output: W) -> Self {
        Self { output: Some(output), file: None }
    }

    pub(super) fn write(&mut self, fields: &[Field]) -> io::Result<()> {
        self.write_row_group(fields).map_err(io_error)
    }

    pub(super) fn finish(self) -> io::Result<W> {
        match self.file {
            Some(file) => file.into_inner().map_err(io_error),
            None => self.output.ok_or_else(|| io::Error::other("an earlier write failed")),
        }
    }

    fn write_row_group(&mut self, fields: &[Field]) -> Result<()> {
        let columns: Vec<_> = fields.iter().map(|field| field.values.labelled(true)).collect();
        if let Some(output) = self.output.take() {
            let types =
                fields.iter().zip(&columns).map(|(field, values)| column_type(&field.name, values));
            let schema = Type::group_type_builder("schema")
                .with_fields(types.collect::<Result<_>>()?)
                .build()?;
            let properties = WriterProperties::builder()
                .set_compression(Compression::SNAPPY)
                .set_dictionary_enabled(false);
            self.file =
                Some(SerializedFileWriter::new(output, schema.into(), properties.build().into())?);
        }
        let missing = |what: &str| ParquetError::General(what.to_owned());
        let mut group = self
            .file
            .as_mut()
            .ok_or_else(|| missing("an earlier write failed"))?
            .next_row_group()?;
        for values in &columns {
            let mut column =
                group.next_column()?.ok_or_else(|| missing("the batches have different fields"))?;
            match &**values {
                Values::Text(text) => {
                    let text: Vec<ByteArray> =
                        text.iter().map(|cell| ByteArray::from(&**cell)).collect();
                    column.typed::<ByteArrayType>().write_batch(&text, None, None)?
                }
                Values::Numbers(numbers) => {
                    column.typed::<DoubleType>().write_batch(numbers, None, None)?
                }
                Values::Integers(integers) => {
                    column.typed::<Int64Type>().write_batch(integers, None, None)?
                }
                Values::Grades(..) => unreachable!("grades were replaced by their labels"),
            };
            column.close()?;
        }
        group.close().map(drop)
    }
}

fn column_type(name: &str, values: &Values) -> Result<Arc<Type>> {
    let (physical, logical) = match values {
        Values::Numbers(_) => (Physical::DOUBLE, None),
        Values::Integers(_) => (Physical::INT64, None),
        Values::Text(_) | Values::Grades(..) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let builder = Type::primitive_type_builder(name, physical).with_logical_type(logical);
    builder.with_repetition(Repetition::REQUIRED).build().map(Arc::new)
}

/// Unwraps a failed write, so that callers can tell a closed pipe from a full disk.
fn io_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => {
            cause.downcast().map_or_else(io::Error::other, |cause| *cause)
        }
        other => io::Error::other(other),
    }
}
