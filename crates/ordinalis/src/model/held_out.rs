//! Forecasts for items that the fits which made them did not see, and what is tuned on those.

use rayon::prelude::*;

use super::Settings;
use crate::base::Result;
use crate::data::SplitKeys;
use crate::evidence::{Evidence, Observed};
use crate::learn::Learner;
use crate::predict::{
    Conformal, CutPoints, Decide, HeldOutForecast, Placement, decide, expected_position,
};
use crate::resample::Folds;
use crate::solve::Task;

/// The training and held-out rows of the folds within one fit. A fold that would be left with one
/// grade to learn from is passed over.
pub(super) fn inner_folds(
    evidence: &Evidence,
    keys: &SplitKeys,
    seed: u64,
) -> Vec<(Vec<usize>, Vec<usize>)> {
    const FOLDS: usize = 5;

    let folds = Folds::for_testing(evidence, keys, FOLDS, seed);
    let learnable = |(training, _): &(Vec<usize>, _)| {
        let seen = |item: u32| training.binary_search(&(item as usize)).is_ok();
        let mut spans = evidence.observed().iter().filter(|one| seen(one.item)).map(|one| one.span);
        spans.next().is_some_and(|first| spans.any(|span| span != first))
    };
    (0..folds.count()).map(|fold| folds.split(fold)).filter(learnable).collect()
}

impl Settings {
    /// Whether something is tuned on held-out items, whichever the learner.
    pub(super) fn tunes(&self) -> bool {
        self.ranges || self.decide == Some(Decide::Qwk)
    }

    /// The cut-points and the calibration of ranges, as far as the settings ask for them or the
    /// learner's `own` held-out forecast gives them freely. `observed` has no class weights.
    pub(super) fn tune(
        &self,
        task: &Task,
        observed: &[Observed],
        own: Option<HeldOutForecast>,
    ) -> Result<(Option<CutPoints>, Option<Conformal>)> {
        let lacks_ranges =
            own.is_none() && (self.ranges || matches!(self.learner, Learner::Auto(_)));
        let refits =
            task.evidence.has_grades() && (lacks_ranges || self.decide == Some(Decide::Qwk));
        let held_out = match own {
            _ if refits => self.refit(task)?,
            Some(own) if task.evidence.has_grades() => vec![own],
            _ => return Ok((None, None)),
        };
        let (cut_points, ranges) =
            self.tune_on(&held_out, (observed, task.keys), task.evidence.grades());
        Ok((cut_points, Some(Conformal { also_tuned: !refits, ..ranges })))
    }

    /// Cut-points lie on the expected position, since the scale of the scores differs between folds.
    pub(super) fn tune_on(
        &self,
        held_out: &[HeldOutForecast],
        (observed, keys): (&[Observed], &SplitKeys),
        grades: usize,
    ) -> (Option<CutPoints>, Conformal) {
        let place = |part: &HeldOutForecast| {
            Placement::all(&part.grades_among(observed), &part.forecast.map_rows(expected_position))
        };
        let cut_points = (self.decide == Some(Decide::Qwk))
            .then(|| CutPoints::tune(held_out.iter().flat_map(place).collect(), grades));
        let rule = |forecast: &_| decide(forecast, self.decide.as_ref(), cut_points.as_ref());
        let ranges = Conformal::fit(held_out, (observed, keys), rule);
        (cut_points, ranges)
    }

    fn refit(&self, task: &Task) -> Result<Vec<HeldOutForecast>> {
        let (folds, learner) =
            (inner_folds(task.evidence, task.keys, task.seed), self.without_tests().learner);
        task.progress.begin("further fits", Some(folds.len()));
        let of_fold = |(training, held_out): &(Vec<usize>, Vec<usize>)| {
            let seen = |item| training.binary_search(&item).is_ok();
            let evidence = &task.evidence.filter(seen, |left, right| seen(left) && seen(right));
            let progress = &task.progress.nested();
            let fitted = learner.fit(&Task { evidence, progress, ..*task }, &mut Vec::new())?;
            let items: Vec<u32> = held_out.iter().map(|&item| item as u32).collect();
            let forecast = fitted.forecast(&task.features.take(&items), progress)?;
            task.progress.advance(1).map(|()| HeldOutForecast { items, forecast })
        };
        folds.par_iter().map(of_fold).collect()
    }
}
