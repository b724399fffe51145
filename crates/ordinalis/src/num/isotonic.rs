//! The rising sequence that is nearest to a given one, by pooling adjacent violators.

use std::ops::Range;

/// A run of neighbours that share one fitted value: their weighted mean.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub(crate) members: Range<usize>,
    pub(crate) mean: f64,
    pub(crate) weight: f64,
}

/// The least-squares rising fit to values with positive weights. The pools' means rise strictly.
pub(crate) fn rising_pools(values_and_weights: impl IntoIterator<Item = (f64, f64)>) -> Vec<Pool> {
    let mut pools: Vec<Pool> = Vec::new();
    for (index, (mean, weight)) in values_and_weights.into_iter().enumerate() {
        let mut pool = Pool { members: index..index + 1, mean, weight };
        while let Some(earlier) = pools.pop_if(|earlier| earlier.mean >= pool.mean) {
            pool.members.start = earlier.members.start;
            pool.weight += earlier.weight;
            pool.mean += (earlier.mean - pool.mean) * earlier.weight / pool.weight;
        }
        pools.push(pool);
    }
    pools
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_violator_pulls_in_as_many_earlier_values_as_it_must() {
        let pools = rising_pools([(0.0, 1.0), (4.0, 1.0), (6.0, 1.0), (1.0, 2.0), (9.0, 1.0)]);
        let found: Vec<_> = pools.into_iter().map(|pool| (pool.members, pool.mean)).collect();
        assert_eq!(found.len(), 3);
        assert_eq!((found[1].0.clone(), found[2].1), (1..4, 9.0));
        approx::assert_relative_eq!(found[1].1, 3.0);
    }
}
