//! Run-time dispatch to the widest vector instructions, and the small kernels that rely on it.

/// Runs `work` compiled for the best instructions that this processor has.
///
/// Only inlined code is recompiled, so mark the closure, and all that its loops call,
/// `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

const LANES: usize = 8;

/// Sums `term` over two slices in eight fixed lanes: the compiler may not reorder a plain sum, and
/// fixed lanes round alike on every processor.
#[inline(always)]
fn sum_of(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let (a_lanes, a_rest) = a.as_chunks::<LANES>();
    let (b_lanes, b_rest) = b[..a.len()].as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for (a, b) in a_lanes.iter().zip(b_lanes) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let halves: [f64; 4] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
    let total = (halves[0] + halves[2]) + (halves[1] + halves[3]);
    a_rest.iter().zip(b_rest).fold(total, |total, (&a, &b)| total + term(a, b))
}

#[inline(always)]
pub(crate) fn sum(values: &[f64]) -> f64 {
    sum_of(values, values, |value, _| value)
}

/// The dot product of `a` and the start of `b`.
#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_of(a, b, |a, b| a * b)
}

#[inline(always)]
pub(crate) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    sum_of(a, b, |a, b| (a - b) * (a - b))
}

/// `total += factor * values`.
#[inline(always)]
pub(crate) fn add_scaled(total: &mut [f64], factor: f64, values: &[f64]) {
    // Whole lanes first: rows are short, and the compiler's own loop only starts at 32 values.
    let (value_lanes, value_rest) = values[..total.len()].as_chunks::<LANES>();
    let (total_lanes, total_rest) = total.as_chunks_mut::<LANES>();
    for (total, values) in total_lanes.iter_mut().zip(value_lanes) {
        *total = std::array::from_fn(|lane| total[lane] + factor * values[lane]);
    }
    for (total, value) in total_rest.iter_mut().zip(value_rest) {
        *total += factor * value;
    }
}

/// Asks the processor to fetch a value that will soon be read.
#[inline(always)]
#[allow(unsafe_code, reason = "stable Rust has no safe prefetch")]
pub(crate) fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it neither reads nor writes.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(value).cast());
    }
    let _ = value;
}

/// Like [`prefetch`], for each cache line of some numbers.
#[inline(always)]
pub(crate) fn prefetch_all(values: &[f64]) {
    values.iter().step_by(8).for_each(prefetch);
}
