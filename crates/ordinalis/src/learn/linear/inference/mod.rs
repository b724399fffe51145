//! What can be said of a model only while its data is at hand: tests, effects and profile intervals.

mod brant;
mod effects;
mod nested;
mod profile;
mod refits;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(super) use effects::Effect;
pub(super) use nested::between;

use super::Intervals;
use super::fit::Fitter;
use super::model::DenseModel;
use super::plan::Planned;
use super::variant::MAX_PARAMETERS;
use crate::base::{Error, Result, decimal};
use crate::num::chi_squared_above;

/// The result of a test whose statistic is chi-squared if its hypothesis holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChiSquaredTest {
    /// The statistic.
    pub statistic: f64,
    /// Its degrees of freedom.
    pub df: usize,
    /// The chance of a statistic as large, if the hypothesis holds.
    pub p_value: f64,
}

impl fmt::Display for ChiSquaredTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "chi-squared {:.3} on {} df, p = {}",
            self.statistic,
            self.df,
            decimal(self.p_value)
        )
    }
}

/// A test, or why it could not be made.
type Verdict = Result<ChiSquaredTest, String>;

impl ChiSquaredTest {
    fn of(statistic: Option<f64>, df: usize) -> Verdict {
        match statistic.filter(|statistic| statistic.is_finite()) {
            _ if df == 0 => Err("it has no coefficient of its own".into()),
            None => Err("its estimates have no covariance".into()),
            Some(statistic) => Ok(Self {
                statistic: statistic.max(0.0),
                df,
                p_value: chi_squared_above(statistic, df),
            }),
        }
    }
}

/// A test of one term or, without a name, of them all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TermTest {
    pub(super) term: Option<String>,
    #[serde(flatten)]
    pub(super) test: Option<ChiSquaredTest>,
    /// Why there is no test.
    pub(super) reason: Option<String>,
}

impl TermTest {
    fn new(term: Option<&Planned>, verdict: Verdict) -> Self {
        Self {
            term: term.map(|term| term.name.clone()),
            test: verdict.clone().ok(),
            reason: verdict.err(),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Findings {
    /// Why there are no tests and effects at all.
    pub(super) untested: Option<String>,
    /// That a term has no effect.
    pub(super) terms: Vec<TermTest>,
    /// That a term's slope is the same at every threshold: by refitting, and by Brant's method.
    pub(super) parallel: Vec<TermTest>,
    pub(super) brant: Vec<TermTest>,
    /// The terms that were not tested, since they already have a slope at each threshold.
    pub(super) freed: Vec<String>,
    pub(super) effects: Vec<Effect>,
    /// If asked for, each coefficient's interval. An end that the likelihood never reaches is `None`.
    pub(super) profile: Vec<[Option<f64>; 2]>,
}

impl Findings {
    pub(super) fn brant(&self) -> Result<ChiSquaredTest> {
        let overall = self.brant.first();
        overall.and_then(|overall| overall.test).ok_or_else(|| {
            let reason =
                overall.and_then(|overall| overall.reason.as_ref()).or(self.untested.as_ref());
            Error::data(format!(
                "there is no Brant test: {}",
                reason.map_or("the model has no parallel lines", String::as_str)
            ))
        })
    }
}

pub(super) struct Inference<'a> {
    pub(super) fitter: &'a Fitter<'a>,
    pub(super) model: &'a DenseModel,
}

impl Inference<'_> {
    pub(super) fn findings(&self) -> Result<Findings> {
        let mut findings = Findings {
            untested: self.obstacle().or_else(|| self.excuse()).map(str::to_owned),
            ..Findings::default()
        };
        if findings.untested.is_none() {
            self.fitter.table.progress.begin("steps of the tests", None);
            findings.terms = self.test_terms()?;
            if self.model.shape.cuts > 1 && self.parallel_terms().next().is_some() {
                (findings.parallel, findings.brant) = (self.test_parallel_lines()?, self.brant()?);
            }
            let freed = self.fitter.plan.terms.iter().filter(|planned| planned.non_parallel);
            findings.freed = freed.map(|planned| planned.name.clone()).collect();
            findings.effects = self.effects()?;
        }
        if self.fitter.settings.intervals == Intervals::Profile && self.obstacle().is_none() {
            findings.profile = self.profile()?;
        }
        Ok(findings)
    }

    /// Why no test would be valid.
    fn obstacle(&self) -> Option<&'static str> {
        let model = self.model;
        if model.penalty > 0.0 {
            Some("a penalty biases the estimates")
        } else if !model.ending.converged {
            Some("the fit did not converge")
        } else {
            (model.point.len() > MAX_PARAMETERS).then_some("the model has too many parameters")
        }
    }

    /// Why the tests are not wanted.
    fn excuse(&self) -> Option<&'static str> {
        /// Rows times squared parameters times fits: about a second's work.
        const AFFORDABLE: f64 = 2e8;
        /// A row of a random intercept costs about as much as so many plain ones.
        const GROUPED: f64 = 10.0;

        let (model, evidence) = (self.model, self.fitter.terms.evidence);
        let rows = (evidence.observed.len() + evidence.pairs.len()) as f64
            * if model.groups.is_some() { GROUPED } else { 1.0 };
        // The largest fit frees every slope at every threshold, which takes cubic time too.
        let (size, freed) =
            (model.point.len() as f64, (model.shape.cuts * model.shape.score.terms.len()) as f64);
        let work = rows * size * size * (1 + model.shape.score.terms.len()) as f64 + freed.powi(3);
        match self.fitter.settings.tests {
            Some(false) => Some("they were switched off"),
            None if work > AFFORDABLE => {
                Some("they would take long on this much data; set tests to true for them")
            }
            _ => None,
        }
    }

    /// The numeric terms of the score that a planned one makes.
    fn members(&self, planned: &Planned) -> Vec<usize> {
        let terms = &self.model.shape.score.terms;
        (0..terms.len()).filter(|&at| planned.features.contains(&terms[at].feature)).collect()
    }

    /// The terms that have one slope for all thresholds: first all together, then one by one.
    fn parallel_terms(&self) -> impl Iterator<Item = (Option<&Planned>, Vec<usize>)> {
        let parallel = self.fitter.plan.terms.iter().filter(|planned| !planned.non_parallel);
        let each: Vec<_> = parallel
            .map(|planned| (Some(planned), self.members(planned)))
            .filter(|(_, members)| !members.is_empty())
            .collect();
        let all: Vec<usize> = each.iter().flat_map(|(_, members)| members).copied().collect();
        (!all.is_empty()).then_some((None, all)).into_iter().chain(each)
    }
}
