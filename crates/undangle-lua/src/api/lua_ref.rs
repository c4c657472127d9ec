//! Lua values that Rust holds.

use std::sync::Weak;

use undangle::{Error, Result, World};

use crate::state::{Anchor, Stack, Table, Val, Vm};

/// A Lua value that stays alive until this is dropped. The VM does not: it is its world's.
pub(super) struct LuaRef {
    vm: Weak<Vm>,
    anchor: Anchor,
}

impl LuaRef {
    #[inline]
    pub(super) fn new<'v>(stack: &mut Stack<'_>, value: impl Into<Val<'v>>) -> Self {
        Self { vm: stack.bindings().connection().vm.clone(), anchor: stack.anchor(value) }
    }

    /// Holds a new, empty table.
    pub(super) fn to_new_table(stack: &mut Stack<'_>) -> Self {
        stack.scope(|stack| {
            let table = stack.table(0, 0);
            Self::new(stack, table)
        })
    }

    #[inline]
    pub(super) fn push<'s>(&self, stack: &mut Stack<'s>) -> Val<'s> {
        stack.anchored(self.anchor)
    }

    /// Pushes a value that the runtime itself made of a table.
    #[inline]
    pub(super) fn push_table<'s>(&self, stack: &mut Stack<'s>) -> Table<'s> {
        stack.anchored_table(self.anchor)
    }

    /// Holds another value from now on.
    pub(super) fn set(&self, stack: &mut Stack<'_>, value: Val<'_>) {
        stack.set_anchor(self.anchor, value);
    }

    /// Whether it is a value of these scripts. One world can have several, and an anchor means
    /// something in only one.
    #[inline]
    pub(super) fn is_of(&self, stack: &Stack<'_>) -> bool {
        self.vm.ptr_eq(&stack.bindings().connection().vm)
    }

    /// Runs `work`, which calls no script, in its VM. That may have ended with its world.
    pub(super) fn access<R: Send>(
        &self,
        work: impl FnOnce(&mut Stack<'_>) -> R + Send,
    ) -> Option<R> {
        self.vm.upgrade().map(|vm| vm.access(work))
    }

    /// Runs `work`, which may call scripts, in its VM.
    #[inline]
    pub(super) fn enter<R: Send>(
        &self,
        world: &mut World,
        work: impl FnOnce(&mut Stack<'_>, &mut World) -> Result<R> + Send,
    ) -> Result<R> {
        self.vm.upgrade().ok_or_else(scripts_have_ended)?.enter(world, work)
    }
}

impl Drop for LuaRef {
    fn drop(&mut self) {
        self.access(|stack| stack.release(self.anchor));
    }
}

#[cold]
pub(super) fn scripts_have_ended() -> Error {
    Error::invalid("these scripts have ended with their world")
}
