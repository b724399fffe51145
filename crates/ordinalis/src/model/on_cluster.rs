//! Fitting a model to rows that lie in the partitions of a cluster.

use super::{Model, Parts, Settings};
use crate::base::{Progress, Result};
use crate::data::{Scale, ensure_learnable};
use crate::predict::Decide;
use crate::remote::{Cluster, Remote, needs_one_machine};
use crate::solve::Penalty;

impl Settings {
    /// Refuses what a cluster cannot fit.
    pub(crate) fn check_for_cluster(&self) -> Result<()> {
        self.learner.check()?;
        self.learner.check_for_cluster()?;
        match self {
            Self { text, .. } if !text.is_empty() => Err(needs_one_machine("text")),
            Self { encoder: Some(_), .. } => Err(needs_one_machine("encoder")),
            Self { decide: Some(Decide::Qwk), .. } => Err(needs_one_machine("decide=\"qwk\"")),
            Self { missing_codes: Some(_), .. } => Err(needs_one_machine("missing_codes")),
            Self { ranges: true, .. } => Err(needs_one_machine("ranges")),
            _ => Ok(()),
        }
    }
}

impl Model {
    /// Fits a model to a cluster's partitions, whose grades are all on `scale`.
    #[doc(hidden)]
    pub fn fit_on(
        cluster: &dyn Cluster,
        scale: Option<Scale>,
        settings: &Settings,
        progress: &Progress,
    ) -> Result<Self> {
        settings.check_for_cluster()?;
        let grades = scale.as_ref().map_or(0, Scale::len);
        let mut remote = Remote::new(
            cluster,
            &settings.categorical,
            (grades, settings.linear().is_some()),
            progress,
        )?;
        let aggregate = &remote.aggregate;
        let scale = scale.filter(|_| aggregate.has_grades());
        let spans = aggregate.observed().iter().map(|one| one.span);
        ensure_learnable(remote.tally.items, scale.as_ref(), spans, aggregate.pairs().iter())?;
        let mut notices = aggregate.unsupported_grades(scale.as_ref());
        if let Some(factors) = settings.settle(aggregate.observed(), scale.as_ref())? {
            remote = remote.weighted(factors)?;
        }
        notices.extend(remote.aggregate.settle_sides(settings.position_bias));
        let fitted = settings.learner.fit_on(&remote, settings.seed, &mut notices)?;
        notices.extend(fitted.votes().1.and_then(|agreement| agreement.warning()));
        let is_likeliest =
            settings.linear().is_some_and(|linear| linear.penalty == Penalty::Fixed(0.0));
        let least_probability = remote.aggregate.least_probability(remote.tally.graded);
        Ok(Self(Parts {
            settings: settings.clone(),
            scale,
            grade_column: None,
            id_column: None,
            features: remote.schema().clone(),
            trained_on: remote.tally,
            notices,
            fitted,
            raters: Vec::new(),
            controls: Vec::new(),
            judges: Vec::new(),
            cut_points: None,
            conformal: None,
            extents: None,
            least_probability: if is_likeliest { 0.0 } else { least_probability },
        }))
    }
}
