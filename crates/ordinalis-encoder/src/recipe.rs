//! How a model wants its texts read and its tokens pooled, from sentence-transformers' files.

use serde_json::Value;

use crate::source::Source;
use crate::{Error, Result};

/// The kinds of model that read a whole text at once, as BERT does.
const FAMILY: [&str; 8] =
    ["bert", "roberta", "xlm-roberta", "camembert", "distilbert", "mpnet", "electra", "albert"];

pub(crate) struct Recipe {
    /// The model's `config.json`.
    pub(crate) config: Value,
    /// The folder of that, the tokenizer and the weights: empty, or ending in a slash.
    pub(crate) folder: String,
    /// `None` if the model does not say, and so gets the mean.
    pub(crate) pooling: Option<Pooling>,
    pub(crate) normalises: bool,
    pub(crate) lowers_case: bool,
    /// The most tokens that are read at once, with the special ones.
    pub(crate) window: usize,
    pub(crate) first_position: usize,
    pub(crate) prefix: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Pooling {
    First,
    Mean,
    Max,
}

impl Recipe {
    pub(crate) fn read(source: &mut Source) -> Result<Self> {
        // Every repository has this file, so asking for it tells whether there is one.
        source.read("config.json")?;
        let modules = source.json("modules.json")?;
        let (mut folder, mut pooling, mut normalises) = (String::new(), Value::Null, false);
        if !modules.is_null() && !modules.is_array() {
            return Err(Error::damaged("modules.json", "it is not a list"));
        }
        for module in modules.as_array().into_iter().flatten() {
            let kind = module["type"].as_str().unwrap_or_default();
            let path = module["path"].as_str().filter(|path| !path.is_empty());
            let path = path.map_or_else(String::new, |path| format!("{path}/"));
            let standard = kind.strip_prefix("sentence_transformers.");
            match standard.and_then(|kind| kind.rsplit('.').next()) {
                Some("Transformer") => folder = path,
                Some("Pooling") => pooling = required(source, &format!("{path}config.json"))?,
                Some("Normalize") => normalises = true,
                _ => {
                    return Err(Error::unsupported(format!(
                        "its module {kind:?} is not supported"
                    )));
                }
            }
        }
        let config = required(source, &format!("{folder}config.json"))?;
        let kind = config["model_type"].as_str().unwrap_or_default();
        if !FAMILY.contains(&kind) || config["is_decoder"] == true {
            return Err(Error::unsupported(format!(
                "models of the kind {kind:?} are not supported"
            )));
        }
        // RoBERTa and its relatives count positions from after the padding token.
        let first_position = match kind {
            "roberta" | "xlm-roberta" | "camembert" | "mpnet" => {
                count(&config["pad_token_id"]).unwrap_or(1) + 1
            }
            _ => 0,
        };
        let own = source.json(&format!("{folder}sentence_bert_config.json"))?;
        let tokenizer = source.json(&format!("{folder}tokenizer_config.json"))?;
        let positions = count(&config["max_position_embeddings"]).unwrap_or(512);
        let window = count(&own["max_seq_length"]).or(count(&tokenizer["model_max_length"]));
        let prefix = prefix(source)?;
        if !prefix.is_empty() && pooling["include_prompt"] == false {
            return Err(Error::unsupported("pooling without the prompt is not supported"));
        }
        Ok(Self {
            folder,
            pooling: (!pooling.is_null()).then(|| Pooling::of(&pooling)).transpose()?,
            normalises,
            lowers_case: own["do_lower_case"] == true,
            window: window.unwrap_or(usize::MAX).min(positions.saturating_sub(first_position)),
            first_position,
            prefix,
            config,
        })
    }

    /// What decides a vector, beside the weights, the tokenizer and the prefix. Saved models hold a
    /// digest of this, so its form must not change.
    pub(crate) fn description(&self) -> String {
        let pooling = match self.pooling.unwrap_or(Pooling::Mean) {
            Pooling::First => "cls",
            Pooling::Mean => "mean",
            Pooling::Max => "max",
        };
        let heads = count(&self.config["num_attention_heads"]).unwrap_or(0);
        let layers = count(&self.config["num_hidden_layers"]).unwrap_or(0);
        format!(
            "{pooling} {} {} {} {heads} {layers}",
            self.normalises, self.lowers_case, self.window
        )
    }
}

impl Pooling {
    fn of(config: &Value) -> Result<Self> {
        let flags = config.as_object().into_iter().flatten().filter(|(_, is_on)| **is_on == true);
        let modes: Vec<&str> = match &config["pooling_mode"] {
            Value::String(mode) => vec![mode],
            Value::Array(modes) => modes.iter().filter_map(Value::as_str).collect(),
            _ => flags.filter_map(|(name, _)| name.strip_prefix("pooling_mode_")).collect(),
        };
        match modes[..] {
            ["cls" | "cls_token"] => Ok(Self::First),
            ["mean" | "mean_tokens"] => Ok(Self::Mean),
            ["max" | "max_tokens"] => Ok(Self::Max),
            _ => Err(Error::unsupported(format!("its pooling by {modes:?} is not supported"))),
        }
    }

    /// One vector from those of the tokens, which lie one after another.
    pub(crate) fn apply(self, tokens: &[f32], width: usize) -> Vec<f32> {
        let mut pooled = tokens[..width].to_vec();
        let mut fold = |merge: fn(f32, f32) -> f32| {
            for token in tokens.chunks_exact(width).skip(1) {
                pooled.iter_mut().zip(token).for_each(|(all, &one)| *all = merge(*all, one));
            }
        };
        match self {
            Self::First => {}
            Self::Max => fold(f32::max),
            Self::Mean => {
                fold(|sum, one| sum + one);
                pooled.iter_mut().for_each(|sum| *sum /= (tokens.len() / width) as f32);
            }
        }
        pooled
    }
}

/// The default prompt. The E5 models name theirs only in their model cards, which say to use
/// `query: ` for features.
fn prefix(source: &mut Source) -> Result<String> {
    let config = source.json("config_sentence_transformers.json")?;
    if let Some(name) = config["default_prompt_name"].as_str() {
        return config["prompts"][name].as_str().map(str::to_owned).ok_or_else(|| {
            Error::damaged("config_sentence_transformers.json", "it lacks its default prompt")
        });
    }
    let location = source.location().to_lowercase();
    let mut parts = location.rsplit(['/', '\\']).filter(|part| !part.is_empty());
    let name = match [parts.next(), parts.next(), parts.next()] {
        [_, Some("snapshots"), cached] => cached,
        [last, ..] => last,
    };
    let is_e5 = name.unwrap_or_default().split(['-', '_', '@']).any(|word| word == "e5");
    Ok(if is_e5 { "query: " } else { "" }.to_owned())
}

fn required(source: &mut Source, file: &str) -> Result<Value> {
    Some(source.json(file)?).filter(|json| !json.is_null()).ok_or_else(|| source.lacks(file))
}

/// A whole number of a size that a model may have.
pub(crate) fn count(value: &Value) -> Option<usize> {
    Some(u32::try_from(value.as_u64()?).ok()? as usize)
}
