//! Parallel sums whose result does not depend on the number of threads.

use std::ops::Range;

/// Maps chunks of `range`, at most `chunk` long, and merges the results.
///
/// The range is halved the same way whoever does the work, so the rounding is always the same, and
/// only a few partial results are alive at a time.
pub(crate) fn reduce_chunks<T: Send>(
    range: Range<usize>,
    chunk: usize,
    map: &(impl Fn(Range<usize>) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> T {
    if range.len() <= chunk {
        return map(range);
    }
    let middle = range.start + range.len() / 2;
    let (first, second) = rayon::join(
        || reduce_chunks(range.start..middle, chunk, map, merge),
        || reduce_chunks(middle..range.end, chunk, map, merge),
    );
    merge(first, second)
}

/// `values` in `count` chunks of `size`, with empty ones once they run out: for optional output.
pub(crate) fn chunks_or_empty<T>(
    values: &mut [T],
    size: usize,
    count: usize,
) -> impl Iterator<Item = &mut [T]> {
    values.chunks_mut(size).chain(std::iter::repeat_with(Default::default)).take(count)
}

pub(crate) fn add_to<T: Copy + std::ops::AddAssign>(total: &mut [T], part: &[T]) {
    for (total, &part) in total.iter_mut().zip(part) {
        *total += part;
    }
}
