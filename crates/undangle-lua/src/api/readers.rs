//! What has happened since a system last asked: events, removals and changes of resources.

use undangle::{Entity, Result, World};

use super::callback::push_payload;
use super::handles::push_scope;
use super::members::world_method;
use super::{check, components};
use crate::state::{Returns, Stack};

pub(super) fn install(stack: &mut Stack<'_>) {
    world_method::<1>(stack, "read_events", read_events);
    world_method::<1>(stack, "read_removed", read_removed);
    world_method::<1>(stack, "is_resource_changed", |stack, world| {
        let resource = components::named(stack, world, stack.arg(2))?;
        Ok(world.is_resource_changed_dynamic(resource))
    });
}

/// Whether scripts may take what waits for the game. They may not where what they do is undone.
fn may_read(stack: &Stack<'_>, world: &World) -> Result<bool> {
    stack.bindings().ensure_not_migrating()?;
    stack.ensure_room_in(world)?;
    Ok(!stack.bindings().mode.get().is_undone())
}

/// `world:read_events(name)` returns an array of tables, each with a `source` and `data`.
fn read_events(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let name = check::text(stack, 2, "an event's name")?;
    let unread = if may_read(stack, world)? { world.read_events_dynamic(name) } else { Vec::new() };
    let events = stack.table(unread.len(), 0);
    for (index, (source, data)) in (1..).zip(unread) {
        stack.scope(|stack| {
            let (event, source) = (stack.table(0, 2), push_scope(stack, world, source));
            let data = push_payload(stack, world, &*data)?;
            stack.set_field(event, "source", source);
            stack.set_field(event, "data", data);
            stack.set_element(events, index, event);
            stack.enforce_memory_limit()
        })?;
    }
    Ok(stack.give(events))
}

/// `world:read_removed(name)` returns an array of the entities that have lost that component.
fn read_removed(stack: &mut Stack<'_>, world: &mut World) -> Result<Vec<Entity>> {
    let component = components::named(stack, world, stack.arg(2))?;
    Ok(if may_read(stack, world)? { world.read_removed_dynamic(component) } else { Vec::new() })
}
