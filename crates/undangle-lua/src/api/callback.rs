//! Lua values that the world holds, and calling back into scripts.

use std::sync::Arc;

use undangle::reflect::Value;
use undangle::{Error, Payload, Result, World};

use super::{check, convert};
use crate::state::{Anchor, Stack, Table, Val, Vm};

/// A Lua value that stays alive until this is dropped.
pub(super) struct LuaRef {
    pub(super) vm: Arc<Vm>,
    anchor: Anchor,
}

impl LuaRef {
    #[inline]
    pub(super) fn new<'v>(stack: &mut Stack<'_>, value: impl Into<Val<'v>>) -> Self {
        let vm = stack.bindings().connection().vm.upgrade().expect("the VM is running");
        Self { vm, anchor: stack.anchor(value) }
    }

    #[inline]
    pub(super) fn push<'s>(&self, stack: &mut Stack<'s>) -> Val<'s> {
        stack.anchored(self.anchor)
    }

    /// Pushes a value that the runtime itself made of a table.
    pub(super) fn push_table<'s>(&self, stack: &mut Stack<'s>) -> Table<'s> {
        stack.anchored_table(self.anchor)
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
            let is_nested = stack.is_nested();
            // A stop is reported once: the budget's by the outermost script, which it ends too, and
            // strict mode's by the innermost, which has caused it.
            if stack.is_stopped_quietly() || is_nested && stack.check_interrupt().is_err() {
                return Ok(());
            }
            if is_nested && world.is_strict() {
                stack.stop_quietly(Error::other("stopped at the first error, in strict mode"));
            }
            Err(error)
        })
    }
}

impl Drop for LuaRef {
    fn drop(&mut self) {
        self.vm.access(|stack| stack.release(self.anchor));
    }
}

/// A script's data for a timer or an event. Scripts get that very value; Rust gets a copy.
pub(super) struct ScriptPayload(Option<LuaRef>);

impl ScriptPayload {
    pub(super) fn new(stack: &mut Stack<'_>, value: Val<'_>) -> Self {
        Self((!check::is_nil_or_none(stack, value)).then(|| LuaRef::new(stack, value)))
    }

    /// Pushes the very value, if `data` is one of these scripts'.
    pub(super) fn push_own<'s>(stack: &mut Stack<'s>, data: &dyn Payload) -> Option<Val<'s>> {
        let Self(Some(data)) = data.downcast_ref()? else { return Some(stack.nil()) };
        // One world can have several `Scripts`, and an anchor means something in only one.
        let is_own = Arc::as_ptr(&data.vm) == stack.bindings().connection().vm.as_ptr();
        is_own.then(|| data.push(stack))
    }
}

impl Payload for ScriptPayload {
    fn to_value(&self, world: &World) -> Result<Value> {
        let Some(data) = &self.0 else { return Ok(Value::Nil) };
        data.vm.access(|stack| {
            let value = data.push(stack);
            convert::to_value(stack, world, value)
        })
    }
}

/// Pushes the data of a timer or an event, whoever has given it.
pub(super) fn push_payload<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    data: &dyn Payload,
) -> Result<Val<'s>> {
    if let Some(value) = data.downcast_ref() {
        return convert::push_value(stack, world, value);
    }
    let own = ScriptPayload::push_own(stack, data);
    own.map_or_else(|| convert::push_value(stack, world, &data.to_value(world)?), Ok)
}
