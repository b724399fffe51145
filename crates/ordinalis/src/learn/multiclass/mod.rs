//! A baseline that ignores the order: multinomial logistic regression, with a score for each grade.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Learn, Predict};
use crate::base::{
    Notice, Progress, Result, Section, decimal, ensure_intact, ensure_setting, text_table,
};
use crate::data::Scale;
use crate::features::{Design, Encoding, Features, Schema};
use crate::num::newton::Stop;
use crate::num::{add_scaled, dot, exp, lbfgs, ln, sum};
use crate::predict::Forecast;
use crate::solve::{GradedRows, Task};

/// The settings of the `multiclass` model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MulticlassSettings {
    /// Adds `penalty * |w|^2 / 2` to the summed loss, for the weights of the standardised features.
    pub penalty: f64,
}

impl Default for MulticlassSettings {
    fn default() -> Self {
        Self { penalty: 1.0 }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct MulticlassModel {
    pub(crate) encoding: Encoding,
    /// The length of the scale.
    pub(crate) grades: usize,
    /// The positions of the grades that occurred. The others have probability zero.
    pub(crate) present: Vec<u16>,
    /// For each of those in turn, the terms' weights and then its intercept.
    pub(crate) weights: Vec<f64>,
}

impl Learn for MulticlassSettings {
    type Model = MulticlassModel;

    fn check(&self) -> Result<()> {
        ensure_setting(self.penalty.is_finite() && self.penalty > 0.0, "penalty", "above 0")
    }

    fn takes_votes(&self) -> bool {
        false
    }

    fn fit(&self, task: &Task, notices: &mut Vec<Notice>) -> Result<MulticlassModel> {
        const STOP: Stop = Stop { gain: 1e-10, steps: 2000 };

        task.progress.begin("steps", None);
        let encoding = GradedRows::encoding(task)?;
        let rows = GradedRows::new(&encoding, task);
        let present = rows.present_grades();
        let mut weights = vec![0.0; present.len() * (rows.design.width() + 1)];
        let loss = |weights: &[f64]| self.loss(&rows, &present, weights);
        if !lbfgs::minimise(&mut weights, loss, STOP, task.progress)? {
            notices
                .push(Notice::warning("the fit did not converge; a larger penalty usually helps"));
        }
        Ok(MulticlassModel { encoding, grades: task.evidence.grades(), present, weights })
    }
}

impl MulticlassSettings {
    /// The penalised loss and its gradient.
    fn loss(&self, rows: &GradedRows, present: &[u16], weights: &[f64]) -> Result<(f64, Vec<f64>)> {
        let width = rows.design.width();
        let classes = || weights.chunks_exact(width + 1).map(|class| class.split_at(width));
        let [loss, by_intercept, by_weight] = rows.sum(
            [(1, 1), (1, present.len()), (present.len(), width)],
            #[inline(always)]
            |[loss, by_intercept, by_weight], block, observed| {
                let (mut chances, mut given) = (vec![0.0; present.len()], Vec::new());
                for (row, one) in observed.iter().enumerate() {
                    for (score, (weights, intercept)) in chances.iter_mut().zip(classes()) {
                        *score = intercept[0] + dot(weights, block.row(row));
                    }
                    // An interval's probability is that of all its grades together.
                    let [first, end] = [one.span.low, one.span.high + 1]
                        .map(|grade| present.partition_point(|&other| other < grade));
                    given.clear();
                    given.extend_from_slice(&chances[first..end]);
                    loss.row_mut(0)[0] +=
                        one.weight * (softmax(&mut chances) - softmax(&mut given));
                    add_scaled(&mut chances[first..end], -1.0, &given);
                    add_scaled(&mut by_intercept.row_mut(0)[..present.len()], one.weight, &chances);
                    for (class, excess) in chances.iter().enumerate() {
                        add_scaled(by_weight.row_mut(class), one.weight * excess, block.row(row));
                    }
                }
            },
        )?;
        let (mut value, mut gradient) = (loss.row(0)[0], Vec::with_capacity(weights.len()));
        for (class, (weights, _)) in classes().enumerate() {
            value += self.penalty * dot(weights, weights) / 2.0;
            let slopes = weights.iter().zip(by_weight.row(class));
            gradient.extend(slopes.map(|(weight, slope)| slope + self.penalty * weight));
            gradient.push(by_intercept.row(0)[class]);
        }
        Ok((value, gradient))
    }
}

/// Turns scores into probabilities, and gives the logarithm of the sum of their exponentials.
#[inline(always)]
fn softmax(scores: &mut [f64]) -> f64 {
    let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    scores.iter_mut().for_each(|score| *score = exp(*score - highest));
    let total = sum(scores);
    scores.iter_mut().for_each(|share| *share /= total);
    highest + ln(total)
}

impl MulticlassModel {
    /// Each grade that occurred, with its weights and intercept.
    fn classes(&self) -> impl Iterator<Item = (usize, &[f64], f64)> {
        let width = self.encoding.terms.len();
        let classes = self.present.iter().zip(self.weights.chunks_exact(width + 1));
        classes.map(move |(&grade, class)| (grade.into(), &class[..width], class[width]))
    }
}

impl Predict for MulticlassModel {
    fn forecast(&self, features: &Features, progress: &Progress) -> Result<Forecast> {
        let design = Design::new(&self.encoding, features);
        let mut table = vec![f64::NEG_INFINITY; features.rows * self.grades];
        let mut scores = vec![0.0; features.rows];
        for (grade, weights, intercept) in self.classes() {
            progress.check()?;
            design.multiply(weights, &mut scores);
            for (row, score) in table.chunks_exact_mut(self.grades).zip(&scores) {
                row[grade] = score + intercept;
            }
        }
        for row in table.chunks_exact_mut(self.grades) {
            softmax(row);
        }
        Ok(Forecast::of_probabilities(table, self.grades))
    }

    fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        self.encoding.validate(schema)?;
        let fits = self.grades == grades
            && !self.present.is_empty()
            && self.present.iter().all(|&grade| usize::from(grade) < grades)
            && self.weights.len() == self.present.len() * (self.encoding.terms.len() + 1);
        ensure_intact(fits, "its coefficients do not fit its terms and scale")
    }

    fn summary(&self, schema: &Schema, scale: Option<&Scale>) -> Section {
        let (terms, labels) = (&self.encoding.terms, scale.map_or(&[][..], Scale::labels));
        let class = |(grade, weights, intercept): (usize, &[f64], f64)| {
            let coefficients: Vec<f64> =
                weights.iter().zip(terms).map(|(weight, term)| weight * term.scale).collect();
            let centring: f64 = coefficients.iter().zip(terms).map(|(a, b)| a * b.centre).sum();
            Class { grade: labels[grade].clone(), intercept: intercept - centring, coefficients }
        };
        Section::new(&MulticlassSummary {
            terms: terms.iter().map(|term| term.name(schema)).collect(),
            classes: self.classes().map(class).collect(),
        })
    }
}

#[derive(Serialize)]
struct MulticlassSummary {
    terms: Vec<String>,
    classes: Vec<Class>,
}

#[derive(Serialize)]
struct Class {
    grade: String,
    intercept: f64,
    coefficients: Vec<f64>,
}

impl fmt::Display for MulticlassSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grades = self.classes.iter().map(|class| class.grade.as_str());
        let header: Vec<&str> = ["Term \\ grade"].into_iter().chain(grades).collect();
        let row = |(term, name): (usize, &str)| {
            let estimate =
                |class: &Class| *class.coefficients.get(term).unwrap_or(&class.intercept);
            [name.to_owned()]
                .into_iter()
                .chain(self.classes.iter().map(estimate).map(decimal))
                .collect()
        };
        let names = self.terms.iter().map(String::as_str).chain(["(intercept)"]);
        write!(f, "\n{}", text_table(&header, names.enumerate().map(row)))
    }
}
