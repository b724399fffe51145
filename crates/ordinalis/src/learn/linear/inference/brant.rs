//! Brant's (1990) test of parallel lines: one binary logit for each threshold, and Wald's test that
//! their slopes agree.

use super::refits::wald;
use super::{Inference, TermTest};
use crate::base::Result;
use crate::data::Span;
use crate::evidence::{Evidence, Likelihood, Observed, VoteSettings};
use crate::features::Design;
use crate::learn::linear::robust::Errors;
use crate::num::{Matrix, Squares, Symmetric, logistic};

use crate::solve::{Fit, MAX_PARAMETERS, Problem, Source, Task, Uncertainty};

impl Inference<'_> {
    pub(super) fn brant(&self) -> Result<Vec<TermTest>> {
        let (point, uncertainty) = match self.binary_fits()? {
            Ok(found) => found,
            Err(reason) => return Ok(vec![TermTest::new(None, Err(reason.into()))]),
        };
        let (cuts, width) =
            (self.model.shape.grading.cuts(), 1 + self.model.shape.score.terms.len());
        let test = |(planned, members): (_, Vec<usize>)| {
            let steps = |term: usize| {
                (1..cuts).map(move |cut| vec![(1 + term, 1.0), (cut * width + 1 + term, -1.0)])
            };
            let contrasts: Vec<_> = members.into_iter().flat_map(steps).collect();
            TermTest::new(planned, wald(&uncertainty, &contrasts, &point))
        };
        Ok(self.parallel_terms().map(test).collect())
    }

    /// Each threshold's own estimate and weights, one after another, and their joint covariance.
    fn binary_fits(&self) -> Result<Result<(Vec<f64>, Uncertainty), &'static str>> {
        let (shape, Task { features, evidence, progress, .. }) =
            (&self.model.shape, self.fitter.terms);
        let likelihood = Likelihood::plain(evidence, VoteSettings::default());
        let observed = likelihood.observed();
        if !shape.is_plain()
            || evidence.has_votes()
            || observed.iter().any(|one| !one.span.is_exact())
        {
            return Ok(Err("it is for plain proportional odds on exact grades"));
        } else if self.model.errors != Errors::Model || self.fit.mode.len() > self.model.point.len()
        {
            return Ok(Err("it takes the rows to be independent"));
        } else if shape.grading.cuts() * (1 + shape.score.terms.len()) > MAX_PARAMETERS {
            return Ok(Err("the binary fits have too many parameters"));
        } else if let Some(reason) = self.too_few_rows(shape.score.terms.len()) {
            return Ok(Err(reason));
        }
        let (design, mut point, mut information) =
            (Design::new(&shape.score, features), Vec::new(), Symmetric::default());
        let mut distances = Vec::new();
        for cut in 0..shape.grading.cuts() as u16 {
            let side = |one: &Observed| Observed {
                span: Span::exact((one.span.low > cut).into()),
                ..*one
            };
            let binary = Evidence::new(
                evidence.items(),
                2,
                observed.iter().map(side).collect(),
                std::iter::empty(),
            );
            let problem = Problem::plain(
                Source::Local(features),
                &binary,
                &shape.score,
                VoteSettings::default(),
                progress,
            );
            let Some(Fit { point: own, marginal: Some(marginal), converged: true, .. }) =
                problem.fit()?.ok()
            else {
                return Ok(Err("a term separates the two sides of some threshold"));
            };
            let scores = design.scores(&own[1..]);
            distances.push(observed.iter().map(|one| scores[one.item as usize] - own[0]).collect());
            (0..own.len()).for_each(|row| {
                information.push_row(marginal.information.row(row).iter().copied())
            });
            point.extend(own);
        }
        let meat = joint_information(&design, observed, &distances);
        let joint =
            Uncertainty::Information(information).covariance().map(|bread| bread.around(&meat));
        Ok(Ok((point, joint.map_or(Uncertainty::Unknown, Uncertainty::Covariance))))
    }
}

/// The covariance of the binary fits' gradients. `distances` has, for each fit, each observation's
/// log-odds of the upper side.
fn joint_information(design: &Design, observed: &[Observed], distances: &[Vec<f64>]) -> Symmetric {
    let (width, mut terms) = (1 + design.width(), Matrix::zeros(1, design.width()));
    let mut joint = Symmetric::default();
    for (cut, upper) in distances.iter().enumerate() {
        let mut blocks: Vec<Squares> = (0..=cut).map(|_| Squares::new(width)).collect();
        for (at, one) in observed.iter().enumerate() {
            design.read(std::iter::once(one.item as usize), &mut terms);
            for (block, lower) in blocks.iter_mut().zip(distances) {
                // Whatever is above the upper threshold is above the lower one. Curves that cross are put
                // in order, or the grade between them would take from the variance.
                let (least, most) = (upper[at].min(lower[at]), upper[at].max(lower[at]));
                block.add(one.weight * logistic(least) * logistic(-most), |vector| {
                    vector[0] = -1.0;
                    vector[1..].copy_from_slice(&terms.row(0)[..width - 1]);
                });
            }
        }
        let blocks: Vec<_> = blocks.into_iter().map(Squares::total).collect();
        for row in 0..width {
            let entries = blocks
                .iter()
                .flat_map(|block| (0..width).map(move |column| block.get(row, column)));
            joint.push_row(entries.take(cut * width + row + 1));
        }
    }
    joint
}
