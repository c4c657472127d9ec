//! A table indexed by `TypeId`'s own bits. For a type known at compile time they are a constant,
//! so a lookup is one comparison at a fixed place.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

const PLACES: usize = 512;

/// The key of a place that is not taken. Nothing outside this file can name it.
struct Vacant;

/// The position of a type that is not in the map. No list is that long.
const ABSENT: u32 = u32::MAX;

/// A map from types to positions in some list.
pub struct TypeMap {
    places: Box<[(TypeId, u32); PLACES]>,
    /// Those whose place another type had taken.
    others: FxHashMap<TypeId, u32>,
}

impl TypeMap {
    /// The position of a type.
    #[inline(always)]
    pub fn get(&self, key: TypeId) -> Option<u32> {
        Some(self.position(key)).filter(|&position| position != ABSENT)
    }

    /// The type's element of the list. Its bounds check also tells whether there is one.
    #[inline]
    pub fn find<'a, T>(&self, key: TypeId, list: &'a [T]) -> Option<&'a T> {
        list.get(self.position(key) as usize)
    }

    /// As [`find`](Self::find), mutably.
    #[inline]
    pub fn find_mut<'a, T>(&self, key: TypeId, list: &'a mut [T]) -> Option<&'a mut T> {
        list.get_mut(self.position(key) as usize)
    }

    #[inline(always)]
    fn position(&self, key: TypeId) -> u32 {
        let (found, position) = &self.places[place_of(key)];
        if *found == key { *position } else { self.position_of_other(key) }
    }

    #[cold]
    #[inline(never)]
    fn position_of_other(&self, key: TypeId) -> u32 {
        self.others.get(&key).copied().unwrap_or(ABSENT)
    }

    /// Gives a type that has no position yet its own.
    pub fn insert_new(&mut self, key: TypeId, position: u32) {
        match &mut self.places[place_of(key)] {
            place if place.0 == TypeId::of::<Vacant>() => *place = (key, position),
            _ => {
                self.others.insert(key, position);
            }
        }
    }
}

impl Default for TypeMap {
    fn default() -> Self {
        let places = Box::new([(TypeId::of::<Vacant>(), ABSENT); PLACES]);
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
    #[inline]
    fn write_u64(&mut self, bits: u64) {
        self.0 = bits;
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |bits, &byte| bits.rotate_left(8) ^ u64::from(byte));
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
