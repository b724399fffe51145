//! The default: a blend of the linear model, trees and a network, weighed on held-out evidence.

mod by_cut;
mod explain;
mod fit;
mod model;
mod reduction;
mod shares;
mod summary;

use serde::{Deserialize, Serialize};

pub(crate) use by_cut::{ByCut, CutTrees};
pub(crate) use model::{AutoModel, Blend, Part, Tried};
pub(crate) use reduction::Reduction;

use super::{Learn, WithTest};
use crate::base::{Notice, Result};
use crate::solve::Task;

/// The settings of the `auto` model, which has none of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AutoSettings {}

impl Learn for AutoSettings {
    type Model = AutoModel;

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn holds_raters(&self, task: &Task) -> bool {
        fit::why_alone(task).is_none()
    }

    fn takes_sparse(&self) -> bool {
        true
    }

    fn holds_out(&self) -> bool {
        true
    }

    fn fit(&self, task: &Task, notices: &mut Vec<Notice>) -> Result<AutoModel> {
        Ok(self.fit_tested(task, notices)?.0)
    }

    fn fit_tested(&self, task: &Task, notices: &mut Vec<Notice>) -> Result<WithTest<AutoModel>> {
        fit::fit(task, notices)
    }
}
