//! A table indexed by `TypeId`'s own bits. For a type known at compile time they are a constant,
//! so a lookup is one mask and one comparison.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

/// Open addressing with linear probing, and no removal. The length is a power of two, and at
/// most a quarter is filled, so nearly every lookup ends at its first entry.
pub(crate) struct TypeMap<V> {
    entries: Box<[Option<(TypeId, V)>]>,
    len: usize,
}

impl<V: Copy> TypeMap<V> {
    #[inline(always)]
    pub(crate) fn get(&self, key: TypeId) -> Option<V> {
        match self.entries[bits(key) & (self.entries.len() - 1)] {
            Some((found, value)) if found == key => Some(value),
            Some(_) => self.get_after_collision(key),
            None => None,
        }
    }

    #[cold]
    fn get_after_collision(&self, key: TypeId) -> Option<V> {
        self.entries[self.position(key)].map(|(_, value)| value)
    }

    /// Where `key` is, or else where it would go.
    fn position(&self, key: TypeId) -> usize {
        let mask = self.entries.len() - 1;
        let mut position = bits(key) & mask;
        while self.entries[position].is_some_and(|(found, _)| found != key) {
            position = (position + 1) & mask;
        }
        position
    }

    pub(crate) fn insert_new(&mut self, key: TypeId, value: V) {
        self.len += 1;
        if self.len * 4 > self.entries.len() {
            let doubled = vec![None; self.entries.len() * 2].into();
            for (key, value) in std::mem::replace(&mut self.entries, doubled).into_iter().flatten()
            {
                self.entries[self.position(key)] = Some((key, value));
            }
        }
        self.entries[self.position(key)] = Some((key, value));
    }
}

impl<V: Copy> Default for TypeMap<V> {
    fn default() -> Self {
        Self { entries: vec![None; 128].into(), len: 0 }
    }
}

#[inline(always)]
fn bits(key: TypeId) -> usize {
    let mut hasher = PassThrough(0);
    key.hash(&mut hasher);
    hasher.finish() as usize
}

/// A `TypeId` is a hash already, and writes itself as one `u64`.
struct PassThrough(u64);

impl Hasher for PassThrough {
    #[inline(always)]
    fn write_u64(&mut self, bits: u64) {
        self.0 = bits;
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |bits, &byte| bits.rotate_left(8) ^ u64::from(byte));
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}
