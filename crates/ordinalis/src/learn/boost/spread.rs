//! How a feature's values are spread: all that its bins are made from.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::data::MISSING;
use crate::features::Feature;
use crate::num::{Merge, spread_evenly};
use crate::remote::{PartitionRows, Question};

/// The rows that the edges of a long table's bins are taken from.
pub(super) const SAMPLE: usize = 1 << 17;
/// The most runs that travel: a few for each bin.
const MAX_RUNS: usize = 4096;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Spread {
    /// The cells that were looked at, with the missing ones.
    pub(super) rows: usize,
    /// Of numbers: each value, rising, with its count.
    pub(super) runs: Vec<(f64, usize)>,
    /// Of categories: the count of each.
    pub(super) levels: Vec<usize>,
}

/// Some of the rows, or all if they are few, in rising order.
pub(super) fn sample(size: usize, rows: usize) -> Vec<usize> {
    let mut sample: Vec<usize> =
        if rows <= size { (0..rows).collect() } else { spread_evenly(size, rows).collect() };
    sample.sort_unstable();
    sample
}

impl Spread {
    /// Numbers are read in the sample, and categories in every row.
    pub(super) fn of(feature: &Feature, sample: &[usize]) -> Self {
        match feature {
            Feature::Number(numbers) => {
                let present =
                    sample.iter().map(|&row| numbers.get(row)).filter(|value| !value.is_nan());
                // Integers sort faster. These have the numbers' order, and the same change undoes itself.
                let ordered = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
                let mut keys = Vec::from_iter(present.map(|value| ordered(value.to_bits() as i64)));
                keys.sort_unstable();
                let value = |key: i64| f64::from_bits(ordered(key) as u64);
                let runs = keys.chunk_by(|&a, &b| value(a) == value(b));
                let runs = runs.map(|run| (value(run[0]), run.len())).collect();
                Self { rows: sample.len(), runs, levels: Vec::new() }
            }
            Feature::Category { codes, levels } => {
                Self::of_categories(codes.iter().copied(), *levels)
            }
            Feature::Sparse(_) => Self::default(),
        }
    }

    fn of_categories(codes: impl ExactSizeIterator<Item = u32>, levels: usize) -> Self {
        let mut spread = Self { rows: codes.len(), runs: Vec::new(), levels: vec![0; levels] };
        codes.filter(|&code| code != MISSING).for_each(|code| spread.levels[code as usize] += 1);
        spread
    }

    /// Joins neighbouring runs, if they are too many, under the value in their middle. A common value
    /// stays as it is.
    fn thin(&mut self) {
        if self.runs.len() <= MAX_RUNS {
            return;
        }
        let most = (2 * self.rows).div_ceil(MAX_RUNS);
        let (mut rest, mut thinned) = (&self.runs[..], Vec::new());
        while let Some(&(_, mut total)) = rest.first() {
            let mut joined = 1;
            while let Some((_, count)) = rest.get(joined).filter(|(_, count)| total + count <= most)
            {
                (total, joined) = (total + count, joined + 1);
            }
            thinned.push((rest[joined / 2].0, total));
            rest = &rest[joined..];
        }
        self.runs = thinned;
    }
}

impl Merge for Spread {
    fn merge(&mut self, other: Self) {
        self.rows += other.rows;
        self.levels.merge(other.levels);
        self.runs.extend(other.runs);
        self.runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.runs.dedup_by(|next, kept| {
            let is_same = next.0 == kept.0;
            kept.1 += if is_same { next.1 } else { 0 };
            is_same
        });
        self.thin();
    }
}

/// Asks for every feature's spread over the items that have evidence.
#[derive(Serialize, Deserialize)]
pub(crate) struct Spreads {
    /// How many those are in all.
    pub(super) known: usize,
}

impl Question for Spreads {
    const NAME: &str = "spreads";
    type Answer = Vec<Spread>;

    fn answer(&self, part: &PartitionRows) -> Result<Vec<Spread>> {
        let known = part.known();
        let chosen = sample((SAMPLE * known.len()).div_ceil(self.known), known.len());
        let chosen: Vec<usize> = chosen.into_iter().map(|at| known[at] as usize).collect();
        let spread = |feature: &Feature| {
            let mut spread = match feature {
                Feature::Category { codes, levels } => {
                    Spread::of_categories(known.iter().map(|&row| codes[row as usize]), *levels)
                }
                _ => Spread::of(feature, &chosen),
            };
            spread.thin();
            spread
        };
        Ok(part.features.columns.par_iter().map(spread).collect())
    }
}
