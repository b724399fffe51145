//! Rows that lie in the partitions of a cluster. The driver of a fit asks questions, every partition
//! answers for its own rows, and the answers merge.
//!
//! Nothing here moves a byte between machines: a [`Cluster`] does that.

pub(crate) mod as_bytes;
mod census;
mod partition;
mod sample;
mod survey;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use census::Census;
pub use partition::Partition;
pub(crate) use partition::PartitionRows;
use partition::Reading;
use sample::SampledRows;
pub(crate) use survey::Survey;

use crate::base::{Error, Progress, Result};
use crate::evidence::{Aggregate, BinnedEvidence, Evidence, Tally};
use crate::features::{Features, Moments, Schema};
use crate::num::Merge;

/// Whatever takes requests to the partitions and brings back their replies. A request may be answered
/// any number of times. Replies may be merged on the way, but must keep their order.
pub trait Cluster: Sync {
    /// The partitions' replies.
    fn ask(&self, request: &[u8]) -> Result<Vec<Vec<u8>>>;

    /// Has a shard made of each partition, and keeps those in place of earlier ones.
    fn keep(&self, request: &[u8]) -> Result<()>;

    /// The replies of the shards that are kept. One that was lost may be made anew.
    fn ask_kept(&self, request: &[u8]) -> Result<Vec<Vec<u8>>>;
}

/// What the driver can ask of every partition.
pub(crate) trait Question: Serialize + DeserializeOwned {
    const NAME: &str;
    type Answer: Merge + Serialize + DeserializeOwned;

    fn answer(&self, part: &PartitionRows) -> Result<Self::Answer>;
}

/// A question, with how the partitions are to read their rows for it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) name: String,
    pub(crate) reading: Reading,
    #[serde(with = "serde_bytes")]
    pub(crate) question: Vec<u8>,
}

/// The rows of a fit as its driver sees them.
pub(crate) struct Remote<'a> {
    cluster: &'a dyn Cluster,
    reading: Reading,
    /// The length of the scale.
    grades: usize,
    /// All the evidence, at scores of zero.
    pub(crate) aggregate: Evidence,
    pub(crate) tally: Tally,
    /// The items that have a grade or a vote.
    pub(crate) known: usize,
    /// The sums from which the features are centred and scaled.
    pub(crate) moments: Vec<Moments>,
    census: Census,
    sample: SampledRows,
    pub(crate) progress: &'a Progress,
}

impl<'a> Remote<'a> {
    /// Finds out what the columns hold, and how much evidence there is. `is_sampled` also asks for some rows.
    pub(crate) fn new(
        cluster: &'a dyn Cluster,
        categorical: &[String],
        (grades, is_sampled): (usize, bool),
        progress: &'a Progress,
    ) -> Result<Self> {
        let survey = Survey { categorical: categorical.to_vec() };
        let columns = Reading::default().ask(cluster, &survey)?;
        let sampled = (columns.first().filter(|_| is_sampled))
            .map_or(0.0, |first| SampledRows::share(first.rows, columns.len()));
        let reading = Reading { schema: survey.schema(columns)?, ..Reading::default() };
        Self::read(cluster, (reading, Census { sampled }), grades, progress)
    }

    fn read(
        cluster: &'a dyn Cluster,
        (reading, census): (Reading, Census),
        grades: usize,
        progress: &'a Progress,
    ) -> Result<Self> {
        let counts = reading.ask(cluster, &census)?;
        let aggregate =
            counts.binned.unfold(grades, 0.0, counts.sides.look_shuffled(false)).evidence;
        Ok(Self {
            cluster,
            reading,
            grades,
            aggregate,
            tally: counts.tally,
            known: counts.known,
            moments: counts.moments,
            census,
            sample: counts.sample,
            progress,
        })
    }

    /// What was settled about the votes' sides stays.
    fn read_again(&self, reading: Reading) -> Result<Self> {
        let mut remote =
            Self::read(self.cluster, (reading, self.census), self.grades, self.progress)?;
        remote.aggregate.settle_sides(Some(self.aggregate.pairs().shuffled));
        Ok(remote)
    }

    /// The same rows, with each grade's weights multiplied by its factor.
    pub(crate) fn weighted(&self, factors: Vec<f64>) -> Result<Self> {
        self.read_again(Reading { factors, ..self.reading.clone() })
    }

    /// The rows that have a cell in each of these features.
    pub(crate) fn complete_in(&self, required: &[usize]) -> Result<Self> {
        let reading = Reading { required: required.to_vec(), ..self.reading.clone() };
        self.read_again(reading)
    }

    /// The same rows without their votes.
    pub(crate) fn without_votes(&self) -> Result<Self> {
        self.read_again(Reading { drops_votes: true, ..self.reading.clone() })
    }

    /// Some of the graded rows, if they were asked for and no vote is left out with the others.
    pub(crate) fn sample(&self) -> Option<(Features<'static>, Evidence)> {
        self.sample.read(self.schema(), self.grades).filter(|_| !self.aggregate.has_votes())
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.reading.schema
    }

    pub(crate) fn ask<Q: Question>(&self, question: &Q) -> Result<Q::Answer> {
        self.progress.check()?;
        self.reading.ask(self.cluster, question)
    }

    /// Has every partition make a shard by this recipe.
    pub(crate) fn keep(&self, recipe: &impl Serialize) -> Result<()> {
        self.cluster.keep(&self.reading.request("shard", recipe))
    }

    pub(crate) fn ask_kept<A: Merge + DeserializeOwned>(
        &self,
        order: &impl Serialize,
    ) -> Result<A> {
        self.progress.check()?;
        merged(&self.cluster.ask_kept(&encode(order))?)
    }

    /// The aggregate of a binned of these rows, whose scores are whole numbers of this step.
    pub(crate) fn unfold(&self, binned: &BinnedEvidence, step: f64) -> Aggregate {
        binned.unfold(self.grades, step, self.aggregate.pairs().shuffled)
    }
}

impl Reading {
    fn ask<Q: Question>(&self, cluster: &dyn Cluster, question: &Q) -> Result<Q::Answer> {
        merged(&cluster.ask(&self.request(Q::NAME, question))?)
    }

    fn request(&self, name: &str, question: &impl Serialize) -> Vec<u8> {
        encode(&Request { name: name.into(), reading: self.clone(), question: encode(question) })
    }
}

pub(crate) fn encode(message: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(message).expect("every message is plain data")
}

pub(crate) fn decode<T: DeserializeOwned>(message: &[u8]) -> Result<T> {
    rmp_serde::from_slice(message).map_err(unreadable)
}

pub(crate) fn merged<A: Merge + DeserializeOwned>(replies: &[Vec<u8>]) -> Result<A> {
    let answers = replies.iter().map(|reply| decode::<A>(reply));
    answers
        .reduce(|a, b| Ok(a?.merged(b?)))
        .unwrap_or_else(|| Err(Error::data("there are no partitions")))
}

pub(crate) fn unreadable(why: impl std::fmt::Display) -> Error {
    Error::data(format!("a message between the driver and a worker is unreadable: {why}"))
        .with_hint("install the same version of ordinalis on every machine")
}

pub(crate) fn needs_one_machine(setting: &str) -> Error {
    Error::setting(format!("the setting {setting} needs all rows on one machine"))
        .with_hint("leave it out, or fit a sample of the rows without the cluster")
}
