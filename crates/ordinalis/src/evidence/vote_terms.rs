//! The negative log-likelihood of votes, and its derivatives.
//!
//! With `d = sharpness * reliability * (left score - right score) + position_bias`, where the
//! reliability is the rater's, an attentive vote goes left with probability
//! `logistic(d - tie_margin)`, right with `logistic(-d - tie_margin)`, and is otherwise a tie. With
//! probability `lapse` it is a guess: a tie at the data's tie rate, and else either side alike.

use std::fmt;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Pairs;
use super::grade_terms::{BATCH, CHUNK};
use crate::num::{add_to, chunks_or_empty, exp, ln, sum, vectorized};

/// How votes follow from scores.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct VoteModel {
    pub(crate) sharpness: f64,
    pub(crate) tie_margin: f64,
    pub(crate) lapse: f64,
    pub(crate) tie_rate: f64,
    /// The log-odds in favour of the left side between equal items.
    pub(crate) position_bias: f64,
}

impl VoteModel {
    /// The chances that a typical rater votes left, right or for a tie.
    pub(crate) fn chances(self, gap: f64) -> [f64; 3] {
        let kernel = Kernel::new(self);
        let outcomes = kernel.outcomes(self.sharpness * gap + self.position_bias);
        std::array::from_fn(|outcome| kernel.mixed(outcome, outcomes[outcome].probability))
    }
}

impl fmt::Display for VoteModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sharpness {:.3}, lapse rate {:.1}%", self.sharpness, 100.0 * self.lapse)?;
        if self.tie_rate > 0.0 {
            write!(f, ", tie margin {:.3}", self.tie_margin)?;
        }
        if self.position_bias != 0.0 {
            write!(f, ", bias to the left {:.3}", self.position_bias)?;
        }
        Ok(())
    }
}

/// Derivatives are by ln(sharpness), ln(tie_margin), logit(lapse) and the position bias, in this
/// order, which have no bounds.
pub(super) const PARAMETERS: usize = 4;

/// One pair's derivatives that involve the gap between its scores, left minus right.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct VoteTerm {
    pub(super) slope: f64,
    pub(super) curvature: f64,
    pub(super) cross: [f64; PARAMETERS],
}

/// The loss and its derivatives by the parameters; the Hessian's lower triangle is filled.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct VoteSums {
    pub(super) loss: f64,
    pub(super) gradient: [f64; PARAMETERS],
    pub(super) hessian: [[f64; PARAMETERS]; PARAMETERS],
}

/// Beyond this `d`, an attentive vote's log-probability is linear to the last digit, and its
/// probability would soon underflow.
const FARTHEST: f64 = 300.0;

/// An attentive vote's probability, with its derivatives by `d` and by the tie margin `t`. The
/// second derivatives by `d` twice and by `t` twice are the same.
#[derive(Clone, Copy)]
struct Outcome {
    probability: f64,
    by_d: f64,
    by_t: f64,
    by_dd: f64,
    by_dt: f64,
}

/// The model with what every pair would otherwise compute again.
#[derive(Clone, Copy)]
struct Kernel {
    model: VoteModel,
    margin_odds: f64,
    tie_factor: f64,
    guess: [f64; 3],
}

impl Kernel {
    fn new(model: VoteModel) -> Self {
        let side = (1.0 - model.tie_rate) / 2.0;
        let (margin_odds, tie_factor) = (model.tie_margin.exp(), (2.0 * model.tie_margin).exp_m1());
        Self { model, margin_odds, tie_factor, guess: [side, side, model.tie_rate] }
    }

    /// The outcomes left, right and tie.
    #[inline(always)]
    fn outcomes(&self, d: f64) -> [Outcome; 3] {
        let odds = exp(d.clamp(-FARTHEST, FARTHEST));
        let against_right = self.margin_odds * odds;
        let (left_total, right_total) = (odds + self.margin_odds, 1.0 + against_right);
        let shared = 1.0 / (left_total * right_total);
        let (left, not_left) =
            (odds * right_total * shared, self.margin_odds * right_total * shared);
        let (right, not_right) = (left_total * shared, against_right * left_total * shared);
        let (left_1, right_1) = (left * not_left, right * not_right);
        let (left_2, right_2) = (left_1 * (not_left - left), right_1 * (not_right - right));
        [
            Outcome {
                probability: left,
                by_d: left_1,
                by_t: -left_1,
                by_dd: left_2,
                by_dt: -left_2,
            },
            Outcome {
                probability: right,
                by_d: -right_1,
                by_t: -right_1,
                by_dd: right_2,
                by_dt: right_2,
            },
            Outcome {
                probability: left * right * self.tie_factor,
                by_d: right_1 - left_1,
                by_t: left_1 + right_1,
                by_dd: -left_2 - right_2,
                by_dt: left_2 - right_2,
            },
        ]
    }

    /// An outcome's probability with lapses. The floor only stands in for a tie that cannot happen.
    #[inline(always)]
    fn mixed(&self, outcome: usize, attentive: f64) -> f64 {
        ((1.0 - self.model.lapse) * attentive + self.model.lapse * self.guess[outcome]).max(1e-150)
    }

    /// One pair's slope by its gap, and the curvature that is expected there. Unlike the observed
    /// one, which lapses can make negative, that is safe to divide by.
    #[inline(always)]
    fn slope(&self, gap: f64, reliability: f64, counts: [f64; 3]) -> [f32; 2] {
        let sharpness = self.model.sharpness * reliability;
        let outcomes = self.outcomes(sharpness * gap + self.model.position_bias);
        let (mut slope, mut information) = (0.0, 0.0);
        for index in 0..3 {
            let change = (1.0 - self.model.lapse) * sharpness * outcomes[index].by_d;
            let score = change / self.mixed(index, outcomes[index].probability);
            slope -= counts[index] * score;
            information += change * score;
        }
        [slope as f32, ((counts[0] + counts[1] + counts[2]) * information) as f32]
    }

    /// One pair's loss and derivatives, given the gap between its scores.
    #[inline(always)]
    fn term(&self, gap: f64, reliability: f64, counts: [f64; 3]) -> (VoteSums, VoteTerm) {
        let VoteModel { tie_margin, lapse, position_bias, .. } = self.model;
        let sharpness = self.model.sharpness * reliability;
        let lead = sharpness * gap;
        let d = lead + position_bias;
        let outcomes = self.outcomes(d);
        // First by d, the tie margin and the lapse rate themselves.
        let VoteSums { mut loss, gradient: mut first, hessian: mut second } = VoteSums::default();
        for index in 0..3 {
            let (outcome, count) = (outcomes[index], counts[index]);
            let probability = self.mixed(index, outcome.probability);
            let inverse = 1.0 / probability;
            let attentive = (1.0 - lapse) * inverse;
            let by_lapse = (self.guess[index] - outcome.probability) * inverse;
            let score = [outcome.by_d * attentive, outcome.by_t * attentive, by_lapse];
            let bend = [
                [outcome.by_dd * attentive, 0.0, 0.0],
                [outcome.by_dt * attentive, outcome.by_dd * attentive, 0.0],
                [-outcome.by_d * inverse, -outcome.by_t * inverse, 0.0],
            ];
            loss -= count * ln(probability);
            for row in 0..3 {
                first[row] -= count * score[row];
                for column in 0..row + 1 {
                    second[row][column] += count * (score[row] * score[column] - bend[row][column]);
                }
            }
        }
        loss += first[0] * (d - d.clamp(-FARTHEST, FARTHEST));
        // The position bias adds to d, so it has the same derivatives.
        first[3] = first[0];
        second[3] = [second[0][0], second[1][0], second[2][0], second[0][0]];
        // Then the chain rule, with each quantity's first and second derivative by its parameter.
        let rate = [lead, tie_margin, lapse * (1.0 - lapse), 1.0];
        let rate_of_rate = [lead, tie_margin, rate[2] * (1.0 - 2.0 * lapse), 0.0];
        let mut sums = VoteSums { loss, ..VoteSums::default() };
        let mut cross = [sharpness * first[0], 0.0, 0.0, 0.0];
        for row in 0..PARAMETERS {
            sums.gradient[row] = first[row] * rate[row];
            for column in 0..row + 1 {
                sums.hessian[row][column] = second[row][column] * rate[row] * rate[column];
            }
            sums.hessian[row][row] += first[row] * rate_of_rate[row];
            cross[row] += sharpness * second[row][0] * rate[row];
        }
        (
            sums,
            VoteTerm {
                slope: sharpness * first[0],
                curvature: sharpness * sharpness * second[0][0],
                cross,
            },
        )
    }
}

/// A batch of pairs by column. Those past the end have no votes.
struct Batch {
    gap: [f64; BATCH],
    reliability: [f64; BATCH],
    counts: [[f64; BATCH]; 3],
}

impl Batch {
    #[inline(always)]
    fn gather(pairs: &Pairs, first: usize, scores: &[f64]) -> Self {
        let range = first..pairs.len().min(first + BATCH);
        let mut batch =
            Self { gap: [0.0; BATCH], reliability: [1.0; BATCH], counts: [[0.0; BATCH]; 3] };
        let ends = pairs.left[range.clone()].iter().zip(&pairs.right[range.clone()]);
        for (gap, (&left, &right)) in batch.gap.iter_mut().zip(ends) {
            *gap = scores[left as usize] - scores[right as usize];
        }
        if !pairs.reliability.is_empty() {
            for (reliability, pair) in batch.reliability.iter_mut().zip(range.clone()) {
                *reliability = pairs.reliability_of(pair);
            }
        }
        for (counts, all) in batch.counts.iter_mut().zip(&pairs.counts) {
            counts[..range.len()].copy_from_slice(&all[range.clone()]);
        }
        batch
    }

    #[inline(always)]
    fn counts(&self, at: usize) -> [f64; 3] {
        [self.counts[0][at], self.counts[1][at], self.counts[2][at]]
    }
}

impl VoteSums {
    fn add(mut self, other: Self) -> Self {
        self.loss += other.loss;
        add_to(&mut self.gradient, &other.gradient);
        add_to(self.hessian.as_flattened_mut(), other.hessian.as_flattened());
        self
    }
}

/// The loss and its derivatives by the parameters; those that involve scores go to `terms`, unless
/// it is empty.
pub(super) fn evaluate(
    pairs: &Pairs,
    scores: &[f64],
    model: VoteModel,
    terms: &mut [VoteTerm],
) -> VoteSums {
    let kernel = Kernel::new(model);
    let sum_chunk = |(chunk, terms): (usize, &mut [VoteTerm])| {
        let batches = chunks_or_empty(terms, BATCH, CHUNK / BATCH)
            .zip((chunk * CHUNK..pairs.len()).step_by(BATCH));
        batches.fold(VoteSums::default(), |sums, (terms, first)| {
            sums.add(vectorized(
                #[inline(always)]
                || evaluate_batch(&kernel, &Batch::gather(pairs, first, scores), terms),
            ))
        })
    };
    let terms: Vec<_> = chunks_or_empty(terms, CHUNK, pairs.len().div_ceil(CHUNK)).collect();
    let parts: Vec<VoteSums> = terms.into_par_iter().enumerate().map(sum_chunk).collect();
    parts.into_iter().fold(VoteSums::default(), VoteSums::add)
}

#[inline(always)]
fn evaluate_batch(kernel: &Kernel, batch: &Batch, terms: &mut [VoteTerm]) -> VoteSums {
    // Results go to one array each, since only such a loop is vectorised.
    let [mut loss, mut slope, mut curvature] = [[0.0; BATCH]; 3];
    let [mut gradient, mut cross] = [[[0.0; BATCH]; PARAMETERS]; 2];
    let mut hessian = [[[0.0; BATCH]; PARAMETERS]; PARAMETERS];
    for at in 0..BATCH {
        let (sums, term) = kernel.term(batch.gap[at], batch.reliability[at], batch.counts(at));
        [loss[at], slope[at], curvature[at]] = [sums.loss, term.slope, term.curvature];
        for row in 0..PARAMETERS {
            [gradient[row][at], cross[row][at]] = [sums.gradient[row], term.cross[row]];
            for (entries, &entry) in hessian[row].iter_mut().zip(&sums.hessian[row][..=row]) {
                entries[at] = entry;
            }
        }
    }
    for (at, term) in (0..BATCH).zip(terms) {
        let cross = [cross[0][at], cross[1][at], cross[2][at], cross[3][at]];
        *term = VoteTerm { slope: slope[at], curvature: curvature[at], cross };
    }
    let mut sums = VoteSums { loss: sum(&loss), ..VoteSums::default() };
    for row in 0..PARAMETERS {
        sums.gradient[row] = sum(&gradient[row]);
        for (total, entries) in sums.hessian[row].iter_mut().zip(&hessian[row][..=row]) {
            *total = sum(entries);
        }
    }
    sums
}

/// Writes each pair's slope and expected curvature by its gap.
pub(super) fn slopes(pairs: &Pairs, scores: &[f64], model: VoteModel, slopes: &mut [[f32; 2]]) {
    let kernel = Kernel::new(model);
    slopes.par_chunks_mut(BATCH).enumerate().with_min_len(CHUNK / BATCH).for_each(
        |(index, slopes)| {
            vectorized(
                #[inline(always)]
                || {
                    let batch = Batch::gather(pairs, index * BATCH, scores);
                    for (at, slope) in (0..BATCH).zip(slopes) {
                        *slope =
                            kernel.slope(batch.gap[at], batch.reliability[at], batch.counts(at));
                    }
                },
            );
        },
    );
}

/// One pair's loss and derivatives.
pub(super) fn of_pair(
    pairs: &Pairs,
    pair: usize,
    gap: f64,
    model: VoteModel,
) -> (VoteSums, VoteTerm) {
    let counts = pairs.counts.each_ref().map(|counts| counts[pair]);
    Kernel::new(model).term(gap, pairs.reliability_of(pair), counts)
}
