//! Cut-points from items that the models which placed them did not see.

use rayon::prelude::*;

use super::{Model, Settings};
use crate::base::{Progress, Result};
use crate::data::Dataset;
use crate::evidence::Evidence;
use crate::features::Features;
use crate::predict::{CutPoints, Placement};
use crate::resample::{Copies, Splits};

/// The training and held-out rows of the folds within one fit. A fold that would be left with one
/// grade to learn from is passed over.
pub(crate) fn inner_folds(
    evidence: &Evidence,
    copies: Option<Copies>,
    seed: u64,
) -> Vec<(Vec<usize>, Vec<usize>)> {
    const FOLDS: usize = 5;

    let folds =
        Splits::new(evidence, copies.as_ref().map(|copies| &copies.originals[..]), FOLDS, seed);
    let learnable = |(_, held_out): &(_, Vec<usize>)| {
        let seen = |item: u32| held_out.binary_search(&(item as usize)).is_err();
        let mut spans = evidence.observed().iter().filter(|one| seen(one.item)).map(|one| one.span);
        spans.next().is_some_and(|first| spans.any(|span| span != first))
    };
    (0..folds.count()).map(|fold| folds.split(fold)).filter(learnable).collect()
}

/// Tunes on the expected position, since the scale of the raw scores differs from fold to fold.
pub(crate) fn tuned_cut_points(
    (data, features): (&Dataset, &Features),
    settings: &Settings,
    progress: &Progress,
) -> Result<CutPoints> {
    let evidence = Evidence::of(data);
    let folds = inner_folds(&evidence, Copies::find(features, &evidence), settings.seed);
    let settings = Settings { decide: None, ..settings.without_tests() };
    progress.begin("folds for the cut-points", Some(folds.len()));
    let of_fold = |(train, test): &(Vec<usize>, Vec<usize>)| {
        let model = Model::fit_with(&data.take(train), &settings, &progress.nested())?;
        let test = data.take(test);
        let expected = model.predict_with(&test.items, &progress.nested())?.expected_positions();
        progress.advance(1)?;
        Ok(Placement::all(Evidence::of(&test).observed(), &expected))
    };
    let held_out: Vec<_> = folds.par_iter().map(of_fold).collect::<Result<_>>()?;
    Ok(CutPoints::tune(held_out.into_iter().flatten().collect(), evidence.grades()))
}
