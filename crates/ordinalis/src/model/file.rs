//! The saved form of a model: one versioned JSON document.

use serde::{Deserialize, Serialize};

use super::{Model, Parts};
use crate::base::{Error, ErrorKind, Result, damaged_model, ensure_intact};
use crate::predict::Decide;

const FORMAT: &str = "ordinalis-model";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Document<M> {
    format: String,
    version: u64,
    model: M,
}

impl Model {
    /// The model as one self-contained JSON document.
    pub fn to_json(&self) -> String {
        let document = Document { format: FORMAT.to_owned(), version: VERSION, model: &self.0 };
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
        let parts = serde_json::from_str::<Document<Parts>>(json).map_err(damaged_model)?.model;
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
        Ok(Self(parts))
    }
}
