//! Checking the codes for "no answer" that were given, and finding those that were not.

use std::borrow::Cow;
use std::collections::BTreeSet;

use ordinalis::{
    Caller, Column, Error, MissingCodes, Notice, Result, counted, folded, listed, quoted,
};

use super::DatasetBuilder;

/// A feature is searched in an even sample of about so many rows, which costs a fit no time.
const SAMPLE_ROWS: usize = 4096;
const MOST_COLUMNS_NAMED: usize = 10;

impl DatasetBuilder<'_> {
    /// Before a fit: refuses codes that cannot be meant, says where the others were found, and warns
    /// of numbers that look like further ones.
    pub fn check_codes(&self, caller: Caller) -> Result<Vec<Notice>> {
        self.ensure_coded_columns()?;
        let grade_codes = self.grade_codes();
        let is_code =
            |label: &&String| label.parse().is_ok_and(|grade| grade_codes.contains(&grade));
        if let Some(grade) = self.scale.iter().flat_map(|scale| scale.labels()).find(is_code) {
            return Err(Error::setting(format!(
                "{grade} is both a missing code and a grade on the scale"
            ))
            .with_hint("take it off the scale, or give the codes by column"));
        }
        let (mut coded, mut suspected) = (Vec::new(), Vec::new());
        let searches = self.missing_codes != Some(MissingCodes::NONE);
        let mut check = |name: &str, column: &Column, step: Option<usize>| {
            let answers = column.without_codes(&self.codes_of(name));
            if matches!(answers, Cow::Owned(_)) {
                coded.push(name.to_owned());
            }
            let found = step.filter(|_| searches).map(|step| suspects(&answers, step));
            suspected.extend(
                found.filter(|found| !found.is_empty()).map(|found| (name.to_owned(), found)),
            );
        };
        let grades = self.grades.iter().flat_map(|table| table.columns());
        let ratings = self.ratings.iter().flat_map(|rated| rated.table.columns());
        for column in grades.chain(ratings.filter(|column| folded(column.name()) == "grade")) {
            // A declared scale refuses any other grade.
            check(self.grade_name(), column, self.scale.is_none().then_some(1));
        }
        for column in self.items.columns() {
            check(column.name(), column, Some(column.rows().div_ceil(SAMPLE_ROWS).max(1)));
        }
        coded.dedup();
        let note = (!coded.is_empty()).then(|| {
            Notice::note(format!("codes for no answer count as missing in {}", listed(coded)))
        });
        Ok(note.into_iter().chain(warning(&suspected, caller)).collect())
    }

    /// The numbers that stand for no grade.
    pub fn grade_codes(&self) -> Vec<f64> {
        self.codes_of(self.grade_name())
    }

    fn grade_name(&self) -> &str {
        self.grade_name.as_deref().unwrap_or("grade")
    }

    fn codes_of(&self, column: &str) -> Vec<f64> {
        self.missing_codes.as_ref().map(|codes| codes.of(column, &self.items)).unwrap_or_default()
    }

    fn ensure_coded_columns(&self) -> Result<()> {
        let Some(MissingCodes::ByColumn(by_column)) = &self.missing_codes else { return Ok(()) };
        let columns =
            || [self.grade_name()].into_iter().chain(self.items.columns().iter().map(Column::name));
        let known: BTreeSet<_> =
            columns().chain([MissingCodes::EVERY_COLUMN]).map(folded).collect();
        by_column.keys().find(|name| !known.contains(&folded(name))).map_or(Ok(()), |name| {
            Err(Error::setting(format!(
                "there are missing codes for {}, which is no feature",
                quoted(name)
            ))
            .with_hint(format!("the grades and the features are {}", listed(columns()))))
        })
    }
}

/// The usual codes in every `step`-th row that stand apart from the other numbers: below zero where
/// none of those is, or further from them than their range is wide.
fn suspects(column: &Column, step: usize) -> BTreeSet<i32> {
    let (mut usual, mut low, mut high) = (BTreeSet::new(), f64::INFINITY, f64::NEG_INFINITY);
    for number in (0..column.rows()).step_by(step).filter_map(|row| column.number(row)) {
        if MissingCodes::is_usual(number) {
            usual.insert(number as i32);
        } else {
            (low, high) = (low.min(number), high.max(number));
        }
    }
    usual.retain(|&code| {
        let gap = (low - f64::from(code)).max(f64::from(code) - high);
        low < high && (code < 0 && low >= 0.0 || gap > high - low)
    });
    usual
}

fn warning(suspected: &[(String, BTreeSet<i32>)], caller: Caller) -> Option<Notice> {
    let joined =
        |codes: &BTreeSet<i32>, by| Vec::from_iter(codes.iter().map(i32::to_string)).join(by);
    let named = suspected.iter().take(MOST_COLUMNS_NAMED);
    let mut places: Vec<_> =
        named.map(|(name, codes)| format!("{} in {}", joined(codes, ", "), quoted(name))).collect();
    if suspected.len() > places.len() {
        places.push(counted(suspected.len() - places.len(), "further column"));
    }
    let all: BTreeSet<i32> = suspected.iter().flat_map(|(_, codes)| codes).copied().collect();
    let (fix, none) = match caller {
        Caller::CommandLine => {
            (format!("--missing-codes {}", joined(&all, ",")), "--missing-codes none")
        }
        _ => (format!("missing_codes=[{}]", joined(&all, ", ")), "missing_codes=[]"),
    };
    (!all.is_empty()).then(|| {
        Notice::warning(format!(
            "these look like codes for no answer, but are read as values: {}. If they are codes, give {fix}; if not, {none}",
            places.join("; ")
        ))
    })
}
