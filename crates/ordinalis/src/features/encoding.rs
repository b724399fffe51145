//! How features become standardised numeric terms: what [`Design`](super::Design) applies.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Feature;
use super::{FeatureKind, Features, Moments, Schema};
use crate::base::{Error, Result, ensure_intact};
use crate::data::{MISSING, SparseRows};
use crate::num::Direction;

/// The most terms that a dense learner takes: the linear fit holds their square several times.
const MAX_TERMS: usize = 10_000;

/// The terms of a model, in the order of their features.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
        Self::of_moments(&Moments::of_each(features, weights), kept).narrow(schema)
    }

    /// The terms of a linear score under a penalty. Where a missing category has a term of its own it
    /// need not stand at the others' mean, so they are left uncentred and stay sparse.
    pub(crate) fn for_ridge(moments: &[Moments]) -> Self {
        let mut encoding = Self::of_moments(moments, Levels::All);
        for terms in encoding.terms.chunk_by_mut(|a, b| a.feature == b.feature) {
            if terms.last().is_some_and(|term| term.part == Part::Missing) {
                let levels = terms.iter_mut().filter(|term| matches!(term.part, Part::Level(_)));
                levels.for_each(|term| term.centre = 0.0);
            }
        }
        encoding
    }

    pub(crate) fn of_moments(all_moments: &[Moments], kept: Levels) -> Self {
        let mut terms = Vec::new();
        for (feature, moments) in all_moments.iter().enumerate() {
            let Moments { present, missing, levels, .. } = moments;
            let indicator = |part, share| Term { feature, part, centre: share, scale: 1.0 };
            let (centre, spread) = moments.mean_and_spread();
            terms.extend((spread > 0.0).then(|| Term {
                feature,
                part: Part::Value,
                centre,
                scale: 1.0 / spread,
            }));
            let used: Vec<_> = (0..).zip(levels).filter(|(_, mass)| **mass > 0.0).collect();
            if used.len() > 1 {
                let chosen = used.into_iter().skip(usize::from(kept == Levels::AllButFirst));
                terms.extend(
                    chosen.map(|(level, mass)| indicator(Part::Level(level), mass / present)),
                );
            }
            let share = missing / (present + missing);
            terms.extend(
                (share > 0.0 && share < 1.0 - 1e-12).then(|| indicator(Part::Missing, share)),
            );
        }
        Self { terms }
    }

    /// Refuses more terms than a dense learner takes.
    pub(crate) fn narrow(self, schema: &Schema) -> Result<Self> {
        let terms = &self.terms;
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
        Ok(self)
    }

    /// The terms as a sparse matrix, and what each weight adds to every score there: indicators are
    /// left uncentred.
    pub(crate) fn sparse_rows(&self, features: &Features) -> (SparseRows, Direction) {
        let (mut rows, mut entries) = (SparseRows::new(self.terms.len()), Vec::new());
        let (terms, runs) = (&self.terms, self.runs());
        for row in 0..features.rows {
            entries.clear();
            for run in &runs {
                let (feature, first) =
                    (&features.columns[terms[run.start].feature], &terms[run.start]);
                match (feature, first.part) {
                    (Feature::Category { codes, .. }, Part::Level(_)) if codes[row] != MISSING => {
                        entries.extend(self.level_term(run, codes[row]).map(|at| (at, 1.0)));
                    }
                    (_, Part::Level(_)) => {
                        entries.extend(run.clone().map(|at| (at, terms[at].centre)))
                    }
                    (_, Part::Value) => entries.push((run.start, first.value(feature, row))),
                    (_, Part::Missing) => entries
                        .push((run.start, (first.value(feature, row) + first.centre).round())),
                }
            }
            let filled = entries.iter().filter(|(_, value)| *value != 0.0);
            rows.push_row(filled.map(|&(at, value)| SparseRows::entry(at, value)));
        }
        let centres = terms.iter().enumerate().filter(|(_, term)| term.part != Part::Value);
        (rows, centres.map(|(at, term)| (at, term.centre)).collect())
    }

    /// The terms in runs: the levels of one feature together, and every other term by itself.
    pub(crate) fn runs(&self) -> Vec<Range<usize>> {
        let together = |a: &Term, b: &Term| {
            matches!((a.part, b.part), (Part::Level(low), Part::Level(high)) if low < high)
                && a.feature == b.feature
        };
        let runs = self.terms.chunk_by(together).scan(0, |end, run| {
            *end += run.len();
            Some(*end - run.len()..*end)
        });
        runs.collect()
    }

    /// The term of a category, in a run of levels.
    pub(super) fn level_term(&self, run: &Range<usize>, code: u32) -> Option<usize> {
        let level = |term: &Term| if let Part::Level(level) = term.part { level } else { MISSING };
        Some(run.start + self.terms[run.clone()].binary_search_by_key(&code, level).ok()?)
    }

    /// The features that have missing cells.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = usize> {
        self.terms.iter().filter(|term| term.part == Part::Missing).map(|term| term.feature)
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
        ensure_intact(self.terms.iter().all(fits), "its terms do not fit its features")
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
