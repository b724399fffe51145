//! The options that become a model's [`Settings`].

use std::collections::BTreeMap;

use clap::builder::PossibleValuesParser;
use ordinalis::{Error, Experiment, FillSettings, Learner, MissingCodes, Result, Settings, quoted};
use serde_json::{Map, Value};

use super::{List, names};

/// One model with its settings.
#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub(crate) struct ModelArgs {
    /// The kind of model [default: auto, or linear with --formula]
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = PossibleValuesParser::new(Learner::NAMES))]
    model: Option<String>,

    #[command(flatten)]
    settings: SettingsArgs,
}

impl ModelArgs {
    pub(crate) fn settings(&self) -> Result<Settings> {
        let usual =
            if self.settings.formula.is_some() { "linear" } else { Learner::default().name() };
        self.settings.for_model(self.model.as_deref().unwrap_or(usual), self.settings.given())
    }
}

/// Several models, each with its settings.
#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub(crate) struct ModelsArgs {
    /// The models, each with any settings of its own: linear,margin:surrogate=hinge:penalty=10.
    /// A --set goes to every model that has that setting
    /// [default: auto, linear, boost, neighbors, multiclass and regression; with --text, linear]
    #[arg(long, value_name = "NAMES")]
    models: Vec<List>,

    #[command(flatten)]
    settings: SettingsArgs,
}

impl ModelsArgs {
    /// One model or more, each under the name that was typed.
    pub(crate) fn settings(&self) -> Result<Vec<(String, Settings)>> {
        let typed: Vec<&str> = match &self.models[..] {
            [] => Experiment::usual_models(!self.settings.features.text.is_empty()).to_vec(),
            given => names(given).map(String::as_str).collect(),
        };
        let named = |typed: &str| Ok((typed.to_owned(), self.read(typed)?));
        let models: Vec<_> = typed.into_iter().map(named).collect::<Result<_>>()?;
        if models.is_empty() {
            return Err(Error::setting("--models names no model"));
        }
        if models.iter().any(|(_, model)| model.missing_codes != models[0].1.missing_codes) {
            return Err(Error::setting("the models have different missing codes")
                .with_hint("give them once, with --missing-codes"));
        }
        let unused = |name: &str| models.iter().all(|(_, model)| !has_setting(model, name));
        match self.settings.given().find(|(name, _)| unused(name)) {
            Some((name, _)) => {
                Err(Error::setting(format!("none of the models has a setting {}", quoted(&name))))
            }
            None => Ok(models),
        }
    }

    fn read(&self, typed: &str) -> Result<Settings> {
        let mut parts = typed.split(':');
        let model = parts.next().unwrap_or_default();
        let own = parts.map(setting).collect::<Result<Vec<_>, _>>().map_err(|fix| {
            Error::setting(format!("the model {} has an unreadable setting", quoted(typed)))
                .with_hint(fix)
        })?;
        let defaults = Settings::new(Learner::named(model)?);
        let shared = self.settings.given().filter(|(name, _)| has_setting(&defaults, name));
        self.settings.for_model(model, shared.chain(own))
    }
}

fn has_setting(settings: &Settings, name: &str) -> bool {
    serde_json::json!(settings).get(name).is_some()
}

/// Settings without the choice of a model.
#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
struct SettingsArgs {
    /// One of the model's settings, by its Python name: penalty=auto. Lists are written as JSON
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, Value)>,

    /// The linear model's terms, as in R: "stars ~ price * brand + log(age) + (1 | rater)"
    #[arg(long, value_name = "TEXT")]
    formula: Option<String>,

    /// How a grade is picked from the probabilities: median, mode, qwk, or a matrix of costs with a row
    /// for each true grade, as in [[0,1],[5,0]] [default: the model's own rule]
    #[arg(long, value_name = "RULE")]
    decide: Option<String>,

    /// Factors on the weights of whole grades, as in bad=3,good=0.5; or `balanced`
    #[arg(long, value_name = "WEIGHTS", allow_hyphen_values = true, value_parser = class_weight)]
    class_weight: Option<Value>,

    #[command(flatten)]
    features: FeatureArgs,
}

/// What every fit takes, whatever its model.
#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub(super) struct FeatureArgs {
    /// Columns that hold categories, although they look like numbers or ids
    #[arg(long, value_name = "COLS")]
    categorical: Vec<List>,

    /// Columns of free text, in any language
    #[arg(long, value_name = "COLS")]
    text: Vec<List>,

    /// A pretrained encoder that reads the text for its meaning too: a folder, or a name on Hugging
    /// Face, which is downloaded once. Start with intfloat/e5-small-v2 for English
    #[arg(long, value_name = "NAME")]
    encoder: Option<String>,

    /// Numbers that stand for no answer: 98,99 in the grades and every feature, or age=999 in one column
    #[arg(long, value_name = "CODES", allow_hyphen_values = true, value_parser = column_codes)]
    missing_codes: Vec<(String, Vec<f64>)>,

    /// Whether voters may lean to one side [default: if the sides look drawn at random]
    #[arg(long, value_name = "BOOL")]
    position_bias: Option<bool>,

    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl FeatureArgs {
    pub(crate) fn settings(&self) -> FillSettings {
        let mut settings = FillSettings::default();
        settings.categorical = names(&self.categorical).cloned().collect();
        settings.text = names(&self.text).cloned().collect();
        settings.encoder.clone_from(&self.encoder);
        settings.position_bias = self.position_bias;
        settings.seed = self.seed;
        settings
    }

    pub(crate) fn missing_codes(&self) -> Option<MissingCodes> {
        let mut by_column: BTreeMap<String, Vec<f64>> = BTreeMap::new();
        for (column, codes) in &self.missing_codes {
            by_column.entry(column.clone()).or_default().extend(codes);
        }
        if by_column.keys().all(|column| column == MissingCodes::EVERY_COLUMN) {
            return by_column.into_values().next().map(MissingCodes::Everywhere);
        }
        Some(MissingCodes::ByColumn(by_column))
    }
}

impl SettingsArgs {
    /// The settings that only some models have.
    fn given(&self) -> impl Iterator<Item = (String, Value)> {
        let formula = self.formula.clone().map(|text| ("formula".to_owned(), text.into()));
        formula.into_iter().chain(self.set.iter().cloned())
    }

    fn for_model(
        &self,
        model: &str,
        set: impl Iterator<Item = (String, Value)>,
    ) -> Result<Settings> {
        let FillSettings { categorical, text, encoder, position_bias, seed, .. } =
            self.features.settings();
        let flags = [
            ("model", Some(model.into())),
            ("decide", self.decide.as_deref().map(value)),
            ("class_weight", self.class_weight.clone()),
            ("categorical", Some(categorical.into())),
            ("text", Some(text.into())),
            ("encoder", encoder.map(Value::from)),
            ("missing_codes", Some(serde_json::json!(self.features.missing_codes()))),
            ("position_bias", position_bias.map(Value::from)),
            ("seed", Some(seed.into())),
        ];
        let flags = flags.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        let settings: Map<String, Value> = flags.chain(set).collect();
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

fn column_codes(text: &str) -> Result<(String, Vec<f64>), &'static str> {
    let (column, codes) = text.rsplit_once('=').unwrap_or((MissingCodes::EVERY_COLUMN, text));
    let number = |code: &str| code.trim().parse().ok().filter(|code: &f64| code.is_finite());
    let codes =
        if codes == "none" { Some(Vec::new()) } else { codes.split(',').map(number).collect() };
    Ok((column.trim().to_owned(), codes.ok_or("write numbers, as in 98,99 or age=999, or `none`")?))
}

fn class_weight(text: &str) -> Result<Value, &'static str> {
    if text == "balanced" {
        return Ok(text.into());
    }
    let Ok(List(parts)) = text.parse();
    let factor = |part: &String| {
        let (label, factor) = part.rsplit_once('=')?;
        Some((label.trim().to_owned(), value(factor)))
    };
    let factors = parts.iter().map(factor).collect::<Option<Map<_, _>>>();
    let each_once = factors.filter(|factors| factors.len() == parts.len());
    each_once
        .map(Value::Object)
        .ok_or("write `balanced`, or grades once each with their factors, as in bad=3,good=0.5")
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
