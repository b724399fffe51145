//! The saved form of a model: one versioned JSON document.
//!
//! The structs in this folder *are* the format, so that the code behind them can change. A new field
//! needs a default, and a change that an earlier release would misread needs a new version.

mod features;
mod learners;
mod linear;
mod mirror;
mod shared;
mod wide;

use serde::{Deserialize, Serialize};

use super::{Control, Judge, Model, Parts, Rater, Settings};
use crate::base::{Error, ErrorKind, Notice, Result, damaged_model, ensure_intact};
use crate::data::Scale;
use crate::features::Schema;
use crate::predict::Decide;
use mirror::{Mirror, mirror};

const FORMAT: &str = "ordinalis-model";
/// Version 2 gives the linear model sparse weights, in place of a second kind of linear model.
const VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
struct Document<M> {
    format: String,
    version: u64,
    model: M,
}

mirror! {
    struct Saved: Parts {
        settings: Settings,
        scale: Option<Scale>,
        grade_column: Option<String>,
        id_column: Option<String>,
        features: features::Schema,
        trained_on: shared::Tally,
        notices: Vec<Notice>,
        fitted: learners::Fitted,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        raters: Vec<Rater>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        controls: Vec<Control>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        judges: Vec<Judge>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cut_points: Option<Vec<f64>>,
        #[serde(default)]
        least_probability: f64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        conformal: Option<shared::Conformal>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        extents: Option<features::Extents>,
    }
}

impl Model {
    /// The model as one self-contained JSON document.
    pub fn to_json(&self) -> String {
        let document =
            Document { format: FORMAT.to_owned(), version: VERSION, model: Saved::of(&self.0) };
        serde_json::to_string(&document).expect("a model holds only lists and structs")
    }

    /// Reads what [`to_json`](Self::to_json) wrote, and checks that its parts fit together.
    pub fn from_json(json: &str) -> Result<Self> {
        // The version comes first: a later format may not parse as this one.
        let header: Document<serde::de::IgnoredAny> =
            serde_json::from_str(json).map_err(damaged_model)?;
        ensure_intact(header.format == FORMAT, "it is another kind of file")?;
        if header.version > VERSION {
            let fault = format!(
                "the model has format version {}, but this release reads up to {VERSION}",
                header.version
            );
            return Err(Error::new(ErrorKind::ModelFile, fault).with_hint("upgrade ordinalis"));
        }
        let saved = serde_json::from_str::<Document<Saved>>(json).map_err(damaged_model)?.model;
        let schema = saved.features.clone().load(&Schema::default())?;
        schema.validate_vectors()?;
        let parts = saved.load(&schema)?;
        ensure_intact(
            parts.settings.learner.name() == parts.fitted.name(),
            "its settings are another model's",
        )?;
        let grades = parts.scale.as_ref().map_or(0, |scale| scale.len());
        parts.fitted.validate(&parts.features, grades)?;
        let decides = match &parts.settings.decide {
            Some(Decide::Qwk) => {
                parts.cut_points.as_ref().is_some_and(|cuts| cuts.fit_scale_of(grades))
            }
            rule => rule.iter().all(|rule| rule.check(parts.scale.as_ref()).is_ok()),
        };
        ensure_intact(decides, "its decision rule does not fit its scale")?;
        ensure_intact(
            (0.0..1.0).contains(&(parts.least_probability * grades as f64)),
            "its probabilities do not add up",
        )?;
        parts.conformal.iter().try_for_each(|conformal| conformal.validate())?;
        ensure_intact(
            parts.extents.iter().all(|extents| extents.fit(&parts.features)),
            "its training ranges do not fit its features",
        )?;
        Ok(Self(parts))
    }
}
