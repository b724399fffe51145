//! Which items each fold holds out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::evidence::Evidence;

/// A split by item or by group. What has no exact grade cannot be measured, so unless its group is
/// held out it is always trained on.
#[derive(Clone, Debug)]
pub(crate) struct Splits {
    fold_of: Vec<Option<usize>>,
    count: usize,
}

/// The exact grades of an item or a group, which goes into one fold whole.
#[derive(Clone, Copy, Default)]
struct Unit {
    grades: usize,
    sum_of_positions: usize,
}

impl Splits {
    /// At most `count` folds of similar size, each with its share of every grade as far as the groups
    /// allow. `groups` numbers each item's group from zero.
    pub(crate) fn new(
        evidence: &Evidence,
        groups: Option<&[usize]>,
        count: usize,
        seed: u64,
    ) -> Self {
        let unit_of = |item: usize| groups.map_or(item, |groups| groups[item]);
        let mut units = vec![Unit::default(); evidence.items()];
        for one in evidence.observed().iter().filter(|one| one.span.is_exact()) {
            let unit = &mut units[unit_of(one.item as usize)];
            unit.grades += 1;
            unit.sum_of_positions += usize::from(one.span.low);
        }
        let mut order: Vec<usize> =
            (0..units.len()).filter(|&unit| units[unit].grades > 0).collect();
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        order.sort_by_key(|&unit| (Reverse(units[unit].grades), units[unit].sum_of_positions));

        // Each goes to the smallest fold so far, which deals single items in turn, grade by grade.
        let count = count.min(order.len());
        let mut sizes: BinaryHeap<_> = (0..count).map(|fold| Reverse((0, fold))).collect();
        let mut fold_of_unit = vec![None; units.len()];
        for unit in order {
            let mut smallest = sizes.peek_mut().expect("there is a fold");
            let Reverse((size, fold)) = &mut *smallest;
            *size += units[unit].grades;
            fold_of_unit[unit] = Some(*fold);
        }
        Self {
            fold_of: (0..evidence.items()).map(|item| fold_of_unit[unit_of(item)]).collect(),
            count,
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// The items that a fold trains on, and those that it holds out, both rising.
    pub(crate) fn split(&self, fold: usize) -> (Vec<usize>, Vec<usize>) {
        (0..self.fold_of.len()).partition(|&item| self.fold_of[item] != Some(fold))
    }
}
