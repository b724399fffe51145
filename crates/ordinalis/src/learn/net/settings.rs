//! The network's settings, and the defaults that depend on the data.

use serde::{Deserialize, Serialize};

use super::inputs::Inputs;
use super::{NetModel, binary, cumulative};
use crate::base::{Error, Notice, Result, ensure_setting};
use crate::evidence::VoteSettings;
use crate::features::{Encoding, Levels};
use crate::learn::{Learn, WithTest, fit_on_folds};
use crate::resample::Schedule;
use crate::solve::Task;

const MAX_LAYERS: usize = 16;
const MAX_UNITS: usize = 4096;

/// The settings of the `net` model. Those that are `None` are chosen from the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NetSettings {
    /// How the last layer speaks of grades.
    pub head: Head,
    /// The number of units in each hidden layer.
    pub hidden: Vec<usize>,
    /// The number of passes over the rows or, with early stopping, the most that there may be.
    pub epochs: Option<usize>,
    /// The rows of one step.
    pub batch_size: Option<usize>,
    /// Adam's step size.
    pub learning_rate: f64,
    /// The share of each weight that a step of size 1 would take away.
    pub weight_decay: Option<f64>,
    /// Whether held-out items decide the number of epochs.
    pub early_stopping: bool,
    /// How sharply votes follow a gap in score. `None` fits it, or holds it at 1 without grades.
    pub sharpness: Option<f64>,
    /// The share of votes that are guesses. `None` fits it.
    pub lapse: Option<f64>,
}

/// A network's last layer and its loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Head {
    /// One score under the shared likelihood, so it learns from intervals and votes too.
    Cumulative,
    /// One score and a bias for each threshold, under summed binary losses (Cao et al.).
    Coral,
    /// The chance of passing each threshold, having reached it (Shi et al.).
    Corn,
}

impl Default for NetSettings {
    fn default() -> Self {
        Self {
            head: Head::Cumulative,
            hidden: vec![32, 32],
            epochs: None,
            batch_size: None,
            learning_rate: 0.01,
            weight_decay: None,
            early_stopping: true,
            sharpness: None,
            lapse: None,
        }
    }
}

/// The settings of one fit, with nothing left open.
pub(super) struct NetPlan {
    pub(super) encoding: Encoding,
    /// The inputs, each hidden layer and the outputs.
    pub(super) widths: Vec<usize>,
    pub(super) schedule: Schedule,
    pub(super) batch_size: usize,
    pub(super) learning_rate: f32,
    pub(super) weight_decay: f32,
    pub(super) seed: u64,
}

impl NetSettings {
    pub(super) fn votes(&self) -> VoteSettings {
        VoteSettings { sharpness: self.sharpness, lapse: self.lapse }
    }

    pub(super) fn plan(&self, task: &Task) -> Result<NetPlan> {
        let encoding =
            Encoding::new(task.features, task.schema, &task.evidence.item_weights(), Levels::All)?;
        Ok(self.sized(Inputs::arranged(encoding), task, task.features.rows))
    }

    /// The plan for learning from so many of the rows.
    pub(super) fn sized(&self, encoding: Encoding, task: &Task, rows: usize) -> NetPlan {
        let outputs = if self.head == Head::Cumulative { 1 } else { task.evidence.grades() - 1 };

        let limit = self.epochs.unwrap_or(if self.early_stopping { 300 } else { 30 });
        NetPlan {
            widths: [&[encoding.terms.len()], &self.hidden[..], &[outputs]].concat(),
            encoding,
            schedule: Schedule { name: "epochs", limit, stride: 1, patience: 8 },
            batch_size: self
                .batch_size
                .unwrap_or((1.5 * (rows as f64).sqrt()) as usize)
                .clamp(1, rows),
            learning_rate: self.learning_rate as f32,
            weight_decay: self.weight_decay.unwrap_or(5.0 / (rows as f64).sqrt()) as f32,
            seed: task.seed,
        }
    }
}

impl Learn for NetSettings {
    type Model = NetModel;

    fn check(&self) -> Result<()> {
        let fits = self.hidden.len() <= MAX_LAYERS
            && self.hidden.iter().all(|units| (1..=MAX_UNITS).contains(units));
        ensure_setting(
            fits,
            "hidden",
            &format!("a list of at most {MAX_LAYERS} widths from 1 to {MAX_UNITS}"),
        )?;
        ensure_setting(self.epochs != Some(0), "epochs", "1 or more")?;
        ensure_setting(self.batch_size != Some(0), "batch_size", "1 or more")?;
        ensure_setting(
            self.learning_rate > 0.0 && self.learning_rate <= 1.0,
            "learning_rate",
            "above 0 and at most 1",
        )?;
        let shrinks = |decay: f64| (0.0..1.0).contains(&(decay * self.learning_rate));
        ensure_setting(
            self.weight_decay.is_none_or(shrinks),
            "weight_decay",
            "0 or more, and below 1 / learning_rate",
        )?;
        self.votes().check()
    }

    fn takes_votes(&self) -> bool {
        self.head == Head::Cumulative
    }

    fn holds_out(&self) -> bool {
        self.early_stopping
    }

    fn fit(&self, task: &Task, notices: &mut Vec<Notice>) -> Result<NetModel> {
        Ok(self.fit_tested(task, notices)?.0)
    }

    fn fit_tested(&self, task: &Task, notices: &mut Vec<Notice>) -> Result<WithTest<NetModel>> {
        match (self.head, self.early_stopping) {
            (Head::Cumulative, true) => {
                fit_on_folds(self, task, self.votes(), notices, |task, held, _| {
                    cumulative::on_folds(self, task, &[], held)
                })
            }
            (Head::Cumulative, false) => Ok((
                task.on_known_items(|task| cumulative::on_every_row(self, task, notices))?,
                None,
            )),
            (Head::Coral | Head::Corn, _) => {
                if task.evidence.observed().iter().any(|one| !one.span.is_exact()) {
                    return Err(Error::setting("CORAL and CORN cannot learn from intervals")
                        .with_hint("use the cumulative head"));
                }
                Ok((task.on_known_items(|task| binary::fit(self, task, notices))?, None))
            }
        }
    }
}
