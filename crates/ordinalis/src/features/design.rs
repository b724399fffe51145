//! Features as standardised numbers, for the learners that multiply them or measure distances.
//!
//! The matrix is never made whole: learners read it a block of rows at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::{Encoding, Feature, Features, Part, Term};
use crate::data::MISSING;
use crate::num::{Matrix, dot, prefetch_all, vectorized};

/// Some features seen through an encoding.
#[derive(Clone)]
pub(crate) struct Design<'a> {
    pub(crate) encoding: &'a Encoding,
    pub(crate) features: &'a Features<'a>,
    /// Where each term is just its column of a row-major matrix, rows are read as vectors.
    matrix: Option<&'a [f64]>,
    /// The terms', eight at a time, and zero after the last.
    centres: Vec<[f64; 8]>,
    scales: Vec<[f64; 8]>,
}

impl<'a> Design<'a> {
    /// The rows in a block: few enough for the first-level cache, at the usual widths.
    pub(crate) const BLOCK: usize = 64;

    pub(crate) fn new(encoding: &'a Encoding, features: &'a Features<'a>) -> Self {
        let terms = &encoding.terms;
        let plain = terms.len() == features.columns.len()
            && terms
                .iter()
                .enumerate()
                .all(|(index, term)| term.feature == index && term.part == Part::Value);
        let padded = |of: fn(&Term) -> f64| {
            let eight =
                |terms: &[Term]| std::array::from_fn(|lane| terms.get(lane).map_or(0.0, of));
            terms.chunks(8).map(eight).collect()
        };
        Self {
            encoding,
            features,
            matrix: features.matrix.filter(|_| plain),
            centres: padded(|term| term.centre),
            scales: padded(|term| term.scale),
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.features.rows
    }

    pub(crate) fn width(&self) -> usize {
        self.encoding.terms.len()
    }

    /// Room for one block.
    pub(crate) fn block(&self) -> Matrix<f64> {
        Matrix::zeros(Self::BLOCK, self.width())
    }

    /// Splits rows into blocks.
    pub(crate) fn blocks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        rows.clone().step_by(Self::BLOCK).map(move |start| start..rows.end.min(start + Self::BLOCK))
    }

    /// Makes `block` hold these rows. A missing cell is zero, which is its column's mean.
    #[inline(always)]
    pub(crate) fn read(
        &self,
        rows: impl ExactSizeIterator<Item = usize> + Clone,
        block: &mut Matrix<f64>,
    ) {
        let width = self.width();
        block.set_rows(rows.len());
        let stride = block.stride();
        // Whole vectors are read, so the next row's first cells come along, to be scaled by zero.
        if let Some(matrix) = self.matrix
            && rows.clone().all(|row| row * width + stride <= matrix.len())
        {
            for (out, row) in block.values_mut().chunks_exact_mut(stride).zip(rows) {
                let cells = matrix[row * width..][..stride].as_chunks::<8>().0;
                let eights = cells.iter().zip(self.centres.iter().zip(&self.scales));
                for (out, (&cells, (&centres, &scales))) in
                    out.as_chunks_mut().0.iter_mut().zip(eights)
                {
                    *out = std::array::from_fn::<_, 8, _>(|lane| {
                        standardised(cells[lane], centres[lane], scales[lane])
                    });
                }
            }
            return;
        }
        for (index, term) in self.encoding.terms.iter().enumerate() {
            let cells = block
                .values_mut()
                .chunks_exact_mut(stride)
                .map(|row| &mut row[index])
                .zip(rows.clone());
            match (&self.features.columns[term.feature], term.part) {
                (Feature::Number(numbers), Part::Value) => {
                    cells.for_each(|(out, row)| {
                        *out = standardised(numbers.get(row), term.centre, term.scale)
                    });
                }
                (feature, _) => cells.for_each(|(out, row)| *out = term.value(feature, row)),
            }
        }
    }

    /// Adds `factor` times one row.
    #[inline(always)]
    pub(crate) fn add_row(&self, row: usize, factor: f64, total: &mut [f64]) {
        for (total, term) in total.iter_mut().zip(&self.encoding.terms) {
            *total += factor * term.value(&self.features.columns[term.feature], row);
        }
    }

    /// Fetches the row that is one block further on. Called between the sums of a block's rows, it
    /// keeps the memory busy while they run.
    #[inline(always)]
    pub(crate) fn fetch_after(&self, row: usize) {
        let (start, width) = ((row + Self::BLOCK) * self.width(), self.width());
        if let Some(cells) = self.matrix.and_then(|matrix| matrix.get(start..start + width)) {
            return prefetch_all(cells);
        }
        // A cache line holds eight rows of a column, so each row fetches every eighth column.
        for feature in self.features.columns.iter().skip(row % 8).step_by(8) {
            if let Feature::Number(numbers) = feature {
                numbers.fetch(row + Self::BLOCK);
            }
        }
    }

    /// The rows as one matrix.
    pub(crate) fn to_matrix(&self, rows: &[u32]) -> Matrix<f64> {
        let mut all = Matrix::zeros(rows.len(), self.width());
        let stride = all.stride();
        let blocks =
            all.values_mut().par_chunks_mut(Self::BLOCK * stride).zip(rows.par_chunks(Self::BLOCK));
        blocks.for_each_init(
            || self.block(),
            |block, (out, rows)| {
                self.read(rows.iter().map(|&row| row as usize), block);
                out.copy_from_slice(block.values());
            },
        );
        all
    }

    /// Each row's dot product with `weights`.
    pub(crate) fn scores(&self, weights: &[f64]) -> Vec<f64> {
        let mut scores = vec![0.0; self.rows()];
        self.multiply(weights, &mut scores);
        scores
    }

    /// The same a feature at a time, so that a category costs one look-up however many levels it has.
    fn multiply_by_feature(&self, weights: &[f64], first: usize, scores: &mut [f64]) {
        let terms = &self.encoding.terms;
        scores.fill(0.0);
        for run in self.encoding.runs() {
            let (term, rows) = (&terms[run.start], scores.iter_mut().zip(first..));
            match (&self.features.columns[term.feature], term.part) {
                (Feature::Category { codes, .. }, Part::Level(_)) => {
                    let slope = |at: usize| weights[at] * terms[at].scale;
                    let mean: f64 = run.clone().map(|at| slope(at) * terms[at].centre).sum();
                    for (score, row) in rows.filter(|&(_, row)| codes[row] != MISSING) {
                        *score +=
                            self.encoding.level_term(&run, codes[row]).map_or(0.0, slope) - mean;
                    }
                }
                (feature, _) => rows.for_each(|(score, row)| {
                    *score += weights[run.start] * term.value(feature, row)
                }),
            }
        }
    }

    /// Writes each row's dot product with `weights`.
    pub(crate) fn multiply(&self, weights: &[f64], scores: &mut [f64]) {
        const CHUNK: usize = 32 * Design::BLOCK;
        let has_levels = self.encoding.terms.iter().any(|term| matches!(term.part, Part::Level(_)));
        scores.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, scores)| {
            if has_levels {
                return self.multiply_by_feature(weights, chunk * CHUNK, scores);
            }
            let (first, mut block) = (chunk * CHUNK, self.block());
            let mut padded = weights.to_vec();
            padded.resize(block.stride(), 0.0);
            vectorized(
                #[inline(always)]
                || {
                    for rows in Self::blocks(first..first + scores.len()) {
                        self.read(rows.clone(), &mut block);
                        for (index, row) in rows.enumerate() {
                            self.fetch_after(row);
                            scores[row - first] = dot(block.row(index), &padded);
                        }
                    }
                },
            );
        });
    }
}

impl Term {
    /// The standardised value in one row of the term's feature.
    #[inline(always)]
    pub(super) fn value(&self, feature: &Feature, row: usize) -> f64 {
        standardised(raw(feature, self.part, row), self.centre, self.scale)
    }
}

#[inline(always)]
fn standardised(value: f64, centre: f64, scale: f64) -> f64 {
    // Testing the result, not the value, leaves no branch in the way of vectors.
    let standard = (value - centre) * scale;
    if standard.is_nan() { 0.0 } else { standard }
}

/// A term's value before it is standardised; NaN where the cell is missing.
#[inline(always)]
fn raw(feature: &Feature, part: Part, row: usize) -> f64 {
    match (feature, part) {
        (Feature::Number(numbers), Part::Missing) => f64::from(numbers.get(row).is_nan()),
        (Feature::Number(numbers), _) => numbers.get(row),
        (Feature::Category { codes, .. }, Part::Level(level)) if codes[row] != MISSING => {
            f64::from(codes[row] == level)
        }
        (Feature::Category { .. }, Part::Level(_)) => f64::NAN,
        (Feature::Category { codes, .. }, _) => f64::from(codes[row] == MISSING),
        (Feature::Sparse(_), _) => f64::NAN,
    }
}
