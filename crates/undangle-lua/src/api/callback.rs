//! The scripts' values that the world holds for its callbacks, and calling back into scripts.

use undangle::dynamic::Script;
use undangle::reflect::Value;
use undangle::{Error, Payload, Result, World};

use super::lua_ref::{LuaRef, scripts_have_ended};
use super::{changes, check, convert};
use crate::state::{Stack, Val};

/// Runs a callback for the world, which reports the error if there is one. `call` is given the value.
#[inline]
pub(super) fn call_back(
    value: &LuaRef,
    world: &mut World,
    call: impl for<'s> FnOnce(&mut Stack<'s>, &mut World, Val<'s>) -> Result<()> + Send,
) -> Result<()> {
    value.enter(world, |stack, world| {
        let value = value.push(stack);
        let outcome = call(stack, world, value);
        changes::flush(stack, world);
        let Err(error) = outcome else { return Ok(()) };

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

/// A callback's function or task, or a script's data for a timer or an event. Scripts get that very
/// value; Rust gets a copy.
pub(super) struct ScriptPayload(Option<LuaRef>);

impl ScriptPayload {
    #[inline]
    pub(super) fn new<'v>(stack: &mut Stack<'_>, value: impl Into<Val<'v>>) -> Self {
        let value = value.into();
        Self((!check::is_nil_or_none(stack, value)).then(|| LuaRef::new(stack, value)))
    }

    /// Returns its value, unless that is nil.
    #[inline]
    pub(super) fn value(&self) -> Option<&LuaRef> {
        self.0.as_ref()
    }

    /// Returns the value of a payload, if that is one of these scripts' and is not nil.
    pub(super) fn own_value<'p>(stack: &Stack<'_>, payload: &'p dyn Payload) -> Option<&'p LuaRef> {
        payload.downcast_ref::<Self>()?.value().filter(|value| value.is_of(stack))
    }

    /// Pushes the very value, if `payload` is one of these scripts'.
    #[inline]
    pub(super) fn push_own<'s>(stack: &mut Stack<'s>, payload: &dyn Payload) -> Option<Val<'s>> {
        let Self(Some(value)) = payload.downcast_ref()? else { return Some(stack.nil()) };
        value.is_of(stack).then(|| value.push(stack))
    }
}

impl Payload for ScriptPayload {
    fn to_value(&self, world: &World) -> Result<Value> {
        let Some(data) = &self.0 else { return Ok(Value::Nil) };
        let copy = data.access(|stack| {
            let value = data.push(stack);
            convert::to_value(stack, world, value)
        });
        copy.ok_or_else(scripts_have_ended)?
    }

    #[inline]
    fn as_script(&self) -> Option<&dyn Script> {
        Some(self)
    }
}

/// Pushes the data of a timer or an event, whoever has given it.
pub(super) fn push_payload<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    data: &dyn Payload,
) -> Result<Val<'s>> {
    if data.downcast_ref::<()>().is_some() {
        return Ok(stack.nil());
    }
    if let Some(value) = data.downcast_ref() {
        return convert::push_value(stack, world, value);
    }
    let own = ScriptPayload::push_own(stack, data);
    own.map_or_else(|| convert::push_value(stack, world, &data.to_value(world)?), Ok)
}
