//! A folder of Parquet parts, as Dask and Spark write a table.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use ordinalis::{Error, Result, listed, quoted};

use crate::read::source::{Opened, Plan, Rows, Source};
use crate::{Format, unreadable};

struct Parts {
    current: Box<dyn Source>,
    later: std::vec::IntoIter<PathBuf>,
    columns: Vec<String>,
    rows_read: u64,
}

pub(in crate::read) fn open_folder(folder: &Path) -> Result<Opened> {
    let mut later = parts_in(folder)?.into_iter();
    let first = later.next().ok_or_else(|| {
        Error::data("it is a folder without Parquet files").with_hint("name a file")
    })?;
    let first = open_part(&first, 0)?;
    let columns = names_of(&first);
    let source = Box::new(Parts { current: first.source, later, columns, rows_read: 0 });
    Ok(Opened { source, ..first })
}

/// The Parquet files in the order of their names, in which `part.9` comes before `part.10`.
fn parts_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut parts = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let path = entry.map_err(unreadable)?.path();
        let (name, extension) = (file_name(&path), path.extension().unwrap_or_default());
        if name.starts_with(['.', '_']) {
            continue;
        }
        if path.is_dir() {
            return Err(Error::data(format!("it holds another folder, {}", quoted(&name)))
                .with_hint(
                    "write the table without partitioning it by a column, or name one file",
                ));
        }
        if Format::of_extension(&extension.to_string_lossy()) == Some(Format::Parquet) {
            parts.push(path);
        }
    }
    parts.sort_by_cached_key(|path| {
        let name = file_name(path).into_bytes();
        let runs = name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
        runs.map(|run| (run.len(), run.to_vec())).collect::<Vec<_>>()
    });
    Ok(parts)
}

impl Source for Parts {
    fn read(&mut self, plan: &Plan) -> Result<Vec<Rows>> {
        loop {
            let rows = self.current.read(plan)?;
            if !rows.is_empty() {
                self.rows_read += rows.iter().map(|rows| rows.lines.len() as u64).sum::<u64>();
                return Ok(rows);
            }
            let Some(path) = self.later.next() else { return Ok(rows) };
            let part = open_part(&path, self.rows_read)?;
            if names_of(&part) != self.columns {
                return Err(Error::data(format!(
                    "its part {} has the columns {}, but its first part has {}",
                    quoted(&file_name(&path)),
                    listed(names_of(&part)),
                    listed(&self.columns)
                ))
                .with_hint("keep one table in a folder, or name one file"));
            }
            self.current = part.source;
        }
    }
}

fn open_part(path: &Path, rows_before: u64) -> Result<Opened> {
    let opened =
        File::open(path).map_err(unreadable).and_then(|file| super::open(file, rows_before));
    opened.map_err(|error| {
        let fault = format!("its part {}: {}", quoted(&file_name(path)), error.message());
        Error::new(error.kind(), fault).with_hint("copy or write that file again, or remove it")
    })
}

fn names_of(part: &Opened) -> Vec<String> {
    part.headings.iter().map(|heading| heading.name.clone()).collect()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
