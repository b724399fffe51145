//! A model's parameters in the user's units, each as a combination of the fitted ones.

use super::model::{LinearFit, SparseWeights};
use crate::data::Scale;
use crate::evidence::is_centred;
use crate::features::{Part, Schema};
use crate::num::{Direction, along};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Threshold,
    Coefficient,
    Dispersion,
    /// The spread of a random effect, or the correlation of two.
    GroupSpread,
}

pub(super) struct Estimate {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) value: f64,
    pub(super) contrast: Direction,
}

impl Estimate {
    /// A dropped column only keeps its place among the coefficients.
    pub(super) fn is_fitted(&self) -> bool {
        !self.contrast.is_empty()
    }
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
        let (mut coefficients, references) = (Vec::new(), self.references());
        for (index, term) in shape.score.terms[..shape.fitted_terms()].iter().enumerate() {
            let contrast = |cut: Option<usize>| {
                let signed =
                    [(index, term.scale)].into_iter().chain(references[index].map(|at| (at, -1.0)));
                let parameters = |(term, factor): (usize, f64)| {
                    let departure = cut.and_then(|cut| shape.departure(term, cut));
                    departure
                        .into_iter()
                        .chain([shape.weights().start + term])
                        .map(move |at| (at, factor))
                };
                signed.flat_map(parameters).collect()
            };
            let mut add = |name, cut| {
                coefficients
                    .push((term.feature, self.estimate(Kind::Coefficient, name, contrast(cut))))
            };
            if references[index] == Some(index) {
                continue;
            } else if shape.non_parallel.contains(&index) {
                (0..cuts.len()).for_each(|cut| {
                    add(format!("{} @ {}", term.name(terms), cuts[cut]), Some(cut))
                });
            } else {
                add(term.name(terms), None);
            }
        }
        for &feature in &self.dropped {
            let name = terms.fields[feature].name.clone();
            let at = coefficients.partition_point(|&(other, _)| other < feature);
            let zero = Estimate { kind: Kind::Coefficient, name, value: 0.0, contrast: Vec::new() };
            coefficients.insert(at, (feature, zero));
        }
        let mut estimates: Vec<_> = coefficients.into_iter().map(|(_, one)| one).collect();
        for (term, parameter) in
            shape.grading.dispersion.terms.iter().zip(shape.grading.dispersions())
        {
            let name = term.name(terms) + if is_centred(term) { " (from its mean)" } else { "" };
            estimates.push(self.estimate(Kind::Dispersion, name, vec![(parameter, term.scale)]));
        }
        estimates.extend(self.spreads().into_iter().map(|spread| Estimate {
            kind: Kind::GroupSpread,
            name: spread.block.name(schema),
            value: spread.value,
            contrast: spread.gradient,
        }));
        estimates
    }

    /// The name and the weight of every column of the sparse features, but for embeddings, whose
    /// columns mean nothing to a reader.
    pub(super) fn sparse_terms<'a>(
        &'a self,
        schema: &'a Schema,
    ) -> impl Iterator<Item = (impl Fn() -> String, f64)> {
        let named =
            self.sparse.iter().filter(|one| schema.fields[one.feature].embedder().is_none());
        named.flat_map(|SparseWeights { feature, weights }| {
            let field = &schema.fields[*feature];
            weights.iter().enumerate().map(move |(column, &weight)| {
                let scale = field.vectors.as_ref().map_or(1.0, |vectors| vectors.scales[column]);
                (move || field.column_name(column), scale * f64::from(weight))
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
        let centres = self.shape.non_parallel.iter().map(|&term| self.shift(term));
        (self.shape.grading.threshold(cut)..).zip(std::iter::once(1.0).chain(centres)).collect()
    }

    fn mean_contrast(&self) -> Direction {
        self.shape.weights().zip(0..).map(|(weight, term)| (weight, self.shift(term))).collect()
    }

    /// How far a term's mean is from where it is reported from: zero or, for a reference level, one.
    fn shift(&self, index: usize) -> f64 {
        let term = &self.shape.score.terms[index];
        term.centre * term.scale - f64::from(self.is_reference(index))
    }

    fn is_reference(&self, index: usize) -> bool {
        let terms = &self.shape.score.terms;
        self.against_first_level
            && matches!(terms[index].part, Part::Level(_))
            && (index == 0 || terms[index - 1].feature != terms[index].feature)
    }

    /// For each term of the score, the one that it is reported against, if any.
    fn references(&self) -> Vec<Option<usize>> {
        let mut references = Vec::new();
        for run in self.shape.score.terms.chunk_by(|a, b| a.feature == b.feature) {
            let first = Some(references.len()).filter(|&first| self.is_reference(first));
            references.extend(std::iter::repeat_n(first, run.len()));
        }
        references
    }

    fn estimate(&self, kind: Kind, name: String, contrast: Direction) -> Estimate {
        Estimate { kind, name, value: along(&contrast, &self.point), contrast }
    }
}
