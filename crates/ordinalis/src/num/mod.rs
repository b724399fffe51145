//! Numerical building blocks that know nothing of grades: the only home of SIMD.

mod awake;
mod chi_squared;
mod chunks;
pub(crate) mod conjugate;
mod direction;
mod distributions;
mod elementary;
mod isotonic;
mod lanes;
pub(crate) mod lbfgs;
mod matrix;
mod merge;
pub(crate) mod newton;
mod panels;
mod sample;
mod simd;
mod small_sample;
mod sparse_cholesky;
mod squares;
mod standard;
mod symmetric;

pub(crate) use awake::keep_awake;
pub use chi_squared::ChiSquaredTest;
pub(crate) use chi_squared::Verdict;
pub(crate) use chunks::{add_to, chunks_or_empty, reduce_chunks};
pub(crate) use direction::{Direction, along, sparse};
pub(crate) use distributions::{chi_squared_above, normal_nodes, normal_reach};
pub(crate) use distributions::{student_reach, student_two_sided, wilson_interval};
pub(crate) use elementary::{attenuation, exp, ln, logistic, logit, normal_two_sided};
pub(crate) use isotonic::{Pool, rising_pools};
pub(crate) use lanes::Lanes;
pub(crate) use matrix::{Matrix, Product};
pub(crate) use merge::{Merge, merge_fields};
pub(crate) use panels::Panels;
pub(crate) use sample::{scrambled, spread_evenly};
pub(crate) use simd::{add_scaled, dot, prefetch, prefetch_all, squared_distance, sum, vectorized};
pub(crate) use small_sample::{
    critical_value, fisher_above, holm, tukey_above, wald_reach, wald_two_sided,
};
pub(crate) use sparse_cholesky::{SparseCholesky, SparsePattern};
pub(crate) use squares::{Squares, sum_squares};
pub(crate) use standard::Standard;
pub(crate) use symmetric::{Cholesky, Symmetric};
