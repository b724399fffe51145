//! Probabilities for a score that no likelihood trained, or that saw too much of its own grades.

use serde::{Deserialize, Serialize};

use super::Forecast;
use crate::base::{Progress, Result};
use crate::data::Span;
use crate::evidence::{Cumulative, Derivatives, Evidence, Likelihood, Observed, VoteSettings};
use crate::num::newton::{Curve, Objective, Search, Stop};
use crate::num::{Standard, Symmetric};

/// A prior spread of 6 for the latent score's own spread: it only keeps separated grades finite.
pub(crate) const SLOPE_PENALTY: f64 = 1.0 / 36.0;

/// The prior on [`unevenness`] is Student's t, whose heavy tails let a truly rare grade be narrow.
const FREEDOM: f64 = 3.0;

/// A cumulative link on one raw score: the latent score is `slope * raw`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Calibration {
    pub(crate) slope: f64,
    pub(crate) cumulative: Cumulative,
}

impl Calibration {
    /// Fits the slope and thresholds to observations whose items index `raw`. For honest
    /// probabilities, each raw score must come from a model that did not see that item's grade.
    pub(crate) fn fit(
        raw: &[f64],
        observed: &[Observed],
        grades: usize,
        progress: &Progress,
    ) -> Result<Self> {
        let (raw, observed) = with_unseen_grades(raw, observed, grades);
        let standard = Standard::of(&raw);
        let evidence = Evidence::new(raw.len(), grades, observed, std::iter::empty());
        let likelihood = Likelihood::new(&evidence, VoteSettings::default());
        let solve = |inputs: Vec<f64>| -> Result<Vec<f64>> {
            let mut loss = LinkLoss { inputs, derivatives: Derivatives::new(&likelihood) };
            let start = [likelihood.initial().thresholds, vec![0.0]].concat();
            let mut search = Search::start(&mut loss, start)?;
            search.run(&mut loss, Stop::ROUGH, &progress.nested())?;
            Ok(search.point)
        };
        let mut point = solve(raw.iter().map(|&value| standard.apply(value)).collect())?;
        // Held-out scores without signal lean slightly against the grades; the model never should.
        if point.last() < Some(&0.0) {
            point = solve(vec![0.0; raw.len()])?;
        }
        let slope = point.pop().expect("the slope is last") * standard.scale;
        Ok(Self {
            slope,
            cumulative: likelihood.cumulative(point).shifted(slope * standard.centre),
        })
    }

    pub(crate) fn forecast(&self, mut raw: Vec<f64>) -> Forecast {
        raw.iter_mut().for_each(|score| *score *= self.slope);
        Forecast::of_scores(raw, &self.cumulative)
    }

    /// The same probabilities, for a learner whose raw score is the one to show.
    pub(crate) fn forecast_of_raw(&self, raw: Vec<f64>) -> Forecast {
        let probabilities = self.forecast(raw.clone()).probabilities();
        Forecast::of_table(raw, probabilities, self.cumulative.grades)
    }
}

/// The loss and the priors as a function of the thresholds and then the slope.
struct LinkLoss<'a> {
    inputs: Vec<f64>,
    derivatives: Derivatives<'a>,
}

impl Objective for LinkLoss<'_> {
    fn value(&mut self, point: &[f64]) -> Result<f64> {
        let (slope, thresholds) = point.split_last().expect("the slope is last");
        let scores: Vec<f64> = self.inputs.iter().map(|input| slope * input).collect();
        let loss = self.derivatives.update(&scores, thresholds);
        let surprise = |(size, _): (f64, _)| (FREEDOM + 1.0) * (size * size / FREEDOM).ln_1p();
        let uneven: f64 = unevenness(thresholds).map(surprise).sum();
        Ok(if loss.is_finite() {
            loss + (SLOPE_PENALTY * slope * slope + uneven) / 2.0
        } else {
            loss
        })
    }

    fn curve(&mut self, point: &[f64]) -> Result<Curve> {
        let (slope, thresholds) = point.split_last().expect("the slope is last");
        let (last, items) = (thresholds.len(), 0..self.inputs.len());
        let of_grades = &self.derivatives.by_parameters;
        let first_column =
            |row: usize| row + 1 - of_grades.hessian.row(row).len().max(3).min(row + 1);
        let mut hessian = Symmetric::zeros((0..last).map(first_column).chain([0]));
        for row in 0..last {
            for (column, &entry) in (0..=row).rev().zip(of_grades.hessian.row(row).iter().rev()) {
                *hessian.at(row, column) = entry;
            }
        }
        let mut gradient = [&of_grades.gradient[..], &[SLOPE_PENALTY * slope]].concat();
        *hessian.at(last, last) = SLOPE_PENALTY;
        let mut own = vec![[0.0; 2]; items.len()];
        self.derivatives.by_own_score(items.clone(), &mut own);
        for ([first, second], input) in own.into_iter().zip(&self.inputs) {
            gradient[last] += first * input;
            *hessian.at(last, last) += second * input * input;
        }
        self.derivatives.by_score_and_parameter(items, |item, threshold, value| {
            *hessian.at(last, threshold) += value * self.inputs[item];
        });
        for (first, (size, rates)) in unevenness(thresholds).enumerate() {
            let weight = (FREEDOM + 1.0) / (FREEDOM + size * size);
            for (row, rate) in rates.iter().enumerate() {
                gradient[first + row] += weight * size * rate;
                for (column, other) in rates[..=row].iter().enumerate() {
                    *hessian.at(first + row, first + column) += weight * rate * other;
                }
            }
        }
        Ok(Curve { gradient, hessian })
    }
}

/// For each three thresholds in a row: the log ratio of the two grades' widths in units of its prior
/// spread, and its derivatives by the three.
///
/// Neighbouring grades are mostly about as wide as each other, which a few graded items cannot show.
fn unevenness(thresholds: &[f64]) -> impl Iterator<Item = (f64, [f64; 3])> {
    const SPREAD: f64 = 0.3;

    thresholds.windows(3).map(|three| {
        let (lower, upper) = (three[1] - three[0], three[2] - three[1]);
        let rates = [1.0 / lower, -1.0 / lower - 1.0 / upper, 1.0 / upper];
        ((upper / lower).ln() / SPREAD, rates.map(|rate| rate / SPREAD))
    })
}

/// One score for each observation, and a fraction of an observation for each grade that has none,
/// so that no grade of the scale is called impossible.
fn with_unseen_grades(
    raw: &[f64],
    observed: &[Observed],
    grades: usize,
) -> (Vec<f64>, Vec<Observed>) {
    let mut scores: Vec<f64> = observed.iter().map(|one| raw[one.item as usize]).collect();
    let mut observed: Vec<Observed> =
        observed.iter().zip(0..).map(|(one, item)| Observed { item, ..*one }).collect();
    let mut mass = vec![0.0; grades];
    for one in observed.iter().filter(|one| one.span.is_exact()) {
        mass[usize::from(one.span.low)] += one.weight;
    }
    let unseen = mass.iter().filter(|&&mass| mass == 0.0).count();
    if unseen > 0 {
        // Such a grade sits among the sorted scores where it sits among the sorted grades.
        let mut sorted = scores.clone();
        sorted.sort_by(f64::total_cmp);
        let total = observed.iter().map(|one| one.weight).sum::<f64>();
        let weight = 0.5 * (total / observed.len() as f64).min(1.0) / unseen as f64;
        for grade in (0..grades as u16).filter(|&grade| mass[usize::from(grade)] == 0.0) {
            let share = mass[..grade.into()].iter().sum::<f64>() / total;
            observed.push(Observed::new(scores.len() as u32, Span::exact(grade), weight));
            scores.push(sorted[(share * (sorted.len() - 1) as f64).round() as usize]);
        }
    }
    (scores, observed)
}
