//! Predictions against true grades.

use std::collections::HashSet;

use rayon::prelude::*;

use super::bands::Bands;
use super::shares::{Bin, Share, pooled};
use crate::base::Result;
use crate::data::{Dataset, Span};
use crate::metrics::{Metric, Outcomes, RangeFit};
use crate::predict::Predictions;

const MOST_MISSES: usize = 10;
/// Of a longer scale, evenly spaced grades are tried as the constant guess.
const MOST_GUESSES: usize = 200;

#[derive(Debug)]
pub struct GradeFit {
    /// How many grades were measured against.
    pub count: usize,
    /// Each metric of the model, and of the constant guess that does best on it.
    pub metrics: Vec<(Metric, [Option<f64>; 2])>,
    /// The weight of each true band (rows) and predicted band (columns).
    pub confusion: Vec<Vec<f64>>,
    /// For each band but the last, how often the grade was above it, along the model's chance of that.
    pub calibration: Vec<Vec<Bin>>,
    /// The farthest first, and of those the most surprising.
    pub misses: Vec<Miss>,
    pub ranges: Option<RangeFit>,
}

#[derive(Debug)]
pub struct Miss {
    pub row: usize,
    pub truth: usize,
    pub predicted: usize,
    /// The probability that the model gave the true grade.
    pub chance: f64,
}

/// One exact grade of one item.
pub(super) struct Truth {
    pub(super) row: usize,
    pub(super) position: usize,
    pub(super) weight: f64,
}

/// The items' own exact grades or, if they have none, their ratings.
pub(super) fn truths(data: &Dataset, predictions: &Predictions) -> Result<Vec<Truth>> {
    let (Some(grades), Some(_)) = (&data.grades, predictions.scale()) else {
        return Ok(Vec::new());
    };
    predictions.ensure_on(grades.scale())?;
    let truth = |row: usize, span: Span, count: f64| {
        let weight = count * data.weight(row);
        (span.is_exact() && weight > 0.0).then_some(Truth {
            row,
            position: span.low.into(),
            weight,
        })
    };
    let spans = grades.spans().iter().enumerate();
    let own: Vec<_> = spans.filter_map(|(row, span)| truth(row, (*span)?, 1.0)).collect();
    if !own.is_empty() {
        return Ok(own);
    }
    let ratings = data.ratings.iter().flat_map(|ratings| &ratings.given);
    Ok(ratings.filter_map(|one| truth(one.item, one.span, one.count)).collect())
}

/// What was predicted for each of some truths.
struct Predicted<'a> {
    truths: &'a [Truth],
    grades: usize,
    predicted: Vec<usize>,
    probabilities: Vec<f64>,
}

impl GradeFit {
    pub(super) fn of(
        truths: &[Truth],
        predictions: &Predictions,
        bands: &Bands,
    ) -> Result<Option<Self>> {
        if truths.is_empty() {
            return Ok(None);
        }
        let found = Predicted::new(truths, predictions)?;
        let mut confusion = vec![vec![0.0; bands.len()]; bands.len()];
        for (truth, &predicted) in truths.iter().zip(&found.predicted) {
            confusion[bands.of_position(truth.position)][bands.of_position(predicted)] +=
                truth.weight;
        }
        let cuts = (1..bands.len()).into_par_iter();
        Ok(Some(Self {
            count: truths.len(),
            metrics: found.metrics()?,
            confusion,
            calibration: cuts.map(|first| found.calibration(bands, first)).collect(),
            misses: found.misses(),
            ranges: predictions.ranges(RangeFit::USUAL).ok().map(|ranges| {
                RangeFit::of(&ranges, truths.iter().map(|one| (one.row, one.position, one.weight)))
            }),
        }))
    }
}

impl<'a> Predicted<'a> {
    fn new(truths: &'a [Truth], predictions: &Predictions) -> Result<Self> {
        let (positions, all) = (predictions.positions()?, predictions.probabilities()?);
        let grades = all.len() / positions.len();
        let rows = truths.iter().flat_map(|truth| &all[truth.row * grades..][..grades]);
        let predicted = truths.iter().map(|truth| positions[truth.row]).collect();
        Ok(Self { truths, grades, predicted, probabilities: rows.copied().collect() })
    }

    fn rows(&self) -> impl Iterator<Item = (&Truth, &[f64])> {
        self.truths.iter().zip(self.probabilities.chunks_exact(self.grades))
    }

    fn metrics(&self) -> Result<Vec<(Metric, [Option<f64>; 2])>> {
        let (truth, weights): (Vec<_>, Vec<_>) =
            self.truths.iter().map(|truth| (truth.position, truth.weight)).unzip();
        let model = Outcomes::new(&truth, Some(&weights))?
            .with_grades(&self.predicted)?
            .with_probabilities(&self.probabilities)?;

        // To a constant guess all items of one grade are alike, so one row stands for them.
        let (mut shares, total) = (vec![0.0; self.grades], weights.iter().sum::<f64>());
        self.truths.iter().for_each(|truth| shares[truth.position] += truth.weight / total);
        let (present, mass): (Vec<usize>, Vec<f64>) =
            shares.iter().copied().enumerate().filter(|(_, share)| *share > 0.0).unzip();
        let (rows, same_chances) =
            (Outcomes::new(&present, Some(&mass))?, shares.repeat(mass.len()));
        let guesses = (0..self.grades).step_by(self.grades.div_ceil(MOST_GUESSES));
        let guesses = guesses.map(|guess| rows.clone().with_grades(&vec![guess; mass.len()]));
        let guesses = guesses.chain([rows.clone().with_probabilities(&same_chances)]);
        let guesses: Vec<Outcomes> = guesses.collect::<Result<_>>()?;

        let beside_guess = |&metric: &Metric| {
            let better = if metric.higher_is_better() { f64::max } else { f64::min };
            let best = guesses.iter().filter_map(|guess| metric.of(guess).ok()).reduce(better);
            (metric, [metric.of(&model).ok(), best])
        };
        Ok(Metric::ALL.iter().map(beside_guess).collect())
    }

    /// For the event that the grade is in the band `first` or above.
    fn calibration(&self, bands: &Bands, first: usize) -> Vec<Bin> {
        let trial = |(truth, chances): (&Truth, &[f64])| {
            let happened = f64::from(bands.of_position(truth.position) >= first);
            let share = Share { hits: happened * truth.weight, trials: truth.weight };
            Bin { at: bands.pool(chances).skip(first).sum(), share }
        };
        pooled(self.rows().map(trial).collect())
    }

    fn misses(&self) -> Vec<Miss> {
        let miss = |((truth, chances), &predicted): ((&Truth, &[f64]), &usize)| {
            let Truth { row, position, .. } = *truth;
            (position != predicted).then(|| Miss {
                row,
                truth: position,
                predicted,
                chance: chances[position],
            })
        };
        let mut misses: Vec<_> = self.rows().zip(&self.predicted).filter_map(miss).collect();
        let steps = |miss: &Miss| miss.truth.abs_diff(miss.predicted);
        misses.sort_by(|a, b| steps(b).cmp(&steps(a)).then(a.chance.total_cmp(&b.chance)));
        // An item with several ratings shows only its worst miss.
        let mut shown = HashSet::new();
        misses.into_iter().filter(|miss| shown.insert(miss.row)).take(MOST_MISSES).collect()
    }
}
