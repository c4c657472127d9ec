//! Lua values that the world holds, and calling back into scripts.

use std::sync::Arc;

use undangle::{Error, Result, World};

use crate::raw::{Anchor, Stack, Val, Vm};

/// A Lua value that stays alive until this is dropped.
pub(super) struct Kept {
    vm: Arc<Vm>,
    anchor: Anchor,
}

impl Kept {
    pub(super) fn new<'v>(stack: &mut Stack<'_>, value: impl Into<Val<'v>>) -> Self {
        Self { vm: stack.bindings().vm(), anchor: stack.anchor(value) }
    }

    #[inline]
    pub(super) fn push<'s>(&self, stack: &mut Stack<'s>) -> Val<'s> {
        stack.anchored(self.anchor)
    }

    /// Runs a callback for the world, which reports the error if there is one. `call` is given
    /// this value.
    #[inline]
    pub(super) fn call_back(
        &self,
        world: &mut World,
        call: impl for<'s> FnOnce(&mut Stack<'s>, &mut World, Val<'s>) -> Result<()> + Send,
    ) -> Result<()> {
        self.vm.enter(world, |stack, world| {
            let value = self.push(stack);
            let Err(error) = call(stack, world, value) else { return Ok(()) };
            if !stack.is_nested() {
                return Err(error);
            }
            if stack.check_interrupt().is_err() {
                // Every script is being stopped, and the outermost one will say why, once.
                return Ok(());
            }
            if world.is_strict() {
                stack.stop_scripts(Error::other("stopped at the first error, in strict mode"));
            }
            Err(error)
        })
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.vm.access(|stack| stack.release(self.anchor));
    }
}
