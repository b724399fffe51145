//! What Arrow, pandas and Polars record beside the columns, since Parquet has no types for it.

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;
use parquet::column::page::Page;
use parquet::file::reader::FileReader;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{FieldRef, MessageHeaderRef, MessageRef, TimeUnit, TypeRef};
use serde_json::Value;

use super::file::ParquetFile;
use crate::typing::tidy;

/// What cannot be understood is left out: the columns can be read without it.
pub(super) struct Metadata {
    /// By the name of the column.
    arrow: HashMap<String, ArrowType>,
    pandas: Value,
}

enum ArrowType {
    Duration { per_second: i64 },
    Enum(Vec<String>),
}

/// A pandas index of evenly spaced integers, which has no column.
pub(super) struct RangeIndex {
    pub(super) name: String,
    start: i64,
    step: i64,
}

impl RangeIndex {
    pub(super) fn at(&self, row: u64) -> i128 {
        i128::from(self.start) + i128::from(self.step) * i128::from(row)
    }
}

impl Metadata {
    pub(super) fn of(file: &ParquetFile) -> Self {
        let pairs = file.metadata().file_metadata().key_value_metadata();
        let value = |key: &str| pairs?.iter().find(|pair| pair.key == key)?.value.as_deref();
        Self {
            arrow: value("ARROW:schema").and_then(arrow_types).unwrap_or_default(),
            pandas: value("pandas").and_then(|json| json.parse().ok()).unwrap_or_default(),
        }
    }

    /// How many of a column's integers make a second, if they are durations.
    pub(super) fn duration_unit(&self, column: &str) -> Option<i64> {
        match self.arrow.get(column)? {
            ArrowType::Duration { per_second } => Some(*per_second),
            ArrowType::Enum(_) => None,
        }
    }

    /// The index, if it has a name and the file has the rows that it was made for.
    pub(super) fn range_index(&self, rows: i64) -> Option<RangeIndex> {
        let index = &self.pandas["index_columns"][0];
        let [start, stop, step] = ["start", "stop", "step"].map(|key| index[key].as_i64());
        let index = RangeIndex { name: index["name"].as_str()?.into(), start: start?, step: step? };
        let beyond = index.at(rows.try_into().ok()?) - i128::from(stop?);
        (beyond.abs() < i128::from(index.step).abs()).then_some(index)
    }

    /// The categories of each Polars Enum and ordered pandas Categorical of text, lowest first.
    pub(super) fn orders(&self, file: &ParquetFile) -> HashMap<String, Vec<String>> {
        let enums = self.arrow.iter().filter_map(|(name, found)| match found {
            ArrowType::Enum(categories) => Some((name.clone(), categories.clone())),
            ArrowType::Duration { .. } => None,
        });
        let columns = self.pandas["columns"].as_array().into_iter().flatten();
        let ordered = columns.filter(|column| column["metadata"]["ordered"] == true);
        let categoricals = ordered.filter_map(|column| {
            let name = column["field_name"].as_str()?;
            let categories = dictionary(file, name)?;
            (column["metadata"]["num_categories"] == categories.len())
                .then(|| (name.to_owned(), categories))
        });
        enums.chain(categoricals).collect()
    }
}

fn arrow_types(encoded: &str) -> Option<HashMap<String, ArrowType>> {
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    // The message follows its length and, since Arrow 0.15, a marker before that.
    let message = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..)?;
    let header = MessageRef::read_as_root(message).ok()?.header().ok()??;
    let MessageHeaderRef::Schema(schema) = header else { return None };
    let fields = schema.fields().ok()??.into_iter().flatten();
    Some(
        fields.filter_map(|field| Some((field.name().ok()??.into(), arrow_type(field)?))).collect(),
    )
}

fn arrow_type(field: FieldRef) -> Option<ArrowType> {
    if let TypeRef::Duration(duration) = field.type_().ok()?? {
        let per_second = match duration.unit().ok()? {
            TimeUnit::Second => 1,
            TimeUnit::Millisecond => 1_000,
            TimeUnit::Microsecond => 1_000_000,
            TimeUnit::Nanosecond => 1_000_000_000,
        };
        return Some(ArrowType::Duration { per_second });
    }
    let mut pairs = field.custom_metadata().ok()??.into_iter().flatten();
    let pair = pairs.find(|pair| {
        pair.key().ok().flatten().is_some_and(|key| key.starts_with("_PL_ENUM_VALUES"))
    })?;
    // Each category follows its length, as in `3;bad4;good`.
    let (mut rest, mut categories) = (pair.value().ok()??, Vec::new());
    while let Some((length, text)) = rest.split_once(';') {
        let category;
        (category, rest) = text.split_at_checked(length.parse().ok()?)?;
        categories.push(tidy(category).into_owned());
    }
    Some(ArrowType::Enum(categories))
}

/// The texts in a column's first dictionary, where Arrow keeps the categories in their order.
fn dictionary(file: &ParquetFile, column: &str) -> Option<Vec<String>> {
    let metadata = file.metadata().file_metadata();
    let leaves = metadata.schema_descr().columns();
    let leaf = leaves.iter().position(|leaf| leaf.path().parts() == [column])?;
    let is_text = leaves[leaf].physical_type() == parquet::basic::Type::BYTE_ARRAY;
    if !(is_text && metadata.created_by()?.starts_with("parquet-cpp") && file.num_row_groups() > 0)
    {
        return None;
    }
    let mut pages = file.get_row_group(0).ok()?.get_column_page_reader(leaf).ok()?;
    let Page::DictionaryPage { buf, .. } = pages.get_next_page().ok()?? else { return None };
    let (mut rest, mut categories) = (&buf[..], Vec::new());
    while let Some((length, bytes)) = rest.split_first_chunk() {
        let category;
        (category, rest) = bytes.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        categories.push(tidy(str::from_utf8(category).ok()?).into_owned());
    }
    Some(categories)
}
