//! Each feature's exact share of a tree's value for one row (path-dependent TreeSHAP).
//!
//! Let every feature be known with probability `t`. A feature's Shapley value is the integral, from
//! 0 to 1, of the expected value's slope by that feature's probability. A leaf's weight is a product
//! with one linear factor for each feature on its path, so Gaussian quadrature is exact.

use std::f64::consts::PI;

use super::bins::BinnedColumn;
use super::page::Page;
use super::tree::Tree;

pub(super) struct Explainer<'a> {
    tree: &'a Tree,
    /// The root, then for each split the node of the rows that stay and of those that move.
    nodes: Vec<Node>,
    /// The quadrature's points and weights.
    points: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    parent: usize,
    /// The feature that was tested on the way here.
    feature: usize,
    /// The nearest ancestor that was reached by a test of the same feature, or else the root.
    earlier: usize,
    /// The share of the training rows that all tests of the feature on this path let through.
    share: f64,
    rows: f64,
    /// Zero but for a leaf.
    value: f64,
}

impl<'a> Explainer<'a> {
    pub(super) fn new(tree: &'a Tree, columns: &[BinnedColumn]) -> Self {
        let mut nodes = vec![Node { share: 1.0, ..Node::default() }];
        let (mut node_of_leaf, mut features_on_path) = (vec![0], vec![0usize]);
        for split in &tree.splits {
            let (parent, feature) =
                (node_of_leaf[usize::from(split.leaf)], columns[split.column].feature);
            let mut earlier = parent;
            while earlier != 0 && nodes[earlier].feature != feature {
                earlier = nodes[earlier].parent;
            }
            node_of_leaf[usize::from(split.leaf)] = nodes.len();
            node_of_leaf.push(nodes.len() + 1);
            nodes.extend([Node { parent, feature, earlier, ..Node::default() }; 2]);
            features_on_path.extend([features_on_path[parent] + usize::from(earlier == 0); 2]);
        }
        for ((&node, &value), &rows) in node_of_leaf.iter().zip(&tree.values).zip(&tree.rows) {
            (nodes[node].value, nodes[node].rows) = (value.into(), rows.into());
        }
        for index in (1..nodes.len()).rev() {
            let Node { parent, rows, .. } = nodes[index];
            nodes[parent].rows += rows;
        }
        for index in 1..nodes.len() {
            let Node { parent, earlier, rows, .. } = nodes[index];
            nodes[index].share = nodes[earlier].share * rows / nodes[parent].rows;
        }
        let most_features = features_on_path.into_iter().max().unwrap_or(0);
        Self { tree, nodes, points: gauss_legendre(most_features.div_ceil(2)) }
    }

    /// The tree's mean value on its training rows.
    pub(super) fn mean(&self) -> f64 {
        self.nodes.iter().map(|node| node.value * node.rows).sum::<f64>() / self.nodes[0].rows
    }

    /// Adds each row's values to its entries in `rows`, by feature.
    pub(super) fn add_to(&self, page: &Page, rows: &mut [f64]) {
        let count = self.nodes.len();
        // By node: 1 if the row passes all tests of the node's feature on the path, and else 0.
        let mut follows = vec![1.0; count];
        // By node: its feature's factor, the product of all factors, and the weighted leaves below.
        let [mut factor, mut reach, mut below] = [1.0; 3].map(|start| vec![start; count]);
        for (row, values) in rows.chunks_exact_mut(rows.len() / page.rows).enumerate() {
            for (split, stays) in self.tree.splits.iter().zip((1..).step_by(2)) {
                let moves = f64::from(split.test.mask(&[page.column(split.column)[row]])[0] & 1);
                let before = follows[self.nodes[stays].earlier];
                (follows[stays], follows[stays + 1]) = (before * (1.0 - moves), before * moves);
            }
            for &(t, weight) in &self.points {
                for (index, node) in self.nodes.iter().enumerate().skip(1) {
                    factor[index] = node.share * (1.0 - t) + follows[index] * t;
                    reach[index] = reach[node.parent] * factor[index] / factor[node.earlier];
                    below[index] = reach[index] * node.value;
                }
                // Each test replaces the slope that the earlier test of its feature gave.
                let slope = |node: usize| (follows[node] - self.nodes[node].share) / factor[node];
                for (index, node) in self.nodes.iter().enumerate().skip(1).rev() {
                    values[node.feature] +=
                        weight * below[index] * (slope(index) - slope(node.earlier));
                    below[node.parent] += below[index];
                }
            }
        }
    }
}

/// Points and weights that integrate any polynomial of degree below `2 * count` from 0 to 1.
fn gauss_legendre(count: usize) -> Vec<(f64, f64)> {
    let degree = count as f64;
    let legendre_and_slope = |x: f64| {
        let (mut lower, mut value) = (0.0, 1.0);
        for order in (0..count).map(|order| order as f64) {
            (lower, value) =
                (value, ((2.0 * order + 1.0) * x * value - order * lower) / (order + 1.0));
        }
        (value, degree * (x * value - lower) / (x * x - 1.0))
    };
    let point = |index: usize| {
        let mut root = (PI * (index as f64 + 0.75) / (degree + 0.5)).cos();
        for _ in 0..6 {
            let (value, slope) = legendre_and_slope(root);
            root -= value / slope;
        }
        ((1.0 + root) / 2.0, 1.0 / ((1.0 - root * root) * legendre_and_slope(root).1.powi(2)))
    };
    (0..count).map(point).collect()
}
