//! A baseline that takes the grades for equally spaced numbers: ridge regression on their
//! positions, rounded.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Learn, Predict};
use crate::base::{Notice, Progress, Result, Section, decimal, ensure_setting};
use crate::data::Scale;
use crate::features::{Design, Features, Schema};
use crate::num::{Symmetric, add_scaled};
use crate::predict::{Calibration, Estimates, Forecast, WeightedSum};
use crate::solve::{GradedRows, Task, add_curvature};

/// The settings of the `regression` model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RegressionSettings {
    /// Adds `penalty * |w|^2` to the squared errors, for the weights of the standardised features.
    pub penalty: f64,
}

impl Default for RegressionSettings {
    fn default() -> Self {
        Self { penalty: 1.0 }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct RegressionModel {
    pub(crate) mean_position: f64,
    pub(crate) sum: WeightedSum,
    pub(crate) calibration: Calibration,
}

impl Learn for RegressionSettings {
    type Model = RegressionModel;

    fn check(&self) -> Result<()> {
        ensure_setting(self.penalty.is_finite() && self.penalty >= 0.0, "penalty", "0 or more")
    }

    fn takes_votes(&self) -> bool {
        false
    }

    fn fit(&self, task: &Task, _: &mut Vec<Notice>) -> Result<RegressionModel> {
        let (observed, grades) = (task.evidence.observed(), task.evidence.grades());
        let mean_position = observed.iter().map(|one| one.weight * one.span.middle()).sum::<f64>()
            / observed.iter().map(|one| one.weight).sum::<f64>();
        let encoding = GradedRows::encoding(task)?;
        let weights = self.solve(&GradedRows::new(&encoding, task), mean_position)?;
        let sum = WeightedSum { encoding, weights };
        let positions = positions(&sum, mean_position, task.features);
        let calibration = Calibration::fit(&positions, observed, grades, task.progress)?;
        Ok(RegressionModel { mean_position, sum, calibration })
    }
}

impl RegressionSettings {
    /// Solves the normal equations. The terms are centred, so the intercept stays out of them.
    fn solve(&self, rows: &GradedRows, mean_position: f64) -> Result<Vec<f64>> {
        let width = rows.design.width();
        let [moments, products] = rows.sum(
            [(1, width), (width, width)],
            #[inline(always)]
            |[moments, products], block, observed| {
                let mut weights = [0.0; Design::BLOCK];
                for (row, one) in observed.iter().enumerate() {
                    weights[row] = one.weight;
                    let target = one.weight * (one.span.middle() - mean_position);
                    add_scaled(moments.row_mut(0), target, block.row(row));
                }
                add_curvature(products, block, &weights);
            },
        )?;
        let mut normal = Symmetric::default();
        for term in 0..width {
            normal.push_row(products.row(term)[..=term].iter().copied());
            *normal.at(term, term) += self.penalty;
        }
        let cholesky = normal.cholesky(|term| 1e-12 * normal.diagonal(term));
        Ok(cholesky.solve(moments.row(0)[..width].to_vec()))
    }
}

fn positions(sum: &WeightedSum, mean_position: f64, features: &Features) -> Vec<f64> {
    sum.scores(features).into_iter().map(|score| score + mean_position).collect()
}

/// The forecast of any regression on positions: each is its own score, and its nearest grade.
pub(crate) fn rounded(positions: Vec<f64>, calibration: &Calibration) -> Forecast {
    let highest = (calibration.cumulative.grades - 1) as f64;
    let nearest = |position: &f64| position.clamp(0.0, highest).round_ties_even() as u16;
    let grades = positions.iter().map(nearest).collect();
    calibration.forecast_of_raw(positions).with_own_grades(grades)
}

impl Predict for RegressionModel {
    fn forecast(&self, features: &Features, _: &Progress) -> Result<Forecast> {
        Ok(rounded(positions(&self.sum, self.mean_position, features), &self.calibration))
    }

    fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        self.sum.validate(schema)?;
        self.calibration.cumulative.validate(grades)
    }

    fn summary(&self, schema: &Schema, _: Option<&Scale>) -> Section {
        let intercept = self.mean_position - self.sum.mean_score();
        Section::new(&RegressionSummary { intercept, coefficients: self.sum.coefficients(schema) })
    }
}

#[derive(Serialize)]
struct RegressionSummary {
    intercept: f64,
    coefficients: Estimates,
}

impl fmt::Display for RegressionSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let intercept = decimal(self.intercept);
        writeln!(f, "Fit:     the position on the scale, from 0, is {intercept} plus these terms")?;
        write!(f, "\n{}", self.coefficients)
    }
}
