//! How features become standardised numeric terms: what [`Design`](super::Design) applies.

use serde::{Deserialize, Serialize};

use super::{FeatureKind, Features, Moments, Schema};
use crate::base::{Error, Result, ensure_intact};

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
        Self::of_moments(&Moments::of_each(features, weights), schema, kept)
    }

    pub(crate) fn of_moments(
        all_moments: &[Moments],
        schema: &Schema,
        kept: Levels,
    ) -> Result<Self> {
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
