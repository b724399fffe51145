//! What is to be fitted: the blocks of the score, the evidence, and the kind of prior.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::iterative::BlockMatrix;
use super::{RandomTerm, Task};
use crate::base::Progress;
use crate::data::SparseRows;
use crate::evidence::{Evidence, Layout, Likelihood, VoteSettings};
use crate::features::{Encoding, Features, NO_FEATURES};
use crate::num::Direction;
use crate::remote::Remote;

/// A ridge penalty: `penalty * |w|^2 / 2` on the coefficients of the standardised features.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Value", try_from = "Value")]
#[non_exhaustive]
pub enum Penalty {
    /// This strength; zero is no penalty.
    Fixed(f64),
    /// The strength under which the data is likeliest.
    Auto,
}

impl Default for Penalty {
    fn default() -> Self {
        Self::Fixed(0.0)
    }
}

impl From<Penalty> for Value {
    fn from(penalty: Penalty) -> Self {
        match penalty {
            Penalty::Fixed(strength) => strength.into(),
            Penalty::Auto => "auto".into(),
        }
    }
}

impl TryFrom<Value> for Penalty {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        if value == "auto" {
            Ok(Self::Auto)
        } else {
            value.as_f64().map(Self::Fixed).ok_or("expected a number or \"auto\"")
        }
    }
}

/// Where the rows of a fit are.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Local(&'a Features<'a>),
    /// The evidence at hand is then only the rows' aggregate.
    Cluster(&'a Remote<'a>),
}

#[derive(Clone)]
pub(crate) struct Problem<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) evidence: &'a Evidence,
    pub(crate) layout: Layout,
    /// The dense terms. The last `offsets` of them have weights that are held at 1.
    pub(crate) terms: &'a Encoding,
    pub(crate) offsets: usize,
    /// Columns of text and sparse matrices, a block each.
    pub(crate) sparse: Vec<&'a SparseRows>,
    /// The same, once the iterative solver has prepared them.
    pub(crate) parts: Vec<Arc<BlockMatrix>>,
    /// The group of each item and their number, for a random intercept that stands alone.
    pub(crate) groups: Option<(&'a [u32], usize)>,
    /// Any other random effects.
    pub(crate) random: &'a [RandomTerm],
    pub(crate) penalty: Penalty,
    /// Whether each item has an effect of its own, in the score that the votes or repeated ratings see.
    pub(crate) item_effects: bool,
    /// Whether the votes see a score of their own, of which the grades' is a multiple plus a departure.
    pub(crate) related: bool,
    /// Whether the estimates' covariance is of no use.
    pub(crate) only_predicts: bool,
    pub(crate) seed: u64,
    pub(crate) progress: &'a Progress,
}

impl<'a> Problem<'a> {
    /// Maximum likelihood for proportional odds, with one score that is a sum of these terms.
    pub(crate) fn plain(
        source: Source<'a>,
        evidence: &'a Evidence,
        terms: &'a Encoding,
        votes: VoteSettings,
        progress: &'a Progress,
    ) -> Self {
        Self {
            source,
            evidence,
            layout: Layout::new(evidence, votes),
            terms,
            offsets: 0,
            sparse: Vec::new(),
            parts: Vec::new(),
            groups: None,
            random: &[],
            penalty: Penalty::Fixed(0.0),
            item_effects: false,
            related: false,
            only_predicts: false,
            seed: 0,
            progress,
        }
    }

    /// The whole model under a penalty: with the raters, the task's sparse features and, where the
    /// evidence can tell them, items' own effects and a score of the votes' own. A sharpness that is
    /// given says that the votes see the grades' score itself.
    pub(crate) fn new(
        task: &Task<'a>,
        source: Source<'a>,
        terms: &'a Encoding,
        (penalty, mut votes): (Penalty, VoteSettings),
    ) -> Self {
        let (evidence, is_local) = (task.evidence, matches!(source, Source::Local(_)));
        let is_hierarchical = is_local && penalty != Penalty::Fixed(0.0);
        let related = is_hierarchical && evidence.has_two_sources() && votes.sharpness.is_none();
        if related {
            votes.sharpness = Some(1.0);
        }
        let mut layout = Layout::new(evidence, votes).fitting_raters(evidence);
        if is_hierarchical {
            layout.grading.include_every_grade();
        }
        Self {
            layout,
            sparse: task.features.sparse().map(|(_, rows)| rows).collect(),
            penalty,
            item_effects: related
                || (is_local && penalty == Penalty::Auto && evidence.repeats_items()),
            related,
            seed: task.seed,
            ..Self::plain(source, evidence, terms, votes, task.progress)
        }
    }

    /// The same with these random effects. They take the direct solver, so there is one score and no
    /// item has an effect of its own.
    pub(crate) fn with_random(self, random: &'a [RandomTerm], votes: VoteSettings) -> Self {
        let mut layout = Layout::new(self.evidence, votes).fitting_raters(self.evidence);
        layout.grading = self.layout.grading.clone();
        layout.grading.random = random.iter().map(RandomTerm::parameters).sum();
        Self { layout, random, item_effects: false, related: false, ..self }
    }

    pub(crate) fn features(&self) -> &'a Features<'a> {
        match self.source {
            Source::Local(features) => features,
            Source::Cluster(_) => &NO_FEATURES,
        }
    }

    pub(crate) fn likelihood(&self) -> Likelihood<'a> {
        Likelihood::new(self.evidence, &self.layout, self.features())
    }

    pub(super) fn is_penalised(&self) -> bool {
        self.penalty != Penalty::Fixed(0.0)
    }

    /// Whether items or groups have effects that few votes may have to determine.
    pub(super) fn has_random_effects(&self) -> bool {
        self.item_effects || self.groups.is_some()
    }

    /// Whether a Cholesky factor of the Hessian is the way to solve it. It needs one score of dense
    /// terms, and then pays unless they are very many, or many and either more than the items or
    /// without a use for their covariance.
    pub(crate) fn suits_direct_solver(&self) -> bool {
        let (terms, has_groups) = (self.terms.terms.len(), self.groups.is_some());
        let is_needless = || self.only_predicts || terms > self.evidence.known_items().len();
        let is_wide = terms > 2048 || (terms > 256 && is_needless());
        let is_local = matches!(self.source, Source::Local(_));
        self.sparse.is_empty()
            && self.evidence.judges().is_empty()
            && !self.item_effects
            && has_groups == self.layout.grading.quadrature.is_some()
            && !(is_wide
                && is_local
                && self.is_penalised()
                && !has_groups
                && self.random.is_empty())
    }

    /// The terms whose weights are fitted.
    pub(super) fn free_terms(&self) -> Range<usize> {
        0..self.terms.terms.len() - self.offsets
    }

    /// The number of common parameters and dense weights, which is what a model keeps.
    pub(crate) fn common_size(&self) -> usize {
        self.layout.size() - self.layout.raters() + self.terms.terms.len()
    }

    /// A basis of the moves that those may make.
    pub(crate) fn directions(&self) -> Vec<Direction> {
        let rest = self.layout.grading.size()..self.common_size() - self.offsets;
        let mut directions = self.layout.grading.directions();
        directions.extend(rest.map(|at| vec![(at, 1.0)]));
        directions
    }
}

/// Where the unknowns lie in one vector: the likelihood's parameters; for each score, the grades'
/// first, its weights and its items' own effects; and, with two scores, the loading.
#[derive(Clone, Copy)]
pub(super) struct Unknowns {
    pub(super) parameters: usize,
    pub(super) weights: usize,
    pub(super) items: usize,
    pub(super) scores: usize,
}

impl Unknowns {
    pub(super) fn weights(self, score: usize) -> Range<usize> {
        let start = self.parameters + score * (self.weights + self.items);
        start..start + self.weights
    }

    pub(super) fn own(self, score: usize) -> Range<usize> {
        self.weights(score).end..self.weights(score + 1).start
    }

    pub(super) fn loading(self) -> Option<usize> {
        (self.scores > 1).then(|| self.weights(self.scores).start)
    }

    pub(super) fn size(self) -> usize {
        self.weights(self.scores).start + self.scores - 1
    }
}
