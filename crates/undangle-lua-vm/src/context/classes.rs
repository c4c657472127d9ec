//! The metatables of the Rust types that scripts hold.

use std::any::TypeId;
use std::cell::Cell;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::layout::Raw;

/// The metatable of each payload type. It is locked and out of scripts' reach, which is why a
/// metamethod need not check its first argument.
pub(crate) struct Classes([Cell<Option<Class>>; PLACES]);

const PLACES: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Class {
    pub(crate) payload: TypeId,
    /// The registry keeps it under its own address, which no anchor can name.
    pub(crate) metatable: Raw,
    pub(crate) address: usize,
}

impl Classes {
    pub(crate) fn new() -> Self {
        Self([const { Cell::new(None) }; PLACES])
    }

    /// Where the class of `T` is or belongs. The search begins at a constant, and mostly ends there.
    #[inline(always)]
    pub(crate) fn place_of<T: 'static>(&self) -> &Cell<Option<Class>> {
        let first = FxBuildHasher.hash_one(TypeId::of::<T>()) as usize % PLACES;
        let is_own = self.0[first].get().is_some_and(|class| class.payload == TypeId::of::<T>());
        if is_own { &self.0[first] } else { self.search(first, TypeId::of::<T>()) }
    }

    #[cold]
    fn search(&self, first: usize, payload: TypeId) -> &Cell<Option<Class>> {
        let mut places = self.0[first..].iter().chain(&self.0);
        let place = places.find(|place| place.get().is_none_or(|class| class.payload == payload));
        place.expect("room for every class")
    }

    #[inline]
    pub(crate) fn of<T: 'static>(&self) -> Class {
        self.place_of::<T>().get().expect("the class is defined")
    }
}
