//! Callbacks that are an extension's values, such as a script's functions and coroutines. Unlike
//! closures they can be looked into, so they are part of the game's state.

use undangle_storage::{ComponentId, Entity, Error, Result};

use super::{Call, Payload, Wait, Wake};
use crate::callbacks::Cause;
use crate::scope::Scope;
use crate::world::World;

/// A [`Payload`] that can be run. The world calls only the methods that fit what it was given for.
pub trait Script {
    /// Runs it for a timer or a listener.
    fn call(&self, world: &mut World, call: Call<'_>) -> Result<()>;

    /// Runs it as a hook.
    fn call_as_hook(
        &self,
        world: &mut World,
        entity: Entity,
        component: ComponentId,
        cause: Cause,
    ) -> Result<()>;

    /// Runs it as a task, up to its next wait. [`Wake::Start`] starts it, or starts it over.
    fn resume(&self, world: &mut World, owner: Scope, wake: Wake<'_>) -> Result<Wait>;

    /// Cleans up after a task that has been ended in a wait, at the end of the call that has ended
    /// it. One that a restore or a rollback discards is not told.
    fn close(&self, world: &mut World) -> Result<()>;
}

/// A payload as something to run. That of a save may be from an extension that is not here.
#[inline]
pub(super) fn script_of(payload: &dyn Payload) -> Result<&dyn Script> {
    payload
        .as_script()
        .ok_or_else(|| Error::invalid("it is a script's, and those scripts are not here"))
}
