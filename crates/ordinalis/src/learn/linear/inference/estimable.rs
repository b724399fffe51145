//! Which changes to the rows the data can speak of.
//!
//! An empty cell or aliased columns leave combinations of the terms that are the same in every row.
//! The fit sets their coefficients by convention, so what moves one of them is not estimable (Searle 1971).

use crate::features::{Design, Encoding, Features, Levels, Moments, Part, Term};
use crate::num::{Matrix, Squares};

/// A basis of the null space of a design.
pub(super) struct Aliases {
    terms: Encoding,
    combinations: Vec<Vec<f64>>,
    /// Each combination's value in each row.
    values: Vec<Vec<f64>>,
}

impl Aliases {
    /// Those among the first `count` features.
    pub(super) fn of(features: &Features, count: usize) -> Self {
        let moments = &Moments::of_each(features, &vec![1.0; features.rows])[..count];
        let mut terms = Encoding::of_moments(moments, Levels::AllButFirst);
        // A constant has no term in a fit, and is what an empty cell makes of an interaction.
        for (feature, moments) in moments.iter().enumerate() {
            let (centre, spread) = moments.mean_and_spread();
            let is_constant = moments.levels.is_empty() && spread == 0.0;
            terms.terms.extend(is_constant.then_some(Term {
                feature,
                part: Part::Value,
                centre,
                scale: 1.0,
            }));
        }
        let (design, width) = (Design::new(&terms, features), terms.terms.len());
        let (mut squares, mut row) = (Squares::new(width), Matrix::zeros(1, width));
        for item in 0..features.rows {
            design.read(std::iter::once(item), &mut row);
            squares.add(1.0, |vector| vector.copy_from_slice(&row.row(0)[..width]));
        }
        let gram = squares.total();
        let cholesky = gram.cholesky(|at| 1e-10 * gram.diagonal(at));
        let combination = |&dependent: &usize| {
            let mut weights = cholesky.solve(gram.whole_row(dependent));
            weights[dependent] -= 1.0;
            weights
        };
        let combinations: Vec<_> = cholesky.singular.iter().map(combination).collect();
        let values = combinations.iter().map(|weights| design.scores(weights)).collect();
        Self { terms, combinations, values }
    }

    /// Whether they all still hold once the rows have been moved by about `distance` standard deviations.
    pub(super) fn hold_in(&self, changed: &Features, distance: f64) -> bool {
        let design = Design::new(&self.terms, changed);
        self.combinations.iter().zip(&self.values).all(|(weights, before)| {
            let after = design.scores(weights);
            after.iter().zip(before).all(|(after, before)| (after - before).abs() < 1e-4 * distance)
        })
    }
}
