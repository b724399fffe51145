//! Brant's (1990) test of parallel lines: one binary logit for each threshold, and Wald's test that
//! their slopes agree.

use super::refits::wald;
use super::{Inference, TermTest};
use crate::base::Result;
use crate::data::Span;
use crate::evidence::{Evidence, Likelihood, Observed, VoteSettings};
use crate::features::Design;
use crate::learn::linear::robust::{Errors, Squares};
use crate::learn::linear::uncertainty::Uncertainty;
use crate::learn::linear::variant::MAX_PARAMETERS;
use crate::learn::linear::{Solver, Source};
use crate::num::newton::Stop;
use crate::num::{Matrix, Symmetric, logistic};
use crate::solve::Task;

impl Inference<'_> {
    pub(super) fn brant(&self) -> Result<Vec<TermTest>> {
        let (point, uncertainty) = match self.binary_fits()? {
            Ok(found) => found,
            Err(reason) => return Ok(vec![TermTest::new(None, Err(reason.into()))]),
        };
        let (cuts, width) = (self.model.shape.cuts, 1 + self.model.shape.score.terms.len());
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
        let likelihood = Likelihood::new(evidence, VoteSettings::default());
        let observed = likelihood.observed();
        if !shape.is_plain()
            || evidence.has_votes()
            || observed.iter().any(|one| !one.span.is_exact())
        {
            return Ok(Err("it is for plain proportional odds on exact grades"));
        } else if self.model.errors != Errors::Model {
            return Ok(Err("it takes the rows to be independent"));
        } else if shape.cuts * (1 + shape.score.terms.len()) > MAX_PARAMETERS {
            return Ok(Err("the binary fits have too many parameters"));
        }
        let (design, mut point, mut information) =
            (Design::new(&shape.score, features), Vec::new(), Symmetric::default());
        let mut distances = Vec::new();
        for cut in 0..shape.cuts as u16 {
            let side = |one: &Observed| Observed {
                span: Span::exact((one.span.low > cut).into()),
                ..*one
            };
            let binary = Evidence::new(
                evidence.items,
                2,
                observed.iter().map(side).collect(),
                std::iter::empty(),
            );
            let votes = VoteSettings::default();
            let solver = Solver {
                encoding: &shape.score,
                source: Source::Here(features),
                evidence: &binary,
                votes,
                stop: Stop::EXACT,
                progress,
            };
            let Some(fit) = solver.unpenalised()?.ok().filter(|fit| fit.converged) else {
                return Ok(Err("a term separates the two sides of some threshold"));
            };
            let mut scores = vec![0.0; features.rows];
            design.multiply(&fit.weights, &mut scores);
            distances.push(
                observed
                    .iter()
                    .map(|one| one.seen_score(&scores) - fit.cumulative.thresholds[0])
                    .collect(),
            );
            (0..fit.information.size())
                .for_each(|row| information.push_row(fit.information.row(row).iter().copied()));
            point.extend(fit.cumulative.thresholds.iter().chain(&fit.weights));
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
                // Whatever is above the upper threshold is above the lower one.
                block.add(one.weight * logistic(upper[at]) * logistic(-lower[at]), |vector| {
                    vector[0] = -1.0;
                    vector[1..].copy_from_slice(&terms.row(0)[..width - 1]);
                });
            }
        }
        let blocks: Vec<_> = blocks.into_iter().map(Squares::total).collect();
        for row in 0..width {
            let entries = blocks.iter().flat_map(|block| {
                (0..width).map(move |column| block.row(row.max(column))[row.min(column)])
            });
            joint.push_row(entries.take(cut * width + row + 1));
        }
    }
    joint
}
