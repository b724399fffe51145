//! A linear model's scores and probabilities for new items, and the doubt in those.

use rayon::prelude::*;

use super::model::DenseModel;
use super::uncertainty::sparse;
use super::variant::Rows;
use crate::base::{Error, Notice, Result, counted};
use crate::data::Span;
use crate::features::{Design, Feature, Features};
use crate::num::{add_scaled, logistic, logit, normal_nodes, normal_reach};
use crate::predict::Forecast;

/// The points at which the probabilities of a new group's item are averaged.
const NODES: usize = 31;

impl DenseModel {
    /// Runs `work` on the features that the shape reads.
    pub(super) fn with_terms<T>(
        &self,
        features: &Features,
        work: impl FnOnce(&Features) -> T,
    ) -> Result<T> {
        Ok(match &self.expansion {
            Some(expansion) => work(&expansion.apply(features)?),
            None => work(features),
        })
    }

    pub(super) fn predict(&self, features: &Features) -> Result<Forecast> {
        self.with_terms(features, |terms| {
            let mut scores = vec![0.0; terms.rows];
            Design::new(&self.shape.score, terms).multiply(&self.point[self.shape.weights()], &mut scores);
            let mean = self.mean_score();
            for (item, score) in scores.iter_mut().enumerate() {
                *score += mean + self.known_effect(features, item).map_or(0.0, |[effect, _]| effect);
            }
            if self.shape.is_tuned() {
                return Forecast::of_scores(scores, &self.cumulative(self.thresholds()));
            }
            let (probabilities, crossed) = self.probabilities(features, terms);
            let mut forecast = Forecast::of_table(scores, probabilities, self.grades);
            forecast.notice = (crossed > 0).then(|| {
                Notice::warning(format!(
                    "the non-parallel curves cross for {}; they were put in order, so that no probability is negative",
                    counted(crossed, "item")
                ))
            });
            forecast
        })
    }

    /// The probabilities, and for how many items curves crossed.
    fn probabilities(&self, features: &Features, terms: &Features) -> (Vec<f64>, usize) {
        let (rows, nodes) = (Rows::new(&self.shape, terms), self.nodes());
        let mut all = vec![0.0; terms.rows * self.grades];
        let crossed = all.par_chunks_mut(self.grades).enumerate().map_init(
            || (rows.cursor(&self.point), vec![0.0; self.present.len()]),
            |(row, own), (item, probabilities)| {
                row.load(item);
                let mut crossed = false;
                for (effect, weight) in self.effects(features, item, &nodes) {
                    crossed |= row.probabilities(effect, own);
                    for (&grade, probability) in self.present.iter().zip(&*own) {
                        probabilities[usize::from(grade)] += weight * probability;
                    }
                }
                usize::from(crossed)
            },
        );
        let crossed = crossed.sum();
        (all, crossed)
    }

    /// By the delta method on the log-odds, so that both ends are probabilities.
    pub(super) fn probability_intervals(&self, features: &Features) -> Result<Vec<[f64; 2]>> {
        let covariance =
            self.uncertainty.covariance().filter(|_| self.grades > 0).ok_or_else(|| {
                Error::data("this model has no grades or no standard errors, and so no intervals")
            })?;
        let (reach, size, nodes) = (normal_reach(self.confidence), self.point.len(), self.nodes());
        self.with_terms(features, |terms| {
            let (rows, centres) =
                (Rows::new(&self.shape, terms), self.probabilities(features, terms).0);
            let mut intervals = vec![[0.0; 2]; centres.len()];
            intervals.par_chunks_mut(self.grades).enumerate().for_each_init(
                || rows.cursor(&self.point),
                |row, (item, intervals)| {
                    row.load(item);
                    let known = self.known_effect(features, item);
                    for (&grade, compact) in self.present.iter().zip(0..) {
                        let mut gradient = vec![0.0; size + 1];
                        for (effect, weight) in self.effects(features, item, &nodes) {
                            let mut own = vec![0.0; size + 1];
                            row.add_probability(Span::exact(compact), effect, weight, &mut own);
                            if let Some(spread) = self
                                .shape
                                .group_spread()
                                .filter(|_| known.is_none() && effect != 0.0)
                            {
                                own[spread] = own[size] * effect / self.point[spread];
                            }
                            add_scaled(&mut gradient, 1.0, &own);
                        }
                        let of_group =
                            known.map_or(0.0, |[_, deviation]| gradient[size] * deviation);
                        let error = (covariance.variance(&sparse(&gradient[..size]))
                            + of_group * of_group)
                            .sqrt();
                        let centre =
                            centres[item * self.grades + usize::from(grade)].clamp(0.0, 1.0);
                        let half = reach * error / (centre * (1.0 - centre));
                        let end = |side: f64| {
                            if half.is_finite() {
                                logistic(logit(centre) + side * half)
                            } else {
                                centre
                            }
                        };
                        intervals[usize::from(grade)] = [end(-1.0), end(1.0)];
                    }
                },
            );
            intervals
        })
    }

    /// The effect of an item's group and its standard deviation, if the fit saw that group.
    fn known_effect(&self, features: &Features, item: usize) -> Option<[f64; 2]> {
        let groups = self.groups.as_ref()?;
        let Feature::Category { codes, .. } = &features.columns[groups.feature] else {
            return None;
        };
        *groups.effects.get(codes[item] as usize)?
    }

    /// The effects that a new group may have, with their chances.
    fn nodes(&self) -> Vec<(f64, f64)> {
        let spread_out = |at: usize| {
            normal_nodes(NODES)
                .into_iter()
                .map(|(u, chance)| (self.point[at] * u, chance))
                .collect()
        };
        self.shape.group_spread().map_or_else(|| vec![(0.0, 1.0)], spread_out)
    }

    fn effects<'n>(
        &self,
        features: &Features,
        item: usize,
        nodes: &'n [(f64, f64)],
    ) -> impl Iterator<Item = (f64, f64)> + 'n {
        let known = self.known_effect(features, item).map(|[effect, _]| (effect, 1.0));
        known.into_iter().chain(nodes.iter().copied().filter(move |_| known.is_none()))
    }
}
