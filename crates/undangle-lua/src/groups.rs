//! Sorting the items of an old version and of a new one into groups that may be each other's.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Some old items and some new ones, each in their order.
pub(crate) struct Group<T> {
    pub(crate) old: Vec<T>,
    pub(crate) new: Vec<T>,
}

impl<T: Copy> Group<T> {
    /// Splits it into the items with equal keys, where both sides have any. `old_key` and `new_key`
    /// give those.
    pub(crate) fn split<K: Hash + Eq>(
        &self,
        old_key: impl Fn(T) -> K,
        new_key: impl Fn(T) -> K,
    ) -> Vec<Self> {
        let mut groups = FxHashMap::<K, Self>::default();
        for &item in &self.old {
            let empty = || Self { old: Vec::new(), new: Vec::new() };
            groups.entry(old_key(item)).or_insert_with(empty).old.push(item);
        }
        for &item in &self.new {
            if let Some(group) = groups.get_mut(&new_key(item)) {
                group.new.push(item);
            }
        }
        groups.into_values().filter(|group| !group.new.is_empty()).collect()
    }

    /// Pairs the items in order, as far as both sides go.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (T, T)> {
        self.old.iter().copied().zip(self.new.iter().copied())
    }

    /// Whether both sides have as many.
    pub(crate) fn is_even(&self) -> bool {
        self.old.len() == self.new.len()
    }
}
