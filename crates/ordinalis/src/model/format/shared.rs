//! The stored forms of what several learners have.

use std::sync::Arc;

use super::mirror::{Mirror, mirror, verbatim};
use crate::base::{Notice, Result};
use crate::data::Scale;
use crate::evidence::{self, Family, Link, Spacing};
use crate::features::{self, FeatureKind, Schema};
use crate::learn::{NeighborsSettings, Repair};
use crate::model::{Control, Judge, Rater, Settings};
use crate::num::ChiSquaredTest;
use crate::predict;
use crate::solve;

// These are public, so their serialised form is as fixed as the file's.
verbatim!(Settings, NeighborsSettings, Scale, Notice, Rater, Control, Judge, FeatureKind);
verbatim!(Link, Family, Spacing, Repair, ChiSquaredTest);

mirror! {
    struct Tally: evidence::Tally {
        items: usize, graded: usize, pairs: usize, votes: f64, #[serde(default)] rankings: f64,
    }

    #[serde(transparent)]
    struct Encoding: features::Encoding { terms: Vec<Term>, }

    struct Term: features::Term { feature: usize, part: Part, centre: f64, scale: f64, }

    enum Part: features::Part { Value, Level(level: u32), Missing, }

    struct Cumulative: evidence::Cumulative { grades: usize, present: Vec<u16>, thresholds: Vec<f64>, }

    struct VoteModel: evidence::VoteModel {
        sharpness: f64, tie_margin: f64, lapse: f64, tie_rate: f64, position_bias: f64,
    }

    struct Agreement: solve::Agreement { correlation: f64, departure: f64, test: Option<ChiSquaredTest>, }

    struct ScoreLink: predict::ScoreLink {
        cumulative: Cumulative, votes: Option<VoteModel>, agreement: Option<Agreement>,
        #[serde(default, skip_serializing_if = "Option::is_none")] own_votes: Option<VoteModel>,
    }

    struct VotedScore: solve::VotedScore { dense: Vec<f64>, sparse: Vec<Vec<f32>>, votes: VoteModel, }

    struct VotedPart: predict::VotedPart { members: usize, factor: f64, }

    struct Calibration: predict::Calibration { slope: f64, cumulative: Cumulative, }

    struct Conformal: predict::Conformal { units: usize, floors: Vec<f32>, #[serde(default)] also_tuned: bool, }

    struct WeightedSum: predict::WeightedSum { encoding: Encoding, weights: Vec<f64>, }
}

impl Mirror<predict::CutPoints> for Vec<f64> {
    fn of(live: &predict::CutPoints) -> Self {
        live.0.clone()
    }

    fn load(self, _: &Schema) -> Result<predict::CutPoints> {
        Ok(predict::CutPoints(self))
    }
}

impl Mirror<Arc<predict::Conformal>> for Conformal {
    fn of(live: &Arc<predict::Conformal>) -> Self {
        Mirror::<predict::Conformal>::of(live)
    }

    fn load(self, schema: &Schema) -> Result<Arc<predict::Conformal>> {
        Mirror::<predict::Conformal>::load(self, schema).map(Arc::new)
    }
}
