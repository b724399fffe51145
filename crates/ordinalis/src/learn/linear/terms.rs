//! The numeric terms of a plan's features, sorted by where in the model they go.

use super::LinearSettings;
use super::plan::TermPlan;
use super::shape::Shape;
use crate::base::{Error, Notice, Result, listed};
use crate::evidence::Grading;
use crate::features::{Encoding, Feature, Levels, Part, Term};
use crate::solve::Task;

pub(super) struct Terms {
    pub(super) score: Encoding,
    dispersion: Encoding,
    offsets: Vec<Term>,
}

impl Terms {
    /// `all` is the encoding of every feature.
    pub(super) fn new(
        mut all: Encoding,
        plan: &TermPlan,
        task: &Task,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        notices.extend(describe(&all, plan, task));
        let mut dispersion = Encoding { terms: Vec::new() };
        if !plan.dispersion.is_empty() {
            // The reference level fixes the unit of the score, so it has no term even under a penalty.
            dispersion = Encoding::new(
                task.features,
                task.schema,
                &task.evidence.item_weights(),
                Levels::AllButFirst,
            )?;
            dispersion.terms.retain(|term| plan.dispersion.contains(&term.feature));
        }
        let offset = |feature: usize| {
            let Feature::Number(numbers) = &task.features.columns[feature] else {
                return Err(Error::data("an offset must hold numbers")
                    .in_column(&task.schema.fields[feature].name));
            };
            let mean =
                all.terms.iter().find(|term| term.feature == feature).map(|term| term.centre);
            let centre =
                mean.or_else(|| numbers.iter().find(|value| !value.is_nan())).unwrap_or(0.0);
            Ok(Term { feature, part: Part::Value, centre, scale: 1.0 })
        };
        let offsets = plan.offsets.clone().map(offset).collect::<Result<_>>()?;
        all.terms.retain(|term| term.feature < plan.dispersion.start);
        Ok(Self { score: all, dispersion, offsets })
    }

    /// `grading` is proportional odds on the grades at hand.
    pub(super) fn shape(
        &self,
        settings: &LinearSettings,
        plan: &TermPlan,
        grading: Grading,
    ) -> Shape {
        let freed: Vec<_> = plan
            .terms
            .iter()
            .filter(|planned| planned.non_parallel && grading.cuts() > 1)
            .collect();
        let is_freed =
            |term: &Term| freed.iter().any(|planned| planned.features.contains(&term.feature));
        let non_parallel =
            (0..self.score.terms.len()).filter(|&at| is_freed(&self.score.terms[at])).collect();
        let LinearSettings { link, family, spacing, .. } = *settings;
        let shape = Shape {
            grading: Grading {
                link,
                family,
                spacing,
                dispersion: self.dispersion.clone(),
                ..grading
            },
            score: Encoding { terms: [&self.score.terms[..], &self.offsets].concat() },
            offsets: self.offsets.len(),
            non_parallel: Vec::new(),
            vote_parameters: 0,
        };
        shape.with_departures(non_parallel)
    }
}

/// Notices on the features that are constant or have missing cells.
fn describe(encoding: &Encoding, plan: &TermPlan, task: &Task) -> impl Iterator<Item = Notice> {
    let mut varies: Vec<bool> = task.schema.fields.iter().map(|field| !field.is_dense()).collect();
    encoding.terms.iter().for_each(|term| varies[term.feature] = true);
    let name = |feature: usize| &task.schema.fields[feature].name;
    let constant = listed((0..plan.offsets.start).filter(|&feature| !varies[feature]).map(name));
    let notes = [
        ("dropped constant columns", constant),
        (
            "missing cells take their column's mean and get a term of their own",
            listed(encoding.gaps().map(name)),
        ),
    ];
    notes
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(what, names)| Notice::note(format!("{what}: {names}")))
}
