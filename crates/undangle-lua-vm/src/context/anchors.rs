//! The keys under which Rust keeps Lua values alive.

use std::cell::RefCell;

use crate::layout::Raw;

/// An integer key of the registry. It is released by hand; using one afterwards would find the
/// wrong value, but no undefined behaviour.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Anchor(pub(crate) u32);

/// The keys below this are Lua's own.
const FIRST: u32 = 3;
const FIXED: u32 = 32;

impl Anchor {
    /// One of the anchors that are set aside for values with a fixed role.
    pub const fn fixed(number: u32) -> Self {
        assert!(number < FIXED);
        Self(FIRST + number)
    }

    /// The key that the world stores for a script component.
    pub fn key(self) -> u32 {
        self.0
    }

    /// The inverse of [`key`](Self::key).
    #[inline]
    pub fn from_key(key: u32) -> Self {
        Self(key.max(FIRST))
    }
}

/// Invariant: `values[key]` is what the registry holds under that key. Objects never move, so an
/// anchored value can be pushed from here without asking Lua.
pub(crate) struct Anchors {
    pub(crate) values: RefCell<Vec<Raw>>,
    pub(crate) free: RefCell<Vec<Anchor>>,
}

impl Anchors {
    pub(crate) fn new() -> Self {
        Self { values: vec![Raw::NIL; (FIRST + FIXED) as usize].into(), free: RefCell::default() }
    }

    #[inline(always)]
    pub(crate) fn get(&self, anchor: Anchor) -> Raw {
        // SAFETY: this borrow ends with the line, and nothing can begin another meanwhile.
        let values = unsafe { self.values.try_borrow_unguarded() };
        *values.ok().and_then(|values| values.get(anchor.0 as usize)).unwrap_or(&Raw::NIL)
    }

    #[inline]
    pub(crate) fn allocate(&self) -> Anchor {
        self.free.borrow_mut().pop().unwrap_or_else(|| {
            let mut values = self.values.borrow_mut();
            values.push(Raw::NIL);
            Anchor(u32::try_from(values.len() - 1).expect("fewer than 2^32 anchors"))
        })
    }
}
