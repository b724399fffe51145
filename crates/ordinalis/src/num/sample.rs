//! A sample that needs no seed.

/// `count` positions below `len`. Steps of the golden ratio spread evenly, and no period in a table
/// can match them.
pub(crate) fn spread_evenly(count: usize, len: usize) -> impl Iterator<Item = usize> {
    (0..count)
        .map(move |step| ((step as f64 * 0.618_033_988_749_895).fract() * len as f64) as usize)
}
