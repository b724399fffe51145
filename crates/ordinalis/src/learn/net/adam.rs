//! Minibatch Adam with decoupled weight decay, an epoch at a time.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::inputs::Inputs;
use super::network::{Network, Pass};
use super::settings::NetPlan;
use crate::base::{Progress, Result};
use crate::num::{add_to, vectorized};

/// The rows of a batch that one thread takes.
const SHARE: usize = 256;
const MOMENTUM: f32 = 0.9;
const MEMORY: f32 = 0.99;

/// A loss that is a sum over examples, each of which is about one item.
pub(super) trait Examples: Sync {
    fn item(&self, example: usize) -> usize;

    /// Writes an example's derivatives by the network's outputs.
    fn error(&self, example: usize, outputs: &[f32], errors: &mut [f32]);

    /// A last word on the gradient, for a head that ties weights together.
    fn constrain(&self, _gradient: &mut Network) {}
}

pub(super) struct Adam<'a> {
    plan: &'a NetPlan,
    random: ChaCha8Rng,
    order: Vec<u32>,
    network: Network,
    /// The mean of the network over the last epoch, which is steadier than any one step of it.
    pub(super) steady: Network,
    moments: [Network; 2],
    steps: i32,
    /// Each with its gradient.
    shares: Vec<(Pass<'a>, Network)>,
}

impl<'a> Adam<'a> {
    /// Trains on the examples in `order`. Each `stream` has random choices of its own.
    pub(super) fn new(
        plan: &'a NetPlan,
        inputs: &'a Inputs<'a>,
        order: Vec<u32>,
        stream: usize,
    ) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(plan.seed);
        random.set_stream(1 + stream as u64);
        let (network, zeros) =
            (Network::random(&plan.widths, &mut random), Network::zeros(&plan.widths));
        let batch = plan.batch_size.min(order.len()).max(1);
        let share = |_| (Pass::new(inputs, &plan.widths, batch.min(SHARE)), zeros.clone());
        let shares = (0..batch.div_ceil(SHARE)).map(share).collect();
        Self {
            plan,
            random,
            order,
            steady: network.clone(),
            network,
            moments: [zeros.clone(), zeros],
            steps: 0,
            shares,
        }
    }

    /// Starts the outputs at these values.
    pub(super) fn start_at(&mut self, outputs: &[f32]) {
        self.network.last_mut().bias.copy_from_slice(outputs);
    }

    pub(super) fn epoch(&mut self, examples: &impl Examples, progress: &Progress) -> Result<()> {
        self.order.shuffle(&mut self.random);
        let batches = self.order.len().div_ceil(self.plan.batch_size);
        for index in 0..batches {
            progress.check()?;
            let batch = &self.order
                [index * self.order.len() / batches..(index + 1) * self.order.len() / batches];
            let used = batch.len().div_ceil(SHARE);
            self.shares.par_iter_mut().zip(batch.par_chunks(SHARE)).for_each(
                |((pass, gradient), batch)| {
                    pass.read(batch.iter().map(|&example| examples.item(example as usize)));
                    pass.forward(&self.network);
                    pass.backward(&self.network, gradient, |row, outputs, errors| {
                        examples.error(batch[row] as usize, outputs, errors)
                    });
                },
            );
            let ((_, total), others) =
                self.shares[..used].split_first_mut().expect("no batch is empty");
            for (_, part) in others {
                total
                    .parameters()
                    .zip(part.parameters())
                    .for_each(|(total, part)| add_to(total, part));
            }
            examples.constrain(total);
            // Later steps count for more.
            self.step(2.0 / (index + 2) as f32);
        }
        Ok(())
    }

    /// Follows the gradient, and moves the steady network this share of the way to the result.
    fn step(&mut self, share: f32) {
        self.steps = self.steps.saturating_add(1);
        let rate = self.plan.learning_rate * (1.0 - MEMORY.powi(self.steps)).sqrt()
            / (1.0 - MOMENTUM.powi(self.steps));
        let shrunk = 1.0 - self.plan.learning_rate * self.plan.weight_decay;
        let [first, second] = &mut self.moments;
        let state = first.parameters().zip(second.parameters()).zip(self.steady.parameters());
        let all = self.network.parameters().zip(self.shares[0].1.parameters()).zip(state);
        for (((values, gradient), ((first, second), steady)), kept) in
            all.zip([shrunk, 1.0].into_iter().cycle())
        {
            vectorized(
                #[inline(always)]
                || {
                    let state = first.iter_mut().zip(second.iter_mut()).zip(steady.iter_mut());
                    for ((value, &slope), ((first, second), steady)) in
                        values.iter_mut().zip(&*gradient).zip(state)
                    {
                        *first = flushed(MOMENTUM * *first + (1.0 - MOMENTUM) * slope);
                        *second = flushed(MEMORY * *second + (1.0 - MEMORY) * slope * slope);
                        *value = flushed(kept * *value - rate * *first / (second.sqrt() + 1e-8));
                        *steady += share * (*value - *steady);
                    }
                },
            );
        }
    }
}

/// What belongs to a dead unit decays for ever, and subnormal numbers are very slow.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-20 { 0.0 } else { value }
}
