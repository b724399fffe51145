//! True grades beside what was predicted for them, checked once.

use super::Undefined;
use super::confusion::{Cell, Confusion};
use crate::base::{Error, Result};

/// How far a row of probabilities may be from adding up to one, as after rounding or in half precision.
const SUM_TOLERANCE: f64 = 0.01;

/// Items' true positions with their predicted positions, their probabilities or both.
#[derive(Clone, Debug)]
pub struct Outcomes<'a> {
    truth: &'a [usize],
    weights: Option<&'a [f64]>,
    confusion: Option<Confusion>,
    probabilities: Option<&'a [f64]>,
}

impl<'a> Outcomes<'a> {
    /// Each item's true position and, optionally, its weight.
    pub fn new(truth: &'a [usize], weights: Option<&'a [f64]>) -> Result<Self> {
        if let Some(weights) = weights {
            ensure_weights(weights, truth.len())?;
        }
        let outcomes = Self { truth, weights, confusion: None, probabilities: None };
        if outcomes.weights().all(|weight| weight == 0.0) {
            return Err(Error::data(
                "no item has an exact grade with a weight above zero, so nothing can be measured",
            ));
        }
        Ok(outcomes)
    }

    /// Adds each item's predicted position.
    pub fn with_grades(self, predicted: &[usize]) -> Result<Self> {
        ensure_one_each(predicted.len(), "predictions", self.truth.len())?;
        let items = self.truth.iter().zip(predicted).zip(self.weights());
        let confusion = Confusion::of(items.map(|((&truth, &predicted), weight)| Cell {
            truth,
            predicted,
            weight,
        }));
        Ok(Self { confusion: Some(confusion), ..self })
    }

    /// Adds the probability of each grade, lowest first, one item after another.
    pub fn with_probabilities(self, probabilities: &'a [f64]) -> Result<Self> {
        let items = self.truth.len();
        let grades = probabilities.len() / items;
        if grades < 2 || grades * items != probabilities.len() {
            let fault = format!(
                "{} probabilities do not give {items} items two or more each",
                probabilities.len()
            );
            return Err(Error::data(fault));
        }
        for (row, (chances, &truth)) in
            probabilities.chunks_exact(grades).zip(self.truth).enumerate()
        {
            if truth >= grades {
                return Err(Error::data(format!(
                    "position {truth} is past the {grades} probabilities"
                ))
                .at_row(row));
            }
            let sum: f64 = chances.iter().sum();
            if !(chances.iter().all(|&chance| chance >= 0.0) && (sum - 1.0).abs() <= SUM_TOLERANCE)
            {
                return Err(
                    Error::data("probabilities must be zero or more and add up to one").at_row(row)
                );
            }
        }
        Ok(Self { probabilities: Some(probabilities), ..self })
    }

    /// The share of items whose predicted grade is `steps` or more from the true one.
    pub fn off_by(&self, steps: usize) -> Result<f64, Undefined> {
        Ok(self.confusion()?.off_by(steps))
    }

    pub(super) fn confusion(&self) -> Result<&Confusion, Undefined> {
        self.confusion.as_ref().ok_or(Undefined("there are no predicted grades"))
    }

    pub(super) fn rps(&self) -> Result<f64, Undefined> {
        self.mean_loss(|chances, truth| {
            let cuts = chances.len() - 1;
            let (mut below, mut squares) = (0.0, 0.0);
            for (cut, chance) in chances[..cuts].iter().enumerate() {
                below += chance;
                squares += (below - f64::from(truth <= cut)).powi(2);
            }
            squares / cuts as f64
        })
    }

    /// A probability of zero counts as 2.2e-16, as in scikit-learn, so that the mean stays finite.
    pub(super) fn log_loss(&self) -> Result<f64, Undefined> {
        self.mean_loss(|chances, truth| 0.0 - chances[truth].clamp(f64::EPSILON, 1.0).ln())
    }

    fn mean_loss(&self, loss: impl Fn(&[f64], usize) -> f64) -> Result<f64, Undefined> {
        let probabilities = self.probabilities.ok_or(Undefined("there are no probabilities"))?;
        let items =
            probabilities.chunks_exact(probabilities.len() / self.truth.len()).zip(self.truth);
        let sum: f64 = items
            .zip(self.weights())
            .map(|((chances, &truth), weight)| weight * loss(chances, truth))
            .sum();
        Ok(sum / self.weights().sum::<f64>())
    }

    fn weights(&self) -> impl Iterator<Item = f64> + use<'a> {
        let weights = self.weights;
        (0..self.truth.len()).map(move |item| weights.map_or(1.0, |weights| weights[item]))
    }
}

pub(super) fn ensure_one_each(found: usize, what: &str, items: usize) -> Result<()> {
    if found == items {
        Ok(())
    } else {
        Err(Error::data(format!("there are {found} {what} for {items} items")))
    }
}

pub(super) fn ensure_weights(weights: &[f64], items: usize) -> Result<()> {
    ensure_one_each(weights.len(), "weights", items)?;
    match weights.iter().position(|weight| !(weight.is_finite() && *weight >= 0.0)) {
        Some(row) => {
            Err(Error::data("a weight must be a finite number that is not negative").at_row(row))
        }
        None => Ok(()),
    }
}
