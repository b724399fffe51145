//! Whether the graded items could be a random sample.

use rayon::prelude::*;

use super::Outcome;
use crate::base::{Notice, listed, quoted};
use crate::data::{Column, Dataset};

/// A random sample is doubted at most so often.
const LEVEL: f64 = 0.001;

/// The groups, if they were plainly sampled at different rates and each has grades to stand for it.
pub(super) fn strata<'g>(
    by: Option<(&str, &'g [Vec<usize>])>,
    outcome: &Outcome,
    notices: &mut Vec<Notice>,
) -> Option<&'g [Vec<usize>]> {
    let (name, groups) = by?;
    if !RateTest::of(groups, outcome).is_significant(groups.len()) {
        return None;
    }
    let start = format!("the groups of {} were graded at different rates", quoted(name));
    let is_covered = groups.iter().all(|group| group.is_empty() || outcome.graded(group) > 0);
    notices.push(match is_covered {
        true => Notice::note(format!("{start}, so the overall figure weighs each by its size")),
        false => Notice::warning(format!(
            "{start}, and some not at all, so the overall figure may be biased"
        )),
    });
    is_covered.then_some(groups)
}

/// A warning if, within the strata, the graded items differ from the others in a feature or in their
/// predictions.
pub(super) fn warning(
    data: &Dataset,
    predictions: &[f64],
    strata: &[Vec<usize>],
    outcome: &Outcome,
) -> Option<Notice> {
    let predicted = Column::numbers("", predictions);
    let columns: Vec<&Column> = data.items.columns().iter().chain([&predicted]).collect();
    let test = |column: &&Column| {
        let classes = classes(column);
        let of_stratum = |stratum: &Vec<usize>| {
            let mut items = stratum.clone();
            items.sort_by_key(|&item| classes[item]);
            let parts: Vec<_> = items.chunk_by(|&a, &b| classes[a] == classes[b]).collect();
            RateTest::of(&parts, outcome)
        };
        strata.iter().map(of_stratum).fold(RateTest::default(), RateTest::with)
    };
    let found: Vec<RateTest> = columns.par_iter().map(test).collect();
    let tests = found.iter().map(|one| one.tests).sum();
    let (of_predictions, of_features) = found.split_last()?;
    let differing = columns.iter().zip(of_features).filter(|(_, one)| one.is_significant(tests));
    let differing = match listed(differing.map(|(column, _)| column.name())) {
        names if !names.is_empty() => names,
        _ if of_predictions.is_significant(tests) => {
            "the grades that the cheap evidence predicts".into()
        }
        _ => return None,
    };
    Some(Notice::warning(format!(
        "the graded items are not a random sample: they differ from the others in {differing}. The \
         estimate may be biased, and its interval does not allow for that"
    )))
}

/// Each row's category or, for a number, its third of the column.
fn classes(column: &Column) -> Vec<u32> {
    let Some(numbers) = column.as_given_numbers() else { return column.as_text().codes.clone() };
    let mut sorted: Vec<f64> = numbers.iter().filter(|number| !number.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let cuts =
        [1, 2].map(|third| sorted.get(third * sorted.len() / 3).copied().unwrap_or_default());
    // A value that many rows share is a class of its own.
    let class = |number: f64| match number.is_nan() {
        true => u32::MAX,
        false => cuts.iter().map(|&cut| u32::from(number >= cut) + u32::from(number > cut)).sum(),
    };
    numbers.iter().map(class).collect()
}

/// The strongest sign, among so many tests, that some class was graded at a rate of its own.
#[derive(Clone, Copy, Default)]
struct RateTest {
    /// The log likelihood ratio.
    nats: f64,
    tests: usize,
}

impl RateTest {
    fn of(classes: &[impl AsRef<[usize]>], outcome: &Outcome) -> Self {
        let tally = |class: &[usize]| [outcome.graded(class) as f64, class.len() as f64];
        let tallies: Vec<_> = classes.iter().map(|class| tally(class.as_ref())).collect();
        let all = tallies.iter().fold([0.0; 2], |sum, one| [sum[0] + one[0], sum[1] + one[1]]);
        let fit = |[graded, items]: [f64; 2]| -> f64 {
            let counts = [graded, items - graded].into_iter().filter(|&count| count > 0.0);
            counts.map(|count| count * (count / items).ln()).sum()
        };
        let nats = |&one: &[f64; 2]| fit(one) + fit([all[0] - one[0], all[1] - one[1]]) - fit(all);
        Self { nats: tallies.iter().map(nats).fold(0.0, f64::max), tests: classes.len() }
    }

    fn with(self, other: Self) -> Self {
        Self { nats: self.nats.max(other.nats), tests: self.tests + other.tests }
    }

    /// By Chernoff's bound, which holds for rare classes too, with Bonferroni's correction.
    fn is_significant(self, tests: usize) -> bool {
        self.nats > (tests as f64 / LEVEL).ln()
    }
}
