//! The fitted nearest-couples model.

use std::fmt;
use std::sync::OnceLock;

use super::NeighborsSettings;
use super::index::{Index, Query};
use super::stored::Stored;
use crate::base::{Notice, Progress, Result, Section, ensure_intact};
use crate::data::Scale;
use crate::evidence::{Evidence, Observed};
use crate::features::{Design, Encoding, Features, Levels, Schema};
use crate::learn::{Learn, Predict};
use crate::predict::{Calibration, Forecast};
use crate::resample::Copies;
use crate::solve::Task;

#[derive(Clone, Debug)]
pub(crate) struct NeighborsModel {
    pub(crate) settings: NeighborsSettings,
    pub(crate) encoding: Encoding,
    pub(crate) stored: Stored,
    /// From the mean of the intervals' ends, whose median is the paper's rule, to probabilities.
    pub(crate) calibration: Calibration,
    pub(crate) index: OnceLock<Index>,
}

impl NeighborsModel {
    pub(super) fn fit(
        settings: &NeighborsSettings,
        task: &Task,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let evidence = task.evidence;
        let encoding =
            Encoding::new(task.features, task.schema, &vec![1.0; evidence.items()], Levels::All)?;
        let design = Design::new(&encoding, task.features);
        let Some(copies) = Copies::find(task.features, evidence) else {
            let all = Neighbourhood::new(&design, evidence);
            let calibration = all.calibrate(settings, task.progress)?;
            return Ok(all.into_model(settings, encoding, calibration));
        };
        // A held-out item would be its own neighbour.
        notices.push(copies.notice());
        let originals = evidence.filter(|item| copies.originals[item] == item, |_, _| true);
        let calibration =
            Neighbourhood::new(&design, &originals).calibrate(settings, task.progress)?;
        Ok(Neighbourhood::new(&design, evidence).into_model(settings, encoding, calibration))
    }
}

/// The graded and the voted items, ready to be searched.
struct Neighbourhood<'a> {
    evidence: &'a Evidence,
    graded: Vec<u32>,
    voted: Vec<u32>,
    stored: Stored,
    index: Index,
}

impl<'a> Neighbourhood<'a> {
    fn new(design: &Design, evidence: &'a Evidence) -> Self {
        let mut graded: Vec<u32> = evidence.observed().iter().map(|one| one.item).collect();
        graded.dedup();
        let voted: Vec<u32> = (0..evidence.items() as u32)
            .filter(|&item| !evidence.pairs().incidence.of(item as usize).is_empty())
            .collect();
        let stored = Stored::new(design, evidence, &graded, &voted);
        let index = Index::new(&stored, design.width());
        Self { evidence, graded, voted, stored, index }
    }

    /// Leaves out one item at a time.
    fn calibrate(&self, settings: &NeighborsSettings, progress: &Progress) -> Result<Calibration> {
        /// Enough held-out items to fit a slope and thresholds, and few enough to cost little.
        const CALIBRATION_ITEMS: usize = 400;

        let Self { evidence, graded, voted, stored, index } = self;
        let by_item: Vec<&[Observed]> =
            evidence.observed().chunk_by(|a, b| a.item == b.item).collect();
        let sample = stratified_sample(&by_item, CALIBRATION_ITEMS);
        let hold_out = |&at: &u32| Query {
            point: index.graded.point(at),
            own_grade: Some(at),
            own_votes: voted.binary_search(&graded[at as usize]).ok().map(|item| item as u32),
        };
        let queries: Vec<Query> = sample.iter().map(hold_out).collect();
        let verdicts =
            index.estimate(&queries, &stored.grades, settings, evidence.grades(), progress)?;
        let means: Vec<f64> = verdicts.iter().map(|verdict| verdict.mean).collect();
        let observed = sample.iter().zip(0..).flat_map(|(&at, item)| {
            by_item[at as usize].iter().map(move |one| Observed { item, ..*one })
        });
        Calibration::fit(&means, &observed.collect::<Vec<_>>(), evidence.grades(), progress)
    }

    fn into_model(
        self,
        settings: &NeighborsSettings,
        encoding: Encoding,
        calibration: Calibration,
    ) -> NeighborsModel {
        let (stored, index) = (self.stored, self.index.into());
        NeighborsModel { settings: settings.clone(), encoding, stored, calibration, index }
    }
}

/// At most `size` graded items, evenly spaced in the order of their grades.
fn stratified_sample(by_item: &[&[Observed]], size: usize) -> Vec<u32> {
    let mut order: Vec<u32> = (0..by_item.len() as u32).collect();
    order.sort_by_key(|&at| by_item[at as usize][0].span.low);
    order.into_iter().step_by(by_item.len().div_ceil(size)).collect()
}

impl Predict for NeighborsModel {
    fn forecast(&self, features: &Features, progress: &Progress) -> Result<Forecast> {
        let design = Design::new(&self.encoding, features);
        let index = self.index.get_or_init(|| Index::new(&self.stored, design.width()));
        let points = design.to_matrix(&(0..features.rows as u32).collect::<Vec<_>>());
        let query = |row| Query { point: points.row(row), own_grade: None, own_votes: None };
        let queries: Vec<Query> = (0..features.rows).map(query).collect();
        let grades = self.calibration.cumulative.grades;
        let verdicts =
            index.estimate(&queries, &self.stored.grades, &self.settings, grades, progress)?;
        let latent =
            self.calibration.forecast(verdicts.iter().map(|verdict| verdict.mean).collect());
        let medians = verdicts.iter().map(|verdict| verdict.median).collect();
        Ok(Forecast::of_probabilities(latent.probabilities(), grades).with_own_grades(medians))
    }

    fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        ensure_intact(self.settings.check().is_ok(), "it asks no neighbours")?;
        self.encoding.validate(schema)?;
        self.calibration.cumulative.validate(grades)?;
        self.stored.validate(self.encoding.terms.len(), grades)
    }

    fn summary(&self, _: &Schema, _: Option<&Scale>) -> Section {
        Section::new(&self.settings)
    }
}

impl fmt::Display for NeighborsSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Search:  the {} nearest graded items, and the {} nearest pairs for each",
            self.n_neighbors, self.n_couples
        )
    }
}
