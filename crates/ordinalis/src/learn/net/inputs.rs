//! What the first layer reads. A category is an index into its weights, never a dense block.

use super::network::soft_clipped;
use crate::data::MISSING;
use crate::features::{Design, Encoding, Feature, Features, Part, Term};
use crate::num::Matrix;

/// Some features seen through an encoding. The categories whose terms come last are indexed.
pub(super) struct Inputs<'a> {
    dense: Encoding,
    features: &'a Features<'a>,
    categories: Vec<Category<'a>>,
}

struct Category<'a> {
    codes: &'a [u32],
    /// The place of its first term among all.
    first: usize,
    /// Rising, one for each term.
    levels: Vec<u32>,
    /// Each term's input in a row of another level, and how much higher it is in a row of its own.
    inputs: Vec<[f32; 2]>,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(encoding: &Encoding, features: &'a Features<'a>) -> Self {
        let (mut first, mut categories) = (encoding.terms.len(), Vec::new());
        for terms in encoding.runs().into_iter().rev().map(|run| &encoding.terms[run]) {
            let (Feature::Category { codes, .. }, Part::Level(_)) =
                (&features.columns[terms[0].feature], terms[0].part)
            else {
                break;
            };
            let inputs = |term: &Term| {
                let [other, own] =
                    [0.0, 1.0].map(|cell| soft_clipped((cell - term.centre) * term.scale));
                [other, own - other]
            };
            first -= terms.len();
            let levels = terms.iter().filter_map(level_of).collect();
            categories.push(Category {
                codes,
                first,
                levels,
                inputs: terms.iter().map(inputs).collect(),
            });
        }
        Self { dense: Encoding { terms: encoding.terms[..first].to_vec() }, features, categories }
    }

    /// The same terms, in the order that lets every category be indexed.
    pub(super) fn arranged(mut encoding: Encoding) -> Encoding {
        encoding.terms.sort_by_key(|term| level_of(term).is_some());
        encoding
    }

    pub(super) fn rows(&self) -> usize {
        self.features.rows
    }

    /// The terms that are not indexed.
    pub(super) fn dense(&self) -> Design<'_> {
        Design::new(&self.dense, self.features)
    }

    /// Adds the categories' part of the first layer's sums, for a batch of these rows.
    #[inline(always)]
    pub(super) fn add_products(
        &self,
        rows: &[usize],
        weights: &Matrix<f32>,
        sums: &mut Matrix<f32>,
    ) {
        for category in &self.categories {
            let mut common = vec![0.0; weights.stride()];
            for (term, [other, _]) in (category.first..).zip(&category.inputs) {
                add_multiple(&mut common, *other, weights.row(term));
            }
            for (at, own) in category.cells(rows) {
                add_multiple(sums.row_mut(at), 1.0, &common);
                if let Some((term, rise)) = own {
                    add_multiple(sums.row_mut(at), rise, weights.row(term));
                }
            }
        }
    }

    /// Writes the gradient by the categories' weights, given the loss's derivatives by those sums.
    #[inline(always)]
    pub(super) fn write_gradient(
        &self,
        rows: &[usize],
        errors: &Matrix<f32>,
        gradient: &mut Matrix<f32>,
    ) {
        for category in &self.categories {
            let mut total = vec![0.0; errors.stride()];
            for (at, _) in category.cells(rows) {
                add_multiple(&mut total, 1.0, errors.row(at));
            }
            for (term, [other, _]) in (category.first..).zip(&category.inputs) {
                let lanes = gradient.row_mut(term).as_chunks_mut::<16>().0;
                for (slopes, total) in lanes.iter_mut().zip(total.as_chunks::<16>().0) {
                    *slopes = std::array::from_fn(|lane| other * total[lane]);
                }
            }
            for (at, own) in category.cells(rows) {
                if let Some((term, rise)) = own {
                    add_multiple(gradient.row_mut(term), rise, errors.row(at));
                }
            }
        }
    }
}

impl Category<'_> {
    /// The places in a batch whose cell is not missing, each with its own term and that term's rise.
    #[inline(always)]
    fn cells(&self, rows: &[usize]) -> impl Iterator<Item = (usize, Option<(usize, f32)>)> {
        let codes = rows.iter().map(|&row| self.codes[row]).enumerate();
        codes.filter(|&(_, code)| code != MISSING).map(|(at, code)| {
            let own = self.levels.binary_search(&code).ok();
            (at, own.map(|own| (self.first + own, self.inputs[own][1])))
        })
    }
}

fn level_of(term: &Term) -> Option<u32> {
    if let Part::Level(level) = term.part { Some(level) } else { None }
}

/// For rows of a matrix, which are whole cache lines.
#[inline(always)]
fn add_multiple(total: &mut [f32], factor: f32, row: &[f32]) {
    for (total, lanes) in total.as_chunks_mut::<16>().0.iter_mut().zip(row.as_chunks::<16>().0) {
        *total = std::array::from_fn(|lane| total[lane] + factor * lanes[lane]);
    }
}
