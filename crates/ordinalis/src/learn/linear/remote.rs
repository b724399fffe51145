//! The linear model on a cluster.

use serde::{Deserialize, Serialize};

use super::fallback::{Attempt, with_fallback};
use super::fit::Fitter;
use super::inference::Findings;
use super::plan::TermPlan;
use super::sample::{Extent, Sample, are_enough, without_gaps};
use super::{Intervals, LinearFit, LinearSettings, StandardErrors};
use crate::base::{Error, Notice, Result};
use crate::data::SplitKeys;
use crate::evidence::BinnedEvidence;
use crate::features::{Design, Encoding};
use crate::remote::{PartitionRows, Question, Remote, needs_one_machine};
use crate::solve::{Penalty, Source, Task};

impl LinearSettings {
    /// Refuses the settings that need the rows together.
    pub(crate) fn check_for_cluster(&self) -> Result<()> {
        let asked = [
            ("formula", self.formula.is_some()),
            ("non_parallel", !self.non_parallel.is_empty()),
            ("dispersion", !self.dispersion.is_empty()),
            ("group", self.group.is_some()),
            ("cluster", self.cluster.is_some()),
            ("strata", self.strata.is_some()),
            ("errors", self.errors.is_some_and(|errors| errors != StandardErrors::Model)),
            ("intervals", self.intervals != Intervals::Wald),
            ("tests", self.tests == Some(true)),
        ];
        let first = asked.into_iter().find(|(_, is_asked)| *is_asked);
        first.map_or(Ok(()), |(name, _)| Err(needs_one_machine(name)))
    }

    pub(crate) fn fit_on(&self, remote: &Remote, notices: &mut Vec<Notice>) -> Result<LinearFit> {
        let attempt = |settings: &_, notices: &mut _| attempt(settings, remote, notices);
        with_fallback(self, remote.aggregate.has_votes(), notices, attempt)
    }
}

fn attempt(settings: &LinearSettings, all: &Remote, notices: &mut Vec<Notice>) -> Result<Attempt> {
    all.progress.begin("Newton steps", None);
    let schema = all.schema();
    let encode = |rows: &Remote| settings.encode(&rows.moments, schema)?.narrow(schema);
    let encoding = encode(all)?;
    let gaps: Vec<usize> = encoding.gaps().collect();
    if !gaps.is_empty() && settings.drops_gaps() {
        let complete = all.complete_in(&gaps)?;
        if are_enough(settings, extent(&complete), extent(all), notices) {
            let names = gaps.iter().map(|&feature| schema.fields[feature].name.clone()).collect();
            let sample = without_gaps(extent(&complete), extent(all), names, notices)?;
            return solve(settings, &complete, encode(&complete)?, sample, notices);
        }
    }
    solve(settings, all, encoding, Sample::new(extent(all), 0), notices)
}

fn extent<'r>(remote: &'r Remote) -> Extent<'r> {
    let Remote { aggregate, known, tally, .. } = remote;
    Extent { evidence: aggregate, known: *known, graded: tally.graded, pairs: tally.pairs }
}

fn solve(
    settings: &LinearSettings,
    remote: &Remote,
    encoding: Encoding,
    sample: Sample,
    notices: &mut Vec<Notice>,
) -> Result<Attempt> {
    let (schema, evidence) = (remote.schema(), &remote.aggregate);
    if evidence.only_in_intervals().is_some() {
        return Err(Error::data(
            "on a cluster, a grade inside an interval must also be some item's exact grade",
        )
        .with_hint("merge the grades that occur only inside intervals with their neighbours"));
    }
    let task = Task {
        schema,
        features: &schema.without_rows(),
        evidence,
        keys: SplitKeys::NONE,
        seed: 0,
        progress: remote.progress,
    };
    let (plan, source) = (&TermPlan::new(settings, &task)?, Source::Cluster(remote));
    let fitter = Fitter {
        settings,
        plan,
        table: &task,
        terms: task,
        source,
        sample,
        groupings: Default::default(),
        only_predicts: false,
    };
    let (mut model, fit) = match fitter.solve(encoding, notices)? {
        Ok(solved) => solved,
        Err(cause) => return Ok(Err(cause)),
    };
    model.agreement = fitter.agreement(&model, &fit)?;
    model.findings = Findings {
        untested: Some("the model was fitted on a cluster".into()),
        ..Findings::default()
    };
    if evidence.has_votes() && settings.errors.is_none() && settings.penalty == Penalty::Fixed(0.0)
    {
        notices.push(Notice::note(
            "on a cluster, standard errors take all votes to be independent, so they are too small if items have many",
        ));
    }
    if evidence.has_two_sources() {
        notices.extend(remote.unfold(&remote.ask(&Ranking::of(&model))?, Ranking::STEP).reversal());
    }
    Ok(Ok(model.for_new_items(fit.new_item_variance)))
}

/// Asks for the evidence by a fitted model's score.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ranking {
    encoding: Encoding,
    weights: Vec<f64>,
}

impl Ranking {
    const STEP: f64 = 1.0 / 64.0;

    fn of(model: &LinearFit) -> Self {
        Self {
            encoding: model.shape.score.clone(),
            weights: model.point[model.shape.weights()].to_vec(),
        }
    }
}

impl Question for Ranking {
    const NAME: &str = "ranking";
    type Answer = BinnedEvidence;

    fn answer(&self, part: &PartitionRows) -> Result<BinnedEvidence> {
        let scores = Design::new(&self.encoding, &part.features).scores(&self.weights);
        Ok(BinnedEvidence::new(&part.evidence, |item| scores[item] / Self::STEP))
    }
}
