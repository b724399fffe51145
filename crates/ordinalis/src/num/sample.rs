//! A sample that needs no seed.

/// `count` positions below `len`. Steps of the golden ratio spread evenly, and no period in a table
/// can match them.
pub(crate) fn spread_evenly(count: usize, len: usize) -> impl Iterator<Item = usize> {
    (0..count)
        .map(move |step| ((step as f64 * 0.618_033_988_749_895).fract() * len as f64) as usize)
}

/// A number that looks drawn at random, and is the same wherever it is worked out.
#[inline(always)]
pub(crate) fn scrambled(number: u32, key: u32) -> u32 {
    let mut hash = number ^ key;
    for factor in [0x85EB_CA6B, 0xC2B2_AE35] {
        hash = (hash ^ (hash >> 15)).wrapping_mul(factor);
    }
    hash
}
