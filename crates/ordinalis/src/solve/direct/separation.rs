//! Separation that shows without a search, which would take many steps with a Hessian of all categories.

use crate::data::MISSING;
use crate::features::{Feature, Part, Term};
use crate::solve::{Problem, Source};

impl Problem<'_> {
    /// The terms of categories whose grades are all the lowest, or all the highest, where neither a
    /// penalty nor votes bound their weights.
    pub(super) fn extreme_categories(&self) -> Vec<Term> {
        let Source::Local(features) = self.source else { return Vec::new() };
        if self.is_penalised() || self.evidence.has_votes() {
            return Vec::new();
        }
        let (observed, mut extreme) = (self.evidence.observed(), Vec::new());
        for terms in self.terms.terms[self.free_terms()].chunk_by(|a, b| a.feature == b.feature) {
            let Feature::Category { codes, levels } = &features.columns[terms[0].feature] else {
                continue;
            };
            let lowest = observed.iter().map(|one| one.span.low).min();
            let highest = observed.iter().map(|one| one.span.high).max();
            // Whether some grade bounds each category's weight from below, and from above.
            let mut bounds = vec![[false; 2]; *levels];
            for one in observed.iter().filter(|one| codes[one.item as usize] != MISSING) {
                let [below, above] = &mut bounds[codes[one.item as usize] as usize];
                *below |= Some(one.span.low) > lowest;
                *above |= Some(one.span.high) < highest;
            }
            let is_open = |term: &&Term| matches!(term.part, Part::Level(code) if bounds[code as usize][0] != bounds[code as usize][1]);
            extreme.extend(terms.iter().filter(is_open).cloned());
        }
        extreme
    }
}
