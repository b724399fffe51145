//! Networks applied to every row.

use rayon::prelude::*;

use super::inputs::Inputs;
use super::network::{Network, Pass};
use crate::base::{Progress, Result};
use crate::features::Design;

/// Sums, over networks of one shape, what `add(outputs, results)` adds to each row's results.
pub(super) fn add_outputs(
    networks: &[Network],
    inputs: &Inputs,
    results: &mut [f64],
    progress: &Progress,
    add: impl Fn(&[f32], &mut [f64]) + Sync,
) -> Result<()> {
    const CHUNK: usize = 16 * Design::BLOCK;

    let (Some(first), Some(width)) = (networks.first(), results.len().checked_div(inputs.rows()))
    else {
        return Ok(());
    };
    let widths = first.widths();
    results.par_chunks_mut(CHUNK * width).enumerate().try_for_each(|(chunk, results)| {
        let mut pass = Pass::new(inputs, &widths, Design::BLOCK.min(inputs.rows()));
        let rows = chunk * CHUNK..chunk * CHUNK + results.len() / width;
        for (rows, results) in Design::blocks(rows).zip(results.chunks_mut(Design::BLOCK * width)) {
            pass.read(rows);
            for network in networks {
                let outputs = pass.forward(network);
                for (row, results) in results.chunks_exact_mut(width).enumerate() {
                    add(&outputs.row(row)[..widths[widths.len() - 1]], results);
                }
            }
        }
        progress.check()
    })
}

/// Adds the one output of each network to each row's score.
pub(super) fn add_scores(
    networks: &[Network],
    inputs: &Inputs,
    scores: &mut [f64],
    progress: &Progress,
) -> Result<()> {
    add_outputs(networks, inputs, scores, progress, |outputs, score| {
        score[0] += f64::from(outputs[0])
    })
}
