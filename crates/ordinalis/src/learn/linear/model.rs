//! A fitted linear model of any shape.

use serde::{Deserialize, Serialize};

use super::fitted::Ending;
use super::formula::Expansion;
use super::inference::Findings;
use super::robust::Errors;
use super::sample::Sample;
use super::summary::LinearSummary;
use super::uncertainty::Uncertainty;
use super::variant::{MAX_PARAMETERS, Shape};
use super::{LinearSettings, Penalty};
use crate::base::{Progress, Result, Section, ensure_intact};
use crate::data::Scale;
use crate::evidence::{Cumulative, VoteModel};
use crate::features::{FeatureKind, Features, Schema};
use crate::learn::Predict;
use crate::predict::Forecast;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct DenseModel {
    /// What makes the features that the shape reads, if they are not the table's own.
    pub(super) expansion: Option<Expansion>,
    pub(super) shape: Shape,
    /// The shape's parameters, for standardised terms.
    pub(super) point: Vec<f64>,
    /// The length of the scale, and the positions on it of the grades that occurred.
    pub(super) grades: usize,
    pub(super) present: Vec<u16>,
    pub(super) groups: Option<GroupEffects>,
    pub(super) votes: Option<VoteModel>,
    pub(super) penalty: f64,
    pub(super) ending: Ending,
    pub(super) sample: Sample,
    /// How many parameters were free.
    pub(super) parameters: usize,
    pub(super) uncertainty: Uncertainty,
    pub(super) errors: Errors,
    pub(super) confidence: f64,
    pub(super) findings: Findings,
}

/// The random intercepts of the groups in the data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct GroupEffects {
    /// A feature of the table.
    pub(super) feature: usize,
    /// For each of its levels that had grades, the likeliest effect and its standard deviation.
    pub(super) effects: Vec<Option<[f64; 2]>>,
}

impl DenseModel {
    /// The fields of the features that the shape reads, given the table's.
    pub(super) fn term_schema<'a>(&'a self, schema: &'a Schema) -> &'a Schema {
        self.expansion.as_ref().map_or(schema, |expansion| &expansion.schema)
    }

    /// Settings that hold what this fit had to search for, so that a fit to like data is quick.
    pub(super) fn settled(&self) -> LinearSettings {
        LinearSettings {
            penalty: Penalty::Fixed(self.penalty),
            sharpness: self.votes.map(|votes| votes.sharpness),
            lapse: self.votes.map(|votes| votes.lapse),
            ..Default::default()
        }
    }

    pub(super) fn cumulative(&self, thresholds: Vec<f64>) -> Cumulative {
        Cumulative { grades: self.grades, present: self.present.clone(), thresholds }
    }

    fn validate_shape(&self) -> Result<()> {
        let (shape, terms) = (&self.shape, self.shape.score.terms.len());
        let sized = shape.cuts == self.present.len().saturating_sub(1)
            && shape.vote_parameters <= self.point.len()
            && shape.offsets <= terms
            && shape.non_parallel.is_sorted_by(|a, b| a < b)
            && shape.non_parallel.iter().all(|&term| term < terms)
            && shape.size() == self.point.len()
            && (shape.is_tuned() || (shape.cuts > 0 && shape.size() <= MAX_PARAMETERS))
            && self.uncertainty.has_size(shape.size());
        ensure_intact(sized, "its coefficients do not fit its terms")?;
        ensure_intact(
            self.confidence > 0.0 && self.confidence < 1.0,
            "its confidence is no probability",
        )
    }
}

impl Predict for DenseModel {
    fn forecast(&self, features: &Features, _: &Progress) -> Result<Forecast> {
        self.predict(features)
    }

    fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        self.expansion.iter().try_for_each(|expansion| expansion.validate(schema))?;
        self.shape.score.validate(self.term_schema(schema))?;
        self.shape.dispersion.validate(self.term_schema(schema))?;
        self.validate_shape()?;
        // In the other shapes, thresholds need not rise.
        let thresholds =
            if self.shape.is_tuned() { self.thresholds() } else { vec![0.0; self.shape.cuts] };
        self.cumulative(thresholds).validate(grades)?;
        let has_levels = |groups: &GroupEffects| {
            let field = schema.fields.get(groups.feature);
            field.is_some_and(|field| {
                (field.kind, field.levels.len()) == (FeatureKind::Category, groups.effects.len())
            })
        };
        ensure_intact(
            self.groups.is_some() == self.shape.quadrature.is_some()
                && self.groups.iter().all(has_levels),
            "its groups do not fit its features",
        )
    }

    fn summary(&self, schema: &Schema, scale: Option<&Scale>) -> Section {
        Section::new(&LinearSummary::new(self, schema, scale))
    }
}
