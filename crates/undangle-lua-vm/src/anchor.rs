//! Keeping Lua values alive from Rust.

use undangle_lua_sys as ffi;

use crate::context::Anchor;
use crate::host::Host;
use crate::layout::{self, Raw};
use crate::{Returns, Stack, Table, Val};

impl<'s, H: Host> Stack<'s, H> {
    /// Keeps a value alive under a new anchor.
    #[inline]
    pub fn anchor<'v>(&mut self, value: impl Into<Val<'v>>) -> Anchor {
        let anchor = self.context.anchors.allocate();
        self.set_anchor(anchor, value);
        anchor
    }

    /// Has an anchor keep another value.
    #[inline]
    pub fn set_anchor<'v>(&mut self, anchor: Anchor, value: impl Into<Val<'v>>) {
        // SAFETY: the value is on the stack.
        unsafe { self.store(anchor, self.raw(value.into())) }
    }

    /// Lets an anchor's value go, and frees the anchor.
    #[inline]
    pub fn release(&mut self, anchor: Anchor) {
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
        // SAFETY: there is room for the temporary, and the key is none of Lua's own.
        unsafe {
            layout::push(self.state, value);
            ffi::lua_rawseti(self.state, ffi::LUA_REGISTRYINDEX, anchor.0.into());
        }
    }

    /// Pushes an anchor's value.
    #[inline]
    pub fn anchored(&mut self, anchor: Anchor) -> Val<'s> {
        // SAFETY: the registry keeps the value alive.
        unsafe { self.push_raw(self.context.anchors.get(anchor)) }
    }

    /// Returns an anchor's value.
    #[inline(always)]
    pub fn give_anchored(&mut self, anchor: Anchor) -> Returns {
        let value = self.anchored(anchor);
        self.give(value)
    }

    /// Asks the processor for the memory of an object.
    #[inline]
    pub fn prefetch(&self, anchor: Anchor) {
        layout::prefetch(self.context.anchors.get(anchor).object());
    }

    /// The same for the fields of a table, which had best have been fetched itself by now.
    #[inline]
    pub fn prefetch_fields(&self, anchor: Anchor) {
        // SAFETY: the registry keeps the value alive.
        layout::prefetch(unsafe { layout::nodes_of(self.context.anchors.get(anchor)) });
    }

    /// For an anchor that the runtime itself gave a table.
    #[inline]
    pub fn anchored_table(&mut self, anchor: Anchor) -> Table<'s> {
        let value = self.anchored(anchor);
        self.as_table(value).expect("this anchor holds a table")
    }
}
