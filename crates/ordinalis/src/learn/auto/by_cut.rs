//! Trees for each cut of the scale, for grades that one score cannot explain.
//!
//! They give the chance of each band of grades between their cuts, as in the method of Frank and Hall.
//! The blend's own probabilities divide a band among its grades, and the two are mixed.

use rayon::prelude::*;

use crate::base::{Progress, Result, ensure_intact};
use crate::evidence::{Observed, VoteSettings};
use crate::features::{Features, Schema};
use crate::learn::boost::{self, BoostModel};
use crate::learn::frank_hall::sides_of;
use crate::learn::{BoostSettings, Predict, Repair};
use crate::predict::Forecast;
use crate::resample::HeldOut;
use crate::solve::Task;

/// Each cut takes as long as the blend's own trees.
const MOST_CUTS: usize = 9;
/// The held-out grades that a band needs.
const FEWEST_IN_A_BAND: usize = 10;
/// The share of the cuts' loss that single features must promise to gain, for one cut to be tried;
/// and the share of its loss that its trees must gain, for the others to follow.
const LEAST_PROMISE: f64 = 0.005;
const LEAST_GAIN: f64 = 0.02;
/// Longer and fewer steps than the blend's trees take, since there are several cuts to pay for.
const LEARNING_RATE: f64 = 0.2;
const MOST_ROUNDS: usize = 200;
/// Keeps a band's grades apart where the blend gives all of them no chance.
const TINY: f64 = 1e-12;

#[derive(Clone, Debug)]
pub(crate) struct ByCut {
    /// Their weight in the probabilities.
    pub(crate) share: f64,
    /// How far they lower the held-out loss.
    pub(crate) held_out_gain: f64,
    pub(crate) cuts: Vec<CutTrees>,
}

/// The model of whether the grade's position is `above` this one.
#[derive(Clone, Debug)]
pub(crate) struct CutTrees {
    pub(crate) above: u16,
    pub(crate) trees: BoostModel,
}

impl ByCut {
    /// The trees, if the held-out grades support them, and the forecast that those grades then get.
    /// `plain` is the blend's.
    pub(super) fn fit(
        task: &Task,
        by_fit: &[Features],
        held: &HeldOut,
        plain: Forecast,
    ) -> Result<(Option<Self>, Forecast)> {
        let observed = held.validation.evidence.observed();
        let cuts = cuts_for(observed);
        let Some((first, loss)) = most_promising(task, held, &plain, &cuts) else {
            return Ok((None, plain));
        };
        task.progress.begin("trees for each cut", Some(cuts.len()));
        let settings = BoostSettings {
            learning_rate: Some(LEARNING_RATE),
            n_estimators: Some(MOST_ROUNDS),
            ..BoostSettings::default()
        };
        let of_cut = |above: u16| {
            let (evidence, progress) = (&sides_of(above, task.evidence), &task.progress.nested());
            let held = HeldOut::on(held.folds.clone(), evidence, VoteSettings::default());
            let tested = boost::on_folds(
                &settings,
                &Task { evidence, progress, ..*task },
                by_fit,
                &held,
                &mut Vec::new(),
            )?;
            let chances = chances_above(&tested.model.link.forecast(tested.held_out));
            task.progress.advance(1).map(|()| (CutTrees { above, trees: tested.model }, chances))
        };
        // Each cut's length and calibration are chosen on these grades, which is worth about a nat.
        let nat = observed.iter().map(|one| one.weight).sum::<f64>() / observed.len() as f64;
        let (trees, chances) = of_cut(first)?;
        let (mut tried, _) =
            Self::weighed(vec![trees], std::slice::from_ref(&chances), &plain, observed);
        if tried.held_out_gain < nat * (1.0 + LEAST_GAIN * loss) {
            return Ok((None, plain));
        }
        let mut all = vec![(tried.cuts.remove(0), chances)];
        for &above in cuts.iter().filter(|&&above| above != first) {
            all.push(of_cut(above)?);
        }
        all.sort_by_key(|(cut, _)| cut.above);
        let (cuts, chances): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        let (by_cut, mixed) = Self::weighed(cuts, &chances, &plain, observed);
        let is_supported = by_cut.held_out_gain > nat * (by_cut.cuts.len() + 1) as f64;
        Ok(if is_supported { (Some(by_cut), mixed) } else { (None, plain) })
    }

    /// These trees with the share under which the held-out grades are likeliest, and that forecast.
    /// The blend keeps some, so that no grade becomes impossible.
    fn weighed(
        cuts: Vec<CutTrees>,
        chances: &[Vec<f64>],
        plain: &Forecast,
        observed: &[Observed],
    ) -> (Self, Forecast) {
        let mut by_cut = Self { share: 1.0, held_out_gain: 0.0, cuts };
        let [one_score, own] =
            [plain, &by_cut.mix(plain, chances)].map(|forecast| likelihoods(forecast, observed));
        let gain = |share: f64| -> f64 {
            let ratios =
                one_score.iter().zip(&own).map(|(plain, own)| 1.0 - share + share * own / plain);
            ratios.zip(observed).map(|(ratio, one)| one.weight * ratio.ln()).sum()
        };
        let shares = (1..50).map(|step| f64::from(step) / 50.0).map(|share| (share, gain(share)));
        (by_cut.share, by_cut.held_out_gain) =
            shares.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are shares");
        let mixed = by_cut.mix(plain, chances);
        (by_cut, mixed)
    }

    pub(super) fn forecast(
        &self,
        plain: Forecast,
        features: &Features,
        progress: &Progress,
    ) -> Result<Forecast> {
        let of_cut = |cut: &CutTrees| Ok(chances_above(&cut.trees.forecast(features, progress)?));
        Ok(self.mix(&plain, &self.cuts.iter().map(of_cut).collect::<Result<Vec<_>>>()?))
    }

    /// `chances` has, for each cut, every item's chance of being above it.
    fn mix(&self, plain: &Forecast, chances: &[Vec<f64>]) -> Forecast {
        let (mut table, grades) = (plain.probabilities(), plain.grades());
        let inner = self.cuts.iter().map(|cut| usize::from(cut.above) + 1);
        let bounds: Vec<usize> = [0].into_iter().chain(inner).chain([grades]).collect();
        table.par_chunks_exact_mut(grades).enumerate().with_min_len(1024).for_each(
            |(item, row)| {
                let above: Vec<f64> = chances.iter().map(|cut| cut[item]).collect();
                let mut of_bands = vec![0.0; above.len() + 1];
                Repair::Clip.write(&above, &mut of_bands);
                for (ends, chance) in bounds.windows(2).zip(of_bands) {
                    let band = &mut row[ends[0]..ends[1]];
                    let total: f64 = band.iter().map(|own| own + TINY).sum();
                    for own in band {
                        *own =
                            (1.0 - self.share) * *own + self.share * chance * (*own + TINY) / total;
                    }
                }
            },
        );
        Forecast::of_table(plain.scores.clone(), table, grades)
    }

    pub(super) fn validate(&self, schema: &Schema, grades: usize) -> Result<()> {
        let fit_scale = self.cuts.is_sorted_by(|a, b| a.above < b.above)
            && self.cuts.last().is_some_and(|cut| usize::from(cut.above) + 1 < grades)
            && (0.0..=1.0).contains(&self.share);
        ensure_intact(fit_scale, "its binary models do not fit its scale")?;
        self.cuts.iter().try_for_each(|cut| cut.trees.validate(schema, 2))
    }
}

fn chances_above(binary: &Forecast) -> Vec<f64> {
    binary.map_rows(|sides| sides[1])
}

/// The probability of each observed grade or interval.
fn likelihoods(forecast: &Forecast, observed: &[Observed]) -> Vec<f64> {
    let (table, grades) = (forecast.probabilities(), forecast.grades());
    let chance = |one: &Observed| {
        let row = &table[one.item as usize * grades..];
        row[one.span.low.into()..=one.span.high.into()].iter().sum::<f64>().max(TINY)
    };
    observed.iter().map(chance).collect()
}

/// The positions after which to cut, so that every band has enough grades.
fn cuts_for(observed: &[Observed]) -> Vec<u16> {
    let exact = observed.iter().filter(|one| one.span.is_exact());
    let mut positions: Vec<u16> = exact.map(|one| one.span.low).collect();
    positions.sort_unstable();
    let with_bands_of = |fewest: usize| {
        let (mut cuts, mut start) = (Vec::new(), 0);
        while let Some(&last) = positions.get(start + fewest - 1) {
            start = positions.partition_point(|&position| position <= last);
            cuts.extend((positions.len() - start >= fewest).then_some(last));
        }
        cuts
    };
    Some(with_bands_of(FEWEST_IN_A_BAND))
        .filter(|cuts| cuts.len() <= MOST_CUTS)
        .unwrap_or_else(|| with_bands_of(positions.len().div_ceil(MOST_CUTS + 1)))
}

/// The cut at which one feature best predicts the blend's held-out errors, by a score test, and the
/// blend's loss there. The test costs little, and finds none on most tables that one score explains.
fn most_promising(
    task: &Task,
    held: &HeldOut,
    plain: &Forecast,
    cuts: &[u16],
) -> Option<(u16, f64)> {
    const BINS: usize = 8;

    // With one cut, the trees would be the blend's own.
    if cuts.len() < 2 {
        return None;
    }
    let observed = held.validation.evidence.observed();
    let (table, grades) = (plain.probabilities(), plain.grades());
    let bins = boost::coarse_bins(&task.features.take(&held.items), BINS);
    let of_cut = |&cut: &u16| {
        let error = |one: &Observed| {
            let is_above = one.span.low > cut;
            let chance: f64 =
                table[one.item as usize * grades..][..grades][usize::from(cut) + 1..].iter().sum();
            (is_above || one.span.high <= cut)
                .then(|| (one.item as usize, f64::from(is_above) - chance, chance))
        };
        let errors: Vec<(usize, f64, f64)> = observed.iter().filter_map(error).collect();
        let excess = |bins: &Vec<u8>| {
            let mut sums = [[0.0; 2]; 256];
            for &(item, error, chance) in &errors {
                let [slope, curvature] = &mut sums[usize::from(bins[item])];
                (*slope, *curvature) = (*slope + error, *curvature + chance * (1.0 - chance));
            }
            // A bin's step is shrunk as a leaf's is, so that a few surprises decide nothing.
            let statistic: f64 =
                sums.iter().map(|[slope, curvature]| slope * slope / (curvature + 1.0)).sum();
            let degrees: f64 =
                sums.iter().map(|[_, curvature]| curvature / (curvature + 1.0)).sum();
            // In nats, beyond two standard deviations of chance.
            (statistic - degrees) / 2.0 - (2.0 * degrees).sqrt()
        };
        let loss: f64 =
            errors.iter().map(|(_, error, _)| -(1.0 - error.abs()).max(TINY).ln()).sum();
        (cut, bins.iter().map(excess).fold(0.0, f64::max), loss)
    };
    let all: Vec<(u16, f64, f64)> = cuts.par_iter().map(of_cut).collect();
    let (promise, loss) = all.iter().fold((0.0, 0.0), |sums, one| (sums.0 + one.1, sums.1 + one.2));
    let best = all.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    (promise > LEAST_PROMISE * loss).then_some((best.0, best.2))
}
