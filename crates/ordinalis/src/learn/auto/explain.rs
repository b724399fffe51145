//! What each feature adds to a blend's score: the weighted sum of what it adds to each member's.

use super::{Blend, Reduction};
use crate::base::{Progress, Result};
use crate::features::{Features, sample_of};
use crate::num::{add_scaled, dot};
use crate::solve::Task;

impl Blend {
    pub(super) fn contributions(
        &self,
        features: &Features,
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        Ok(self.by_feature(self.by_column(features, progress)?, features))
    }

    /// Sets the importances and the reductions' slopes, from some of the training items.
    pub(super) fn measure_importances(&mut self, task: &Task) -> Result<()> {
        const SAMPLE: usize = 128;

        let features = &task.features.take(&sample_of(SAMPLE, task.features.rows));
        let by_column = self.by_column(features, &task.progress.nested())?;
        let (width, count) = (by_column.len() / features.rows, features.columns.len());
        for at in 0..self.reductions.len() * Reduction::COLUMNS {
            let mut sums = vec![0.0; features.rows];
            self.sources(at, features)
                .iter()
                .for_each(|(_, added)| add_scaled(&mut sums, 1.0, added));
            let shares: Vec<f64> =
                by_column.iter().skip(count + at).step_by(width).copied().collect();
            let slope =
                Some(dot(&shares, &sums) / dot(&sums, &sums)).filter(|slope| slope.is_finite());
            self.reductions[at / Reduction::COLUMNS].slopes[at % Reduction::COLUMNS] =
                slope.unwrap_or(0.0);
        }
        let (all, rows) = (self.by_feature(by_column, features), features.rows as f64);
        let importance = |feature: usize| {
            let own = all.iter().skip(feature).step_by(count + 1);
            let mean = own.clone().sum::<f64>() / rows;
            own.map(|share| (share - mean).abs()).sum::<f64>() / rows
        };
        self.importances = (0..count).map(importance).collect();
        Ok(())
    }

    /// The contributions of the columns that the members read.
    fn by_column(&self, features: &Features, progress: &Progress) -> Result<Vec<f64>> {
        self.with_reductions(features, |read| {
            let mut row = vec![0.0; read.columns.len()];
            row.push(self.offset);
            let mut all = row.repeat(read.rows);
            for part in self.parts.iter().filter(|part| part.weight != 0.0) {
                add_scaled(&mut all, part.weight, &part.fitted.contributions(read, progress)?);
            }
            Ok(all)
        })
    }

    /// For a reduction's column that is a weighted sum of dense features, what each adds to it.
    fn sources(&self, column: usize, features: &Features) -> Vec<(usize, Vec<f64>)> {
        let reduction = &self.reductions[column / Reduction::COLUMNS];
        let linear = self.linear().filter(|_| reduction.feature.is_none());
        linear.map_or_else(Vec::new, |linear| {
            linear.by_feature(&reduction.weights(linear, column % Reduction::COLUMNS), features)
        })
    }

    /// Hands the contribution of each reduction's column to the features that it is made of. Several
    /// get their own parts of it as far as it is linear, and share the rest by their squares.
    fn by_feature(&self, mut all: Vec<f64>, features: &Features) -> Vec<f64> {
        let (count, further) = (features.columns.len(), self.reductions.len() * Reduction::COLUMNS);
        let width = count + further + 1;
        for at in 0..further {
            let (reduction, sources) =
                (&self.reductions[at / Reduction::COLUMNS], self.sources(at, features));
            let slope = reduction.slopes[at % Reduction::COLUMNS];
            for (item, row) in all.chunks_exact_mut(width).enumerate() {
                let parts = || sources.iter().map(|(feature, added)| (*feature, added[item]));
                let rest = row[count + at] - slope * parts().map(|(_, part)| part).sum::<f64>();
                let squares: f64 = parts().map(|(_, part)| part * part).sum();
                if squares > 0.0 {
                    parts().for_each(|(to, part)| {
                        row[to] += slope * part + rest * (part * part / squares)
                    });
                } else {
                    row[reduction.feature.unwrap_or(width - 1)] += rest;
                }
            }
        }
        let without_reductions = |row: &[f64]| [&row[..count], &row[width - 1..]].concat();
        if further == 0 {
            all
        } else {
            all.chunks_exact(width).flat_map(without_reductions).collect()
        }
    }
}
