//! What a model with an encoder does differently.

use std::collections::HashSet;

use super::{Model, Settings};
use crate::base::{Error, Notice, Progress, Result};
use crate::data::{Embedder, Embedding, Table};
use crate::features::{FeatureKind, Field};
use crate::learn::Learner;
use crate::predict::Forecast;
use crate::solve::Penalty;

/// So many rows have their embeddings in memory at a time.
const PART: usize = 2048;

impl Settings {
    /// Whether a column of lists is one feature. Without fitted priors it would gain nothing, and
    /// terms are named by their columns.
    pub(super) fn joins_lists(&self) -> bool {
        match &self.learner {
            Learner::Auto(_) => true,
            Learner::Linear(linear) => linear.penalty == Penalty::Auto && !linear.names_columns(),
            _ => false,
        }
    }

    /// The embeddings of the items' texts. While they are held, no fit to these items encodes again.
    pub(crate) fn embed(
        &self,
        items: &Table,
        progress: &Progress,
    ) -> Result<Vec<Option<Embedding>>> {
        let Some(name) = &self.encoder else { return Ok(Vec::new()) };
        Embedder::open(name, progress)?.embed(items, &self.text, progress)
    }
}

impl Model {
    /// The same model with its encoder in another place, such as a folder on this machine. An encoder
    /// with other weights is refused.
    pub fn with_encoder(mut self, name: &str, progress: &Progress) -> Result<Self> {
        if !self.has_encoder() {
            return Err(Error::setting("the model was fitted without an encoder")
                .with_hint("leave the encoder out, or fit the model again with it"));
        }
        let vectors = self.0.features.fields.iter_mut().filter_map(|field| field.vectors.as_mut());
        for embedder in vectors.filter_map(|vectors| vectors.embedder.as_mut()) {
            *embedder = embedder.moved_to(name, progress)?;
        }
        self.0.settings.encoder = Some(name.to_owned());
        Ok(self)
    }

    /// Loads and checks any encoder now, and not at the first prediction.
    #[doc(hidden)]
    pub fn load_encoder(&self, progress: &Progress) -> Result<()> {
        self.embedders().try_for_each(|embedder| embedder.encoder(progress).map(drop))
    }

    /// Whether it runs an encoder to predict.
    #[doc(hidden)]
    pub fn has_encoder(&self) -> bool {
        self.embedders().next().is_some()
    }

    /// The name and kind of each column that the model reads, with a list as its places.
    #[doc(hidden)]
    pub fn columns(&self) -> impl Iterator<Item = (&str, FeatureKind)> {
        self.schema().shown().flat_map(|field| {
            let kind = if field.vectors.is_some() { FeatureKind::Number } else { field.kind };
            field.columns().iter().map(move |name| (name.as_str(), kind))
        })
    }

    pub(super) fn embedders(&self) -> impl Iterator<Item = &Embedder> {
        self.schema().fields.iter().filter_map(Field::embedder)
    }

    /// Forecasts a table, in parts if embeddings of all its rows would take much memory.
    pub(super) fn forecast_in_parts(
        &self,
        items: &Table,
        progress: &Progress,
    ) -> Result<(Forecast, Vec<Notice>)> {
        if items.rows() <= PART || !self.has_encoder() {
            return self.forecast_items(items, progress);
        }
        self.load_encoder(progress)?;
        progress.begin_encoder("items encoded", items.rows());
        let (mut whole, mut notices) = (None::<Forecast>, Vec::new());
        for first in (0..items.rows()).step_by(PART) {
            let part = items.part(first..items.rows().min(first + PART));
            let (forecast, said) = self.forecast_items(&part, &progress.nested())?;
            notices.extend(said);
            match &mut whole {
                Some(whole) => whole.append(forecast),
                None => whole = Some(forecast),
            }
            progress.advance(part.rows())?;
        }
        // What follows a colon is examples and counts, which differ from part to part.
        let mut topics = HashSet::new();
        notices.retain(|notice| topics.insert(notice.message.split(':').next().map(str::to_owned)));
        Ok((whole.expect("there are rows"), notices))
    }
}
