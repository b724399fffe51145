//! Columns that name rows or groups of rows, and measure nothing.

use rayon::prelude::*;

use crate::base::{Notice, listed};
use crate::evidence::Observed;
use crate::features::{Feature, Field};
use crate::solve::Task;

/// Fewer different values are as likely to be codes or counts.
const FEWEST_VALUES: usize = 30;
/// A category with more rows than this, on average, is likely to come again.
const SMALL_GROUP: usize = 20;
/// The grades that are looked at.
const MOST_GRADES: usize = 20_000;

/// The graded rows that share a value.
struct Run {
    value: f64,
    count: f64,
    mean: f64,
    /// Of the positions' distances from their mean.
    squares: f64,
}

/// Notes on the features that look like ids, from which a flexible learner would memorise.
pub(super) fn notices(task: &Task) -> Vec<Notice> {
    let observed = task.evidence.observed();
    let by_item = observed.chunk_by(|a, b| a.item == b.item).take(MOST_GRADES);
    let firsts: Vec<&Observed> = by_item.map(|own| &own[0]).collect();
    let names_groups = |runs: &[Run]| task.keys.groups.is_none() && groups_the_grades(runs);
    let suspect = |(field, feature): (&Field, &Feature)| {
        let runs = runs(feature, &firsts).filter(|runs| runs.len() >= FEWEST_VALUES)?;
        let is_number = matches!(feature, Feature::Number(_));
        // A column that stands alone is the feature that was meant.
        let counts_rows = || task.schema.fields.len() > 1 && numbers_the_rows(&runs);
        let is_suspect = match is_number {
            true => is_named_id(&field.name) || counts_rows() || names_groups(&runs),
            false => firsts.len() < SMALL_GROUP * runs.len() && names_groups(&runs),
        };
        is_suspect.then(|| (field.name.clone(), is_number))
    };
    let fields = task.schema.fields.par_iter().zip(&task.features.columns);
    let found: Vec<(String, bool)> = fields.filter_map(suspect).collect();
    let [numbers, categories] = [true, false].map(|is_number| {
        let names = listed(found.iter().filter(|one| one.1 == is_number).map(|one| &one.0));
        Some(names).filter(|names| !names.is_empty())
    });
    let of_numbers = numbers.map(|names| {
        format!(
            "these features look like ids, which say nothing of new items: {names}. Leave them out, \
             and split by one that names groups of rows (--split-by, split_by=)"
        )
    });
    let of_categories = categories.map(|names| {
        format!(
            "these features name small groups of rows with like grades: {names}. If new items will \
             be of other groups, leave them out and split by one (--split-by, split_by=)"
        )
    });
    of_numbers.into_iter().chain(of_categories).map(Notice::note).collect()
}

/// In the order of their whole numbers or categories, unless a cell is neither of those.
fn runs(feature: &Feature, grades: &[&Observed]) -> Option<Vec<Run>> {
    let row = |one: &&Observed| {
        let value = feature.cell(one.item as usize);
        (value.fract() == 0.0).then_some((value, f64::from(one.span.low)))
    };
    let mut rows: Vec<(f64, f64)> = grades.iter().map(row).collect::<Option<_>>()?;
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let run = |same: &[(f64, f64)]| {
        let count = same.len() as f64;
        let mean = same.iter().map(|row| row.1).sum::<f64>() / count;
        let squares = same.iter().map(|row| (row.1 - mean).powi(2)).sum();
        Run { value: same[0].0, count, mean, squares }
    };
    Some(rows.chunk_by(|a, b| a.0 == b.0).map(run).collect())
}

fn is_named_id(name: &str) -> bool {
    let last_word = name.rsplit(|letter: char| !letter.is_alphanumeric()).next();
    last_word.is_some_and(|word| word.eq_ignore_ascii_case("id")) || name.ends_with("Id")
}

/// Whether no value repeats, although they fill much of their range.
fn numbers_the_rows(runs: &[Run]) -> bool {
    let range = runs[runs.len() - 1].value - runs[0].value;
    runs.iter().all(|run| run.count == 1.0) && range < 2.0 * runs.len() as f64
}

/// Whether rows of one value have like grades, while those of the next value are no nearer to them
/// than any others (von Neumann's ratio). A measurement's neighbouring values are alike.
fn groups_the_grades(runs: &[Run]) -> bool {
    /// How many times the variance within a value the steps between values must show.
    const CLEAR: f64 = 3.0;

    let (values, rows) = (runs.len() as f64, runs.iter().map(|run| run.count).sum::<f64>());
    let within = runs.iter().map(|run| run.squares).sum::<f64>() / (rows - values);
    let mean = runs.iter().map(|run| run.mean * run.count).sum::<f64>() / rows;
    let between = runs.iter().map(|run| run.count * (run.mean - mean).powi(2)).sum::<f64>();
    let step = |two: &[Run]| {
        (two[1].mean - two[0].mean).powi(2) / (two[0].count.recip() + two[1].count.recip())
    };
    let steps = runs.windows(2).map(step).sum::<f64>();
    rows >= 1.5 * values && steps > CLEAR * within * values && steps > 0.4 * between
}
