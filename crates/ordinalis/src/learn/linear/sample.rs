//! The rows that a fit uses: all of them, or those without missing cells.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::{LinearSettings, MissingCells, Penalty};
use crate::data::{Feature, Features, MISSING};
use crate::error::{Error, Result};
use crate::evidence::Evidence;
use crate::learn::Task;
use crate::learn::encoding::{Encoding, Part};
use crate::message::{Notice, counted, listed};

/// How much evidence a fit used. Two fits can be compared only if these are equal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Sample {
    pub(super) rows: usize,
    pub(super) dropped: usize,
    /// The weight of the grades plus the number of votes.
    pub(super) observations: f64,
    /// The sum of the grades' weighted positions, which tells other grades of as many rows apart.
    checksum: f64,
}

impl Sample {
    pub(super) fn new(used: &Evidence, all: &Evidence) -> Self {
        let rows = used.known_items().len();
        let (weight, checksum) =
            used.observed.iter().fold((0.0, 0.0), |(weight, checksum), one| {
                (weight + one.weight, checksum + one.weight * one.span.middle())
            });
        Self {
            rows,
            dropped: if std::ptr::eq(used, all) { 0 } else { all.known_items().len() - rows },
            observations: weight + used.pairs.counts.iter().flatten().sum::<f64>(),
            checksum,
        }
    }

    pub(super) fn matches(&self, other: &Self) -> bool {
        let close = |a: f64, b: f64| (a - b).abs() <= 1e-9 * a.abs();
        close(self.observations, other.observations) && close(self.checksum, other.checksum)
    }
}

/// The evidence that a fit uses. `terms` has the features of the plan, and `table` the table's own.
pub(super) fn usable<'e>(
    settings: &LinearSettings,
    plan: &Plan,
    (table, terms): (&Task, &Task<'e>),
    encoding: &Encoding,
    notices: &mut Vec<Notice>,
) -> Result<Cow<'e, Evidence>> {
    /// Dropping more than this share would leave too little to stand for the rest.
    const MOST_DROPPED: f64 = 0.5;

    let gaps =
        encoding.terms.iter().filter(|term| term.part == Part::Missing).map(|term| term.feature);
    // No term could stand in for a missing offset or group.
    let (offsets, gaps): (Vec<usize>, Vec<usize>) =
        gaps.partition(|feature| plan.offsets.contains(feature));
    let name = |task: &Task, feature: usize| task.schema.fields[feature].name.clone();
    let mut names: Vec<String> = offsets.iter().map(|&feature| name(terms, feature)).collect();
    let mut evidence = complete(Cow::Borrowed(terms.evidence), terms.features, &offsets);
    if let Some(group) =
        plan.group.filter(|&group| categories(table.features, group).0.contains(&MISSING))
    {
        evidence = complete(evidence, table.features, &[group]);
        names.push(name(table, group));
    }
    let unpenalised = settings.penalty == Penalty::Fixed(0.0);
    if !gaps.is_empty()
        && settings.missing.map_or(unpenalised, |missing| missing == MissingCells::Drop)
    {
        let whole = complete(Cow::Borrowed(&*evidence), terms.features, &gaps).into_owned();
        if settings.missing.is_some() || represents(&whole, &evidence, 1.0 - MOST_DROPPED) {
            names.extend(gaps.iter().map(|&feature| name(terms, feature)));
            evidence = Cow::Owned(whole);
        } else {
            notices.push(Notice::warning(
                "dropping the rows with missing cells would lose a grade or most of the data, so they were kept, \
                 which can bias the estimates; set missing to \"drop\" or \"indicator\" to choose",
            ));
        }
    }
    if let Cow::Owned(kept) = &evidence {
        let dropped = counted(Sample::new(kept, terms.evidence).dropped, "row");
        let first = kept.observed.first().map(|one| one.span);
        if !kept.has_votes() && kept.observed.iter().all(|one| Some(one.span) == first) {
            return Err(Error::data(format!(
                "without the {dropped} with missing cells, one grade or none is left"
            ))
            .with_hint(format!("fill in or leave out {}", listed(names))));
        }
        notices.push(Notice::note(format!(
            "dropped {dropped} with missing cells in {}; for new items such a cell is its column's mean",
            listed(names)
        )));
    }
    Ok(evidence)
}

/// The evidence about the items that have a cell in each of these features.
fn complete<'e>(
    evidence: Cow<'e, Evidence>,
    features: &Features,
    required: &[usize],
) -> Cow<'e, Evidence> {
    let is_complete = |item: usize| {
        required.iter().all(|&feature| match &features.columns[feature] {
            Feature::Number(numbers) => !numbers.get(item).is_nan(),
            Feature::Category { codes, .. } => codes[item] != MISSING,
            Feature::Sparse(_) => true,
        })
    };
    if required.is_empty() {
        return evidence;
    }
    Cow::Owned(evidence.filter(is_complete, |left, right| is_complete(left) && is_complete(right)))
}

/// Whether part of the evidence has every grade that the whole has, and this share of its grades and
/// of its pairs.
fn represents(part: &Evidence, whole: &Evidence, share: f64) -> bool {
    let ends = |evidence: &Evidence| {
        let mut seen = vec![false; whole.grades];
        for one in &evidence.observed {
            (seen[usize::from(one.span.low)], seen[usize::from(one.span.high)]) = (true, true);
        }
        seen
    };
    let keeps =
        |kept: usize, all: usize| kept as f64 >= share * all as f64 && (kept > 0) == (all > 0);
    ends(part) == ends(whole)
        && keeps(part.observed.len(), whole.observed.len())
        && keeps(part.pairs.len(), whole.pairs.len())
}

/// The codes of a feature of categories, and how many levels it has.
pub(super) fn categories<'f>(features: &'f Features, feature: usize) -> (&'f [u32], usize) {
    match &features.columns[feature] {
        Feature::Category { codes, levels } => (codes, *levels),
        _ => unreachable!("groups and clusters are declared to be categories"),
    }
}
