//! Predict ordered grades from a few expert grades and many "which is better?" votes.
//!
//! Data flows one way: a [`Table`] of items, its [`Grades`] and its [`Votes`] make a [`Dataset`];
//! [`Model::fit`] turns that and some [`Settings`] into a [`Model`]; the model makes
//! [`Predictions`].
//!
//! ```
//! use ordinalis::{Column, Dataset, Grades, LinearSettings, Model, Scale, Settings, Table, Vote, Votes};
//!
//! let hours = Column::numbers("hours", vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
//! let scale = Scale::new(["bad", "okay", "good"])?;
//! // The last two items have no grade, only votes.
//! let grades = [Some(0), Some(1), Some(0), Some(2), Some(1), Some(2), None, None];
//! let votes = Votes::new(vec![Vote::new(6, 0, 9.0, 1.0), Vote::new(7, 6, 3.0, 2.0)])?;
//! let data = Dataset::new(Table::new(vec![hours])?)
//!     .with_grades(Grades::from_positions(scale, grades)?)?
//!     .with_votes(votes)?;
//!
//! let model = Model::fit(&data, &Settings::new(LinearSettings::default()))?;
//! let new_items = Table::new(vec![Column::numbers("hours", vec![0.5, 9.0])])?;
//! assert_eq!(model.predict(&new_items)?.labels()?, ["bad", "good"]);
//! # Ok::<(), ordinalis::Error>(())
//! ```
//!
//! Work runs on the current [rayon](https://docs.rs/rayon) pool, and no result depends on its size.
//! This crate touches no file or terminal; `ordinalis-io` reads and writes files.

mod base;
#[doc(hidden)]
pub mod cluster;
mod crowd;
mod data;
#[doc(hidden)]
pub mod diagnosis;
mod eval;
mod evidence;
mod features;
mod learn;
pub mod metrics;
mod model;
mod num;
#[doc(hidden)]
pub mod objective;
mod predict;
mod remote;
mod resample;
mod solve;

pub use base::{Caller, Notice};
pub use base::{Error, ErrorKind, Result};
pub use base::{InferenceRow, InferenceTable};
#[doc(hidden)]
pub use base::{NORMAL_QUANTILE, counted, listed, printable, quoted};
pub use base::{Progress, Stage};
pub use crowd::{Ask, FillSettings, Filled, Suggestions, fill, suggest};
pub use crowd::{Budget, Plan, Purchase, plan};
pub use crowd::{Estimand, Estimate, Estimates, estimate};
pub use crowd::{Leaderboard, RankSettings, RaterFit, ScoreUnit, Standing, StandingFlag, rank};

pub use data::{
    Column, Dataset, Grades, Ids, Origin, Rankings, Ratings, Scale, Table, Vote, Votes,
};
#[doc(hidden)]
pub use data::{ColumnChoices, Form, JudgementKind, MissingCodes, folded, lookalikes, tidy};
#[doc(hidden)]
pub use data::{Embedding, Encoder, EncoderRecord, load_encoder, set_encoder_loader};
pub use eval::{
    CompareSettings, Comparison, DataSummary, Difference, Experiment, Measurement,
    SignificanceTest, Simulation,
};
#[doc(hidden)]
pub use eval::{FoldOutcomes, OutsidePredictions};
pub use evidence::{Family, Link, Spacing};
pub use features::FeatureKind;
pub use learn::{
    Adjustment, AutoSettings, BoostSettings, FrankHallSettings, Head, Intervals, Learner,
    LinearModel, LinearSettings, MarginLoss, MarginSettings, MissingCells, MulticlassSettings,
    NeighborsSettings, NetSettings, RegressionSettings, Repair, StandardErrors, Surrogate,
};
pub use model::{ClassWeight, Control, Flag, Judge, Model, Rater, Settings, Summary, VoteChances};
#[doc(hidden)]
pub use model::{Influences, Training, Wrapper};
pub use num::ChiSquaredTest;
pub use predict::{Decide, Predictions, Ranges};
pub use solve::Penalty;
