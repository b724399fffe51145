//! The options that become a model's [`Settings`].

use clap::builder::PossibleValuesParser;
use ordinalis::{Learner, Result, Settings};
use serde_json::{Map, Value};

use super::{List, names};

/// One model with its settings.
#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub(crate) struct ModelArgs {
    /// The kind of model
    #[arg(long, value_name = "NAME", default_value = Learner::default().name())]
    #[arg(value_parser = PossibleValuesParser::new(Learner::NAMES))]
    model: String,

    #[command(flatten)]
    settings: SettingsArgs,
}

impl ModelArgs {
    pub(crate) fn settings(&self) -> Result<Settings> {
        self.settings.for_model(&self.model)
    }
}

/// Settings without the choice of a model.
#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub(crate) struct SettingsArgs {
    /// One of the model's settings, by its Python name: penalty=auto. Lists are written as JSON
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, Value)>,

    /// How a grade is picked from the probabilities, such as median or mode [default: the model's own rule]
    #[arg(long, value_name = "RULE")]
    decide: Option<String>,

    /// Columns that hold categories, although they look like numbers or ids
    #[arg(long, value_name = "COLS")]
    categorical: Vec<List>,

    /// The seed of every random choice [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl SettingsArgs {
    pub(crate) fn for_model(&self, model: &str) -> Result<Settings> {
        let categorical: Vec<&str> = names(&self.categorical).map(String::as_str).collect();
        let flags = [
            ("model", Some(model.into())),
            ("decide", self.decide.as_deref().map(value)),
            ("categorical", (!categorical.is_empty()).then(|| categorical.into())),
            ("seed", self.seed.map(Value::from)),
        ];
        let flags = flags.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        let settings: Map<String, Value> = self.set.iter().cloned().chain(flags).collect();
        Settings::from_json(&Value::Object(settings).to_string())
    }
}

fn setting(text: &str) -> Result<(String, Value), &'static str> {
    match text.split_once('=').map(|(name, text)| (name.trim().replace('-', "_"), text)) {
        Some((name, _)) if name == "model" => Err("the model is chosen with --model"),
        Some((name, text)) if name == "random_state" => Ok(("seed".to_owned(), value(text))),
        Some((name, text)) => Ok((name, value(text))),
        None => Err("write the name, an equals sign and the value, as in penalty=auto"),
    }
}

/// JSON, one of Python's constants, a number that JSON would spell otherwise (`.5`), or else text.
fn value(text: &str) -> Value {
    match text.trim() {
        "True" => true.into(),
        "False" => false.into(),
        "None" => Value::Null,
        text => serde_json::from_str(text).unwrap_or_else(|_| {
            text.parse()
                .ok()
                .and_then(serde_json::Number::from_f64)
                .map_or_else(|| text.into(), Value::Number)
        }),
    }
}
