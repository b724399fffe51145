//! The weighted sums of one feature from which its terms are centred and scaled.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Feature, Features};
use crate::data::MISSING;
use crate::num::{Merge, reduce_chunks};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Moments {
    /// The weight of the cells that are filled, and of those that are not.
    pub(crate) present: f64,
    pub(crate) missing: f64,
    /// The weight of each category.
    pub(crate) levels: Vec<f64>,
    /// One of the numbers. Summing distances from it loses no digits to a large mean, and gives a
    /// constant column a spread of exactly zero.
    origin: f64,
    first: f64,
    second: f64,
}

impl Moments {
    pub(crate) fn of_each(features: &Features, weights: &[f64]) -> Vec<Self> {
        let start = |feature: &Feature| {
            let Feature::Number(numbers) = feature else { return Self::default() };
            let counted = numbers
                .iter()
                .zip(weights)
                .find(|(value, weight)| !value.is_nan() && **weight > 0.0);
            Self { origin: counted.map_or(0.0, |(value, _)| value), ..Self::default() }
        };
        let empty: Vec<Self> = features.columns.iter().map(start).collect();
        let of_rows = |rows: Range<usize>| {
            let mut all_moments = empty.clone();
            let weighted = rows.clone().zip(&weights[rows]);
            // The cells are read in the order in which they lie in memory.
            if let Some(matrix) = features.matrix {
                for (row, &weight) in weighted {
                    let cells = all_moments.iter_mut().zip(&matrix[row * empty.len()..]);
                    cells.for_each(|(moments, &value)| moments.add(value, weight));
                }
                return all_moments;
            }
            for (moments, feature) in all_moments.iter_mut().zip(&features.columns) {
                if let Feature::Number(numbers) = feature {
                    weighted
                        .clone()
                        .for_each(|(row, &weight)| moments.add(numbers.get(row), weight));
                }
            }
            all_moments
        };
        let mut all_moments = reduce_chunks(0..features.rows, 1024, &of_rows, &Merge::merged);
        for (moments, feature) in all_moments.iter_mut().zip(&features.columns) {
            if let Feature::Category { codes, levels } = feature {
                moments.count_categories(codes, *levels, weights);
            }
        }
        all_moments
    }

    /// The spread is zero or NaN unless the feature holds different numbers.
    pub(crate) fn mean_and_spread(&self) -> (f64, f64) {
        let mean = self.first / self.present;
        (self.origin + mean, (self.second / self.present - mean * mean).sqrt())
    }

    #[inline]
    fn add(&mut self, value: f64, weight: f64) {
        let distance = value - self.origin;
        if distance.is_nan() {
            self.missing += weight;
        } else {
            self.present += weight;
            self.first += weight * distance;
            self.second += weight * distance * distance;
        }
    }

    fn count_categories(&mut self, codes: &[u32], levels: usize, weights: &[f64]) {
        self.levels = vec![0.0; levels];
        for (&code, weight) in codes.iter().zip(weights) {
            *if code == MISSING { &mut self.missing } else { &mut self.levels[code as usize] } +=
                weight;
        }
        self.present = self.levels.iter().sum();
    }
}

impl Merge for Moments {
    fn merge(&mut self, other: Self) {
        if self.present == 0.0 {
            self.origin = other.origin;
        }
        if other.present > 0.0 {
            let shift = other.origin - self.origin;
            self.first += other.first + shift * other.present;
            self.second += other.second + shift * (2.0 * other.first + shift * other.present);
        }
        self.present += other.present;
        self.missing += other.missing;
        self.levels.merge(other.levels);
    }
}
