//! Cross-validating several models on one or many data sets.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::trial::{Fold, Outcome, Trial};
use super::{CompareSettings, Comparison, OutsidePredictions};
use crate::base::{
    Caller, Error, ErrorKind, Notice, Progress, Result, ensure_setting, listed, quoted,
};
use crate::data::{Dataset, ensure_text};
use crate::metrics::Metric;
use crate::model::Settings;

/// Models and data sets to cross-validate. Every model sees the same folds, which split by item: a
/// vote that touches a held-out item is not trained on. Where there are votes, each model that can
/// learn from them takes part twice, with and without. Without grades, models are compared on the votes
/// between held-out items.
///
/// ```
/// use ordinalis::{Column, CompareSettings, Dataset, Experiment, Grades, Learner, Scale, Settings, Table};
/// use ordinalis::metrics::Metric;
///
/// let hours = Column::numbers("hours", (0..60).map(f64::from).collect::<Vec<_>>());
/// let grades = (0..60).map(|row| Some(row / 20));
/// let grades = Grades::from_positions(Scale::new(["bad", "okay", "good"])?, grades)?;
/// let data = Dataset::new(Table::new(vec![hours])?).with_grades(grades)?;
///
/// let mut experiment = Experiment::new(CompareSettings::default())?;
/// experiment.add_data("essays", data, None)?;
/// for name in ["neighbors", "regression"] {
///     experiment.add_model(name, Settings::new(Learner::named(name)?))?;
/// }
/// let comparison = experiment.run()?;
/// assert!(comparison.overall("neighbors", Metric::Mae).and_then(|mae| mae.mean) < Some(0.1));
/// println!("{comparison}");
/// # Ok::<(), ordinalis::Error>(())
/// ```
pub struct Experiment<'a> {
    settings: CompareSettings,
    trials: Vec<Trial<'a>>,
    models: Vec<(String, Source)>,
}

enum Source {
    Fit(Box<Settings>),
    /// One for each data set.
    Outside(Vec<OutsidePredictions>),
}

/// A model, with the votes or without.
struct Contender<'e> {
    name: String,
    source: &'e Source,
    votes: bool,
}

/// How each model did on one fold.
#[derive(Serialize, Deserialize)]
pub struct FoldOutcomes(Vec<Outcome>);

/// What ends the name of a model that was given the votes.
pub(super) const WITH_VOTES: &str = " + votes";

impl<'a> Experiment<'a> {
    /// The models that the command line and Python compare unless they are told otherwise.
    #[doc(hidden)]
    pub fn usual_models(has_text: bool) -> &'static [&'static str] {
        // No other model reads text.
        if has_text {
            &["auto", "linear"]
        } else {
            &["auto", "linear", "boost", "neighbors", "multiclass", "regression"]
        }
    }

    /// An experiment with no data and no models yet.
    pub fn new(settings: CompareSettings) -> Result<Self> {
        settings.check()?;
        Ok(Self { settings, trials: Vec::new(), models: Vec::new() })
    }

    /// Adds a data set. Items that share a value of the column `split_by` stay in one fold, and that
    /// column is no feature.
    pub fn add_data(
        &mut self,
        name: &str,
        data: Dataset<'a>,
        split_by: Option<&str>,
    ) -> Result<()> {
        if self.trials.iter().any(|trial| trial.summary.name == name) {
            return Err(Error::setting(format!("the data set {} is given twice", quoted(name))));
        }
        self.trials.push(Trial::new(name, data, split_by, &self.settings)?);
        Ok(())
    }

    /// Adds a model, under a name for the results.
    pub fn add_model(&mut self, name: &str, settings: Settings) -> Result<()> {
        settings.learner.check()?;
        settings.learner.ensure_reads(settings.text.first())?;
        ensure_text(settings.encoder.as_deref(), &settings.text)?;
        self.add(name, Source::Fit(Box::new(settings)))
    }

    /// The graded training rows and the held-out rows of every fold of every data set.
    #[doc(hidden)]
    #[allow(clippy::type_complexity, reason = "only the bindings call it")]
    pub fn splits(&self) -> Result<Vec<Vec<(Vec<usize>, Vec<usize>)>>> {
        let of_trial = |trial: &Trial| {
            let folds = (0..self.settings.folds).map(|fold| trial.fold(fold, &self.settings));
            folds.map(|fold| fold.map(|fold| (fold.graded_rows, fold.test_rows))).collect()
        };
        self.trials.iter().map(of_trial).collect()
    }

    /// Adds a model that was fitted elsewhere on the [`splits`](Self::splits).
    #[doc(hidden)]
    pub fn add_outside_model(
        &mut self,
        name: &str,
        by_data: Vec<OutsidePredictions>,
    ) -> Result<()> {
        self.add(name, Source::Outside(by_data))
    }

    fn add(&mut self, name: &str, source: Source) -> Result<()> {
        let plain = |name: &str| name.trim_end_matches(WITH_VOTES).to_owned();
        if self.models.iter().any(|(other, _)| plain(other) == plain(name)) {
            return Err(Error::setting(format!("the model {} is given twice", quoted(name))));
        }
        self.models.push((name.to_owned(), source));
        Ok(())
    }

    /// Fits and measures every model on every fold.
    pub fn run(&self) -> Result<Comparison> {
        self.run_with(&Progress::default())
    }

    /// Like [`run`](Self::run), but another thread can watch and cancel it.
    pub fn run_with(&self, progress: &Progress) -> Result<Comparison> {
        self.check()?;
        let mut embeddings = Vec::new();
        for (_, source) in &self.models {
            let Source::Fit(settings) = source else { continue };
            for trial in &self.trials {
                embeddings.push(settings.embed(&trial.data.items, progress)?);
            }
        }
        progress.begin("fits", Some(self.jobs() * self.contenders().len()));
        let jobs = (0..self.jobs()).into_par_iter().with_max_len(1);
        self.gather(jobs.map(|job| self.run_job(job, progress)).collect::<Result<_>>()?)
    }

    /// How many jobs there are: one for each fold of each data set.
    #[doc(hidden)]
    pub fn jobs(&self) -> usize {
        self.trials.len() * self.settings.folds
    }

    /// Fits and measures every model on one fold. It needs nothing from any other job, so an equal
    /// experiment in another process can run it.
    #[doc(hidden)]
    pub fn run_job(&self, job: usize, progress: &Progress) -> Result<FoldOutcomes> {
        self.check()?;
        ensure_setting(job < self.jobs(), "the job", "one of the experiment's")?;
        let (data, number) = (job / self.settings.folds, job % self.settings.folds);
        let fold = self.trials[data].fold(number, &self.settings)?;
        let run = |contender: &Contender| {
            let outcome = contender.run(&fold, data, &progress.nested()).map_err(|error| {
                during(&format!("{}, fold {}", contender.name, number + 1), &error)
            })?;
            progress.advance(1).map(|()| outcome)
        };
        self.contenders().iter().map(run).collect::<Result<_>>().map(FoldOutcomes)
    }

    /// The comparison, given every job's outcomes in order.
    #[doc(hidden)]
    pub fn gather(&self, jobs: Vec<FoldOutcomes>) -> Result<Comparison> {
        self.check()?;
        let (contenders, folds) = (self.contenders(), self.settings.folds);
        let outcomes: Vec<Vec<Outcome>> = jobs.into_iter().map(|job| job.0).collect();
        if outcomes.len() != self.jobs() || outcomes.iter().any(|job| job.len() != contenders.len())
        {
            return Err(Error::data("the outcomes are another experiment's"));
        }
        let notices = self.notices(&contenders, &outcomes);
        let data = self.trials.iter().map(|trial| trial.summary.clone()).collect();
        let models = contenders.into_iter().map(|contender| contender.name).collect();
        let value = |data: usize, fold: usize, model: usize, metric: usize| {
            outcomes[data * folds + fold][model].values[metric]
        };
        Ok(Comparison::new(self.measuring()?, data, models, value, notices))
    }

    fn check(&self) -> Result<()> {
        if self.trials.is_empty() || self.models.is_empty() {
            return Err(Error::setting("a comparison needs a data set and a model"));
        }
        self.measuring()?;
        if self.contenders().is_empty() {
            return Err(Error::setting("none of these models can learn from votes alone")
                .with_hint("compare auto, linear, boost or net, or grade some of the items"));
        }
        for (_, source) in &self.models {
            let Source::Outside(by_data) = source else { continue };
            if by_data.len() != self.trials.len() {
                return Err(Error::data("the predictions do not fit the data sets"));
            }
            self.trials
                .iter()
                .zip(by_data)
                .try_for_each(|(trial, all)| trial.ensure_covered_by(all))?;
        }
        Ok(())
    }

    fn has_grades(&self) -> bool {
        self.trials.iter().any(|trial| trial.grades.is_some())
    }

    /// The settings with the metrics that suit the data, and all that are measured.
    fn measuring(&self) -> Result<(CompareSettings, &'static [Metric])> {
        if self.trials.iter().any(|trial| trial.grades.is_some() != self.has_grades()) {
            return Err(Error::data("some data sets have grades, and others only votes")
                .with_hint("compare on each kind apart"));
        }
        let (measured, what) = match self.has_grades() {
            true => (Metric::ALL, "grades"),
            false => (Metric::OF_VOTES, "votes alone"),
        };
        let mut settings = self.settings.clone();
        if !self.has_grades() && settings.metrics == CompareSettings::default().metrics {
            settings.metrics = measured.to_vec();
        }
        match settings.metrics.iter().find(|metric| !measured.contains(metric)) {
            Some(metric) => {
                Err(Error::setting(format!("{metric} is no metric of a comparison on {what}"))
                    .with_hint(format!(
                        "use {}",
                        listed(measured.iter().map(|metric| metric.name()))
                    )))
            }
            None => Ok((settings, measured)),
        }
    }

    /// Whether there is cheap evidence of any kind.
    fn has_votes(&self) -> bool {
        self.settings.simulate_pairs.is_some()
            || self.trials.iter().any(|trial| trial.summary.pairs + trial.data.judges.len() > 0)
    }

    /// Whether a model can learn from all of that.
    fn takes_votes(&self, source: &Source) -> bool {
        let Source::Fit(settings) = source else { return false };
        let takes = |trial: &Trial| {
            settings.learner.ensure_takes(&trial.data).is_ok()
                && (trial.grades.is_some() || settings.learner.takes_every_kind())
        };
        settings.learner.takes_votes() && self.trials.iter().all(takes)
    }

    fn contenders(&self) -> Vec<Contender<'_>> {
        let mut contenders = Vec::new();
        for (name, source) in &self.models {
            if self.has_grades() || self.takes_votes(source) {
                contenders.push(Contender {
                    name: name.clone(),
                    source,
                    votes: !self.has_grades(),
                });
            }
            if self.has_grades() && self.has_votes() && self.takes_votes(source) {
                contenders.push(Contender {
                    name: format!("{name}{WITH_VOTES}"),
                    source,
                    votes: true,
                });
            }
        }
        contenders
    }

    fn notices(&self, contenders: &[Contender], outcomes: &[Vec<Outcome>]) -> Vec<Notice> {
        /// Below this many items in a fold, a metric that is not a mean over items is badly biased.
        const FEW_ITEMS: usize = 10;

        let mut notices = Vec::new();
        let without_votes = self.models.iter().filter(|(_, source)| !self.takes_votes(source));
        let without_votes = listed(without_votes.map(|(name, _)| name));
        if self.has_votes() && !without_votes.is_empty() {
            notices.push(Notice::note(match self.has_grades() {
                true => format!("compared on the grades alone, without the votes: {without_votes}"),
                false => {
                    format!("left out, since they cannot learn from votes alone: {without_votes}")
                }
            }));
        }
        let small = self
            .trials
            .iter()
            .filter(|trial| (1..FEW_ITEMS * self.settings.folds).contains(&trial.summary.graded));
        let small = listed(small.map(|trial| &trial.summary.name));
        if !small.is_empty() {
            notices.push(Notice::note(format!(
                "the folds of {small} hold fewer than {FEW_ITEMS} graded items, so the kappas, c_index \
                 and the macro averages are rough; fewer folds would steady them"
            )));
        }
        if (2..6).contains(&self.trials.len()) {
            notices.push(Notice::note(
                "a test across fewer than six data sets cannot reach 0.05; compare on each alone as well",
            ));
        }
        for (index, contender) in contenders.iter().enumerate() {
            let mut warnings = outcomes.iter().filter_map(|fold| fold[index].warning.as_ref());
            notices.extend(warnings.next().map(|first| {
                let (name, count, fits) = (&contender.name, 1 + warnings.count(), outcomes.len());
                Notice::warning(format!(
                    "{name} warned in {count} of {fits} fits, first that {}",
                    first.message
                ))
            }));
        }
        notices
    }
}

impl Contender<'_> {
    fn run(&self, fold: &Fold, data: usize, progress: &Progress) -> Result<Outcome> {
        match self.source {
            Source::Fit(settings) => fold.fit(settings, self.votes, progress),
            Source::Outside(by_data) => fold.look_up(&by_data[data]),
        }
    }
}

/// The same error, saying which fit it came from.
fn during(fit: &str, error: &Error) -> Error {
    if error.kind() == ErrorKind::Cancelled {
        return error.clone();
    }
    let placed = Error::new(error.kind(), format!("{} (in the fit of {fit})", error.message()));
    match error.hint(Caller::CommandLine).zip(error.hint(Caller::Library)) {
        Some((command_line, library)) => placed.with_hints(command_line, library),
        None => placed,
    }
}
