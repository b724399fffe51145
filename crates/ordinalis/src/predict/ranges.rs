//! Ranges of grades with a stated coverage, by conformal calibration on held-out grades.
//!
//! A range is the shortest run that holds the predicted grade and every grade whose probability
//! reaches a floor (Sadinle, Lei and Wasserman 2019). The floor is a quantile of the highest floors
//! at which the held-out items' ranges would have held their grades.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Forecast;
use crate::base::{Error, Notice, Result, ensure_intact, ensure_setting};
use crate::data::SplitKeys;
use crate::evidence::Observed;

/// Each item's lowest and highest plausible grade, as positions on the scale.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ranges {
    /// The share of items whose range should hold their true grade.
    pub coverage: f64,
    /// The lower ends.
    pub low: Vec<usize>,
    /// The upper ends.
    pub high: Vec<usize>,
    /// A warning, if the model had too few grades for this coverage.
    pub notice: Option<Notice>,
}

/// What fits that did not see some items said of them.
#[derive(Clone, Debug)]
pub(crate) struct HeldOutForecast {
    pub(crate) items: Vec<u32>,
    pub(crate) forecast: Forecast,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Conformal {
    /// The held-out items or, where those come in groups, the groups.
    pub(crate) units: usize,
    /// Evenly spaced quantiles of their floors, from the lowest.
    pub(crate) floors: Vec<f32>,
    /// Whether the same grades also stopped, weighed and calibrated the fits that held them out.
    pub(crate) also_tuned: bool,
}

impl HeldOutForecast {
    /// The grades of these items, each numbered by its place here.
    pub(crate) fn grades_among(&self, all: &[Observed]) -> Vec<Observed> {
        let of_item = |(&item, place): (&u32, u32)| {
            let own = all[all.partition_point(|one| one.item < item)..].iter();
            own.take_while(move |one| one.item == item)
                .map(move |one| Observed { item: place, ..*one })
        };
        self.items.iter().zip(0..).flat_map(of_item).collect()
    }
}

impl Conformal {
    /// Calibrates on the exact grades of the held-out items. `decide` is the model's rule.
    pub(crate) fn fit(
        held_out: &[HeldOutForecast],
        (observed, keys): (&[Observed], &SplitKeys),
        decide: impl Fn(&Forecast) -> Vec<u16>,
    ) -> Self {
        const MOST_FLOORS: usize = 1000;

        let (mut found, mut units) = (Vec::new(), HashSet::new());
        for part in held_out {
            let (mut truths, predicted) = (part.grades_among(observed), decide(&part.forecast));
            truths.retain(|one| one.span.is_exact());
            units.extend(
                truths.iter().map(|one| keys.group(part.items[one.item as usize] as usize)),
            );
            let of_item = |item: usize, chances: &[f64]| {
                let own = truths[truths.partition_point(|one| (one.item as usize) < item)..].iter();
                own.take_while(|one| one.item as usize == item)
                    .map(|one| (floor_for(one.span.low, predicted[item], chances), one.weight))
                    .collect::<Vec<_>>()
            };
            found.extend(part.forecast.map_items(of_item).into_iter().flatten());
        }
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (count, total) =
            (found.len().min(MOST_FLOORS), found.iter().map(|one| one.1).sum::<f64>());
        let (mut floors, mut below) = (Vec::with_capacity(count), 0.0);
        for (floor, weight) in found {
            below += weight;
            let reached = (below / total * count as f64 - 1e-9).ceil() as usize;
            floors.resize(reached.clamp(floors.len(), count), floor);
        }
        Self { units: units.len(), floors, also_tuned: false }
    }

    pub(crate) fn ranges(
        &self,
        coverage: f64,
        forecast: &Forecast,
        predicted: &[u16],
    ) -> Result<Ranges> {
        ensure_setting(coverage > 0.0 && coverage < 1.0, "coverage", "between 0 and 1, as in 0.9")?;
        let floor = self.floor(coverage);
        let ends = |item: usize, chances: &[f64]| {
            let (own, reaches) = (usize::from(predicted[item]), |&chance: &f64| {
                chance as f32 >= floor.unwrap_or(0.0)
            });
            let (first, last) =
                (chances.iter().position(reaches), chances.iter().rposition(reaches));
            (first.map_or(own, |first| first.min(own)), last.map_or(own, |last| last.max(own)))
        };
        let (low, high) = forecast.map_items(ends).into_iter().unzip();
        let notice = floor.is_none().then(|| {
            let (percent, needed) = ((coverage * 1e8).round() / 1e6, coverage / (1.0 - coverage));
            Notice::warning(format!(
                "{percent}% coverage takes {} held-out graded items or groups, and the fit had {}, so \
                 every range is the whole scale. Ask for less, or grade more",
                (needed - 1e-6).ceil(),
                self.units
            ))
        });
        Ok(Ranges { coverage, low, high, notice })
    }

    /// A new item may have the lowest floor of all, so it takes up one unit's share of the misses. Tuning
    /// on the held-out grades lowers the number of misses by about its standard error, on generated tables.
    /// So then that many are set aside, if they are more.
    fn floor(&self, coverage: f64) -> Option<f32> {
        let units = self.units as f64;
        let error = (coverage * (1.0 - coverage) * units).sqrt();
        let set_aside = if self.also_tuned { error.max(1.0) } else { 1.0 };
        let misses = (1.0 - coverage) * (units + 1.0) - set_aside + 1e-9;
        let at = (misses / units * self.floors.len() as f64) as usize;
        self.floors.get(at).or(self.floors.last()).copied().filter(|_| misses >= 0.0)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let are_chances = self.floors.iter().all(|floor| (0.0..=1.0).contains(floor));
        ensure_intact(are_chances && self.floors.is_sorted(), "its ranges are not calibrated")
    }

    /// Why a model gives no ranges.
    pub(crate) fn absent() -> Error {
        Error::data("this model has no held-out grades to calibrate a range on").with_hints(
            "fit it again; auto, boost and net save them, and the others do with --set ranges=true",
            "fit it again; auto, boost and net save them, and the others do with the setting ranges",
        )
    }
}

/// The highest floor at which the range holds the true grade.
fn floor_for(truth: u16, predicted: u16, chances: &[f64]) -> f32 {
    let beyond = match truth.cmp(&predicted) {
        std::cmp::Ordering::Equal => return 1.0,
        std::cmp::Ordering::Less => &chances[..=usize::from(truth)],
        std::cmp::Ordering::Greater => &chances[usize::from(truth)..],
    };
    beyond.iter().copied().fold(0.0, f64::max).min(1.0) as f32
}
