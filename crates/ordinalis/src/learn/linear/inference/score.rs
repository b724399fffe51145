//! Rao's score test of parallel lines (Peterson and Harrell 1990). It looks only at the parallel fit,
//! so it needs no free slopes, which cross or run away where grades have few rows.

use super::Inference;
use crate::data::Span;
use crate::evidence::{Likelihood, VoteSettings};
use crate::learn::linear::robust::Errors;
use crate::learn::linear::shape::Shape;
use crate::num::{Symmetric, along, sparse};
use crate::solve::Cursor;

impl Inference<'_> {
    /// The statistic at `point`, which is the model's as a point of the wider `shape`. `None` unless
    /// the evidence is independent exact grades.
    pub(super) fn score_statistic(&self, shape: &Shape, point: &[f64]) -> Option<f64> {
        let (terms, grading) = (&self.fitter.terms, &shape.grading);
        let likelihood = Likelihood::plain(terms.evidence, VoteSettings::default());
        let are_independent = self.model.errors == Errors::Model
            && self.model.groups.is_none()
            && self.fit.mode.len() == self.model.point.len();
        if !are_independent
            || terms.evidence.has_votes()
            || likelihood.observed().iter().any(|one| !one.span.is_exact())
        {
            return None;
        }
        let mut row = Cursor::new((grading, &shape.score), terms.features, point);
        let (mut score, mut expected) = (vec![0.0; point.len()], Symmetric::dense(point.len()));
        for one in likelihood.observed() {
            row.load(one.item as usize);
            for grade in (0..grading.present.len() as u16).map(Span::exact) {
                let mut gradient = vec![0.0; point.len() + 1];
                let probability = row.add_probability(grade, 0.0, 1.0, &mut gradient);
                let gradient = sparse(&gradient[..point.len()]);
                for (count, &(at, slope)) in gradient.iter().enumerate() {
                    let by_log = one.weight * (slope / probability);
                    score[at] += if grade == one.span { by_log } else { 0.0 };
                    gradient[..=count]
                        .iter()
                        .for_each(|&(other, by)| *expected.at(at, other) += by_log * by);
                }
            }
        }
        let directions = self.directions(shape);
        let information = expected.along(&directions);
        let cholesky = information.cholesky(|at| 1e-10 * information.diagonal(at));
        let score = directions.iter().map(|direction| along(direction, &score)).collect();
        cholesky.singular.is_empty().then(|| cholesky.variance(score))
    }
}
