//! What is summed over rows, and so can be summed in parts: by threads, or by a cluster's workers.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

pub(crate) trait Merge {
    /// Adds what was found in further rows.
    fn merge(&mut self, other: Self);

    fn merged(mut self, other: Self) -> Self
    where
        Self: Sized,
    {
        self.merge(other);
        self
    }
}

impl Merge for f64 {
    fn merge(&mut self, other: Self) {
        *self += other;
    }
}

impl Merge for usize {
    fn merge(&mut self, other: Self) {
        *self += other;
    }
}

impl<T: Merge, const N: usize> Merge for [T; N] {
    fn merge(&mut self, other: Self) {
        self.iter_mut().zip(other).for_each(|(own, other)| own.merge(other));
    }
}

impl<T: Merge> Merge for Vec<T> {
    fn merge(&mut self, other: Self) {
        self.iter_mut().zip(other).for_each(|(own, other)| own.merge(other));
    }
}

impl<K: Ord, T: Merge> Merge for BTreeMap<K, T> {
    fn merge(&mut self, other: Self) {
        for (key, value) in other {
            match self.entry(key) {
                Entry::Occupied(own) => own.into_mut().merge(value),
                Entry::Vacant(room) => drop(room.insert(value)),
            }
        }
    }
}

/// Implements [`Merge`] for a struct, field by field.
macro_rules! merge_fields {
    ($name:ty: $($field:tt),+) => {
        impl $crate::num::Merge for $name {
            fn merge(&mut self, other: Self) {
                $($crate::num::Merge::merge(&mut self.$field, other.$field);)+
            }
        }
    };
}
pub(crate) use merge_fields;
