//! The covariance of a model's parameters.

use serde::{Deserialize, Serialize};

use super::variant::{Direction, along};
use crate::num::{Cholesky, Symmetric};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Uncertainty {
    /// Its inverse, whose size is linear in the number of grades.
    Information(Symmetric),
    Covariance(Symmetric),
    /// The likelihood is flat in some direction.
    Unknown,
}

/// An [`Uncertainty`] that is ready to be multiplied.
pub(super) enum Covariance<'a> {
    Inverse(Cholesky, usize),
    Whole(&'a Symmetric),
}

impl Uncertainty {
    /// From the information about the distances along some directions among `size` parameters.
    pub(super) fn within(information: Symmetric, directions: &[Direction], size: usize) -> Self {
        let information = Self::Information(information);
        let Some(inverse) = information.covariance() else { return Self::Unknown };
        let mut by_parameter = vec![Direction::new(); size];
        for (index, direction) in directions.iter().enumerate() {
            direction
                .iter()
                .for_each(|&(parameter, factor)| by_parameter[parameter].push((index, factor)));
        }
        Self::Covariance(inverse.among(&by_parameter))
    }

    pub(super) fn covariance(&self) -> Option<Covariance<'_>> {
        match self {
            Self::Information(information) => {
                let cholesky = information.cholesky(|_| 0.0);
                cholesky
                    .singular
                    .is_empty()
                    .then(|| Covariance::Inverse(cholesky, information.size()))
            }
            Self::Covariance(covariance) => Some(Covariance::Whole(covariance)),
            Self::Unknown => None,
        }
    }

    pub(super) fn has_size(&self, size: usize) -> bool {
        match self {
            Self::Information(matrix) | Self::Covariance(matrix) => matrix.size() == size,
            Self::Unknown => true,
        }
    }
}

impl Covariance<'_> {
    /// The covariance of each parameter with a combination of them.
    pub(super) fn with(&self, contrast: &[(usize, f64)]) -> Vec<f64> {
        match self {
            Self::Inverse(cholesky, size) => cholesky.solve(dense(contrast, *size)),
            Self::Whole(matrix) => (0..matrix.size())
                .map(|row| {
                    contrast.iter().map(|&(column, factor)| factor * matrix.get(row, column)).sum()
                })
                .collect(),
        }
    }

    pub(super) fn variance(&self, contrast: &[(usize, f64)]) -> f64 {
        match self {
            Self::Inverse(cholesky, size) => cholesky.variance(dense(contrast, *size)),
            Self::Whole(_) => along(contrast, &self.with(contrast)),
        }
    }

    /// The covariance of some combinations of the parameters.
    pub(super) fn among(&self, contrasts: &[Direction]) -> Symmetric {
        let mut matrix = Symmetric::default();
        for (row, contrast) in contrasts.iter().enumerate() {
            let column = self.with(contrast);
            matrix.push_row(contrasts[..=row].iter().map(|other| along(other, &column)));
        }
        matrix
    }

    /// The sandwich of `meat` between two of these.
    pub(super) fn around(&self, meat: &Symmetric) -> Symmetric {
        let columns: Vec<_> =
            (0..meat.size()).map(|index| sparse(&self.with(&[(index, 1.0)]))).collect();
        Covariance::Whole(meat).among(&columns)
    }

    /// Wald's statistic for the hypothesis that some combinations of `point` are all zero; `None` if
    /// their covariance has no inverse.
    pub(super) fn wald(&self, contrasts: &[Direction], point: &[f64]) -> Option<f64> {
        let covariance = self.among(contrasts);
        let cholesky = covariance.cholesky(|row| 1e-10 * covariance.diagonal(row).abs());
        let values = contrasts.iter().map(|contrast| along(contrast, point)).collect();
        cholesky.singular.is_empty().then(|| cholesky.variance(values))
    }
}

/// A dense vector as a combination of the parameters.
pub(super) fn sparse(values: &[f64]) -> Direction {
    values.iter().copied().enumerate().filter(|&(_, value)| value != 0.0).collect()
}

fn dense(contrast: &[(usize, f64)], size: usize) -> Vec<f64> {
    let mut values = vec![0.0; size];
    contrast.iter().for_each(|&(index, factor)| values[index] += factor);
    values
}
