//! The layers of a network, and one batch's way forward and back through them.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::inputs::Inputs;
use crate::features::Design;
use crate::num::{Matrix, Product, add_to, vectorized};

/// Dense layers, with a smooth rectifier between each and the next.
#[derive(Clone, Debug)]
pub(crate) struct Network {
    pub(crate) layers: Vec<Layer>,
}

#[derive(Clone, Debug)]
pub(crate) struct Layer {
    /// A row for each input and a column for each output.
    pub(crate) weights: Matrix<f32>,
    pub(crate) bias: Vec<f32>,
}

impl Network {
    /// `widths` has the inputs, each hidden layer and the outputs.
    pub(super) fn zeros(widths: &[usize]) -> Self {
        let layer = |pair: &[usize]| Layer {
            weights: Matrix::zeros(pair[0], pair[1]),
            bias: vec![0.0; pair[1]],
        };
        Self { layers: widths.windows(2).map(layer).collect() }
    }

    /// The last layer starts at zero, so that every item starts with the same score.
    pub(super) fn random(widths: &[usize], random: &mut ChaCha8Rng) -> Self {
        let mut network = Self::zeros(widths);
        for (layer, pair) in network.layers.iter_mut().rev().zip(widths.windows(2).rev()).skip(1) {
            let reach = (3.0 / pair[0] as f32).sqrt();
            for row in 0..pair[0] {
                layer.weights.row_mut(row)[..pair[1]]
                    .fill_with(|| random.random_range(-reach..reach));
            }
            layer.bias.fill_with(|| random.random_range(-1.0..1.0));
        }
        network
    }

    pub(super) fn widths(&self) -> Vec<usize> {
        let inputs = self.layers.first().map(|layer| layer.weights.rows());
        inputs.into_iter().chain(self.layers.iter().map(|layer| layer.bias.len())).collect()
    }

    pub(super) fn last_mut(&mut self) -> &mut Layer {
        self.layers.last_mut().expect("a network has an output layer")
    }

    /// Each layer's weights and then its bias.
    pub(super) fn parameters(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.layers.iter_mut().flat_map(|layer| [layer.weights.values_mut(), &mut layer.bias[..]])
    }
}

/// The values of one batch at every layer.
pub(super) struct Pass<'a> {
    inputs: &'a Inputs<'a>,
    dense: Design<'a>,
    rows: Vec<usize>,
    block: Matrix<f64>,
    /// The dense inputs and then each layer's outputs.
    values: Vec<Matrix<f32>>,
    /// The rectifier's slope at each hidden unit.
    slopes: Vec<Matrix<f32>>,
    /// The loss's derivatives by each layer's outputs.
    errors: Vec<Matrix<f32>>,
    transposed: Vec<Matrix<f32>>,
}

impl<'a> Pass<'a> {
    /// Room for batches of at most `rows`.
    pub(super) fn new(inputs: &'a Inputs, widths: &[usize], rows: usize) -> Self {
        let dense = inputs.dense();
        let widths = &[&[dense.width()], &widths[1..]].concat();
        let batches =
            |widths: &[usize]| widths.iter().map(|&width| Matrix::zeros(rows, width)).collect();
        Self {
            inputs,
            dense,
            rows: Vec::new(),
            block: Matrix::zeros(rows, widths[0]),
            values: batches(widths),
            slopes: batches(&widths[1..]),
            errors: batches(&widths[1..]),
            transposed: widths[1..]
                .windows(2)
                .map(|pair| Matrix::zeros(pair[1], pair[0]))
                .collect(),
        }
    }

    /// Makes these rows the batch.
    pub(super) fn read(&mut self, rows: impl ExactSizeIterator<Item = usize>) {
        self.rows.clear();
        self.rows.extend(rows);
        let matrices = self.values.iter_mut().chain(&mut self.slopes).chain(&mut self.errors);
        matrices.for_each(|matrix| matrix.set_rows(self.rows.len()));
        vectorized(
            #[inline(always)]
            || {
                self.dense.read(self.rows.iter().copied(), &mut self.block);
                for row in 0..self.block.rows() {
                    let inputs = self.values[0].row_mut(row).as_chunks_mut::<8>().0.iter_mut();
                    for (inputs, values) in inputs.zip(self.block.row(row).as_chunks::<8>().0) {
                        for (input, &value) in inputs.iter_mut().zip(values) {
                            *input = soft_clipped(value);
                        }
                    }
                }
            },
        );
    }

    /// The network's outputs for the batch.
    pub(super) fn forward(&mut self, network: &Network) -> &Matrix<f32> {
        for (index, layer) in network.layers.iter().enumerate() {
            let [inputs, outputs] =
                self.values.get_disjoint_mut([index, index + 1]).expect("they differ");
            outputs.multiply(Product::Plain, inputs, &layer.weights);
            vectorized(
                #[inline(always)]
                || {
                    if index == 0 {
                        self.inputs.add_products(&self.rows, &layer.weights, outputs);
                    }
                    for row in 0..outputs.rows() {
                        add_lanes(outputs.row_mut(row), &layer.bias);
                    }
                    if index + 1 < network.layers.len() {
                        for (value, slope) in
                            outputs.values_mut().iter_mut().zip(self.slopes[index].values_mut())
                        {
                            (*value, *slope) = rectified(*value);
                        }
                    }
                },
            );
        }
        &self.values[network.layers.len()]
    }

    /// After [`forward`](Self::forward), writes the gradient of the batch's summed loss.
    /// `error(row, outputs, errors)` writes one row's derivatives by its outputs.
    pub(super) fn backward(
        &mut self,
        network: &Network,
        gradient: &mut Network,
        error: impl Fn(usize, &[f32], &mut [f32]),
    ) {
        let last = network.layers.len() - 1;
        let outputs = network.layers[last].bias.len();
        for row in 0..self.block.rows() {
            error(
                row,
                &self.values[last + 1].row(row)[..outputs],
                &mut self.errors[last].row_mut(row)[..outputs],
            );
        }
        for (index, (layer, gradient)) in
            network.layers.iter().zip(&mut gradient.layers).enumerate().rev()
        {
            let (earlier, [errors, ..]) = self.errors.split_at_mut(index) else {
                unreachable!("each layer has errors")
            };
            let inputs = layer.weights.rows();
            gradient.weights.set_rows(if index == 0 { self.dense.width() } else { inputs });
            gradient.weights.multiply(Product::Transposed, &self.values[index], errors);
            gradient.weights.set_rows(inputs);
            gradient.bias.fill(0.0);
            vectorized(
                #[inline(always)]
                || {
                    if index == 0 {
                        self.inputs.write_gradient(&self.rows, errors, &mut gradient.weights);
                    }
                    for row in 0..errors.rows() {
                        add_lanes(&mut gradient.bias, errors.row(row));
                    }
                },
            );
            let Some(earlier) = earlier.last_mut() else { break };
            let transposed = &mut self.transposed[index - 1];
            transposed.transpose(&layer.weights);
            earlier.multiply(Product::Plain, errors, transposed);
            vectorized(
                #[inline(always)]
                || {
                    for (error, slope) in
                        earlier.values_mut().iter_mut().zip(self.slopes[index - 1].values())
                    {
                        *error *= slope;
                    }
                },
            );
        }
    }
}

/// Whole lanes first: rows are short, and the compiler's own loop only starts at 64 values.
#[inline(always)]
fn add_lanes(total: &mut [f32], part: &[f32]) {
    let length = total.len().min(part.len());
    let ((total_lanes, total_rest), (lanes, rest)) =
        (total[..length].as_chunks_mut::<16>(), part[..length].as_chunks::<16>());
    for (total, lanes) in total_lanes.iter_mut().zip(lanes) {
        *total = std::array::from_fn(|lane| total[lane] + lanes[lane]);
    }
    add_to(total_rest, rest);
}

/// A standardised value, bent so that it stays within 3 and no outlier rules a unit.
#[inline(always)]
pub(super) fn soft_clipped(value: f64) -> f32 {
    let value = (value as f32).clamp(-1e6, 1e6);
    value / (1.0 + value * value / 9.0).sqrt()
}

/// A rectifier whose corner is a parabola from -1 to 1, and its slope.
#[inline(always)]
pub(super) fn rectified(value: f32) -> (f32, f32) {
    let slope = (0.5 * value + 0.5).clamp(0.0, 1.0);
    (if value > 1.0 { value } else { slope * slope }, slope)
}
