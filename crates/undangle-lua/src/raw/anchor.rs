//! Keeping Lua values alive from Rust.

use std::cell::{Cell, RefCell};

use mlua::ffi;

use super::{Stack, Table, Val};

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

pub(super) struct Anchors {
    next: Cell<u32>,
    free: RefCell<Vec<Anchor>>,
}

impl Anchors {
    pub(super) fn new() -> Self {
        Self { next: Cell::new(FIRST + FIXED), free: RefCell::default() }
    }
}

impl<'s> Stack<'s> {
    #[inline]
    pub(crate) fn anchor<'v>(&mut self, value: impl Into<Val<'v>>) -> Anchor {
        let anchors = &self.context.anchors;
        let reused = anchors.free.borrow_mut().pop();
        let anchor = reused.unwrap_or_else(|| Anchor(anchors.next.replace(anchors.next.get() + 1)));
        self.set_anchor(anchor, value);
        anchor
    }

    #[inline]
    pub(crate) fn set_anchor<'v>(&mut self, anchor: Anchor, value: impl Into<Val<'v>>) {
        self.reserve(0);
        // SAFETY: there is room for the temporary, and the key is not one of Lua's own.
        unsafe {
            ffi::lua_pushvalue(self.state, value.into().index);
            ffi::lua_rawseti(self.state, ffi::LUA_REGISTRYINDEX, anchor.0.into());
        }
    }

    #[inline]
    pub(crate) fn release(&mut self, anchor: Anchor) {
        self.reserve(0);
        // SAFETY: as in `set_anchor`. `false` rather than nil keeps the registry an array.
        unsafe {
            ffi::lua_pushboolean(self.state, 0);
            ffi::lua_rawseti(self.state, ffi::LUA_REGISTRYINDEX, anchor.0.into());
        }
        self.context.anchors.free.borrow_mut().push(anchor);
    }

    #[inline]
    pub(crate) fn anchored(&mut self, anchor: Anchor) -> Val<'s> {
        // SAFETY: `pushed` makes room.
        self.pushed(|state| unsafe {
            ffi::lua_rawgeti(state, ffi::LUA_REGISTRYINDEX, anchor.0.into());
        })
    }

    /// For an anchor that the runtime itself gave a table.
    #[inline]
    pub(crate) fn anchored_table(&mut self, anchor: Anchor) -> Table<'s> {
        let value = self.anchored(anchor);
        self.as_table(value).expect("this anchor holds a table")
    }
}
