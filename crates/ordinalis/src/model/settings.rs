//! What the user chooses before a fit.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{ClassWeight, Model};
use crate::base::{Error, Progress, Result, ensure_setting, listed};
use crate::data::{MissingCodes, Scale, Table};
use crate::evidence::Observed;
use crate::features::Schema;
use crate::learn::{Intervals, Learner, LinearSettings, StandardErrors};
use crate::predict::Decide;

/// A learner with its settings, and the settings that every learner shares.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// How grades are learned.
    #[serde(flatten)]
    pub learner: Learner,
    /// How a grade is picked from the probabilities; `None` is the learner's own rule.
    #[serde(default)]
    pub decide: Option<Decide>,
    /// A factor on the weight of each grade's items.
    #[serde(default)]
    pub class_weight: Option<ClassWeight>,
    /// Columns to treat as categories although they hold numbers or mostly different values.
    #[serde(default)]
    pub categorical: Vec<String>,
    /// Columns of free text.
    #[serde(default)]
    pub text: Vec<String>,
    /// A pretrained encoder that reads those for their meaning too: its name on Hugging Face, or a
    /// folder. `ordinalis_io::enable_encoders` must have been called.
    #[serde(default)]
    pub encoder: Option<String>,
    /// Numbers that count as missing cells. A fit applies them to the features, and the command
    /// line and Python also to the grades.
    #[doc(hidden)]
    #[serde(default)]
    pub missing_codes: Option<MissingCodes>,
    /// Whether votes have a bias towards one side. `None` fits one if the sides look drawn at random.
    #[serde(default)]
    pub position_bias: Option<bool>,
    /// Whether five more fits calibrate ranges of grades, where the learner holds no items out.
    #[serde(default)]
    pub ranges: bool,
    /// The seed of every random choice.
    #[serde(default)]
    pub seed: u64,
}

impl Settings {
    /// The given learner, and defaults for the rest.
    pub fn new(learner: impl Into<Learner>) -> Self {
        Self { learner: learner.into(), ..Self::default() }
    }

    /// Reads one flat JSON object such as `{"model": "linear", "penalty": "auto"}`. What it leaves
    /// out, or sets to null, keeps its default. The command line and Python both come through here.
    pub fn from_json(json: &str) -> Result<Self> {
        let mut given: Map<String, Value> = serde_json::from_str(json)
            .map_err(|error| Error::setting(format!("unreadable settings: {error}")))?;
        let learner = match given.shift_remove("model") {
            Some(Value::String(name)) => Learner::named(&name)?,
            None | Some(Value::Null) => Learner::default(),
            Some(other) => Learner::named(&other.to_string())?,
        };
        let model = learner.name();
        let mut settings = Self::new(learner);
        let mut merged = settings.to_map();
        // One at a time, so that an error can name the setting at fault.
        for (name, value) in given {
            if !merged.contains_key(&name) {
                let known = merged
                    .keys()
                    .filter(|known| *known != "model")
                    .cloned()
                    .collect::<Vec<_>>()
                    .join(", ");
                let fault = format!("the {model} model has no setting {}", listed([&name]));
                return Err(Error::setting(fault).with_hint(format!("its settings are {known}")));
            }
            if !value.is_null() {
                let refuse = |why| Error::setting(format!("{name} cannot be {value}: {why}"));
                let whole =
                    if name == "estimator" { inner_learner(&value) } else { Ok(value.clone()) };
                merged.insert(name.clone(), whole.map_err(refuse)?);
                settings = parse(&merged).map_err(|why| refuse(why.to_string()))?;
            }
        }
        settings.learner.check()?;
        Ok(settings)
    }

    /// Every setting, in the form that [`from_json`](Self::from_json) reads.
    pub fn to_json(&self) -> String {
        Value::Object(self.to_map()).to_string()
    }

    /// The columns that hold categories whatever they look like, by any of the settings.
    #[doc(hidden)]
    pub fn category_columns(&self) -> Vec<String> {
        let implied = self.linear().map(LinearSettings::category_columns);
        self.categorical.iter().cloned().chain(implied.into_iter().flatten()).collect()
    }

    /// The columns that a linear model's formula, groups and design name.
    #[doc(hidden)]
    pub fn named_columns(&self) -> Vec<String> {
        self.linear().map(LinearSettings::named_columns).unwrap_or_default()
    }

    /// The column of grades that a formula names.
    #[doc(hidden)]
    pub fn response(&self) -> Option<String> {
        self.linear()?.response()
    }

    pub(super) fn linear(&self) -> Option<&LinearSettings> {
        match &self.learner {
            Learner::Linear(linear) => Some(linear),
            _ => None,
        }
    }

    /// These settings with the standard errors that sampling weights call for, if there are any.
    pub(super) fn for_weights(&self, are_sampling: bool) -> Result<Cow<'_, Self>> {
        let mut settings = Cow::Borrowed(self);
        if are_sampling && let Learner::Linear(linear) = &mut settings.to_mut().learner {
            let counts_rows =
                matches!(linear.errors, Some(StandardErrors::Model | StandardErrors::Robust));
            ensure_setting(!counts_rows, "errors", "\"survey\" when there are sampling weights")?;
            linear.errors = Some(StandardErrors::Survey);
        }
        Ok(settings)
    }

    /// These settings for a model that will only predict.
    pub(crate) fn without_tests(&self) -> Self {
        let mut settings = self.clone();
        if let Learner::Linear(linear) = &mut settings.learner {
            (linear.tests, linear.intervals) = (Some(false), Intervals::Wald);
        }
        settings
    }

    /// How the fit reads a table, and how many of the last fields new items need not have.
    pub(super) fn schema(&self, items: &Table, progress: &Progress) -> Result<(Schema, usize)> {
        let Some(codes) = &self.missing_codes else {
            return self.schema_of_answers(items, progress);
        };
        let (mut schema, fit_only) = self.schema_of_answers(&codes.blank(items), progress)?;
        schema
            .fields
            .iter_mut()
            .for_each(|field| field.missing_codes = codes.of(&field.name, items));
        Ok((schema, fit_only))
    }

    fn schema_of_answers(&self, items: &Table, progress: &Progress) -> Result<(Schema, usize)> {
        let Some(columns) = self
            .linear()
            .map(|linear| linear.columns(items, &self.categorical))
            .transpose()?
            .flatten()
        else {
            return Ok((Schema::infer(items, &self.categorical, &self.text, progress)?, 0));
        };
        self.categorical
            .iter()
            .chain(&self.text)
            .try_for_each(|name| items.column(name).map(drop))?;
        let [categorical, text] = [self.category_columns(), self.text.clone()].map(|names| {
            names.into_iter().filter(|name| columns.read.contains(name)).collect::<Vec<_>>()
        });
        let mut schema = Schema::infer(
            &items.only(columns.read.iter().map(String::as_str))?,
            &categorical,
            &text,
            progress,
        )?;
        schema
            .fields
            .iter_mut()
            .for_each(|field| field.is_group = columns.groups.contains(&field.name));
        Ok((schema, columns.fit_only))
    }

    /// Checks the settings that depend on the scale, and gives each grade's class weight if there are any.
    pub(super) fn settle(
        &self,
        observed: &[Observed],
        scale: Option<&Scale>,
    ) -> Result<Option<Vec<f64>>> {
        self.decide.iter().try_for_each(|rule| rule.check(scale))?;
        self.class_weight.as_ref().map(|weight| weight.factors(observed, scale)).transpose()
    }

    fn to_map(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(map)) => map,
            _ => unreachable!("settings are a struct with text keys"),
        }
    }
}

impl Model {
    /// Whether files are to be read for it as release 0.1 read them.
    #[doc(hidden)]
    pub fn has_first_reading(&self) -> bool {
        self.schema().fields.iter().any(|field| !field.uniform_reading)
    }
}

fn parse<T: DeserializeOwned>(map: &Map<String, Value>) -> serde_json::Result<T> {
    serde_json::from_value(Value::Object(map.clone()))
}

/// Reads a learner within another as strictly as the outer one.
fn inner_learner(given: &Value) -> Result<Value, String> {
    let given = if given.is_object() { given } else { &serde_json::json!({"model": given}) };
    let settings =
        Settings::from_json(&given.to_string()).map_err(|error| error.message().to_owned())?;
    if settings != Settings::new(settings.learner.clone()) {
        return Err("the settings that all models share go beside the estimator".into());
    }
    Ok(serde_json::json!(settings.learner))
}
