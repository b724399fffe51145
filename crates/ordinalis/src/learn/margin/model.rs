//! The fitted margin model.

use std::fmt;

use serde::Serialize;

use super::MarginSettings;
use super::solve::{Solution, solve};
use crate::base::{Notice, Progress, Result, Section, ensure_intact};
use crate::data::Scale;
use crate::features::{Features, Schema};
use crate::learn::Predict;
use crate::predict::{Calibration, Estimates, Forecast, WeightedSum};
use crate::solve::{GradedRows, Task};

#[derive(Clone, Debug)]
pub(crate) struct MarginModel {
    pub(crate) sum: WeightedSum,
    /// The positions of the grades that occurred.
    pub(crate) present: Vec<u16>,
    /// Between those grades. The loss placed them, and they decide the grade.
    pub(crate) thresholds: Vec<f64>,
    /// No likelihood trained the score, so its probabilities are a fit of their own.
    pub(crate) calibration: Calibration,
}

impl MarginModel {
    pub(super) fn fit(
        settings: &MarginSettings,
        task: &Task,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        task.progress.begin("Newton steps", None);
        let encoding = GradedRows::encoding(task)?;
        let rows = GradedRows::new(&encoding, task);
        let present = rows.present_grades();
        let Solution { mut thresholds, weights, converged } =
            solve(&rows, settings, &present, task.progress)?;
        if !converged {
            notices
                .push(Notice::warning("the fit did not converge; a larger penalty usually helps"));
        }
        let sum = WeightedSum { encoding, weights };
        let mean_score = sum.mean_score();
        thresholds.iter_mut().for_each(|threshold| *threshold += mean_score);
        let (observed, grades) = (task.evidence.observed(), task.evidence.grades());
        let calibration =
            Calibration::fit(&scores(&sum, task.features), observed, grades, task.progress)?;
        Ok(Self { sum, present, thresholds, calibration })
    }
}

/// The features times the coefficients.
fn scores(sum: &WeightedSum, features: &Features) -> Vec<f64> {
    let mean_score = sum.mean_score();
    sum.scores(features).into_iter().map(|score| score + mean_score).collect()
}

impl Predict for MarginModel {
    fn forecast(&self, features: &Features, _: &Progress) -> Result<Forecast> {
        let scores = scores(&self.sum, features);
        let grade = |score| self.present[self.thresholds.partition_point(|below| below < score)];
        let grades = scores.iter().map(grade).collect();
        Ok(self.calibration.forecast_of_raw(scores).with_own_grades(grades))
    }

    fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        self.sum.validate(schema)?;
        self.calibration.cumulative.validate(grades)?;
        let fits = self.present.len() == self.thresholds.len() + 1
            && self.present.iter().all(|&grade| usize::from(grade) < grades);
        ensure_intact(fits, "its thresholds do not fit its scale")
    }

    fn summary(&self, schema: &Schema, scale: Option<&Scale>) -> Section {
        let label = |grade: u16| &scale.map_or(&[][..], Scale::labels)[usize::from(grade)];
        let names =
            self.present.windows(2).map(|two| format!("{}|{}", label(two[0]), label(two[1])));
        Section::new(&MarginSummary {
            coefficients: self.sum.coefficients(schema),
            thresholds: Estimates::new("Threshold", names.zip(self.thresholds.iter().copied())),
        })
    }
}

#[derive(Serialize)]
struct MarginSummary {
    coefficients: Estimates,
    thresholds: Estimates,
}

impl fmt::Display for MarginSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}\n\n{}", self.coefficients, self.thresholds)
    }
}
