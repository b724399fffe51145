//! The covariance of a fit to votes when items have effects of their own that the fit leaves out.
//!
//! A sandwich cannot see the effect of an item with much leverage, such as a baseline that meets all
//! others, since the fit absorbs it. So the effects' variance is estimated from all items by the method
//! of moments, as in DerSimonian and Laird (1986), and then charged to each.

use rayon::prelude::*;

use super::robust::Sandwich;
use crate::evidence::Order;
use crate::features::Term;
use crate::num::{Merge, Symmetric, dot, sum_squares, vectorized};
use crate::solve::{Covariance, Uncertainty};

pub(super) struct ItemEffects {
    /// The variance that the effects give the gradient.
    meat: Symmetric,
    /// Whether the items' residuals are clearly larger than the model expects.
    pub(super) are_clear: bool,
}

/// What the evidence says about one item's own effect.
#[derive(Clone, Copy, Default)]
struct Item {
    slope: f64,
    curvature: f64,
    /// One less its leverage.
    free: f64,
    /// The slope's variance for each unit of the effects' variance, over the curvature.
    response: f64,
}

impl ItemEffects {
    pub(super) fn new(fit: &Sandwich, bread: &Covariance) -> Self {
        let (derivatives, size) = (fit.derivatives(Order::GaussNewton), fit.problem.common_size());
        let inverse: Vec<Vec<f64>> = (0..size).map(|at| bread.with(&[(at, 1.0)])).collect();
        // For each item, how its effect moves the gradient.
        let mut rates = vec![0.0; fit.problem.evidence.items() * size.max(1)];
        let of_item = |touching: &mut Vec<_>, (item, rates): (usize, &mut [f64])| {
            let mut own = Item::default();
            vectorized(
                #[inline(always)]
                || {
                    for terms in &derivatives.terms {
                        terms.for_items(
                            item..item + 1,
                            #[inline(always)]
                            |one| {
                                fit.fetch(one);
                                touching.push(one);
                            },
                        );
                        for one in touching.drain(..) {
                            let [slope, curvature] = terms.slopes(one.term);
                            (own.slope, own.curvature) =
                                (own.slope + one.sign * slope, own.curvature + curvature);
                            fit.add_chained(
                                (terms, one),
                                [curvature, one.sign],
                                &mut rates[..size],
                            );
                        }
                    }
                    let absorbed: f64 =
                        inverse.iter().zip(&*rates).map(|(row, rate)| rate * dot(row, rates)).sum();
                    if own.curvature > 1e-9 {
                        own.free = (1.0 - absorbed / own.curvature).max(0.0);
                    }
                },
            );
            own
        };
        let items: Vec<Item> =
            rates.par_chunks_mut(size.max(1)).enumerate().map_init(Vec::new, of_item).collect();
        let free = Vec::from_iter(items.iter().map(|own| own.free));
        // `shared` has the curvature between the item and each other one, and is left at zero.
        let respond = |(shared, met): &mut (Vec<f64>, Vec<usize>), (item, own): (usize, &Item)| {
            for terms in &derivatives.terms {
                terms.for_items(item..item + 1, |one| {
                    let Some(other) = one.other.map(|other| other as usize) else { return };
                    shared[other] += terms.slopes(one.term)[1];
                    met.push(other);
                });
            }
            let square = |other: usize| free[other] * std::mem::take(&mut shared[other]).powi(2);
            let of_others: f64 = met.drain(..).map(square).sum();
            Item { response: own.free * (own.curvature + of_others / own.curvature), ..*own }
        };
        let informative: Vec<Item> = (items.par_iter().enumerate())
            .with_min_len(items.len().div_ceil(64))
            .filter(|(_, own)| own.free > 1e-6)
            .map_init(|| (vec![0.0; items.len()], Vec::new()), respond)
            .collect();
        let (variance, are_clear) = estimate(&informative);
        let meat = sum_squares(items.len(), size, |part, squares| {
            part.for_each(|item| {
                squares
                    .add(variance, |vector| vector.copy_from_slice(&rates[item * size..][..size]))
            });
        });
        Self { meat, are_clear }
    }

    /// The covariance under these effects, with each variance raised to the sandwich's where that is
    /// larger. The levels of one feature share their mean ratio (Rao and Scott 1981), which does not
    /// depend on the reference. `terms` are those of the last parameters.
    pub(super) fn at_least(
        &self,
        bread: &Covariance,
        sandwich: &Uncertainty,
        terms: &[Term],
    ) -> Uncertainty {
        let units: Vec<_> = (0..self.meat.size()).map(|at| vec![(at, 1.0)]).collect();
        let (own, sandwich) =
            (bread.among(&units).merged(bread.around(&self.meat)), sandwich.covariance());
        let by_feature = terms.chunk_by(|a, b| a.feature == b.feature).map(<[Term]>::len);
        let mut factors = Vec::new();
        for size in std::iter::repeat_n(1, units.len() - terms.len()).chain(by_feature) {
            let block = &units[factors.len()..][..size];
            let cholesky = Covariance::Whole(&own).among(block).cholesky(|_| 0.0);
            let trace = |other: Symmetric| {
                (0..size).map(|at| cholesky.solve(other.whole_row(at))[at]).sum::<f64>()
            };
            let ratio = sandwich.as_ref().map_or(0.0, |one| trace(one.among(block))) / size as f64;
            factors.extend(std::iter::repeat_n(ratio.max(1.0).sqrt(), size));
        }
        let mut covariance = Uncertainty::Covariance(own);
        covariance.scale(&factors);
        covariance
    }
}

/// The effects' variance, and whether it is clearly above zero.
fn estimate(items: &[Item]) -> (f64, bool) {
    let (mut variance, mut freedom, mut are_clear) = (0.0, 0.0, false);
    // Each pass weighs the items by the last one's estimate, so that none rules by its many votes.
    for pass in 0..4 {
        let [excess, response, squares, free] = items.iter().fold([0.0; 4], |sums, item| {
            let weight = (1.0 + variance * item.response / item.free).powi(-2);
            let (excess, response) =
                (item.slope.powi(2) / item.curvature - item.free, weight * item.response);
            sums.merged([weight * excess, response, response * response / item.free, item.free])
        });
        are_clear |= pass == 0 && excess > 3.0 * (2.0 * free).sqrt();
        (variance, freedom) = ((excess / response).max(0.0), response * response / squares);
    }
    // The posterior mean of a variance on so many degrees of freedom stands in for Student's t.
    (variance * freedom.max(3.0) / (freedom.max(3.0) - 2.0), are_clear)
}
