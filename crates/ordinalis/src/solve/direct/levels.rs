//! Features of many categories, each of which is an index into the weights and never a dense column.
//!
//! A category's centred term is its own indicator, less its share times the indicator of a filled
//! cell. Only the latter is dense, and all the feature's categories share it.

use crate::data::MISSING;
use crate::evidence::Derivatives;
use crate::features::{Design, Encoding, Feature, Features, KeptRows, Part, Term};
use crate::num::newton::Curve;
use crate::num::{Direction, Matrix, Symmetric, add_scaled};

pub(super) struct Levels<'a> {
    /// The other terms, and those indicators of filled cells.
    pub(super) dense: Encoding,
    /// For each term of the whole encoding, one of those and the factor on it.
    through: Direction,
    indexed: Vec<Indexed<'a>>,
}

struct Indexed<'a> {
    codes: &'a [u32],
    /// By code: the place and the scale of its term, if it has one.
    terms: Vec<Option<(usize, f64)>>,
}

impl<'a> Levels<'a> {
    /// `None` if no feature has enough categories for an index to be quicker.
    pub(super) fn new(encoding: &Encoding, features: &'a Features) -> Option<Self> {
        const FEWEST: usize = 16;

        let (mut dense, mut through, mut indexed) = (Vec::new(), Vec::new(), Vec::new());
        for run in encoding.runs() {
            let (terms, feature) =
                (&encoding.terms[run.clone()], encoding.terms[run.start].feature);
            match &features.columns[feature] {
                Feature::Category { codes, levels } if run.len() >= FEWEST => {
                    let mut by_code = vec![None; *levels];
                    for (at, term) in run.zip(terms) {
                        let Part::Level(code) = term.part else { continue };
                        by_code[code as usize] = Some((at, term.scale));
                    }
                    indexed.push(Indexed { codes, terms: by_code });
                    through.extend(terms.iter().map(|one| (dense.len(), -one.centre * one.scale)));
                    dense.push(Term { feature, part: Part::Missing, centre: 1.0, scale: -1.0 });
                }
                _ => {
                    through.extend((dense.len()..).take(run.len()).map(|at| (at, 1.0)));
                    dense.extend_from_slice(terms);
                }
            }
        }
        (!indexed.is_empty()).then_some(Self { dense: Encoding { terms: dense }, through, indexed })
    }

    fn of(&self, item: usize, sign: f64) -> impl Iterator<Item = (usize, f64)> {
        let filled = self.indexed.iter().filter(move |one| one.codes[item] != MISSING);
        let terms = filled.filter_map(move |one| one.terms[one.codes[item] as usize]);
        terms.map(move |(at, scale)| (at, sign * scale))
    }

    /// The derivatives by the parameters and all weights, from those by the parameters and the weights of
    /// the `dense` terms. `design` and `compared` have those terms.
    pub(super) fn widen(
        &self,
        narrow: &Curve,
        derivatives: &Derivatives,
        (design, compared): (&Design, &KeptRows),
    ) -> Curve {
        let (size, width) = (narrow.gradient.len(), self.through.len());
        let first = size - design.width();
        let by_dense =
            self.through.iter().map(|&(at, factor)| factor * narrow.gradient[first + at]);
        let mut gradient = Vec::from_iter(narrow.gradient[..first].iter().copied().chain(by_dense));
        let mut hessian = Symmetric::default();
        (0..first).for_each(|row| hessian.push_row(narrow.hessian.row(row).iter().copied()));
        hessian.push_zero_rows(width);

        // By each category's own indicator, and each of the unknowns of the narrow curve.
        let mut crossed = Matrix::<f64>::zeros(width, size);
        let (mut own, mut gap) = (Direction::new(), vec![0.0; design.width()]);
        for terms in &derivatives.terms {
            for term in 0..terms.len() {
                let ([slope, curvature], (left, right)) = (terms.slopes(term), terms.items(term));
                own.clear();
                own.extend(self.of(left, 1.0));
                own.extend(right.into_iter().flat_map(|right| self.of(right, -1.0)));
                gap.fill(0.0);
                match right {
                    Some(right) => compared.add_gap((left, right), 1.0, &mut gap),
                    None => design.add_row(left, 1.0, &mut gap),
                }
                for &(at, factor) in &own {
                    gradient[first + at] += factor * slope;
                    let row = crossed.row_mut(at);
                    terms.by_parameter(term).for_each(|(at, cross)| row[at] += factor * cross);
                    add_scaled(&mut row[first..size], factor * curvature, &gap);
                    for &(other, by) in own.iter().filter(|&&(other, _)| other <= at) {
                        *hessian.at(first + at, first + other) += curvature * factor * by;
                    }
                }
            }
        }

        for (term, &(at, factor)) in self.through.iter().enumerate() {
            let mut half = crossed.row(term)[..size].to_vec();
            add_scaled(&mut half, factor, &narrow.hessian.whole_row(first + at));
            let (by_parameters, by_weights) = hessian.row_mut(first + term).split_at_mut(first);
            by_parameters.copy_from_slice(&half[..first]);
            for (other, (entry, &(its, by))) in by_weights.iter_mut().zip(&self.through).enumerate()
            {
                *entry += by * half[first + its] + factor * crossed.row(other)[first + at];
            }
        }
        Curve { gradient, hessian }
    }
}
