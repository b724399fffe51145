//! Parquet. Each leaf of the schema is a column, or as many columns as its lists are long.

mod file;
mod folder;
mod metadata;
mod values;

use std::fs::File;

use ordinalis::{Error, Result, quoted};
use parquet::file::reader::FileReader;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};
use rayon::prelude::*;

use self::file::{ParquetFile, SharedFile};
pub(super) use self::folder::open_folder;
use self::metadata::{Metadata, RangeIndex};
use self::values::{Decode, decoder};
use super::guard::guarded;
use super::source::{Heading, Opened, Plan, Rows, Source, uneven_list};
use crate::limits::ensure_columns;
use crate::typing::{Cells, Numerals};

const CELLS_AT_ONCE: usize = 1 << 20;

struct Parquet {
    file: ParquetFile,
    leaves: Vec<Leaf>,
    /// The last column, if there is one.
    index: Option<RangeIndex>,
    /// The rows of earlier parts of the table.
    rows_before: u64,
    next_group: usize,
    left_in_group: usize,
    rows_read: u64,
}

struct Leaf {
    name: String,
    descriptor: ColumnDescPtr,
    /// The columns that it fills.
    width: usize,
    /// How many of its integers make a second, if they are durations.
    duration_unit: Option<i64>,
    /// Its place in the current row group, unless it is skipped.
    decoder: Option<Box<dyn Decode>>,
}

pub(super) fn open(file: File, rows_before: u64) -> Result<Opened> {
    let file = guarded(damaged, || SharedFile::open(file).map_err(damaged))?;
    let schema = file.metadata().file_metadata().schema_descr_ptr();
    let metadata = Metadata::of(&file);
    let mut orders = guarded(damaged, || Ok(metadata.orders(&file)))?;
    let (mut headings, mut leaves) = (Vec::new(), Vec::new());
    for (index, descriptor) in schema.columns().iter().enumerate() {
        let name = leaf_name(&schema, index);
        let path = descriptor.path().string();
        let is_list = descriptor.max_rep_level() == 1;
        let width = if is_list { guarded(damaged, || first_list_length(&file, index))? } else { 1 };
        ensure_columns(headings.len() + width)?;
        if is_list {
            headings.extend((0..width).map(|place| Heading::in_list(&name, place)));
        } else {
            headings.push(Heading { order: orders.remove(&path), ..Heading::new(&name) });
        }
        let duration_unit = metadata.duration_unit(&path);
        leaves.push(Leaf {
            name,
            descriptor: descriptor.clone(),
            width,
            duration_unit,
            decoder: None,
        });
    }
    let index = (metadata.range_index(file.metadata().file_metadata().num_rows()))
        .filter(|index| headings.iter().all(|heading| heading.name != index.name));
    headings
        .extend(index.iter().map(|index| Heading { unnamed: true, ..Heading::new(&index.name) }));
    let source = Box::new(Parquet {
        file,
        leaves,
        index,
        rows_before,
        next_group: 0,
        left_in_group: 0,
        rows_read: 0,
    });
    Ok(Opened { headings, numerals: Numerals::LikelyPoint, notices: Vec::new(), source })
}

/// The leaf's path with dots, less the levels that only spell out a list.
fn leaf_name(schema: &SchemaDescriptor, index: usize) -> String {
    let descriptor = schema.column(index);
    let is_filler = |part: &str| {
        descriptor.max_rep_level() > 0
            && ["list", "element", "item", "array", "bag"].contains(&part)
    };
    let parts = descriptor.path().parts().iter().map(|part| part.trim()).enumerate();
    parts
        .filter(|&(depth, part)| depth == 0 || !is_filler(part))
        .map(|(_, part)| part)
        .collect::<Vec<_>>()
        .join(".")
}

fn first_list_length(file: &ParquetFile, leaf: usize) -> Result<usize> {
    let descriptor = file.metadata().file_metadata().schema_descr().column(leaf);
    for group in 0..file.num_row_groups() {
        let mut decoder = decoder(file, group, leaf, None).map_err(damaged)?;
        while let [first, ..] = decoder.decode(1).map_err(damaged)?.definitions.as_slice() {
            if *first >= descriptor.repeated_ancestor_def_level() {
                return Ok(decoder.levels().definitions.len());
            }
        }
    }
    Ok(1)
}

impl Source for Parquet {
    fn read(&mut self, plan: &Plan) -> Result<Vec<Rows>> {
        let mut rows = Rows::new(plan);
        let mut rest = rows.columns.as_mut_slice();
        let mut shares: Vec<_> =
            self.leaves.iter().filter_map(|leaf| rest.split_off_mut(..leaf.width)).collect();
        while self.left_in_group == 0 {
            let Some(group) = self.file.metadata().row_groups().get(self.next_group) else {
                return Ok(Vec::new());
            };
            self.left_in_group = usize::try_from(group.num_rows()).map_err(damaged)?;
            for (index, (leaf, share)) in self.leaves.iter_mut().zip(&shares).enumerate() {
                let wanted = share.iter().any(Option::is_some);
                let unit = leaf.duration_unit.filter(|_| !plan.first_reading);
                let open = || decoder(&self.file, self.next_group, index, unit).map_err(damaged);
                leaf.decoder = wanted.then(|| guarded(damaged, open)).transpose()?;
            }
            self.next_group += 1;
        }
        let count = self.left_in_group.min((CELLS_AT_ONCE / plan.types.len().max(16)).max(1));
        let lines: Vec<u64> = (self.rows_before + self.rows_read + 1..).take(count).collect();
        let results: Vec<_> = (&mut self.leaves, &mut shares)
            .into_par_iter()
            .map(|(leaf, share)| guarded(damaged, || leaf.read(&lines, share)))
            .collect();
        results.into_iter().collect::<Result<()>>()?;
        if let (Some(index), [Some(cells)]) = (&self.index, rest) {
            (self.rows_read..).take(count).for_each(|row| cells.push_integer(index.at(row)));
        }
        self.left_in_group -= count;
        self.rows_read += count as u64;
        rows.lines = lines;
        Ok(vec![rows])
    }
}

impl Leaf {
    fn read(&mut self, lines: &[u64], columns: &mut [Option<Cells>]) -> Result<()> {
        let Some(decoder) = &mut self.decoder else { return Ok(()) };
        if self.descriptor.max_rep_level() > 1 {
            let error = Error::data("it holds lists of lists").in_column(&self.name);
            let flag = format!("flatten it, or use --ignore {}", quoted(&self.name));
            return Err(error.with_hints(flag, "flatten it, or skip the column"));
        }
        decoder.decode(lines.len()).map_err(damaged)?;
        let levels = decoder.levels();
        let mut definitions = levels.definitions.as_slice();
        let mut records = levels.repetitions.chunk_by(|_, &next| next != 0);
        let mut next_value = 0;
        for &line in lines {
            let record = records.next().and_then(|record| definitions.split_off(..record.len()));
            let record = record.ok_or_else(|| damaged("a column ends early"))?;
            let is_absent = record[0] < self.descriptor.repeated_ancestor_def_level();
            if !is_absent && record.len() != self.width {
                return Err(uneven_list(&self.name, line, record.len(), self.width));
            }
            for (place, cells) in columns.iter_mut().enumerate() {
                let has_value = record.get(place) == Some(&self.descriptor.max_def_level());
                match cells {
                    Some(cells) if has_value => decoder.push(next_value, cells),
                    Some(cells) => cells.push_missing(),
                    None => {}
                }
                next_value += usize::from(has_value);
            }
        }
        Ok(())
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::data(format!("it cannot be read as Parquet: {cause}")).with_hint(
        "copy or write the file again; its compression may be Snappy, Zstandard, gzip, LZ4 or none",
    )
}
