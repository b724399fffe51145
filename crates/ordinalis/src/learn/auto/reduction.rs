//! How trees and the network read wide data: as the linear member's score for it, and a few components.
//!
//! They train on scores from linear fits that did not see the item, as in stacking (Wolpert 1992).
//! Dense features are the exception, since they are read as they are too: see [`scores_by_fit`].

use std::borrow::Cow;

use crate::data::{MISSING, Numbers};
use crate::features::{
    Components, Design, Encoding, Feature, Features, Field, Part, Schema, sample_of,
};
use crate::learn::LinearFit;
use crate::num::Standard;
use crate::solve::Task;

/// The rows from which components are found.
const SAMPLE: usize = 4096;
/// Of a text's terms, only the commonest have loadings, which keeps the model small.
const MOST_SPARSE_COLUMNS: usize = 2048;
/// The network's first layer is dense, so it reads any further terms only through the reduction.
const MOST_NET_TERMS: usize = 1024;
/// A score that is spread evenly over more features than a tree has leaves is beyond trees.
const MOST_TREE_FEATURES: f64 = 16.0;

/// The few columns that stand for one block of the linear member.
#[derive(Clone, Debug)]
pub(crate) struct Reduction {
    /// A feature of text or sparse rows, or `None` for all dense features together.
    pub(crate) feature: Option<usize>,
    /// These standardise the block's score.
    pub(crate) centre: f64,
    pub(crate) scale: f64,
    /// Of the feature's columns, or of the linear member's terms.
    pub(crate) components: Components,
    /// For dense features: the slope of each column's contribution by its weighted sum.
    pub(crate) slopes: Vec<f64>,
}

/// The blocks that get a reduction, and the features that trees and the network read as they are.
#[derive(Default)]
pub(super) struct Reading {
    pub(super) blocks: Vec<(Option<usize>, Components)>,
    pub(super) for_trees: Vec<bool>,
    pub(super) for_net: Vec<bool>,
}

impl Reading {
    pub(super) fn new(task: &Task, linear: &LinearFit) -> Self {
        let (fields, items) = (&task.schema.fields, task.features.rows);
        let sample = || task.features.take(&sample_of(SAMPLE, items));
        let mut blocks = Vec::new();
        if task.features.sparse().next().is_some() {
            let of_rows = |(at, rows)| (Some(at), Components::of(rows, MOST_SPARSE_COLUMNS).0);
            blocks.extend(sample().sparse().map(of_rows));
        }
        let is_number = |at: usize| matches!(task.features.columns[at], Feature::Number(_));
        let terms = |at: usize| fields[at].levels.len().max(1);
        let mut order: Vec<usize> = (0..fields.len()).collect();
        let is_wide = order.iter().filter(|&&at| is_number(at)).count() > items
            || order.iter().map(|&at| terms(at)).sum::<usize>() > MOST_NET_TERMS
            || effective_features(linear) > MOST_TREE_FEATURES;
        if is_wide {
            let (components, explained) = dense_components(linear.terms(), &sample());
            blocks.push((None, components));
            // The grades must have no say here, or the held-out ones would flatter the choice.
            order.sort_by(|&a, &b| {
                terms(a).cmp(&terms(b)).then(explained[a].total_cmp(&explained[b]))
            });
        }
        let (mut for_trees, mut for_net) = (vec![false; fields.len()], vec![false; fields.len()]);
        let (mut numbers, mut net_terms) = (0, 0);
        for at in order {
            numbers += usize::from(is_number(at));
            for_trees[at] = !is_number(at) || numbers <= items;
            net_terms += if for_trees[at] { terms(at) } else { 0 };
            for_net[at] = for_trees[at] && net_terms <= MOST_NET_TERMS;
        }
        Self { blocks, for_trees, for_net }
    }
}

/// How many numbers of equal weight would share the linear score as evenly as its own do.
fn effective_features(linear: &LinearFit) -> f64 {
    let weights = linear.terms().terms.iter().zip(linear.term_weights());
    let squares =
        weights.filter(|(term, _)| term.part == Part::Value).map(|(_, weight)| weight * weight);
    squares.clone().sum::<f64>().powi(2) / squares.map(|square| square * square).sum::<f64>()
}

/// The components of the numbers among some terms, and how much of each feature they explain.
fn dense_components(encoding: &Encoding, features: &Features) -> (Components, Vec<f64>) {
    let terms = (0..).zip(&encoding.terms).filter(|(_, term)| term.part == Part::Value);
    let (places, terms): (Vec<u32>, Vec<_>) = terms.map(|(at, term)| (at, term.clone())).unzip();
    let numbers = Encoding { terms };
    let (mut components, by_column) = Components::of(&numbers.sparse_rows(features).0, usize::MAX);
    let mut explained = vec![0.0; features.columns.len()];
    for (column, share) in components.columns.iter_mut().zip(by_column) {
        explained[numbers.terms[*column as usize].feature] = share;
        *column = places[*column as usize];
    }
    (components, explained)
}

impl Reduction {
    /// The score, and then the components.
    pub(super) const COLUMNS: usize = 1 + Components::COUNT;

    pub(super) fn new(
        feature: Option<usize>,
        components: Components,
        linear: &LinearFit,
        features: &Features,
    ) -> Self {
        let Standard { centre, scale } = Standard::of(&linear.block_scores(features, feature));
        Self { feature, centre, scale, components, slopes: vec![0.0; Self::COLUMNS] }
    }

    pub(super) fn columns(&self, linear: &LinearFit, features: &Features) -> Vec<Vec<f64>> {
        let mut scores = linear.block_scores(features, self.feature);
        scores.iter_mut().for_each(|score| *score = (*score - self.centre) * self.scale);
        let mut columns = vec![scores];
        match self.feature.map(|feature| &features.columns[feature]) {
            Some(Feature::Sparse(rows)) => columns.extend(self.components.project(rows)),
            _ => {
                let design = Design::new(linear.terms(), features);
                columns
                    .extend((1..Self::COLUMNS).map(|at| design.scores(&self.weights(linear, at))));
            }
        }
        columns
    }

    /// For dense features: the weights on the linear member's terms that one column follows.
    pub(super) fn weights(&self, linear: &LinearFit, column: usize) -> Vec<f64> {
        match column.checked_sub(1) {
            Some(component) => self.components.weights(component, linear.terms().terms.len()),
            None => linear.term_weights().to_vec(),
        }
    }

    pub(super) fn fits(&self, linear: &LinearFit) -> bool {
        let width = self.feature.map_or(Some(linear.terms().terms.len()), |feature| {
            Some(linear.sparse.iter().find(|one| one.feature == feature)?.weights.len())
        });
        linear.is_plain_sum()
            && self.slopes.len() == Self::COLUMNS
            && width.is_some_and(|width| self.components.fit(width))
    }
}

/// The features with further columns of numbers. One that is not to be read is left empty.
pub(super) fn extended<'a>(
    features: &'a Features,
    is_read: impl Fn(usize) -> bool,
    further: &'a [Vec<f64>],
) -> Features<'a> {
    let view = |(at, feature): (usize, &'a Feature)| match feature {
        _ if !is_read(at) => Feature::Category { codes: vec![MISSING; features.rows], levels: 0 },
        Feature::Number(numbers) => Feature::Number(numbers.borrowed()),
        Feature::Sparse(rows) => Feature::Sparse(Cow::Borrowed(rows)),
        Feature::Category { codes, levels } => {
            Feature::Category { codes: codes.clone(), levels: *levels }
        }
    };
    let numbers = further.iter().map(|column| Feature::Number(Numbers::new(&column[..])));
    Features {
        rows: features.rows,
        columns: features.columns.iter().enumerate().map(view).chain(numbers).collect(),
        matrix: features.matrix.filter(|_| further.is_empty()),
    }
}

/// The further columns as each fit is to read them, where the last reduction is of the dense features.
/// `scores` has that block's under each of the linear member's fits.
///
/// An out-of-fold score would leak: in a rare category it is about the sum of the grades without the
/// item's own, and a learner that sees the category can work that grade out. So each fit reads the
/// score of the linear fit to its own training items.
pub(super) fn scores_by_fit(columns: &[Vec<f64>], scores: Vec<Vec<f64>>) -> Vec<Vec<Vec<f64>>> {
    let with = |scores: Vec<f64>| {
        let mut own = columns.to_vec();
        own[columns.len() - Reduction::COLUMNS] = scores;
        own
    };
    scores.into_iter().map(with).collect()
}

/// The schema of features that are [`extended`] by so many reductions.
pub(super) fn extended_schema(schema: &Schema, reductions: usize) -> Cow<'_, Schema> {
    let mut all = Cow::Borrowed(schema);
    for at in 0..reductions * Reduction::COLUMNS {
        all.to_mut().fields.push(Field::number(format!("reduction {at}")));
    }
    all
}
