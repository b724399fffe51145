//! The loss on a cluster. Each Newton step is one round trip, in which every partition sums the loss
//! and its derivatives over its own rows.

use serde::{Deserialize, Serialize};

use super::Loss;
use super::rows::RowLoss;
use crate::base::Result;
use crate::evidence::{Layout, Likelihood};
use crate::features::{Design, Encoding};
use crate::num::merge_fields;
use crate::num::newton::{Curve, Objective};
use crate::remote::{PartitionRows, Question, Remote};
use crate::solve::Problem;

/// Asks for the loss and its derivatives at a point.
#[derive(Serialize, Deserialize)]
pub(crate) struct LossAt {
    terms: Encoding,
    layout: Layout,
    point: Vec<f64>,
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

    /// Newton's method nearly always takes its whole step, so the derivatives come along at once.
    fn answer(&self, part: &PartitionRows) -> Result<LossSums> {
        let likelihood = Likelihood::of_part(&part.evidence, &self.layout);
        let design = Design::new(&self.terms, &part.features);
        let mut loss = RowLoss::new(design, likelihood, &part.progress);
        let value = loss.value(&self.point)?;
        let curve = if value.is_finite() { loss.curve(&self.point)? } else { Curve::default() };
        Ok(LossSums { value, curve, curvatures: loss.curvatures() })
    }
}

/// The loss of all partitions, as one function.
pub(super) struct RemoteLoss<'a> {
    remote: &'a Remote<'a>,
    question: LossAt,
    last: LossSums,
}

impl<'a> RemoteLoss<'a> {
    pub(super) fn new(remote: &'a Remote, problem: &Problem) -> Self {
        let question = LossAt {
            terms: problem.terms.clone(),
            layout: problem.layout.clone(),
            point: Vec::new(),
        };
        Self { remote, question, last: LossSums::default() }
    }
}

impl Objective for RemoteLoss<'_> {
    fn value(&mut self, point: &[f64]) -> Result<f64> {
        // A new prior starts a new search at the same point.
        if self.question.point != point || point.is_empty() {
            self.question.point = point.to_vec();
            self.last = self.remote.ask(&self.question)?;
        }
        Ok(self.last.value)
    }

    fn curve(&mut self, _: &[f64]) -> Result<Curve> {
        Ok(self.last.curve.clone())
    }
}

impl Loss for RemoteLoss<'_> {
    fn curvatures(&self) -> [f64; 2] {
        self.last.curvatures
    }
}
