//! Keeping Lua values alive from Rust.

use std::cell::RefCell;

use mlua::ffi;

use super::layout::{self, Raw};
use super::{Returns, Stack, Table, Val};

/// An integer key of the registry. It is released by hand; using one afterwards would find the
/// wrong value, but no undefined behaviour.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Anchor(u32);

/// Lua and mlua take a few keys below this while the state is made, and none later.
pub(super) const FIRST: u32 = 8;
const FIXED: u32 = 12;

impl Anchor {
    /// One of the anchors that are set aside for values with a fixed role.
    pub(crate) const fn fixed(number: u32) -> Self {
        assert!(number < FIXED);
        Self(FIRST + number)
    }

    /// The key that the world stores for a script component.
    pub(crate) fn key(self) -> u32 {
        self.0
    }

    #[inline]
    pub(crate) fn from_key(key: u32) -> Self {
        Self(key.max(FIRST))
    }
}

/// Invariant: `values[key]` is what the registry holds under that key. Objects never move, so an
/// anchored value can be pushed from here without asking Lua.
pub(super) struct Anchors {
    values: RefCell<Vec<Raw>>,
    free: RefCell<Vec<Anchor>>,
}

impl Anchors {
    pub(super) fn new() -> Self {
        Self { values: vec![Raw::NIL; (FIRST + FIXED) as usize].into(), free: RefCell::default() }
    }

    #[inline(always)]
    fn get(&self, anchor: Anchor) -> Raw {
        // SAFETY: this borrow ends with the line, and nothing can begin another meanwhile.
        let values = unsafe { self.values.try_borrow_unguarded() };
        *values.ok().and_then(|values| values.get(anchor.0 as usize)).unwrap_or(&Raw::NIL)
    }

    #[inline]
    fn allocate(&self) -> Anchor {
        self.free.borrow_mut().pop().unwrap_or_else(|| {
            let mut values = self.values.borrow_mut();
            values.push(Raw::NIL);
            Anchor(u32::try_from(values.len() - 1).expect("fewer than 2^32 anchors"))
        })
    }
}

impl<'s> Stack<'s> {
    #[inline]
    pub(crate) fn anchor<'v>(&mut self, value: impl Into<Val<'v>>) -> Anchor {
        let anchor = self.context.anchors.allocate();
        self.set_anchor(anchor, value);
        anchor
    }

    #[inline]
    pub(crate) fn set_anchor<'v>(&mut self, anchor: Anchor, value: impl Into<Val<'v>>) {
        // SAFETY: the value is on the stack.
        unsafe { self.store(anchor, self.raw(value.into())) }
    }

    #[inline]
    pub(crate) fn release(&mut self, anchor: Anchor) {
        // SAFETY: it holds no object. `false` rather than nil keeps the registry an array.
        unsafe { self.store(anchor, Raw::boolean(false)) };
        self.context.anchors.free.borrow_mut().push(anchor);
    }

    /// # Safety
    /// As for `push_raw`.
    #[inline]
    unsafe fn store(&mut self, anchor: Anchor, value: Raw) {
        // This can unwind, so it comes while the registry and its mirror still agree.
        self.reserve(0);
        self.context.anchors.values.borrow_mut()[anchor.0 as usize] = value;
        // SAFETY: there is room for the temporary, and the key is neither Lua's nor mlua's.
        unsafe {
            layout::push(self.state, value);
            ffi::lua_rawseti(self.state, ffi::LUA_REGISTRYINDEX, anchor.0.into());
        }
    }

    #[inline(always)]
    pub(crate) fn anchored(&mut self, anchor: Anchor) -> Val<'s> {
        // SAFETY: the registry keeps the value alive.
        unsafe { self.push_raw(self.context.anchors.get(anchor)) }
    }

    #[inline(always)]
    pub(crate) fn give_anchored(&mut self, anchor: Anchor) -> Returns {
        let value = self.anchored(anchor);
        self.give(value)
    }

    /// Asks the processor for the memory of an object.
    #[inline(always)]
    pub(crate) fn prefetch(&self, anchor: Anchor) {
        layout::prefetch(self.context.anchors.get(anchor).object());
    }

    /// The same for the fields of a table, which had best have been fetched itself by now.
    #[inline(always)]
    pub(crate) fn prefetch_fields(&self, anchor: Anchor) {
        // SAFETY: the registry keeps the value alive.
        layout::prefetch(unsafe { layout::nodes_of(self.context.anchors.get(anchor)) });
    }

    /// For an anchor that the runtime itself gave a table.
    #[inline]
    pub(crate) fn anchored_table(&mut self, anchor: Anchor) -> Table<'s> {
        let value = self.anchored(anchor);
        self.as_table(value).expect("this anchor holds a table")
    }
}
