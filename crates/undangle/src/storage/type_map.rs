//! A table indexed by `TypeId`'s own bits. For a type known at compile time they are a constant,
//! so a lookup is one comparison at a fixed place.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

const PLACES: usize = 512;

/// The key of a place that is not taken. Nothing outside this file can name it.
struct Vacant;

pub(crate) struct TypeMap<V> {
    places: Box<[(TypeId, V); PLACES]>,
    /// Those whose place another type had taken.
    others: FxHashMap<TypeId, V>,
}

impl<V: Copy> TypeMap<V> {
    #[inline(always)]
    pub(crate) fn get(&self, key: TypeId) -> Option<V> {
        let (found, value) = &self.places[place_of(key)];
        if *found == key { Some(*value) } else { self.get_other(key) }
    }

    #[cold]
    #[inline(never)]
    fn get_other(&self, key: TypeId) -> Option<V> {
        self.others.get(&key).copied()
    }

    pub(crate) fn insert_new(&mut self, key: TypeId, value: V) {
        match &mut self.places[place_of(key)] {
            place if place.0 == TypeId::of::<Vacant>() => *place = (key, value),
            _ => _ = self.others.insert(key, value),
        }
    }
}

impl<V: Copy + Default> Default for TypeMap<V> {
    fn default() -> Self {
        let places = Box::new([(TypeId::of::<Vacant>(), V::default()); PLACES]);
        Self { places, others: FxHashMap::default() }
    }
}

#[inline(always)]
fn place_of(key: TypeId) -> usize {
    let mut hasher = PassThrough(0);
    key.hash(&mut hasher);
    hasher.finish() as usize % PLACES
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
