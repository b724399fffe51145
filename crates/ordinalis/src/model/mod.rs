//! A fitted model: schema, scale, learner and decision rule.

mod class_weight;
mod contributions;
mod encoded;
mod format;
mod held_out;
mod influences;
mod on_cluster;
mod raters;
mod settings;
mod summary;
mod voting;
mod wrapper;

use std::collections::HashSet;
use std::sync::Arc;

pub use class_weight::ClassWeight;
pub use influences::{Control, Influences, Judge};
pub(crate) use raters::RaterTable;
pub use raters::{Flag, Rater};
pub use settings::Settings;
pub use summary::Summary;
pub use voting::VoteChances;
pub use wrapper::{Training, Wrapper};

use crate::base::{Notice, Progress, Result};
use crate::data::{Dataset, Grades, Scale, SplitKeys, Table};
use crate::evidence::{Evidence, Tally, VoteModel};
use crate::features::{Extents, FeatureKind, Features, Schema};
use crate::learn::{Fitted, LinearModel};
use crate::predict::{Conformal, CutPoints, Forecast, Predictions, decide};
use crate::resample::settle_keys;
use crate::solve::{Agreement, Task};

/// A fitted model. It holds all that it needs to grade new items, and never changes.
#[derive(Clone, Debug)]
pub struct Model(Parts);

#[derive(Clone, Debug)]
struct Parts {
    settings: Settings,
    scale: Option<Scale>,
    grade_column: Option<String>,
    id_column: Option<String>,
    features: Schema,
    trained_on: Tally,
    notices: Vec<Notice>,
    fitted: Fitted,
    raters: Vec<Rater>,
    controls: Vec<Control>,
    judges: Vec<Judge>,
    /// Those of the rule `qwk`.
    cut_points: Option<CutPoints>,
    /// What stands in for a probability of zero.
    least_probability: f64,
    /// What ranges and warnings of drift need. The models of release 0.1 and of a cluster lack both.
    conformal: Option<Arc<Conformal>>,
    extents: Option<Extents>,
}

impl Model {
    /// Fits a model to grades, votes or both.
    pub fn fit(data: &Dataset, settings: &Settings) -> Result<Self> {
        Self::fit_with(data, settings, &Progress::default())
    }

    /// Like [`fit`](Self::fit), but another thread can watch and cancel it.
    pub fn fit_with(data: &Dataset, settings: &Settings, progress: &Progress) -> Result<Self> {
        let settings = &*settings.for_weights(data.has_sampling_weights)?;
        settings.learner.check()?;
        settings.learner.ensure_takes(data)?;
        data.ensure_evidence()?;
        let mut notices =
            Vec::from_iter(data.weight_warning().into_iter().chain(data.judgement_notices()));
        let (mut schema, fit_only) = settings.schema(&data.items, progress)?;
        if settings.joins_lists() {
            schema.join_lists(&data.items, &mut notices)?;
        }
        settings.learner.ensure_reads(settings.encoder.as_ref().and(settings.text.first()))?;
        schema.add_embeddings(&data.items, settings.encoder.as_deref(), &mut notices, progress)?;
        let features = schema.encode_with(&data.items, &mut notices, progress)?;
        let mut evidence = Evidence::of(data);
        notices.extend(evidence.settle_sides(settings.position_bias));
        let scale = evidence.scale(data).cloned();
        notices.extend(scale.as_ref().and_then(Scale::rounding_note));
        notices.extend(evidence.notices(scale.as_ref(), !schema.fields.is_empty()));
        notices.extend((data.items.columns().is_empty() && evidence.has_votes()).then(|| {
            Notice::warning(
                "there are no features, so this model gives every item one score. For the scores \
                 of the items that were judged, use fill or rank",
            )
        }));
        let unheld = Task {
            schema: &schema,
            features: &features,
            evidence: &evidence,
            keys: &data.keys,
            seed: settings.seed,
            progress,
        };
        let keys = if settings.tunes() || settings.learner.holds_out() {
            settle_keys(&unheld, &mut notices).into_owned()
        } else {
            notices.extend((!data.keys.is_empty()).then(|| {
                let names = data.keys.names();
                Notice::note(format!("this fit holds no items out, so it has no use for {names}"))
            }));
            SplitKeys::default()
        };
        let mut raters = None;
        if evidence.has_rater_effects() && settings.learner.holds_raters(&unheld) {
            let (estimates, held) = raters::fit_raters(&unheld)?;
            evidence.hold_raters(held);
            raters = Some(estimates);
        }
        let mut unweighted = None;
        if let Some(factors) = settings.settle(evidence.observed(), scale.as_ref())? {
            unweighted = Some(evidence.observed().to_vec());
            evidence.weigh_grades(&factors);
        }
        let task = Task {
            schema: &schema,
            features: &features,
            evidence: &evidence,
            keys: &keys,
            seed: settings.seed,
            progress,
        };
        let locate = |error| data.items.origin().locate(error);
        let (fitted, held_out) =
            settings.learner.fit_tested(&task, &mut notices).map_err(locate)?;
        let observed = unweighted.as_deref().unwrap_or(evidence.observed());
        let (cut_points, conformal) = settings.tune(&task, observed, held_out)?;
        let effects = raters.or_else(|| fitted.raters().cloned()).unwrap_or_else(|| {
            notices.extend(evidence.unused_raters(settings.learner.name()));
            Default::default()
        });
        let (raters, controls) =
            (Rater::all(data, &effects), Control::all(&evidence, &effects.controls));
        let judges = Judge::all(data, &evidence, &effects, &mut notices);
        notices.extend(
            RaterTable(&raters)
                .notices()
                .chain(fitted.votes().1.and_then(|agreement| agreement.warning())),
        );
        let mut used = evidence.known_items();
        let extents = Extents::of(&features.columns[..schema.fields.len() - fit_only], &used);
        if let Fitted::Linear(fit) = &fitted {
            used.retain(|item| fit.sample.dropped_items.binary_search(item).is_err());
        }
        schema.mark_unused_levels(&features, &used);
        schema.fields.truncate(schema.fields.len() - fit_only);
        let mut seen = HashSet::new();
        notices.retain(|notice| seen.insert(notice.message.clone()));
        Ok(Self(Parts {
            settings: settings.clone(),
            scale,
            grade_column: None,
            id_column: None,
            trained_on: evidence.tally(),
            features: schema,
            notices,
            fitted,
            raters,
            controls,
            judges,
            cut_points,
            conformal: conformal.map(Arc::new),
            extents: Some(extents),
            // The linear model has a prior for that, and without one it is the maximum-likelihood fit.
            least_probability: if settings.linear().is_some() {
                0.0
            } else {
                evidence.least_probability(evidence.observed().len())
            },
        }))
    }

    /// Scores and grades every row of a table, whose columns are matched by name.
    pub fn predict(&self, items: &Table) -> Result<Predictions> {
        self.predict_with(items, &Progress::default())
    }

    /// Like [`predict`](Self::predict), but another thread can watch and cancel it.
    pub fn predict_with(&self, items: &Table, progress: &Progress) -> Result<Predictions> {
        let (forecast, notices) = self.forecast_in_parts(items, progress)?;
        let (rule, cut_points) = (self.0.settings.decide.as_ref(), self.0.cut_points.as_ref());
        let graded = self.0.scale.clone().map(|scale| (scale, decide(&forecast, rule, cut_points)));
        Ok(Predictions::new(forecast, graded, notices).calibrated(self.0.conformal.clone()))
    }

    fn forecast_items(
        &self,
        items: &Table,
        progress: &Progress,
    ) -> Result<(Forecast, Vec<Notice>)> {
        let mut notices = Vec::new();
        let features = self.0.features.encode_with(items, &mut notices, progress)?;
        let forecast =
            self.forecast(&features, progress).map_err(|error| items.origin().locate(error))?;
        notices.extend(forecast.notice.clone());
        notices.extend(
            self.0.extents.as_ref().and_then(|seen| seen.drift(self.schema(), items, &features)),
        );
        Ok((forecast, notices))
    }

    /// Records which columns of the training table held the grades and the ids, so that a reader of
    /// later tables need not be told again.
    #[doc(hidden)]
    pub fn with_columns(self, grade: Option<String>, id: Option<String>) -> Self {
        Self(Parts { grade_column: grade, id_column: id, ..self.0 })
    }

    /// The grade column's name, if it was recorded.
    pub fn grade_column(&self) -> Option<&str> {
        self.0.grade_column.as_deref()
    }

    /// The id column's name, if it was recorded.
    pub fn id_column(&self) -> Option<&str> {
        self.0.id_column.as_deref()
    }

    /// The settings of the fit.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// The scale, or `None` if the model saw votes alone and so gives only scores.
    pub fn scale(&self) -> Option<&Scale> {
        self.0.scale.as_ref()
    }

    /// The name and kind of each column that the model reads. A list that it reads as vectors is one.
    pub fn features(&self) -> impl ExactSizeIterator<Item = (&str, FeatureKind)> {
        let shown = self.0.features.shown().map(|field| (field.name.as_str(), field.kind));
        Vec::from_iter(shown).into_iter()
    }

    /// The features that label the groups of random effects. New items need not have them.
    #[doc(hidden)]
    pub fn group_columns(&self) -> Vec<&str> {
        let groups = self.0.features.fields.iter().filter(|field| field.is_group);
        groups.map(|field| field.name.as_str()).collect()
    }

    /// The width of the first sparse matrix among the features.
    #[doc(hidden)]
    pub fn sparse_width(&self) -> Option<usize> {
        self.0.features.fields.iter().find_map(|field| field.width)
    }

    /// What the fit had to say about the data.
    pub fn notices(&self) -> &[Notice] {
        &self.0.notices
    }

    /// How votes follow the score, and how well they agreed with the grades.
    pub(crate) fn votes(&self) -> (Option<VoteModel>, Option<Agreement>) {
        self.0.fitted.votes()
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.0.features
    }

    /// A warning, if the grades that the model is tested on look like those that it was fitted to.
    #[doc(hidden)]
    pub fn seen_before(&self, grades: &Grades) -> Option<Notice> {
        let (&Tally { items, graded, .. }, spans) = (&self.0.trained_on, grades.spans());
        (graded > 0 && (items, graded) == (spans.len(), spans.iter().flatten().count())).then(|| {
            Notice::warning(
                "these are as many items and grades as the model was fitted to. If they are the \
                 same ones, it looks better here than it will do on new items",
            )
        })
    }

    pub(crate) fn forecast(&self, features: &Features, progress: &Progress) -> Result<Forecast> {
        Ok(self.0.fitted.forecast(features, progress)?.without_zeros(self.0.least_probability))
    }

    /// The raters, where the votes or the ratings named several.
    pub fn raters(&self) -> &[Rater] {
        &self.0.raters
    }

    /// What swayed the votes, and was kept out of the scores.
    pub fn controls(&self) -> &[Control] {
        &self.0.controls
    }

    /// How each judge compared with the people.
    pub fn judges(&self) -> &[Judge] {
        &self.0.judges
    }

    /// The estimates, if this is a linear model.
    pub fn linear(&self) -> Option<LinearModel<'_>> {
        match &self.0.fitted {
            Fitted::Linear(fit) => {
                Some(LinearModel { fit, schema: &self.0.features, scale: self.scale() })
            }
            _ => None,
        }
    }
}
