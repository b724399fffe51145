//! All of a score's features as one matrix, which is multiplied from both sides.

use std::ops::Range;
use std::sync::Arc;

use super::BlockMatrix;
use super::judges::CovariateBlock;
use crate::data::{MISSING, SparseRows};
use crate::num::{Direction, Lanes, add_to};
use crate::solve::hyperparameters::{Block, Role};
use crate::solve::{Penalty, Problem};

pub(super) struct Columns {
    items: usize,
    /// The dense terms, each sparse feature, any groups, and the judges' covariates. Each comes with
    /// the places of its weights among all.
    parts: Vec<(Arc<BlockMatrix>, Range<usize>)>,
    /// Those of all but the dense terms.
    pub(super) blocks: Vec<Block>,
    /// What each dense weight adds to every score here, beside its centred term.
    pub(super) shift: Direction,
    /// The place of each covariate of the judges, and the weights by which the features explain it.
    pub(super) judged: Vec<(usize, Vec<f64>)>,
}

impl Problem<'_> {
    /// The sparse features as the solver multiplies them. Fits that share weights must share these.
    pub(super) fn sparse_parts(&self) -> Vec<Arc<BlockMatrix>> {
        if !self.parts.is_empty() {
            return self.parts.clone();
        }
        let weights = self.evidence.scaling_weights();
        let prepare = |rows| {
            BlockMatrix::new(rows, &weights, self.penalty == Penalty::Auto).with_axes().into()
        };
        self.sparse.iter().copied().map(prepare).collect()
    }
}

impl Columns {
    pub(super) fn new(problem: &Problem, judges: Vec<CovariateBlock>) -> Self {
        let (dense, shift) = problem.terms.sparse_rows(problem.features());
        let range = 0..dense.width();
        let mut columns = Self {
            items: problem.evidence.items(),
            parts: vec![(Arc::new(BlockMatrix::plain(dense)), range)],
            blocks: Vec::new(),
            shift,
            judged: Vec::new(),
        };
        let weights = problem.evidence.scaling_weights();
        problem.sparse_parts().into_iter().for_each(|part| columns.push(part, Role::Terms, 0.0));
        if let Some((codes, count)) = problem.groups {
            let mut rows = SparseRows::new(count);
            for (&code, &weight) in codes.iter().zip(&weights) {
                rows.push_row((code != MISSING && weight > 0.0).then_some((code, 1.0)));
            }
            columns.push(BlockMatrix::new(&rows, &weights, false).into(), Role::Groups, 0.0);
        }
        for (covariates, centre) in judges {
            let (first, mut rows) = (columns.width(), SparseRows::new(covariates.len()));
            for item in 0..columns.items {
                rows.push_row((0..).zip(covariates.iter().map(|one| one.values[item] as f32)));
            }
            columns.push(BlockMatrix::plain(rows).into(), Role::Judges, centre);
            columns.judged.extend((first..).zip(covariates.into_iter().map(|one| one.weights)));
        }
        columns
    }

    fn push(&mut self, part: Arc<BlockMatrix>, role: Role, centre: f64) {
        let range = self.width()..self.width() + part.width();
        self.blocks.push(Block { centre, ..Block::of(role, range.clone(), part.size) });
        self.parts.push((part, range));
    }

    pub(super) fn width(&self) -> usize {
        self.parts.last().map_or(0, |(_, range)| range.end)
    }

    /// Where the weights of each part are.
    pub(super) fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.parts.iter().map(|(_, range)| range.clone())
    }

    pub(super) fn stored(&self) -> usize {
        self.parts.iter().map(|(part, _)| part.entries()).sum()
    }

    fn filled(&self) -> impl Iterator<Item = (&BlockMatrix, Range<usize>)> {
        let parts = self.parts.iter().map(|(part, range)| (&**part, range.clone()));
        parts.filter(|(_, range)| !range.is_empty())
    }

    /// Each item's weighted sum, in double precision.
    pub(super) fn scores(&self, weights: &[f64]) -> Vec<f64> {
        let mut scores = vec![0.0; self.items];
        self.filled().for_each(|(part, own)| add_to(&mut scores, &part.times(&weights[own])));
        scores
    }

    pub(super) fn times<const N: usize>(&self, weights: &[Lanes<N>]) -> Vec<Lanes<N>> {
        let parts = self.filled().map(|(part, own)| part.times(&weights[own]));
        let total = parts.reduce(|mut total, part| {
            add_to(&mut total, &part);
            total
        });
        total.unwrap_or_else(|| vec![Lanes::ZERO; self.items])
    }

    /// Adds `X' by_item` to `totals`.
    pub(super) fn add_transposed<const N: usize>(
        &self,
        by_item: &[Lanes<N>],
        totals: &mut [Lanes<N>],
    ) {
        self.filled().for_each(|(part, own)| part.add_transposed(by_item, &mut totals[own]));
    }

    /// The diagonal of `X' diag(by_item) X`.
    pub(super) fn squares(&self, by_item: &[f32]) -> impl Iterator<Item = f32> {
        self.filled().flat_map(|(part, _)| part.squares(by_item))
    }

    fn with_role(&self, role: Role) -> impl Iterator<Item = &(Arc<BlockMatrix>, Range<usize>)> {
        self.parts[1..]
            .iter()
            .zip(&self.blocks)
            .filter(move |(_, block)| block.role == role)
            .map(|(part, _)| part)
    }

    /// The weights of each sparse feature's original columns.
    pub(super) fn sparse_weights(&self, weights: &[f64]) -> Vec<Vec<f64>> {
        self.with_role(Role::Terms)
            .map(|(part, own)| part.given_weights(&weights[own.clone()]))
            .collect()
    }

    /// Where the effect of each group that has evidence is among the weights.
    pub(super) fn group_places(&self) -> Option<impl Iterator<Item = Option<usize>>> {
        let (part, own) = self.with_role(Role::Groups).next()?;
        Some(part.places.iter().map(|at| at.map(|at| own.start + at)))
    }
}
