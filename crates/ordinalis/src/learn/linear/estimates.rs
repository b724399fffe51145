//! A model's parameters in the user's units, each as a combination of the fitted ones.

use super::model::{LinearFit, SparseWeights};
use crate::data::Scale;
use crate::evidence::is_centred;
use crate::features::{Schema, Term};
use crate::num::{Direction, along};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Threshold,
    Coefficient,
    Dispersion,
    GroupSpread,
}

pub(super) struct Estimate {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) value: f64,
    pub(super) contrast: Direction,
}

impl LinearFit {
    /// In the order of the kinds.
    pub(super) fn estimates(
        &self,
        schema: &Schema,
        scale: Option<&Scale>,
    ) -> impl Iterator<Item = Estimate> {
        let threshold =
            |(cut, name)| self.estimate(Kind::Threshold, name, self.threshold_contrast(cut));
        self.threshold_names(scale)
            .into_iter()
            .enumerate()
            .map(threshold)
            .chain(self.slopes(schema, scale))
    }

    /// Every estimate but the thresholds.
    pub(super) fn slopes(&self, schema: &Schema, scale: Option<&Scale>) -> Vec<Estimate> {
        let (shape, terms) = (&self.shape, self.term_schema(schema));
        let cuts =
            if shape.non_parallel.is_empty() { Vec::new() } else { self.threshold_names(scale) };
        let mut estimates = Vec::new();
        for (index, term) in shape.score.terms[..shape.fitted_terms()].iter().enumerate() {
            let (name, weight) = (term.name(terms), (shape.weights().start + index, term.scale));
            if !shape.non_parallel.contains(&index) {
                estimates.push(self.estimate(Kind::Coefficient, name, vec![weight]));
                continue;
            }
            for (cut, at) in cuts.iter().enumerate() {
                let departure =
                    shape.departure(index, cut).map(|parameter| (parameter, term.scale));
                let contrast = departure.into_iter().chain([weight]).collect();
                estimates.push(self.estimate(
                    Kind::Coefficient,
                    format!("{name} @ {at}"),
                    contrast,
                ));
            }
        }
        for (term, parameter) in
            shape.grading.dispersion.terms.iter().zip(shape.grading.dispersions())
        {
            let name = term.name(terms) + if is_centred(term) { " (from its mean)" } else { "" };
            estimates.push(self.estimate(Kind::Dispersion, name, vec![(parameter, term.scale)]));
        }
        if let Some((groups, spread)) = self.groups.as_ref().zip(shape.grading.group_spread()) {
            let name = schema.fields[groups.feature].name.clone();
            estimates.push(self.estimate(
                Kind::GroupSpread,
                name,
                vec![(spread, self.point[spread].signum())],
            ));
        }
        estimates
    }

    /// The name and the weight of every column of the sparse features.
    pub(super) fn sparse_terms<'a>(
        &'a self,
        schema: &'a Schema,
    ) -> impl Iterator<Item = (impl Fn() -> String, f64)> {
        self.sparse.iter().flat_map(|SparseWeights { feature, weights }| {
            let field = &schema.fields[*feature];
            weights.iter().enumerate().map(move |(column, &weight)| {
                (move || field.column_name(column), f64::from(weight))
            })
        })
    }

    pub(super) fn thresholds(&self) -> Vec<f64> {
        let mean = self.mean_score();
        (0..self.shape.grading.cuts())
            .map(|cut| along(&self.own_contrast(cut), &self.point) + mean)
            .collect()
    }

    /// The score of an item with every term at its mean, which centring took out.
    pub(super) fn mean_score(&self) -> f64 {
        along(&self.mean_contrast(), &self.point)
    }

    fn threshold_names(&self, scale: Option<&Scale>) -> Vec<String> {
        let unnamed = || vec![String::new(); self.shape.grading.cuts()];
        scale.map_or_else(unnamed, |scale| {
            self.shape.grading.cumulative(Vec::new()).names(scale.labels())
        })
    }

    fn threshold_contrast(&self, cut: usize) -> Direction {
        [self.own_contrast(cut), self.mean_contrast()].concat()
    }

    /// A threshold, with what centring took out of it for its own departures.
    fn own_contrast(&self, cut: usize) -> Direction {
        let centres =
            self.shape.non_parallel.iter().map(|&term| shift(&self.shape.score.terms[term]));
        (self.shape.grading.threshold(cut)..).zip(std::iter::once(1.0).chain(centres)).collect()
    }

    fn mean_contrast(&self) -> Direction {
        self.shape.weights().zip(self.shape.score.terms.iter().map(shift)).collect()
    }

    fn estimate(&self, kind: Kind, name: String, contrast: Direction) -> Estimate {
        Estimate { kind, name, value: along(&contrast, &self.point), contrast }
    }
}

fn shift(term: &Term) -> f64 {
    term.centre * term.scale
}
