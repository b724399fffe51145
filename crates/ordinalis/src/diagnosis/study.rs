//! The figures of a study with a linear model: the grades in each arm, contrasts, and residuals.

use super::bands::Bands;
use super::grades::Truth;
use crate::base::{InferenceTable, Result};
use crate::data::Dataset;
use crate::evidence::Link;
use crate::features::{Feature, Features};
use crate::learn::{Adjustment, LinearModel};
use crate::num::spread_evenly;

const MOST_FACTORS: usize = 6;
/// As many as a long Likert scale has.
const MOST_LEVELS: usize = 7;
const MOST_NUMBERS: usize = 5;
const MOST_POINTS: usize = 400;

#[derive(Debug)]
pub struct Study {
    pub factors: Vec<Factor>,
    pub residuals: Option<Residuals>,
}

#[derive(Debug)]
pub struct Factor {
    pub name: String,
    /// Each level that has grades, with the weight of each band's.
    pub arms: Vec<(String, Vec<f64>)>,
    pub contrasts: Option<InferenceTable>,
}

#[derive(Debug)]
pub struct Residuals {
    /// Quantiles of the link's distribution, each with that of the residuals.
    pub quantiles: Vec<[f64; 2]>,
    /// Along the score, and then along the numeric columns whose trends are clearest.
    pub along: Vec<Scatter>,
}

#[derive(Debug)]
pub struct Scatter {
    pub name: String,
    /// A sample of the values, each with its residual.
    pub points: Vec<[f64; 2]>,
    /// For bins of equal size: the mean value, the mean residual and its standard error.
    pub means: Vec<[f64; 3]>,
}

impl Study {
    pub(super) fn of(
        linear: &LinearModel,
        data: &Dataset,
        truths: &[Truth],
        scores: &[f64],
    ) -> Result<Self> {
        let (features, bands) =
            (linear.schema.encode(&data.items, &mut Vec::new())?, Bands::of(linear.scale));
        let factor = |(feature, values): (usize, &[f64])| {
            let mut arms = vec![vec![0.0; bands.len()]; values.len()];
            for truth in truths {
                let cell = features.columns[feature].cell(truth.row);
                if let Some(arm) = values.iter().position(|&value| value == cell) {
                    arms[arm][bands.of_position(truth.position)] += truth.weight;
                }
            }
            let labels = values.iter().map(|&value| linear.level_label(feature, value));
            let name = linear.schema.fields[feature].name.clone();
            Factor {
                arms: labels.zip(arms).filter(|(_, arm)| arm.iter().sum::<f64>() > 0.0).collect(),
                contrasts: linear.contrasts(&name, None, Adjustment::Tukey).ok(),
                name,
            }
        };
        let shown = linear.factors().filter(|(_, values)| values.len() <= MOST_LEVELS);
        let residuals =
            (!truths.is_empty()).then(|| linear.surrogate_residuals(data, 0)).transpose()?;
        Ok(Self {
            factors: shown.take(MOST_FACTORS).map(factor).collect(),
            residuals: residuals
                .and_then(|all| Residuals::of(linear, &features, &all, scores, data)),
        })
    }
}

impl Residuals {
    /// `None` for too few to plot, and for rows that stand for several grades but have one draw.
    fn of(
        linear: &LinearModel,
        features: &Features,
        all: &[f64],
        scores: &[f64],
        data: &Dataset,
    ) -> Option<Self> {
        const FEWEST: usize = 20;

        let rows: Vec<usize> =
            (0..all.len()).filter(|&row| all[row].is_finite() && data.weight(row) > 0.0).collect();
        if rows.len() < FEWEST || rows.iter().any(|&row| data.weight(row) != data.weight(rows[0])) {
            return None;
        }
        let scatter = |name: &str, value: &dyn Fn(usize) -> f64| {
            Scatter::of(
                name,
                rows.iter()
                    .map(|&row| [value(row), all[row]])
                    .filter(|point| !point[0].is_nan())
                    .collect(),
            )
        };
        let columns = features.columns.iter().zip(&linear.schema.fields);
        let numbers = columns.filter(|(column, _)| matches!(column, Feature::Number(_)));
        let mut along: Vec<Scatter> =
            numbers.map(|(column, field)| scatter(&field.name, &|row| column.cell(row))).collect();
        along.retain(|scatter| scatter.means.len() > 2);
        along.sort_by(|a, b| b.trend().total_cmp(&a.trend()));
        along.truncate(MOST_NUMBERS - 1);
        along.insert(0, scatter("score", &|row| scores[row]));
        Some(Self {
            quantiles: quantiles(rows.iter().map(|&row| all[row]).collect(), linear.link()),
            along,
        })
    }
}

impl Scatter {
    fn of(name: &str, mut points: Vec<[f64; 2]>) -> Self {
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let size = points.len().div_ceil((points.len() / 25).clamp(3, 10));
        let (mut means, mut rest) = (Vec::new(), &points[..]);
        while let Some(last) = rest.get(size.min(rest.len()).wrapping_sub(1)) {
            // Equal values stay together.
            let bin;
            (bin, rest) = rest.split_at(rest.partition_point(|point| point[0] <= last[0]));
            let count = bin.len() as f64;
            let [value, mean] =
                [0, 1].map(|axis| bin.iter().map(|point| point[axis]).sum::<f64>() / count);
            let squares: f64 = bin.iter().map(|point| (point[1] - mean).powi(2)).sum();
            means.extend(
                (bin.len() >= 5).then(|| [value, mean, (squares / (count * (count - 1.0))).sqrt()]),
            );
        }
        if points.len() > MOST_POINTS {
            points = spread_evenly(MOST_POINTS, points.len()).map(|at| points[at]).collect();
        }
        Self { name: name.to_owned(), points, means }
    }

    /// The mean squared distance of the bins' means from zero, in standard errors.
    fn trend(&self) -> f64 {
        self.means.iter().map(|[_, mean, error]| (mean / error).powi(2)).sum::<f64>()
            / self.means.len() as f64
    }
}

fn quantiles(mut residuals: Vec<f64>, link: Link) -> Vec<[f64; 2]> {
    residuals.sort_by(f64::total_cmp);
    let (count, shown) = (residuals.len(), residuals.len().min(MOST_POINTS / 2));
    let point = |step: usize| {
        let rank = (2 * step + 1) * count / (2 * shown);
        let share = (rank as f64 + 0.5) / count as f64;
        [link.quantile([share, 1.0 - share]) - link.centre(), residuals[rank]]
    };
    (0..shown).map(point).collect()
}
