//! Several vectors side by side, so that one pass over a sparse matrix serves them all.

use std::ops::{Add, AddAssign, Mul, Sub};

use super::reduce_chunks;

/// One entry of each of `N` vectors. Single precision is enough for a step or a random draw.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lanes<const N: usize>(pub(crate) [f32; N]);

impl<const N: usize> Lanes<N> {
    pub(crate) const ZERO: Self = Self([0.0; N]);

    /// `size` in each lane whose bit is set, and `-size` in the others.
    #[inline(always)]
    pub(crate) fn signed(size: f32, bits: u32) -> Self {
        Self(std::array::from_fn(|lane| if bits & (1 << lane) == 0 { -size } else { size }))
    }

    /// The mean over the lanes of the products.
    #[inline(always)]
    pub(crate) fn mean_product(self, other: Self) -> f64 {
        f64::from((self * other).0.iter().sum::<f32>()) / N as f64
    }

    #[inline(always)]
    pub(crate) fn mean_square(self) -> f64 {
        self.mean_product(self)
    }

    /// Each lane's sum of `term` over `0..count`, in double precision.
    pub(crate) fn total(count: usize, term: impl Fn(usize) -> Self + Sync) -> [f64; N] {
        let add = |a: [f64; N], b: [f64; N]| std::array::from_fn(|lane| a[lane] + b[lane]);
        let of_chunk = |chunk: std::ops::Range<usize>| {
            chunk.fold([0.0; N], |total, at| add(total, term(at).0.map(f64::from)))
        };
        reduce_chunks(0..count, 1 << 14, &of_chunk, &add)
    }

    /// Each lane's mean, or zero if there are no values.
    pub(crate) fn mean(values: &[Self]) -> Self {
        let total = Self::total(values.len(), |at| values[at]);
        Self(total.map(|total| (total / values.len().max(1) as f64) as f32))
    }
}

macro_rules! lane_by_lane {
    ($($name:ident $method:ident),*) => {$(
        impl<const N: usize> $name for Lanes<N> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                // `array::from_fn` is not always inlined, and then misses the vector instructions.
                for lane in 0..N {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }
    )*};
}

lane_by_lane!(Add add, Sub sub, Mul mul);

impl<const N: usize> Mul<f32> for Lanes<N> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        self * Self([factor; N])
    }
}

impl<const N: usize> AddAssign for Lanes<N> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
