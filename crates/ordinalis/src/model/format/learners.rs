//! The stored forms of the learners.

use serde::{Deserialize, Serialize};

use super::linear::Linear;
use super::mirror::{Mirror, mirror};
use super::shared::{Calibration, Encoding, ScoreLink, VotedPart, WeightedSum};
use crate::base::{Result, ensure_intact};
use crate::features::{self, Schema};
use crate::learn::{self, NeighborsSettings, Repair, auto, boost, frank_hall, neighbors, net};
use crate::num::Matrix;

mirror! {
    enum Fitted: learn::Fitted {
        Auto(model: Box<Auto>),
        Linear(model: Box<Linear>),
        Boost(model: Box<Boost>),
        Net(model: Box<Net>),
        Neighbors(model: Box<Neighbors>),
        Margin(model: Box<Margin>),
        #[serde(rename = "frank-hall")]
        FrankHall(model: Box<FrankHall>),
        Multiclass(model: Box<Multiclass>),
        Regression(model: Box<Regression>),
    }

    enum Auto: auto::AutoModel { Alone { why: String, fitted: Fitted }, Blend(blend: Box<Blend>), }

    struct Blend: auto::Blend {
        offset: f64, link: ScoreLink, held_out_loss: Option<f64>, tried: Vec<Tried>, parts: Vec<Part>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] reductions: Vec<Reduction>,
        #[serde(skip_serializing_if = "Option::is_none")] by_cut: Option<ByCut>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] importances: Vec<f64>,
    }

    struct Reduction: auto::Reduction {
        feature: Option<usize>, centre: f64, scale: f64, components: Components, slopes: Vec<f64>,
    }

    struct Components: features::Components { columns: Vec<u32>, loadings: Vec<[f32; 8]>, }

    struct ByCut: auto::ByCut { share: f64, held_out_gain: f64, cuts: Vec<CutTrees>, }

    struct CutTrees: auto::CutTrees { above: u16, trees: Boost, }

    struct Part: auto::Part { weight: f64, #[serde(default)] voted_weight: f64, fitted: Fitted, }

    struct Tried: auto::Tried { model: String, share: f64, held_out_loss: Option<f64>, }

    struct Boost: boost::BoostModel {
        offset: f64, link: ScoreLink, rounds: usize, folds: usize, gains: Vec<f64>,
        columns: Vec<BinnedColumn>, trees: Vec<Tree>,
        #[serde(default, skip_serializing_if = "Option::is_none")] voted: Option<VotedPart>,
    }

    struct BinnedColumn: boost::BinnedColumn { feature: usize, #[serde(flatten)] bins: Bins, }

    enum Bins: boost::Bins { Edges(edges: Vec<f64>), Levels(levels: Vec<u32>), }

    struct Tree: boost::Tree { splits: Vec<(u8, usize, Test)>, values: Vec<f32>, rows: Vec<u32>, }

    enum Test: boost::Test { Above(bin: u8), AboveOrMissing(bin: u8), Among(bins: Vec<u8>), }

    struct Net: net::NetModel {
        output: Output, epochs: usize, encoding: Encoding, networks: Vec<Network>,
        #[serde(default, skip_serializing_if = "Option::is_none")] voted: Option<VotedPart>,
    }

    enum Output: net::Output { Cumulative { offset: f64, link: Box<ScoreLink> }, Coral, Corn, }

    #[serde(transparent)]
    struct Network: net::Network { layers: Vec<Layer>, }

    struct Neighbors: neighbors::NeighborsModel {
        settings: NeighborsSettings, encoding: Encoding, stored: Stored, calibration: Calibration, ..index
    }

    struct Stored: neighbors::Stored {
        graded_points: Vec<f64>, grades: Vec<Vec<(u16, u16, f64)>>, voted_points: Vec<f64>,
        voted_items: usize, left: Vec<u32>, right: Vec<u32>, shares: Vec<f64>,
    }

    struct Margin: learn::MarginModel {
        sum: WeightedSum, present: Vec<u16>, thresholds: Vec<f64>, calibration: Calibration,
    }

    struct FrankHall: frank_hall::FrankHallModel { repair: Repair, cuts: Vec<Cut>, }

    enum Cut: frank_hall::Cut { Constant(chance: f64), Model(model: Fitted), }

    struct Multiclass: learn::MulticlassModel {
        encoding: Encoding, grades: usize, present: Vec<u16>, weights: Vec<f64>,
    }

    struct Regression: learn::RegressionModel { mean_position: f64, sum: WeightedSum, calibration: Calibration, }
}

impl Mirror<boost::Split> for (u8, usize, Test) {
    fn of(live: &boost::Split) -> Self {
        (live.leaf, live.column, Mirror::of(&live.test))
    }

    fn load(self, schema: &Schema) -> Result<boost::Split> {
        Ok(boost::Split { leaf: self.0, column: self.1, test: self.2.load(schema)? })
    }
}

impl Mirror<neighbors::StoredGrade> for (u16, u16, f64) {
    fn of(live: &neighbors::StoredGrade) -> Self {
        (live.0, live.1, live.2)
    }

    fn load(self, _: &Schema) -> Result<neighbors::StoredGrade> {
        Ok(neighbors::StoredGrade(self.0, self.1, self.2))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Layer {
    weights: Vec<Vec<f32>>,
    bias: Vec<f32>,
}

impl Mirror<net::Layer> for Layer {
    fn of(net::Layer { weights, bias }: &net::Layer) -> Self {
        let rows = (0..weights.rows()).map(|row| weights.row(row)[..bias.len()].to_vec());
        Self { weights: rows.collect(), bias: bias.clone() }
    }

    fn load(self, _: &Schema) -> Result<net::Layer> {
        let Self { weights: rows, bias } = self;
        ensure_intact(
            rows.iter().all(|row| row.len() == bias.len()),
            "a layer's weights do not fit its bias",
        )?;
        let mut weights = Matrix::zeros(rows.len(), bias.len());
        for (index, row) in rows.iter().enumerate() {
            weights.row_mut(index)[..row.len()].copy_from_slice(row);
        }
        Ok(net::Layer { weights, bias })
    }
}
