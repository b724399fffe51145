//! Reading a table: a format's [`Source`] gathers cells, and [`Typing`] makes columns of them.

mod blocks;
mod delimited;
mod format;
mod guard;
mod header;
mod json_lines;
mod labelled;
mod labelling;
mod options;
mod parquet;
mod source;
mod workbook;

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use ordinalis::{
    Error, ErrorKind, FeatureKind, Model, Notice, Origin, Result, Scale, Table, listed, quoted,
};
use rayon::prelude::*;

use format::Input;
pub use options::ReadOptions;
use source::{Heading, Opened, Plan, Rows, Source, folded};

use crate::limits::ensure_columns;
use crate::typing::{ColumnType, DateOrder, DecimalMark, Numerals, Typing};
use crate::unreadable;

/// A table in a file. Say how its columns are to be read, and then read it whole or in batches.
///
/// The format is found from the content. Work runs on the current rayon pool.
pub struct TableReader {
    name: String,
    headings: Vec<Heading>,
    /// The columns that go by each [`folded`] name.
    by_name: HashMap<String, Vec<usize>>,
    declared: Vec<Option<ColumnType>>,
    rest: ColumnType,
    numerals: Numerals,
    date_orders: Vec<Option<DateOrder>>,
    notices: Vec<Notice>,
    source: Box<dyn Source>,
    /// Rows that the source gave and no batch has taken, from row `taken` of the first part.
    waiting: VecDeque<Rows>,
    taken: usize,
    empty_rows: EmptyRows,
    started: bool,
    first_reading: bool,
}

/// Empty rows among the items get one notice, since results no longer line up with the file's rows.
#[derive(Clone, Copy)]
enum EmptyRows {
    None,
    /// The first is on this line, and no item has followed it yet.
    From(u64),
    Reported,
}

impl TableReader {
    /// Opens a file, or a folder of Parquet parts, and reads its column names.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let opened = match path.is_dir() {
            true => parquet::open_folder(path),
            false => (File::open(path).map_err(unreadable))
                .and_then(|file| format::open(Input::File(file), options)),
        };
        Self::start(path.display().to_string(), opened, options)
    }

    /// Like [`open`](Self::open), for a stream that messages call `name`.
    pub fn new(
        name: &str,
        input: impl Read + Send + 'static,
        options: &ReadOptions,
    ) -> Result<Self> {
        Self::start(name.to_owned(), format::open(Input::Stream(Box::new(input)), options), options)
    }

    fn start(name: String, opened: Result<Opened>, options: &ReadOptions) -> Result<Self> {
        let opened =
            opened.and_then(|opened| ensure_columns(opened.headings.len()).map(|()| opened));
        let Opened { headings, numerals, mut notices, source } =
            opened.map_err(|error| error.in_source(&name))?;
        if options.decimal.is_none() && numerals == Numerals::Known(DecimalMark::Comma) {
            notices.push(Notice::note("its numbers are read with a decimal comma"));
        }
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (index, heading) in headings.iter().enumerate() {
            for name in heading.list.iter().chain([&heading.name]) {
                by_name.entry(folded(name)).or_default().push(index);
            }
        }
        Ok(Self {
            name,
            by_name,
            declared: vec![None; headings.len()],
            rest: ColumnType::Infer,
            numerals: options.decimal.map_or(numerals, Numerals::Known),
            date_orders: vec![options.dates; headings.len()],
            headings,
            notices,
            source,
            waiting: VecDeque::new(),
            taken: 0,
            empty_rows: EmptyRows::None,
            started: false,
            first_reading: false,
        })
    }

    /// Whether there is a column of this name, in any spelling, that [`read_as`](Self::read_as)
    /// has not been told of.
    pub fn has_undeclared(&self, name: &str) -> bool {
        self.find(name).is_ok_and(|found| found.iter().all(|&index| self.declared[index].is_none()))
    }

    /// Says how one column, or every place of a list column, is read. The file may have the name in
    /// another letter case, or with spaces for underscores; the table has it as given here.
    pub fn read_as(&mut self, name: &str, column_type: ColumnType) -> Result<()> {
        assert!(!self.started, "columns are declared before the first row is read");
        for index in self.find(name)? {
            if self.declared[index].as_ref().is_some_and(|earlier| *earlier != column_type) {
                return Err(Error::setting(format!("column {} is given two roles", quoted(name)))
                    .with_hint("name it in one option only"));
            }
            self.declared[index] = Some(column_type.clone());
            let heading = &mut self.headings[index];
            if folded(&heading.name) == folded(name) {
                name.clone_into(&mut heading.name);
            }
        }
        Ok(())
    }

    /// Says how the columns are read that [`read_as`](Self::read_as) is not told of.
    pub fn read_rest_as(&mut self, column_type: ColumnType) {
        assert!(!self.started, "columns are declared before the first row is read");
        self.rest = column_type;
    }

    /// Has a model's features read as they were in its fit, and no other column.
    pub fn read_features_of(&mut self, model: &Model) -> Result<()> {
        self.read_rest_as(ColumnType::Skip);
        self.first_reading = model.has_first_reading();
        model.settings().missing_codes.iter().for_each(|codes| self.omit_codes(codes));
        let mut absent = model.group_columns();
        absent.retain(|group| !self.has_undeclared(group));
        for (name, kind) in model.features() {
            // All of a list's places, so that a longer one is noticed.
            if kind == FeatureKind::Vectors && self.has_undeclared(name) {
                self.read_as(name, ColumnType::Number)?;
            }
        }
        let mut read = model.columns().filter(|(name, _)| !absent.contains(name));
        read.try_for_each(|(name, kind)| self.read_as(name, kind.into()))
    }

    /// The names of the columns.
    #[doc(hidden)]
    pub fn names(&self) -> Vec<String> {
        self.headings.iter().map(|heading| heading.name.clone()).collect()
    }

    /// The scale of a column whose type orders its categories, or whose codes have labels.
    #[doc(hidden)]
    pub fn scale_of(&self, name: &str) -> Option<Scale> {
        let heading = &self.headings[*self.find(name).ok()?.first()?];
        match &heading.labels {
            Some(labels) => labels.scale(),
            None => Scale::new(heading.order.as_ref()?).ok(),
        }
    }

    /// Reads all remaining rows.
    pub fn read_all(&mut self) -> Result<Table<'static>> {
        self.read(usize::MAX).map_err(|error| error.in_source(&self.name))
    }

    /// Reads the next `rows` rows, or `None` after the last. A file without rows gives one empty
    /// batch. Types that are left to [`ColumnType::Infer`] may differ between batches.
    pub fn next_batch(&mut self, rows: usize) -> Result<Option<Table<'static>>> {
        let first = !self.started;
        let batch = self.read(rows.max(1)).map_err(|error| error.in_source(&self.name))?;
        Ok((first || batch.rows() > 0).then_some(batch))
    }

    /// What the reader has had to decide since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        let mut notices = std::mem::take(&mut self.notices);
        notices
            .iter_mut()
            .for_each(|notice| notice.message = format!("{}: {}", self.name, notice.message));
        notices
    }

    /// The columns that have exactly this name or else, if it means only one, another spelling of it.
    fn find(&self, name: &str) -> Result<Vec<usize>> {
        let alike = self.by_name.get(&folded(name)).map_or(&[][..], Vec::as_slice);
        let spellings =
            |index: usize| self.headings[index].list.iter().chain([&self.headings[index].name]);
        let mut exact: Vec<usize> = alike
            .iter()
            .copied()
            .filter(|&index| spellings(index).any(|one| one == name))
            .collect();
        // The file's own "column 1" comes before the first column that only we call so.
        let is_named = |index: &usize| !self.headings[*index].unnamed;
        if exact.iter().any(is_named) {
            exact.retain(is_named);
        }
        if !exact.is_empty() {
            return Ok(exact);
        }
        let list = |index: &usize| &self.headings[*index].list;
        if let [first, rest @ ..] = alike
            && rest.iter().all(|other| list(first).is_some() && list(other) == list(first))
        {
            return Ok(alike.to_vec());
        }
        let hint = format!(
            "its columns are {}",
            listed(self.headings.iter().map(|heading| &heading.name))
        );
        Err(Error::data(format!("there is no column {}", quoted(name)))
            .in_source(&self.name)
            .with_hint(hint))
    }

    fn plan(&self) -> Plan {
        let column_type = |(heading, declared): (&Heading, &Option<ColumnType>)| match declared {
            Some(declared) => declared.clone(),
            None if heading.unnamed => ColumnType::Skip,
            None if self.rest == ColumnType::Infer => labelling::inferred(heading.labels.as_ref()),
            None => self.rest.clone(),
        };
        let types = self.headings.iter().zip(&self.declared).map(column_type).collect();
        Plan {
            types,
            numerals: self.numerals,
            skips_rest: self.rest == ColumnType::Skip,
            first_reading: self.first_reading,
        }
    }

    fn read(&mut self, most: usize) -> Result<Table<'static>> {
        let plan = self.plan();
        if !std::mem::replace(&mut self.started, true) {
            self.note_labels(&plan.types);
        }
        let Rows { lines, columns, .. } = self.gather(&plan, most)?;
        let settled: Vec<_> = (columns, &self.headings, &plan.types, &mut self.date_orders)
            .into_par_iter()
            .filter_map(|(cells, heading, column_type, date_order)| {
                let typing = Typing {
                    name: &heading.name,
                    lines: &lines,
                    numerals: plan.numerals,
                    date_order,
                };
                let settled = typing.settle(cells?, column_type);
                Some(settled.map(|(column, notice)| match &heading.labels {
                    Some(labels)
                        if !matches!(column_type, ColumnType::Infer | ColumnType::Number) =>
                    {
                        (labels.apply(&column, column_type), notice)
                    }
                    _ if heading.list.is_some() => (column.in_list(), notice),
                    _ => (column, notice),
                }))
            })
            .collect();
        let (columns, notices): (Vec<_>, Vec<_>) = settled.into_iter().collect::<Result<_>>()?;
        self.notices.extend(notices.into_iter().flatten());
        let table = if columns.is_empty() {
            Table::without_columns(lines.len())?
        } else {
            Table::new(columns)?
        };
        Ok(table.with_origin(Origin::file(&self.name, lines)))
    }

    fn note_empty_rows(&mut self, part: &Rows) {
        if let (EmptyRows::None, Some(line)) = (self.empty_rows, part.first_empty) {
            self.empty_rows = EmptyRows::From(line);
        }
        if let EmptyRows::From(line) = self.empty_rows
            && part.lines.last() > Some(&line)
        {
            let message = format!("rows of empty cells are skipped; the first is on line {line}");
            self.notices.push(Notice::note(message));
            self.empty_rows = EmptyRows::Reported;
        }
    }

    /// Joins the source's parts until there are `most` rows or no more.
    fn gather(&mut self, plan: &Plan, most: usize) -> Result<Rows> {
        let no_memory = |_| Error::new(ErrorKind::Io, "the table does not fit in memory");
        let mut rows = Rows::new(plan);
        while rows.lines.len() < most {
            if self.waiting.is_empty() {
                let parts = self.source.read(plan)?;
                parts.iter().for_each(|part| self.note_empty_rows(part));
                self.waiting = parts.into();
            }
            let Some(part) = self.waiting.front() else { break };
            let range = self.taken
                ..part.lines.len().min(self.taken.saturating_add(most - rows.lines.len()));
            rows.lines.try_reserve(range.len()).map_err(no_memory)?;
            rows.lines.extend(&part.lines[range.clone()]);
            (&mut rows.columns, &part.columns)
                .into_par_iter()
                .filter_map(|(cells, more)| cells.as_mut().zip(more.as_ref()))
                .try_for_each(|(cells, more)| cells.extend_from(more, range.clone()))
                .map_err(no_memory)?;
            self.taken = range.end;
            if self.taken == part.lines.len() {
                self.waiting.pop_front();
                self.taken = 0;
            }
        }
        Ok(rows)
    }
}
