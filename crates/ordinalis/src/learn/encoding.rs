//! How features become standardised numeric terms: what [`Design`](super::design::Design) applies.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::data::{Feature, FeatureKind, Features, MISSING, Numbers, Schema};
use crate::error::{Error, Result, ensure_intact};
use crate::num::reduce_chunks;

/// The most terms that a dense learner takes: the linear fit holds their square several times.
const MAX_TERMS: usize = 10_000;

/// The terms of a model, in the order of their features.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Encoding {
    pub(crate) terms: Vec<Term>,
}

/// One numeric column: `(part of a feature - centre) * scale`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Term {
    pub(crate) feature: usize,
    pub(crate) part: Part,
    pub(crate) centre: f64,
    pub(crate) scale: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    /// The number itself.
    Value,
    /// 1 for this category and 0 for the others.
    Level(u32),
    /// 1 where the cell is missing.
    Missing,
}

/// Which categories get a term.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Levels {
    /// All, which treats them alike under a penalty or a distance.
    All,
    /// All but the first, the reference, so that each coefficient is identified.
    AllButFirst,
}

impl Encoding {
    /// Centres every term, and scales numbers to unit spread, over rows with these weights.
    /// Indicators keep their scale, or a rare category would outweigh all else. What is constant
    /// gets no term.
    pub(crate) fn new(
        features: &Features,
        schema: &Schema,
        weights: &[f64],
        kept: Levels,
    ) -> Result<Self> {
        let total: f64 = weights.iter().sum();
        let mut terms = Vec::new();
        for ((feature, column), moments) in
            features.columns.iter().enumerate().zip(moments(features, weights))
        {
            let indicator = |part, share| Term { feature, part, centre: share, scale: 1.0 };
            let missing =
                match column {
                    Feature::Number(_) => {
                        let (centre, spread) = moments.mean_and_spread();
                        terms.extend((spread > 0.0).then(|| Term {
                            feature,
                            part: Part::Value,
                            centre,
                            scale: 1.0 / spread,
                        }));
                        moments.missing
                    }
                    Feature::Category { codes, levels } => {
                        let mut mass = vec![0.0; levels + 1];
                        for (&code, weight) in codes.iter().zip(weights) {
                            mass[if code == MISSING { *levels } else { code as usize }] += weight;
                        }
                        let present: f64 = mass[..*levels].iter().sum();
                        let varying = (0..*levels)
                            .filter(|&level| mass[level] > 0.0 && mass[level] < present);
                        let chosen = varying.skip(usize::from(kept == Levels::AllButFirst));
                        terms.extend(chosen.map(|level| {
                            indicator(Part::Level(level as u32), mass[level] / present)
                        }));
                        mass[*levels]
                    }
                    Feature::Sparse(_) => 0.0,
                };
            if missing > 0.0 && missing < total * (1.0 - 1e-12) {
                terms.push(indicator(Part::Missing, missing / total));
            }
        }
        if terms.len() > MAX_TERMS {
            let widest = schema
                .fields
                .iter()
                .max_by_key(|field| field.levels.len())
                .expect("there are terms");
            let fault = format!(
                "the features make {} terms, but this model takes at most {MAX_TERMS}",
                terms.len()
            );
            return Err(Error::data(fault).with_hint(format!(
                "each category is a term, and \"{}\" has {}: merge rare ones or leave columns out",
                widest.name,
                widest.levels.len()
            )));
        }
        Ok(Self { terms })
    }

    pub(crate) fn validate(&self, schema: &Schema) -> Result<()> {
        let fits = |term: &Term| {
            schema.fields.get(term.feature).is_some_and(|field| match term.part {
                Part::Value => field.kind == FeatureKind::Number,
                Part::Level(level) => {
                    field.kind == FeatureKind::Category && (level as usize) < field.levels.len()
                }
                Part::Missing => true,
            })
        };
        ensure_intact(
            self.terms.len() <= MAX_TERMS && self.terms.iter().all(fits),
            "its terms do not fit its features",
        )
    }
}

impl Term {
    /// `age`, `country=Norway` or `age (missing)`.
    pub(crate) fn name(&self, schema: &Schema) -> String {
        let field = &schema.fields[self.feature];
        match self.part {
            Part::Value => field.name.clone(),
            Part::Level(level) => format!("{}={}", field.name, field.levels[level as usize]),
            Part::Missing => format!("{} (missing)", field.name),
        }
    }
}

/// Weighted sums of one column's distances from one of its values, which loses no digits to a
/// large mean and gives a constant column a spread of exactly zero.
#[derive(Clone, Copy, Default)]
struct Moments {
    origin: f64,
    present: f64,
    missing: f64,
    first: f64,
    second: f64,
}

impl Moments {
    fn add_rows(&mut self, numbers: &Numbers, rows: Range<usize>, weights: &[f64]) {
        for (row, &weight) in rows.clone().zip(&weights[rows]) {
            let distance = numbers.get(row) - self.origin;
            if distance.is_nan() {
                self.missing += weight;
            } else {
                self.present += weight;
                self.first += weight * distance;
                self.second += weight * distance * distance;
            }
        }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            origin: self.origin,
            present: self.present + other.present,
            missing: self.missing + other.missing,
            first: self.first + other.first,
            second: self.second + other.second,
        }
    }

    fn mean_and_spread(self) -> (f64, f64) {
        let mean = self.first / self.present;
        (self.origin + mean, (self.second / self.present - mean * mean).sqrt())
    }
}

/// The moments of every feature; zeros for categories.
fn moments(features: &Features, weights: &[f64]) -> Vec<Moments> {
    let start = |feature: &Feature| match feature {
        Feature::Number(numbers) => {
            let counted = numbers
                .iter()
                .zip(weights)
                .find(|(value, weight)| !value.is_nan() && **weight > 0.0);
            Moments { origin: counted.map_or(0.0, |(value, _)| value), ..Moments::default() }
        }
        Feature::Category { .. } | Feature::Sparse(_) => Moments::default(),
    };
    let empty: Vec<Moments> = features.columns.iter().map(start).collect();
    // Short chunks, so that the columns of a row-major matrix find their rows in the cache.
    let of_rows = |rows: Range<usize>| {
        let mut moments = empty.clone();
        for (moments, feature) in moments.iter_mut().zip(&features.columns) {
            if let Feature::Number(numbers) = feature {
                moments.add_rows(numbers, rows.clone(), weights);
            }
        }
        moments
    };
    reduce_chunks(0..features.rows, 128, &of_rows, &|a, b| {
        a.into_iter().zip(b).map(|(a, b)| a.merge(b)).collect()
    })
}
