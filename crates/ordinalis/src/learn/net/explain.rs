//! Each feature's share of a network's output, by DeepLIFT's rescale rule (Shrikumar et al. 2017).
//!
//! It is backpropagation in which a unit's slope is that of the chord from its value for the mean
//! item, so the shares add up to the difference from that item's output.

use rayon::prelude::*;

use super::network::{Network, rectified, soft_clipped};
use crate::base::{Progress, Result};
use crate::features::{Design, Encoding, Features};

/// For each row, what every feature adds to `offset` plus the networks' outputs, and then the base.
pub(super) fn contributions(
    (networks, offset): (&[Network], f64),
    encoding: &Encoding,
    features: &Features,
    progress: &Progress,
) -> Result<Vec<f64>> {
    let (design, terms) = (Design::new(encoding, features), &encoding.terms);
    let at_mean: Vec<_> = networks.iter().map(|one| sums(one, &vec![0.0; terms.len()])).collect();
    let mut row = vec![0.0; features.columns.len()];
    row.push(offset + at_mean.iter().map(|sums| f64::from(sums[sums.len() - 1][0])).sum::<f64>());
    let (mut all, width) = (row.repeat(features.rows), row.len());
    all.par_chunks_mut(Design::BLOCK * width).enumerate().try_for_each(|(index, rows)| {
        let (first, mut block) = (index * Design::BLOCK, design.block());
        design.read(first..first + rows.len() / width, &mut block);
        for (at, row) in rows.chunks_exact_mut(width).enumerate() {
            let inputs: Vec<f32> =
                block.row(at)[..terms.len()].iter().map(|&one| soft_clipped(one)).collect();
            for (network, at_mean) in networks.iter().zip(&at_mean) {
                let slopes = chord_slopes(network, &sums(network, &inputs), at_mean);
                for ((term, input), slope) in terms.iter().zip(&inputs).zip(slopes) {
                    row[term.feature] += f64::from(input * slope);
                }
            }
        }
        progress.check()
    })?;
    Ok(all)
}

/// Each layer's outputs, before the rectifier.
fn sums(network: &Network, inputs: &[f32]) -> Vec<Vec<f32>> {
    let mut values = inputs.to_vec();
    let through = |layer: &super::Layer| {
        let mut sums = layer.bias.clone();
        for (at, value) in values.iter().enumerate() {
            sums.iter_mut()
                .zip(layer.weights.row(at))
                .for_each(|(sum, weight)| *sum += value * weight);
        }
        values = sums.iter().map(|&sum| rectified(sum).0).collect();
        sums
    };
    network.layers.iter().map(through).collect()
}

/// The output's slope by each input.
fn chord_slopes(network: &Network, sums: &[Vec<f32>], at_mean: &[Vec<f32>]) -> Vec<f32> {
    let chord = |to: f32, from: f32| match (to - from).abs() < 1e-3 {
        true => rectified(to.midpoint(from)).1,
        false => (rectified(to).0 - rectified(from).0) / (to - from),
    };
    let mut slopes = vec![1.0];
    for (index, layer) in network.layers.iter().enumerate().rev() {
        let by_input = |at: usize| {
            let slope: f32 = layer.weights.row(at).iter().zip(&slopes).map(|(a, b)| a * b).sum();
            index
                .checked_sub(1)
                .map_or(slope, |below| slope * chord(sums[below][at], at_mean[below][at]))
        };
        slopes = (0..layer.weights.rows()).map(by_input).collect();
    }
    slopes
}
