//! The linear model on a cluster. Each Newton step is one round trip, in which every partition sums
//! the loss and its derivatives over its own rows.

use serde::{Deserialize, Serialize};

use super::fallback::{Attempt, with_fallback};
use super::fit::Fitter;
use super::inference::Findings;
use super::model::DenseModel;
use super::objective::{RowLoss, RowSum};
use super::plan::TermPlan;
use super::sample::{Extent, Sample, are_enough, without_gaps};
use super::variant::{Problem, Shape};
use super::{Intervals, LinearFit, LinearSettings, Penalty, Source, StandardErrors};
use crate::base::{Error, Notice, Result};
use crate::evidence::{BinnedEvidence, Layout, Likelihood};
use crate::features::{Design, Encoding, Moments};
use crate::num::merge_fields;
use crate::num::newton::{Curve, Objective};
use crate::remote::{PartitionRows, Question, Remote, needs_one_machine};
use crate::solve::Task;

impl LinearSettings {
    /// Refuses the settings that need the rows together.
    pub(crate) fn check_for_cluster(&self) -> Result<()> {
        let asked = [
            ("formula", self.formula.is_some()),
            ("non_parallel", !self.non_parallel.is_empty()),
            ("dispersion", !self.dispersion.is_empty()),
            ("group", self.group.is_some()),
            ("cluster", self.cluster.is_some()),
            ("errors", self.errors.is_some_and(|errors| errors != StandardErrors::Model)),
            ("intervals", self.intervals != Intervals::Wald),
            ("tests", self.tests == Some(true)),
        ];
        let first = asked.into_iter().find(|(_, is_asked)| *is_asked);
        first.map_or(Ok(()), |(name, _)| Err(needs_one_machine(name)))
    }

    pub(crate) fn fit_on(&self, remote: &Remote, notices: &mut Vec<Notice>) -> Result<LinearFit> {
        let attempt = |settings: &_, notices: &mut _| attempt(settings, remote, notices);
        let model = with_fallback(self, remote.aggregate.has_votes(), notices, attempt)?;
        Ok(LinearFit::Dense(model.into()))
    }
}

fn attempt(settings: &LinearSettings, all: &Remote, notices: &mut Vec<Notice>) -> Result<Attempt> {
    all.progress.begin("Newton steps", None);
    let schema = all.schema();
    let encode = |rows: &Remote| {
        Encoding::of_moments(&rows.ask(&FeatureMoments)?, schema, settings.levels())
    };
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
        seed: 0,
        progress: remote.progress,
    };
    let (plan, source) = (&TermPlan::new(settings, &task)?, Source::There(remote));
    let fitter = Fitter { settings, plan, table: &task, terms: task, source, sample };
    let mut model = match fitter.attempt(encoding, notices)? {
        Ok(model) => model,
        Err(cause) => return Ok(Err(cause)),
    };
    notices.extend(model.ending.notice());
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
    if evidence.has_votes() && evidence.has_grades() {
        notices.extend(remote.unfold(&remote.ask(&Ranking::of(&model))?, Ranking::STEP).reversal());
    }
    Ok(Ok(model))
}

/// Asks for the sums from which the features are centred and scaled.
#[derive(Serialize, Deserialize)]
pub(crate) struct FeatureMoments;

impl Question for FeatureMoments {
    const NAME: &str = "moments";
    type Answer = Vec<Moments>;

    fn answer(&self, part: &PartitionRows) -> Result<Vec<Moments>> {
        Ok(Moments::of_each(&part.features, &part.weights()))
    }
}

/// Asks for the loss and its derivatives at a point.
#[derive(Serialize, Deserialize)]
pub(crate) struct LossAt {
    form: Form,
    layout: Layout,
    point: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Form {
    Plain(Encoding),
    Shaped(Shape),
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LossSums {
    value: f64,
    /// Empty where the value is infinite.
    curve: Curve,
    curvatures: [f64; 2],
}

merge_fields!(LossSums: value, curve, curvatures);

impl Question for LossAt {
    const NAME: &str = "loss";
    type Answer = LossSums;

    fn answer(&self, part: &PartitionRows) -> Result<LossSums> {
        let PartitionRows { features, evidence, progress, .. } = part;
        let likelihood = part.likelihood(&self.layout);
        match &self.form {
            Form::Plain(encoding) => {
                let mut loss = RowLoss::new(Design::new(encoding, features), &likelihood, progress);
                let sums = self.sums(&mut loss)?;
                Ok(LossSums { curvatures: loss.curvatures(), ..sums })
            }
            Form::Shaped(shape) => self.sums(
                &mut Problem::new(shape, (features, evidence), None, likelihood, progress)
                    .objective(),
            ),
        }
    }
}

impl LossAt {
    /// Newton's method nearly always takes its whole step, so the derivatives come along at once.
    fn sums(&self, loss: &mut impl Objective) -> Result<LossSums> {
        let value = loss.value(&self.point)?;
        let curve = if value.is_finite() { loss.curve(&self.point)? } else { Curve::default() };
        Ok(LossSums { value, curve, ..LossSums::default() })
    }
}

/// The loss of all partitions, as one function.
pub(super) struct RemoteLoss<'a> {
    remote: &'a Remote<'a>,
    question: LossAt,
    last: LossSums,
}

impl<'a> RemoteLoss<'a> {
    pub(super) fn new(remote: &'a Remote, form: Form, likelihood: &Likelihood) -> Self {
        let question = LossAt { form, layout: likelihood.layout.clone(), point: Vec::new() };
        Self { remote, question, last: LossSums::default() }
    }
}

impl Objective for RemoteLoss<'_> {
    fn value(&mut self, point: &[f64]) -> Result<f64> {
        self.question.point = point.to_vec();
        self.last = self.remote.ask(&self.question)?;
        Ok(self.last.value)
    }

    fn curve(&mut self, _: &[f64]) -> Result<Curve> {
        Ok(std::mem::take(&mut self.last.curve))
    }
}

impl RowSum for RemoteLoss<'_> {
    fn curvatures(&self) -> [f64; 2] {
        self.last.curvatures
    }
}

/// Asks for the evidence by a fitted model's score.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ranking {
    encoding: Encoding,
    weights: Vec<f64>,
}

impl Ranking {
    const STEP: f64 = 1.0 / 64.0;

    fn of(model: &DenseModel) -> Self {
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
        let mut scores = vec![0.0; part.features.rows];
        Design::new(&self.encoding, &part.features).multiply(&self.weights, &mut scores);
        Ok(BinnedEvidence::new(&part.evidence, |item| scores[item] / Self::STEP))
    }
}
