//! The weighted sums of one feature from which its terms are centred and scaled.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Feature, Features};
use crate::data::MISSING;
use crate::num::{Merge, reduce_chunks, vectorized};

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
                let cells = weighted.map(|(row, &weight)| (&matrix[row * empty.len()..], weight));
                Self::add_rows(&mut all_moments, cells);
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
        let Self { present, missing, first, second, .. } = self;
        add_cell([present, missing, first, second], value - self.origin, weight);
    }

    /// Gives empty moments the weighted rows of a matrix, which vector instructions add a row at a time.
    fn add_rows<'m>(all: &mut [Self], rows: impl Iterator<Item = (&'m [f64], f64)>) {
        let (width, origins) = (all.len(), Vec::from_iter(all.iter().map(|one| one.origin)));
        let mut sums = [(); 4].map(|()| vec![0.0; width]);
        vectorized(
            #[inline(always)]
            || {
                let [present, missing, first, second] =
                    sums.each_mut().map(|all| &mut all[..width]);
                for (cells, weight) in rows {
                    let (cells, origins) = (&cells[..width], &origins[..width]);
                    for at in 0..width {
                        let own =
                            [&mut present[at], &mut missing[at], &mut first[at], &mut second[at]];
                        add_cell(own, cells[at] - origins[at], weight);
                    }
                }
            },
        );
        for (at, one) in all.iter_mut().enumerate() {
            [one.present, one.missing, one.first, one.second] = sums.each_ref().map(|all| all[at]);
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

/// `distance` is from the origin, and NaN if the cell is missing.
#[inline(always)]
fn add_cell([present, missing, first, second]: [&mut f64; 4], distance: f64, weight: f64) {
    let (counted, distance) = if distance.is_nan() { (0.0, 0.0) } else { (weight, distance) };
    *present += counted;
    *missing += weight - counted;
    *first += counted * distance;
    *second += counted * distance * distance;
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
