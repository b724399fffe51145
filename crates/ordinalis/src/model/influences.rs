//! What bears on the judgements beside the items' quality and the raters: controls and judges.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::{NORMAL_QUANTILE, Notice, decimal, listed, text_table};
use crate::data::Dataset;
use crate::evidence::Evidence;
use crate::solve::RaterEstimates;

/// How much something that is no part of quality sways the votes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Control {
    /// As it was given.
    pub name: String,
    /// The root mean square of the difference within a pair, in the control's own unit.
    pub spread: f64,
    /// The log-odds that an item gains by being one `spread` ahead.
    pub estimate: f64,
    /// Its standard error, unless the data cannot tell the control from the items.
    pub std_error: Option<f64>,
    /// The lower end of its 95% interval.
    pub low: Option<f64>,
    /// The upper end.
    pub high: Option<f64>,
}

/// A cheap source of judgements, and how it compares with the people.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judge {
    /// As it was given.
    pub name: String,
    /// How many ratings, votes and rankings it gave.
    pub judgements: f64,
    /// Of its score with the people's, over the items that it judged. Where each item has one grade
    /// and no votes, the people's score includes the noise of grading.
    pub correlation: Option<f64>,
    /// Its log-odds in favour of the left side, if the sides of its pairs look drawn at random.
    pub position_bias: Option<f64>,
    /// What sways its own votes.
    pub controls: Vec<Control>,
}

impl Control {
    /// Those of some evidence, given each one's estimate and variance.
    pub(crate) fn all(evidence: &Evidence, fitted: &[[f64; 2]]) -> Vec<Self> {
        let named = evidence.pairs().controls.names.iter().zip(&evidence.pairs().spreads);
        let control = |((name, &spread), &[estimate, variance]): ((&String, _), &[f64; 2])| {
            let std_error = Some(variance.sqrt()).filter(|error| error.is_finite());
            let [low, high] =
                [-1.0, 1.0].map(|side| Some(estimate + side * NORMAL_QUANTILE * std_error?));
            Self { name: name.clone(), spread, estimate, std_error, low, high }
        };
        named.zip(fitted).map(control).collect()
    }
}

impl Judge {
    /// Those of a data set, with what the user should know about them.
    pub(crate) fn all(
        data: &Dataset,
        evidence: &Evidence,
        fit: &RaterEstimates,
        notices: &mut Vec<Notice>,
    ) -> Vec<Self> {
        /// Beyond it, a judge's scale is more likely upside down than its opinion contrary.
        const REVERSED: f64 = -0.3;
        let (mut judges, mut rough) = (Vec::new(), Vec::new());
        for (((name, _), own), fit) in data.judges.iter().zip(evidence.judges()).zip(&fit.judges) {
            let (tally, graded) = (own.tally(), own.observed().iter().map(|one| one.weight));
            rough.extend((!fit.converged).then_some(name));
            judges.push(Self {
                name: name.clone(),
                judgements: graded.fold(tally.votes + tally.rankings, |total, one| total + one),
                correlation: fit.correlation,
                position_bias: Some(fit.position_bias).filter(|&bias| bias != 0.0),
                controls: Control::all(own, &fit.controls),
            });
        }
        let is_reversed = |judge: &&Self| judge.correlation.is_some_and(|one| one < REVERSED);
        let reversed = listed(judges.iter().filter(is_reversed).map(|judge| &judge.name));
        let warnings = [
            (reversed, "some judges run against the people, and count the other way"),
            (listed(rough), "the fit of some judges did not converge, so their scores are rough"),
        ];
        for (names, what) in warnings.into_iter().filter(|(names, _)| !names.is_empty()) {
            notices.push(Notice::warning(format!("{what}: {names}")));
        }
        judges
    }
}

/// The people's controls and the judges, as tables for people to read. Each starts with an empty line.
pub struct Influences<'a>(pub &'a [Control], pub &'a [Judge]);

impl fmt::Display for Influences<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(controls, judges) = self;
        let rounded = |value: Option<f64>| value.map(|one| format!("{one:.2}")).unwrap_or_default();
        if !judges.is_empty() {
            let row = |judge: &Judge| {
                let (name, count) = (judge.name.clone(), format!("{:.0}", judge.judgements));
                vec![name, count, rounded(judge.correlation), rounded(judge.position_bias)]
            };
            let header = ["Judge", "judgements", "correlation with people", "bias to the left"];
            write!(f, "\n\n{}", text_table(&header, judges.iter().map(row)))?;
        }
        let of_judges = judges.iter().map(|judge| (judge.name.as_str(), &judge.controls[..]));
        let mut rows = Vec::new();
        for (who, controls) in [("people", *controls)].into_iter().chain(of_judges) {
            rows.extend(controls.iter().map(|one| {
                let interval =
                    one.low.zip(one.high).map(|(low, high)| format!("{low:.2} to {high:.2}"));
                let (name, estimate) = (one.name.clone(), rounded(Some(one.estimate)));
                vec![
                    name,
                    who.to_owned(),
                    decimal(one.spread),
                    estimate,
                    interval.unwrap_or_default(),
                ]
            }));
        }
        if rows.is_empty() {
            return Ok(());
        }
        let header = ["Control", "of", "for a lead of", "log-odds", "95% interval"];
        write!(f, "\n\n{}", text_table(&header, rows))
    }
}
