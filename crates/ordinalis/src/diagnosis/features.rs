//! What each feature does to a model, found by changing it. That works alike for every learner.

use std::cmp::Reverse;
use std::mem::{replace, swap};

use rand::SeedableRng;
use rand::seq::{SliceRandom, index};
use rand_chacha::ChaCha8Rng;

use super::bands::Bands;
use crate::base::{ErrorKind, Notice, Progress, Result, listed};
use crate::data::{MISSING, Numbers, Table};
use crate::features::{Feature, Features};
use crate::model::Model;
use crate::num::add_scaled;
use crate::predict::Forecast;

const SAMPLE: usize = 512;
/// Of more features than this, only the likeliest to matter are tried.
const MOST_TRIED: usize = 64;
const MOST_DEPENDENCES: usize = 6;
const MOST_VALUES: usize = 17;
const MOST_LEVELS: usize = 8;

#[derive(Debug)]
pub struct Effects {
    /// The largest first.
    pub importances: Vec<Importance>,
    pub dependences: Vec<Dependence>,
}

#[derive(Debug)]
pub struct Importance {
    pub name: String,
    /// How far the score moves, on average, when an item gets another item's value.
    pub shift: f64,
}

/// Partial dependence: the mean prediction if every item had one value of a feature.
#[derive(Debug)]
pub struct Dependence {
    pub name: String,
    pub along: Along,
    /// For each value, each band's probability or, without a scale, only the score.
    pub means: Vec<Vec<f64>>,
}

#[derive(Debug)]
pub enum Along {
    /// Rising.
    Numbers(Vec<f64>),
    Levels(Vec<String>),
}

/// A model, and a sample of items whose features can be changed.
struct Probe<'a> {
    model: &'a Model,
    sample: Features<'static>,
    progress: Progress,
}

impl Effects {
    /// `None` if no feature moves the score.
    pub(super) fn of(
        model: &Model,
        items: &Table,
        scores: &[f64],
        notices: &mut Vec<Notice>,
        progress: &Progress,
    ) -> Result<Option<Self>> {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let drawn = index::sample(&mut random, items.rows(), items.rows().min(SAMPLE)).into_vec();
        let items = items.take(&drawn);
        let features = model.schema().encode_with(&items, &mut Vec::new(), progress)?;
        // A few items come several times, so that each meets several others' values.
        let mut rows = Vec::from_iter(0..drawn.len() as u32).repeat(SAMPLE / drawn.len());
        let scores: Vec<f64> = rows.iter().map(|&row| scores[drawn[row as usize]]).collect();
        let mut probe = Probe { model, sample: features.take(&rows), progress: progress.nested() };
        rows.shuffle(&mut random);
        let mut others = features.take(&rows);

        let tried = likeliest(&probe.sample, &scores);
        progress.begin("features", Some(tried.len()));
        let name = |feature: usize| model.schema().fields[feature].name.clone();
        let (mut shifts, mut undefined) = (Vec::new(), Vec::new());
        for feature in tried {
            swap(&mut probe.sample.columns[feature], &mut others.columns[feature]);
            let moved = probe.forecast()?;
            swap(&mut probe.sample.columns[feature], &mut others.columns[feature]);
            match moved {
                Some(moved) => shifts.push((feature, mean_distance(&moved.scores, &scores))),
                None => undefined.push(name(feature)),
            }
            progress.advance(1)?;
        }
        if !undefined.is_empty() {
            notices.push(Notice::note(format!(
                "the importances leave out {}: the formula has no value when items swap these",
                listed(undefined)
            )));
        }
        shifts.sort_by(|a, b| b.1.total_cmp(&a.1));
        let largest = shifts.first().map_or(0.0, |&(_, shift)| shift);
        if largest < 1e-12 {
            return Ok(None);
        }

        let main = shifts.iter().take_while(|&&(_, shift)| shift > 0.02 * largest);
        let dependences = main.filter_map(|&(feature, _)| probe.dependence(feature).transpose());
        let importance =
            |&(feature, shift): &(usize, f64)| Importance { name: name(feature), shift };
        Ok(Some(Self {
            dependences: dependences.take(MOST_DEPENDENCES).collect::<Result<_>>()?,
            importances: shifts.iter().map(importance).collect(),
        }))
    }
}

impl Probe<'_> {
    /// `None` if a formula has no value, as `log(a - b)` may not once `a` is another item's.
    fn forecast(&self) -> Result<Option<Forecast>> {
        self.progress.check()?;
        match self.model.forecast(&self.sample, &self.progress) {
            Err(error) if error.kind() == ErrorKind::Data => Ok(None),
            forecast => forecast.map(Some),
        }
    }

    /// `None` for text, for a feature that has only one value besides missing ones, and where a
    /// formula has no value.
    fn dependence(&mut self, feature: usize) -> Result<Option<Dependence>> {
        let (field, rows) = (&self.model.schema().fields[feature], self.sample.rows);
        let (along, columns): (_, Vec<Feature>) = match self.sample.columns[feature] {
            Feature::Number(ref numbers) => {
                let values = quantiles(numbers);
                let constant = |&value: &f64| Feature::Number(Numbers::new(vec![value; rows]));
                let columns = values.iter().map(constant).collect();
                (Along::Numbers(values), columns)
            }
            Feature::Category { ref codes, levels } => {
                let chosen = commonest(codes, levels);
                let names = chosen.iter().map(|&code| field.levels[code].clone()).collect();
                let constant = |code| Feature::Category { codes: vec![code as u32; rows], levels };
                (Along::Levels(names), chosen.into_iter().map(constant).collect())
            }
            Feature::Sparse(_) => return Ok(None),
        };
        let mut means = Vec::new();
        for column in columns {
            let own = replace(&mut self.sample.columns[feature], column);
            let forecast = self.forecast()?;
            self.sample.columns[feature] = own;
            let Some(forecast) = forecast else { return Ok(None) };
            means.push(self.mean_prediction(&forecast));
        }
        Ok((means.len() > 1).then(|| Dependence { name: field.name.clone(), along, means }))
    }

    fn mean_prediction(&self, forecast: &Forecast) -> Vec<f64> {
        let rows = self.sample.rows as f64;
        let Some(scale) = self.model.scale() else {
            return vec![forecast.scores.iter().sum::<f64>() / rows];
        };
        let mut means = vec![0.0; scale.len()];
        for row in forecast.probabilities().chunks_exact(scale.len()) {
            add_scaled(&mut means, 1.0 / rows, row);
        }
        Bands::of(Some(scale)).pool(&means).collect()
    }
}

fn mean_distance(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(a, b)| (a - b).abs()).sum::<f64>() / one.len() as f64
}

/// Categories and text, and then the numbers that go most closely with the score.
fn likeliest(sample: &Features, scores: &[f64]) -> Vec<usize> {
    let closeness = |feature: &Feature| match feature {
        Feature::Number(numbers) => {
            let known = numbers.iter().zip(scores).filter(|(value, _)| !value.is_nan());
            squared_correlation(&known.map(|(value, &score)| [value, score]).collect::<Vec<_>>())
        }
        _ => 1.0,
    };
    let mut ranked: Vec<_> = sample.columns.iter().map(closeness).enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.into_iter().map(|(feature, _)| feature).take(MOST_TRIED).collect()
}

/// Zero where it is undefined.
fn squared_correlation(points: &[[f64; 2]]) -> f64 {
    let mean =
        [0, 1].map(|x| points.iter().map(|point| point[x]).sum::<f64>() / points.len() as f64);
    let moment = |x: usize, y: usize| -> f64 {
        points.iter().map(|point| (point[x] - mean[x]) * (point[y] - mean[y])).sum()
    };
    (moment(0, 1).powi(2) / (moment(0, 0) * moment(1, 1))).max(0.0)
}

/// Every value if there are few, and otherwise quantiles that leave out the far tails.
fn quantiles(numbers: &Numbers) -> Vec<f64> {
    let mut sorted: Vec<f64> = numbers.iter().filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f64::total_cmp);
    let mut values = sorted.clone();
    values.dedup();
    if values.len() > MOST_VALUES {
        let share = |step| 0.02 + 0.96 * step as f64 / (MOST_VALUES - 1) as f64;
        let quantile = |step| sorted[(share(step) * sorted.len() as f64) as usize];
        values = (0..MOST_VALUES).map(quantile).collect();
        values.dedup();
    }
    values
}

/// The commonest levels, in their own order.
fn commonest(codes: &[u32], levels: usize) -> Vec<usize> {
    let mut counts = vec![0; levels];
    codes.iter().filter(|&&code| code != MISSING).for_each(|&code| counts[code as usize] += 1);
    let mut chosen: Vec<usize> = (0..levels).filter(|&level| counts[level] > 0).collect();
    chosen.sort_by_key(|&level| Reverse(counts[level]));
    chosen.truncate(MOST_LEVELS);
    chosen.sort_unstable();
    chosen
}
