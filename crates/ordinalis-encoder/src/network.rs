//! The model in the runtime: from tokens to a vector for each.

use std::sync::{Arc, OnceLock};

use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool, Value};

use crate::error::guarded;
use crate::recipe::Recipe;
use crate::source::Source;
use crate::{Error, Result, bert};

pub(crate) struct Network {
    model: Model,
    /// The file of the weights, and its SHA-256.
    file: String,
    pub(crate) digest: String,
    inputs: Vec<(NodeId, Input)>,
    output: NodeId,
    first_position: i32,
}

#[derive(Clone, Copy)]
enum Input {
    Tokens,
    Positions,
    Constant(i32),
}

impl Network {
    /// Takes the safetensors if the model is a plain BERT, and otherwise the model's own ONNX.
    pub(crate) fn load(source: &mut Source, recipe: &Recipe) -> Result<Self> {
        let is_bert = bert::fits(&recipe.config);
        let file = format!("{}model.safetensors", recipe.folder);
        let mut options = options();
        if is_bert && let Some((weights, digest)) = source.read_digested(&file)? {
            let graph = bert::graph(&recipe.config, &weights)?;
            options.external_data(bert::WEIGHTS, weights);
            return Self::new(&options, graph, (file, digest), recipe);
        }
        let file = format!("{}onnx/model.onnx", recipe.folder);
        match source.read_digested(&file)? {
            Some((graph, digest)) => Self::new(&options, graph, (file, digest), recipe),
            None if is_bert => Err(source.lacks("model.safetensors")),
            None => Err(Error::unsupported(format!(
                "this model of the kind {} is supported only with an onnx/model.onnx, which it lacks",
                recipe.config["model_type"]
            ))),
        }
    }

    fn new(
        options: &ModelOptions,
        graph: Vec<u8>,
        (file, digest): (String, String),
        recipe: &Recipe,
    ) -> Result<Self> {
        let model =
            guarded(&file, || options.load(graph).map_err(|cause| Error::damaged(&file, cause)))?;
        let input = |&id: &NodeId| match model.node_info(id).and_then(|node| node.name()) {
            Some("input_ids") => Ok((id, Input::Tokens)),
            Some("position_ids") => Ok((id, Input::Positions)),
            Some("attention_mask") => Ok((id, Input::Constant(1))),
            Some("token_type_ids") => Ok((id, Input::Constant(0))),
            other => {
                let name = other.unwrap_or_default();
                Err(Error::unsupported(format!("its input {name:?} is not supported")))
            }
        };
        let inputs = model.input_ids().iter().map(input).collect::<Result<_>>()?;
        let named = ["last_hidden_state", "token_embeddings"].map(|name| model.find_node(name));
        let output = named.into_iter().flatten().chain(model.output_ids().first().copied()).next();
        let output = output.ok_or_else(|| Error::damaged(&file, "it has no output"))?;
        Ok(Self {
            model,
            file,
            digest,
            inputs,
            output,
            first_position: recipe.first_position as i32,
        })
    }

    /// The vectors of all tokens of pieces that have one length, and their width.
    pub(crate) fn run(
        &self,
        pieces: &[&[i32]],
        pool: &Arc<ThreadPool>,
    ) -> Result<(Vec<f32>, usize)> {
        let shape = [pieces.len(), pieces[0].len()];
        let failed = |cause: &dyn std::fmt::Display| Error::damaged(&self.file, cause);
        let value = |&(id, input): &(NodeId, Input)| {
            let cells = match input {
                Input::Tokens => pieces.concat(),
                Input::Positions => {
                    Vec::from_iter((self.first_position..).take(shape[1])).repeat(shape[0])
                }
                Input::Constant(cell) => vec![cell; shape[0] * shape[1]],
            };
            (id, Value::from_shape(shape, cells).expect("the pieces have one length").into())
        };
        guarded(&self.file, || {
            let options = RunOptions::default().with_thread_pool(Some(Arc::clone(pool)));
            let inputs = self.inputs.iter().map(value).collect();
            let outputs = self.model.run_n(inputs, [self.output], Some(options));
            let [output] = outputs.map_err(|cause| failed(&cause))?;
            match output.into_shape_vec::<f32, 3>() {
                Ok((_, values)) if values.iter().any(|value| !value.is_finite()) => {
                    Err(failed(&"it gives numbers that are not finite"))
                }
                Ok(([texts, tokens, width], values)) if [texts, tokens] == shape && width > 0 => {
                    Ok((values, width))
                }
                _ => Err(Error::unsupported("it does not give a vector for each token")),
            }
        })
    }
}

fn options() -> ModelOptions {
    /// rten prepares a model on a global pool, whose threads are gone in a forked process.
    static OWNER_OF_POOL: OnceLock<u32> = OnceLock::new();

    let has_pool = *OWNER_OF_POOL.get_or_init(std::process::id) == std::process::id();
    let mut options = ModelOptions::with_all_ops();
    options.enable_optimization(has_pool).prepack_weights(has_pool);
    options
}
