//! Differences between all pairs of some estimates, with tests and intervals that hold for them together.

use std::str::FromStr;

use crate::base::{Error, InferenceRow, Result, quoted};
use crate::num::{Direction, critical_value, holm, tukey_above, wald_reach, wald_two_sided};
use crate::solve::Covariance;

/// How tests and intervals allow for there being several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Adjustment {
    /// By the studentised range (Tukey-Kramer).
    #[default]
    Tukey,
    /// Holm's p-values, and Bonferroni's intervals.
    Holm,
    /// Not at all.
    None,
}

impl FromStr for Adjustment {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "tukey" => Ok(Self::Tukey),
            "holm" => Ok(Self::Holm),
            "none" => Ok(Self::None),
            _ => Err(Error::setting(format!("there is no adjustment {}", quoted(name)))
                .with_hint("use \"tukey\", \"holm\" or \"none\"")),
        }
    }
}

/// An estimate, with all that the delta method needs.
#[derive(Clone, Default)]
pub(super) struct Quantity {
    pub(super) value: f64,
    /// By the model's parameters. One may occur several times.
    pub(super) gradient: Direction,
    /// How far it moves each of the design's aliases. It is estimable if it moves none.
    pub(super) aliased: Vec<f64>,
}

impl Quantity {
    /// One that the data cannot tell, nor any difference from it.
    pub(super) fn unknown() -> Self {
        Self { value: f64::NAN, ..Self::default() }
    }

    fn minus(&self, other: &Self) -> Self {
        let opposite = other.gradient.iter().map(|&(at, slope)| (at, -slope));
        Self {
            value: self.value - other.value,
            gradient: self.gradient.iter().copied().chain(opposite).collect(),
            aliased: self.aliased.iter().zip(&other.aliased).map(|(a, b)| a - b).collect(),
        }
    }

    fn is_estimable(&self) -> bool {
        self.value.is_finite() && self.aliased.iter().all(|&moved| is_rounding(moved))
    }
}

/// Terms count as collinear up to this distance, in standard deviations.
pub(super) fn is_rounding(alias: f64) -> bool {
    alias.abs() < 1e-5
}

/// What turns quantities into rows of a table.
pub(super) struct Wald<'a> {
    pub(super) covariance: Covariance<'a>,
    pub(super) degrees: Option<f64>,
    pub(super) confidence: f64,
}

impl Wald<'_> {
    /// A row for each, with an interval of its own and no test.
    pub(super) fn each(&self, quantities: &[Quantity]) -> Vec<InferenceRow> {
        let reach = wald_reach(self.confidence, self.degrees);
        quantities.iter().map(|one| with_interval(self.measure(one), reach)).collect()
    }

    /// A row for each of [`pairs`]: the first minus the second.
    pub(super) fn differences(
        &self,
        levels: &[Quantity],
        adjustment: Adjustment,
    ) -> Vec<InferenceRow> {
        let measure =
            |(first, second): (usize, usize)| self.measure(&levels[first].minus(&levels[second]));
        let rows: Vec<InferenceRow> = pairs(levels.len()).map(measure).collect();
        // What is withheld is no part of the family.
        let made = || pairs(levels.len()).zip(&rows).filter(|(_, row)| row.estimate.is_some());
        let mut is_compared = vec![false; levels.len()];
        made().for_each(|((a, b), _)| (is_compared[a], is_compared[b]) = (true, true));
        let (means, tests) = (is_compared.iter().filter(|&&is| is).count(), made().count().max(1));
        let tail = |t: f64| match adjustment {
            Adjustment::Tukey => tukey_above(t, means, self.degrees),
            _ => wald_two_sided(t, self.degrees),
        };
        let statistic = |row: &InferenceRow| Some(row.estimate? / row.std_error?);
        let mut p_values: Vec<_> =
            rows.iter().map(|row| statistic(row).filter(|t| t.is_finite()).map(tail)).collect();
        let mut level = 1.0 - self.confidence;
        if adjustment == Adjustment::Holm {
            (p_values, level) = (holm(&p_values), level / tests as f64);
        }
        let reach = critical_value(level, tail);
        let finish = |(row, p_value)| InferenceRow { p_value, ..with_interval(row, reach) };
        rows.into_iter().zip(p_values).map(finish).collect()
    }

    fn measure(&self, quantity: &Quantity) -> InferenceRow {
        let estimate = quantity.is_estimable().then_some(quantity.value);
        let variance = estimate.map(|_| self.covariance.variance(&quantity.gradient).max(0.0));
        InferenceRow { estimate, std_error: variance.map(f64::sqrt), ..InferenceRow::default() }
    }
}

/// Every pair of positions below `count`, in the order of their first and then their second.
pub(super) fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |first| (first + 1..count).map(move |second| (first, second)))
}

fn with_interval(row: InferenceRow, reach: f64) -> InferenceRow {
    let [low, high] = [-reach, reach].map(|reach| Some(row.estimate? + reach * row.std_error?));
    InferenceRow { low, high, ..row }
}
