//! What a fitted learner says about some items, before a decision rule picks their grades.

use rayon::prelude::*;

use super::median;
use crate::base::Notice;
use crate::evidence::Cumulative;

#[derive(Clone, Debug)]
pub(crate) struct Forecast {
    pub(crate) scores: Vec<f64>,
    odds: Odds,
    /// The grades under the learner's own rule, if that is not the median.
    pub(crate) own_grades: Option<Vec<u16>>,
    pub(crate) notice: Option<Notice>,
}

/// Where the probabilities come from.
#[derive(Clone, Debug)]
enum Odds {
    /// From the scores, when they are asked for: with many grades they take much more memory.
    OfScores(Cumulative),
    /// One row of `grades` probabilities for each item.
    Table { grades: usize, probabilities: Vec<f64> },
}

impl Forecast {
    pub(crate) fn of_scores(scores: Vec<f64>, cumulative: &Cumulative) -> Self {
        Self { scores, odds: Odds::OfScores(cumulative.clone()), own_grades: None, notice: None }
    }

    /// For a learner without a latent score, which gives the expected position instead.
    pub(crate) fn of_probabilities(probabilities: Vec<f64>, grades: usize) -> Self {
        let scores = probabilities.chunks_exact(grades).map(expected_position).collect();
        Self::of_table(scores, probabilities, grades)
    }

    /// For a learner whose probabilities depend on more than its score.
    pub(crate) fn of_table(scores: Vec<f64>, probabilities: Vec<f64>, grades: usize) -> Self {
        Self { scores, odds: Odds::Table { grades, probabilities }, own_grades: None, notice: None }
    }

    pub(crate) fn with_own_grades(self, grades: Vec<u16>) -> Self {
        Self { own_grades: Some(grades), ..self }
    }

    /// Adds the same model's forecast for further items.
    pub(crate) fn append(&mut self, more: Self) {
        self.scores.extend(more.scores);
        if let (Odds::Table { probabilities, .. }, Odds::Table { probabilities: rows, .. }) =
            (&mut self.odds, more.odds)
        {
            probabilities.extend(rows);
        }
        if let Some((grades, more)) = self.own_grades.as_mut().zip(more.own_grades) {
            grades.extend(more);
        }
    }

    /// Raises each probability of exactly zero to `least`.
    pub(crate) fn without_zeros(mut self, least: f64) -> Self {
        if let Odds::Table { grades, probabilities } = &mut self.odds {
            for row in probabilities
                .chunks_exact_mut(*grades)
                .filter(|row| least > 0.0 && row.contains(&0.0))
            {
                let kept = 1.0 - least * row.iter().filter(|&&chance| chance == 0.0).count() as f64;
                row.iter_mut().for_each(|chance| {
                    *chance = if *chance == 0.0 { least } else { kept * *chance }
                });
            }
        }
        self
    }

    /// The length of the scale.
    pub(crate) fn grades(&self) -> usize {
        match &self.odds {
            Odds::OfScores(cumulative) => cumulative.grades,
            Odds::Table { grades, .. } => *grades,
        }
    }

    pub(crate) fn thresholds(&self) -> &[f64] {
        match &self.odds {
            Odds::OfScores(cumulative) => &cumulative.thresholds,
            Odds::Table { .. } => &[],
        }
    }

    pub(crate) fn medians(&self) -> Vec<u16> {
        match &self.odds {
            Odds::OfScores(cumulative) => {
                self.scores.iter().map(|&score| cumulative.median(score)).collect()
            }
            Odds::Table { .. } => self.map_rows(median),
        }
    }

    pub(crate) fn probabilities(&self) -> Vec<f64> {
        let mut all = vec![0.0; self.scores.len() * self.grades()];
        let chunk = self.chunk_rows();
        let chunks = all.par_chunks_mut(chunk * self.grades()).enumerate();
        chunks.for_each(|(index, rows)| self.write_rows(index * chunk, rows));
        all
    }

    /// Maps each item's probabilities, without holding them all.
    pub(crate) fn map_rows<T: Send>(&self, map: impl Fn(&[f64]) -> T + Sync) -> Vec<T> {
        self.map_items(|_, probabilities| map(probabilities))
    }

    /// The same, given each item's number too.
    pub(crate) fn map_items<T: Send>(&self, map: impl Fn(usize, &[f64]) -> T + Sync) -> Vec<T> {
        let chunk = self.chunk_rows();
        let map_chunk = |(index, scores): (usize, &[f64])| {
            let mut rows = vec![0.0; scores.len() * self.grades()];
            self.write_rows(index * chunk, &mut rows);
            let items = (index * chunk..).zip(rows.chunks_exact(self.grades()));
            items.map(|(item, row)| map(item, row)).collect::<Vec<_>>()
        };
        self.scores.par_chunks(chunk).enumerate().flat_map_iter(map_chunk).collect()
    }

    /// As many rows as stay in the cache.
    fn chunk_rows(&self) -> usize {
        (32_768 / self.grades()).max(16)
    }

    fn write_rows(&self, first: usize, rows: &mut [f64]) {
        match &self.odds {
            Odds::OfScores(cumulative) => {
                cumulative
                    .probabilities(&self.scores[first..][..rows.len() / cumulative.grades], rows);
            }
            Odds::Table { grades, probabilities } => {
                rows.copy_from_slice(&probabilities[first * grades..][..rows.len()])
            }
        }
    }
}

pub(crate) fn expected_position(probabilities: &[f64]) -> f64 {
    probabilities
        .iter()
        .zip(0..)
        .map(|(probability, position)| probability * f64::from(position))
        .sum()
}
