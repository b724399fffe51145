//! Binds weights in safetensors to transformers' own BERT, which `graphs/export.py` exported to ONNX.
//!
//! A model is the graph of the embeddings, and a copy of the layer's graph for each of its layers.

use rten_onnx::onnx::{
    DataLocation, DataType, GraphProto, ModelProto, StringStringEntryProto, TensorProto,
    ValueInfoProto,
};
use serde_json::Value;

use crate::recipe::count;
use crate::{Error, Result};

const EMBEDDINGS: &[u8] = include_bytes!("../graphs/embeddings.onnx");
const LAYER: &[u8] = include_bytes!("../graphs/layer.onnx");
const FILE: &str = "model.safetensors";
/// The name under which the graph finds the whole file of weights.
pub(crate) const WEIGHTS: &str = "weights.data";

/// Whether a model with this `config.json` has just those graphs.
pub(crate) fn fits(config: &Value) -> bool {
    let is_usual = |name: &str, usual: &str| config[name].is_null() || config[name] == usual;
    ["bert", "roberta", "xlm-roberta", "camembert"].iter().any(|kind| config["model_type"] == *kind)
        && is_usual("hidden_act", "gelu")
        && is_usual("position_embedding_type", "absolute")
}

/// The model as ONNX, with its weights left in their file.
pub(crate) fn graph(config: &Value, safetensors: &[u8]) -> Result<Vec<u8>> {
    let size = |name: &str| {
        let size = count(&config[name]).filter(|&size| size > 0);
        size.ok_or_else(|| Error::damaged("config.json", format!("it gives no {name}")))
    };
    let head_size = size("hidden_size")? / size("num_attention_heads")?;
    let epsilon = config["layer_norm_eps"].as_f64().unwrap_or(1e-12) as f32;
    let index = Index::of(safetensors)?;
    let bind = |name: String| match name.rsplit('.').next() {
        Some("attention_head_size") => {
            Ok(TensorProto { int64_data: vec![head_size as i64], ..tensor(name, DataType::INT64) })
        }
        Some("scaling") => Ok(TensorProto {
            float_data: vec![(head_size as f32).sqrt().recip()],
            ..tensor(name, DataType::FLOAT)
        }),
        _ => index.weight(name),
    };
    let parse = |bytes| ModelProto::parse_buf(bytes).expect("the exported graphs are valid");
    let (mut model, mut whole, mut output) =
        (parse(EMBEDDINGS), GraphProto::default(), String::new());
    let inputs = model.graph.take().map(|graph| graph.input).unwrap_or_default();
    let layers = (0..size("num_hidden_layers")?).map(|at| (LAYER, format!("encoder.layer.{at}.")));
    for (part, scope) in std::iter::once((EMBEDDINGS, "embeddings.".to_owned())).chain(layers) {
        let part = parse(part).graph.unwrap_or_default();
        let scoped = |name: &str| match name {
            "input" => output.clone(),
            _ if inputs.iter().any(|input| input.name.as_deref() == Some(name)) => name.to_owned(),
            _ => format!("{scope}{name}"),
        };
        for weight in part.initializer {
            whole.initializer.push(bind(scoped(&weight.name.unwrap_or_default()))?);
        }
        for mut node in part.node {
            for name in node.input.iter_mut().chain(&mut node.output).chain(&mut node.name) {
                *name = scoped(name);
            }
            let own = node.attribute.iter_mut().find(|one| one.name.as_deref() == Some("epsilon"));
            own.into_iter().for_each(|own| own.f = Some(epsilon));
            whole.node.push(node);
        }
        output = scoped("output");
    }
    whole.input = inputs;
    whole.output = vec![ValueInfoProto { name: Some(output), r#type: None }];
    model.graph = Some(whole);
    model.write_buf().map_err(|cause| Error::damaged(FILE, cause))
}

fn tensor(name: String, data_type: DataType) -> TensorProto {
    TensorProto { name: Some(name), data_type: Some(data_type), ..TensorProto::default() }
}

/// The header of a safetensors file, and where the data after it starts.
struct Index(Value, u64);

impl Index {
    fn of(file: &[u8]) -> Result<Self> {
        let header = file.split_first_chunk().and_then(|(&length, rest)| {
            rest.get(..usize::try_from(u64::from_le_bytes(length)).ok()?)
        });
        let header = header.ok_or_else(|| match file.starts_with(b"version https://git-lfs") {
            true => Error::damaged(FILE, "it is only a pointer of Git LFS"),
            false => Error::damaged(FILE, "it has no header"),
        })?;
        let json = serde_json::from_slice(header).map_err(|cause| Error::damaged(FILE, cause))?;
        Ok(Self(json, 8 + header.len() as u64))
    }

    fn weight(&self, name: String) -> Result<TensorProto> {
        // A model with a head has its encoder one level down, and the first had other names for these.
        let old = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
        let keys =
            ["", "bert.", "roberta."].map(|up| [format!("{up}{name}"), format!("{up}{old}")]);
        let entry = keys.iter().flatten().find_map(|key| self.0.get(key));
        let entry = entry.ok_or_else(|| Error::damaged(FILE, format!("it lacks {name}")))?;
        let data_type = match entry["dtype"].as_str().unwrap_or_default() {
            "F16" => DataType::FLOAT16,
            "F32" => DataType::FLOAT,
            other => {
                return Err(Error::unsupported(format!(
                    "weights of type {other:?} are not supported"
                )));
            }
        };
        let place = || {
            let dims =
                entry["shape"].as_array()?.iter().map(Value::as_i64).collect::<Option<_>>()?;
            let [start, end] = [0, 1].map(|at| entry["data_offsets"][at].as_u64());
            Some((dims, self.1.checked_add(start?)?, end?.checked_sub(start?)?))
        };
        let (dims, offset, length) = place()
            .ok_or_else(|| Error::damaged(FILE, format!("it does not say where {name} is")))?;
        let place = [
            ("location", WEIGHTS.to_owned()),
            ("offset", offset.to_string()),
            ("length", length.to_string()),
        ];
        let entry = |(key, value): (&str, _)| StringStringEntryProto {
            key: Some(key.to_owned()),
            value: Some(value),
        };
        Ok(TensorProto {
            dims,
            external_data: place.map(entry).into(),
            data_location: Some(DataLocation::EXTERNAL),
            ..tensor(name, data_type)
        })
    }
}
