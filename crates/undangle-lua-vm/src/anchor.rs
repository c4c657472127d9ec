//! Keeping Lua values alive from Rust.

use undangle_lua_sys as ffi;

use crate::context::Anchor;
use crate::host::Host;
use crate::layout::{self, Raw};
use crate::{Key, Number, Returns, Stack, Table, Val};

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
        let steps = &self.context.steps;
        assert!(steps.values.try_borrow().is_ok(), "no anchor may change while steps are prepared");
        steps.cancel();
        self.context.anchors.values.borrow_mut()[anchor.0 as usize] = value;
        // SAFETY: the caller's promise, and the key is none of Lua's own.
        unsafe { ffi::set_anchor(self.state, anchor.0.into(), (&raw const value).cast()) }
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

    /// The number under a name in an anchored table. It may miss one whose name is long.
    #[inline(always)]
    pub fn number_in(&self, table: Anchor, name: Key<'_>) -> Option<Number> {
        // SAFETY: the registry keeps the table alive, and the name's lifetime keeps that.
        unsafe {
            Raw::load(layout::named_field(self.context.anchors.get(table), name.0)?).as_number()
        }
    }

    /// Replaces the number under a name in an anchored table. It does nothing where
    /// [`number_in`](Self::number_in) finds none.
    #[inline(always)]
    pub fn replace_number_in(&mut self, table: Anchor, name: Key<'_>, number: Number) {
        let table = self.context.anchors.get(table);
        // SAFETY: as above. One number takes the place of another, which changes neither the order of
        // the keys nor what the collector is to mark.
        unsafe {
            let field = layout::named_field(table, name.0);
            let Some(field) = field.filter(|&it| Raw::load(it).as_number().is_some()) else {
                return;
            };
            if layout::is_watched(table) {
                ffi::tell_of_write(self.state, table.object());
            }
            Raw::number(number).store(field);
        }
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
