//! Elementary functions without branches or calls, so that a loop over them is vectorised when it
//! runs inside [`vectorized`](super::vectorized). They round alike on every processor.

use std::f64::consts::{FRAC_PI_8, LOG2_E, SQRT_2};

/// ln 2 in two parts; the first has trailing zeros, so that its small multiples are exact.
const LN_2_HIGH: f64 = f64::from_bits(0x3FE6_2E42_FEE0_0000);
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding this rounds a small number to an integer, which is then the sum's lowest bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// e^x to two ulps. It is 0 below -708 and stays at e^709 above 709.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    const TAYLOR: [f64; 14] = {
        let mut terms = [1.0; 14];
        let mut power = 1;
        while power < terms.len() {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    let bounded = x.clamp(-708.0, 709.0);
    let shifted = bounded * LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let rest = bounded - twos * LN_2_HIGH - twos * LN_2_LOW;
    let power_of_two = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    if x < -708.0 { 0.0 } else { polynomial(&TAYLOR, rest) * power_of_two }
}

/// The natural logarithm of a positive, finite, normal number.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    const ATANH: [f64; 10] = {
        let mut terms = [0.0; 10];
        let mut power = 0;
        while power < terms.len() {
            terms[power] = 2.0 / (2 * power + 1) as f64;
            power += 1;
        }
        terms
    };
    // Split x into 2^twos times a mantissa between sqrt(1/2) and sqrt(2).
    let lowest = (SQRT_2 / 2.0).to_bits();
    let bits = x.to_bits().wrapping_add(1f64.to_bits() - lowest);
    let twos = f64::from_bits(ROUNDER.to_bits() + (bits >> 52)) - (ROUNDER + 1023.0);
    let mantissa = f64::from_bits((bits & ((1 << 52) - 1)) + lowest);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    twos * LN_2_HIGH + (twos * LN_2_LOW + ratio * polynomial(&ATANH, ratio * ratio))
}

/// Horner's rule on the even and the odd terms, which halves the chain of dependent steps.
#[inline(always)]
fn polynomial<const N: usize>(terms: &[f64; N], x: f64) -> f64 {
    let square = x * x;
    let (mut even, mut odd) = (terms[N - 2], terms[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even * square + terms[2 * pair];
        odd = odd * square + terms[2 * pair + 1];
    }
    even + odd * x
}

/// 1 / (1 + e^-x), accurate in the lower tail. For the upper tail use `logistic(-x)`.
#[inline(always)]
pub(crate) fn logistic(x: f64) -> f64 {
    let small = exp(-x.abs());
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

/// The factor `a` for which a logistic curve, averaged over a normal error of this variance, is about
/// `logistic(a x)` (MacKay 1992).
pub(crate) fn attenuation(variance: f64) -> f64 {
    1.0 / (1.0 + FRAC_PI_8 * variance).sqrt()
}

pub(crate) fn logit(probability: f64) -> f64 {
    (probability / (1.0 - probability)).ln()
}

/// The chance that a standard normal variable is further from zero than `z`.
pub(crate) fn normal_two_sided(z: f64) -> f64 {
    libm::erfc(z.abs() / SQRT_2)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn exp_and_ln_agree_with_the_standard_library() {
        for step in -70_000..70_000 {
            let x = f64::from(step) * 0.010_1;
            assert_relative_eq!(exp(x), x.exp(), epsilon = 0.0, max_relative = 1e-15);
            for positive in [x.exp(), 1.0 + x * 1e-6] {
                assert_relative_eq!(
                    ln(positive),
                    positive.ln(),
                    epsilon = 0.0,
                    max_relative = 1e-15
                );
            }
        }
    }

    #[test]
    fn the_ends_are_finite() {
        assert_eq!([exp(f64::NEG_INFINITY), exp(-800.0), exp(0.0), ln(1.0)], [0.0, 0.0, 1.0, 0.0]);
        assert!(exp(f64::INFINITY).is_finite());
        assert_eq!([logistic(f64::NEG_INFINITY), logistic(f64::INFINITY)], [0.0, 1.0]);
    }
}
