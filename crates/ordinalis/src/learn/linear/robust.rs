//! Sandwich covariances, which measure how the gradient varies instead of trusting the model on it.
//!
//! Two terms of the likelihood may depend on each other if they share a cluster. A vote belongs to the
//! clusters of both of its items, so the sum over clusters counts the votes between two of them
//! twice, and those are taken off again (Aronow, Samii and Assenova 2015).

use serde::Serialize;

use super::meat::Units;
use super::overdispersion::ItemEffects;
use super::survey::SurveyDesign;
use crate::base::{Error, Result};
use crate::data::MISSING;
use crate::evidence::{Derivatives, Incident, Order, Terms};
use crate::features::{Design, KeptRows};
use crate::num::{Squares, Symmetric, add_to, sum_squares, vectorized};
use crate::solve::{Covariance, Marginal, Problem, Uncertainty};

/// What a model's standard errors take to be independent.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Errors {
    Model,
    Robust,
    /// By a column or, without one, by item.
    Cluster {
        column: Option<String>,
        clusters: usize,
    },
    /// A design, with the numbers of its strata and units that the fit has rows of.
    Survey {
        strata: usize,
        units: usize,
        degrees: usize,
    },
}

/// A direct fit at its optimum.
pub(super) struct Sandwich<'a> {
    pub(super) problem: &'a Problem<'a>,
    /// All unknowns.
    pub(super) point: &'a [f64],
    pub(super) marginal: &'a Marginal,
    pub(super) survey: SurveyDesign<'a>,
    design: Design<'a>,
    compared: KeptRows,
}

impl<'a> Sandwich<'a> {
    pub(super) fn new(
        problem: &'a Problem<'a>,
        (point, marginal): (&'a [f64], &'a Marginal),
        survey: SurveyDesign<'a>,
    ) -> Self {
        let (design, evidence) = (Design::new(problem.terms, problem.features()), problem.evidence);
        let compared = KeptRows::new(&design, &evidence.pairs().compared(evidence.items()));
        Self { problem, point, marginal, survey, design, compared }
    }

    /// The covariance that was asked for, and what it turned out to assume; `None` if the data is too
    /// small for it.
    pub(super) fn measure(
        &self,
        asked: &Errors,
        of_model: &Uncertainty,
    ) -> Result<Option<(Uncertainty, Errors)>> {
        let Some(bread) = of_model.covariance() else { return Ok(None) };
        let is_shared = self.problem.groups.is_some() || self.problem.evidence.has_votes();
        let (Errors::Cluster { column, .. }, true) = (asked, is_shared) else {
            return self.of_grades(asked, of_model);
        };
        let (meat, clusters) =
            if self.problem.groups.is_some() { self.by_group()? } else { self.by_cluster() };
        ensure_several(clusters)?;
        let mut covariance = Uncertainty::Covariance(bread.around(&meat));
        covariance.scale(&vec![(clusters as f64 / (clusters - 1) as f64).sqrt(); meat.size()]);
        if self.problem.evidence.has_votes() {
            covariance = ItemEffects::new(self, &bread).at_least(
                &bread,
                &covariance,
                &self.problem.terms.terms,
            );
        }
        let is_sound = |one: Covariance| {
            (0..meat.size()).all(|at| (0.0..f64::INFINITY).contains(&one.variance(&[(at, 1.0)])))
        };
        Ok(covariance
            .covariance()
            .is_some_and(is_sound)
            .then(|| (covariance, Errors::Cluster { column: column.clone(), clusters })))
    }

    /// The same where each term of the likelihood belongs to one item.
    fn of_grades(
        &self,
        asked: &Errors,
        of_model: &Uncertainty,
    ) -> Result<Option<(Uncertainty, Errors)>> {
        let derivatives = self.derivatives(Order::First);
        let (terms, mut units, mut errors) =
            (&derivatives.terms[0], Units::default(), asked.clone());
        match &mut errors {
            Errors::Survey { .. } => units = self.sampling_units(terms),
            Errors::Cluster { clusters, .. } => {
                let cluster = |&term: &usize| self.cluster(terms.items(term).0 as u32);
                let mut sorted: Vec<usize> = (0..terms.len()).collect();
                sorted.sort_by_key(cluster);
                let members = || sorted.chunk_by(|a, b| cluster(a) == cluster(b));
                *clusters = members().count();
                ensure_several(*clusters)?;
                let correction = *clusters as f64 / (*clusters - 1) as f64;
                members().for_each(|members| units.push(correction, members.iter().copied()));
            }
            // A weight counts as that many grades.
            _ => (derivatives.likelihood.observed().iter().enumerate())
                .for_each(|(term, one)| units.push(1.0 / one.weight, [term])),
        }
        Ok(self.of_units(terms, &units, of_model).map(|measured| (measured, errors)))
    }

    pub(super) fn derivatives(&self, order: Order) -> Derivatives<'_> {
        let mut derivatives = Derivatives::new(self.problem.likelihood());
        let scores = self.design.scores(&self.point[self.problem.layout.size()..]);
        derivatives.update(&[&scores], self.point, order);
        derivatives
    }

    /// Adds `factor` times a term's derivatives by the common parameters and the weights, given the one
    /// by its predictor.
    #[inline(always)]
    pub(super) fn add_chained(
        &self,
        (terms, one): (&Terms, Incident),
        [by_predictor, factor]: [f64; 2],
        total: &mut [f64],
    ) {
        for (at, value) in terms.by_parameter(one.term) {
            self.marginal.add((at, factor * value), total);
        }
        let (first, factor) = (total.len() - self.design.width(), one.sign * factor * by_predictor);
        match one.other {
            Some(other) => {
                self.compared.add_gap((one.item, other as usize), factor, &mut total[first..])
            }
            None => self.design.add_row(one.item, factor, &mut total[first..]),
        }
    }

    /// For a term that will soon be [added](Self::add_chained).
    #[inline(always)]
    pub(super) fn fetch(&self, one: Incident) {
        one.other.into_iter().for_each(|other| self.compared.fetch(other as usize));
    }

    /// An item without a code is a cluster by itself.
    fn cluster(&self, item: u32) -> Result<u32, u32> {
        self.survey
            .clusters
            .map(|codes| codes[item as usize])
            .filter(|&code| code != MISSING)
            .ok_or(item)
    }

    fn by_cluster(&self) -> (Symmetric, usize) {
        let (derivatives, size) = (self.derivatives(Order::First), self.problem.common_size());
        let mut items = self.problem.evidence.known_items();
        items.sort_by_key(|&item| self.cluster(item));
        let clusters: Vec<&[u32]> =
            items.chunk_by(|&a, &b| self.cluster(a) == self.cluster(b)).collect();
        let mut numbers = vec![0; self.problem.evidence.items()];
        for (members, number) in clusters.iter().zip(0..) {
            members.iter().for_each(|&item| numbers[item as usize] = number);
        }
        let meat = sum_squares(clusters.len(), size, |part, squares| {
            vectorized(
                #[inline(always)]
                || self.add_clusters((&clusters[part], &numbers), &derivatives, squares),
            );
        });
        (meat, clusters.len())
    }

    /// `numbers` has each item's cluster.
    #[inline(always)]
    fn add_clusters(
        &self,
        (clusters, numbers): (&[&[u32]], &[u32]),
        derivatives: &Derivatives,
        squares: &mut Squares,
    ) {
        let size = self.problem.common_size();
        let (mut total, mut between) = (vec![0.0; size], vec![0.0; size]);
        // The terms that touch a cluster, and for each the other cluster and its place there.
        let (mut touching, mut order) = (Vec::new(), Vec::new());
        for members in clusters {
            let own = numbers[members[0] as usize];
            touching.clear();
            order.clear();
            for terms in &derivatives.terms {
                for item in members.iter().map(|&item| item as usize) {
                    terms.for_items(
                        item..item + 1,
                        #[inline(always)]
                        |one| {
                            let other = one.other.map_or(own, |other| numbers[other as usize]);
                            if one.sign > 0.0 || other != own {
                                self.fetch(one);
                                order.push(u64::from(other) << 32 | touching.len() as u64);
                                touching.push((terms, one));
                            }
                        },
                    );
                }
            }
            order.sort_unstable();
            total.fill(0.0);
            for shared in order.chunk_by(|a, b| a >> 32 == b >> 32) {
                // Each two clusters' terms are taken off once, by the first of them.
                let is_first = shared[0] >> 32 > u64::from(own);
                for (terms, one) in shared.iter().map(|&key| touching[key as u32 as usize]) {
                    let sum = if is_first { &mut between } else { &mut total };
                    self.add_chained((terms, one), [terms.slopes(one.term)[0], 1.0], sum);
                }
                if is_first {
                    add_to(&mut total, &between);
                    squares.add(-1.0, |gradient| gradient.swap_with_slice(&mut between));
                }
            }
            squares.add(1.0, |gradient| gradient.copy_from_slice(&total));
        }
    }

    /// Each group of a random intercept lies in one cluster, or is one by itself.
    fn by_group(&self) -> Result<(Symmetric, usize)> {
        let mut placed = Vec::new();
        for (items, gradient) in self.problem.group_gradients(self.point)? {
            let first = self.cluster(items[0]);
            if let Some(&stray) = items.iter().find(|&&item| self.cluster(item).ok() != first.ok())
            {
                let error =
                    Error::data("a group of the random intercept lies in more than one cluster");
                return Err(error
                    .at_row(stray as usize)
                    .with_hint("cluster by the groups, or by what contains them"));
            }
            placed.push((first, gradient));
        }
        placed.sort_by_key(|&(cluster, _)| cluster);
        let clusters: Vec<_> = placed.chunk_by(|a, b| a.0 == b.0).collect();
        let meat = sum_squares(clusters.len(), self.point.len(), |part, squares| {
            for members in &clusters[part] {
                squares.add(1.0, |total| {
                    members.iter().for_each(|(_, gradient)| add_to(total, gradient))
                });
            }
        });
        Ok((meat, clusters.len()))
    }
}

fn ensure_several(clusters: usize) -> Result<()> {
    match clusters {
        0 | 1 => {
            Err(Error::data("clustered errors need two clusters or more, and every row is in one"))
        }
        _ => Ok(()),
    }
}
