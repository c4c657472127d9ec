//! Telling the world which instances of scripts' components have been written, for `q:changed`.
//!
//! An instance is an ordinary table, so the world does not see a write. Lua notes the first one to
//! a watched table.

use undangle::World;
use undangle::dynamic::{ComponentId, DynamicQuery};

use super::instances;
use crate::state::mode::Mode;
use crate::state::{Anchor, Stack};

/// Has a component's instances watched from now on, if it is a script's.
pub(super) fn watch(stack: &mut Stack<'_>, world: &World, component: ComponentId) {
    let all = &stack.bindings().script_components;
    if all.definitions.borrow().contains_key(&component)
        && all.watched.borrow_mut().insert(component)
    {
        watch_instances(stack, world, component);
    }
}

fn watch_instances(stack: &mut Stack<'_>, world: &World, component: ComponentId) {
    for key in DynamicQuery::new()
        .with(component)
        .entities(world)
        .filter_map(|it| world.key(it, component))
    {
        watch_instance(stack, key);
    }
}

fn watch_instance(stack: &mut Stack<'_>, key: u32) {
    stack.scope(|stack| {
        let table = stack.anchored_table(Anchor::from_key(key));
        stack.watch(table);
    });
}

/// Passes on the writes so far, but for those of drawing, which are undone.
#[inline]
pub(crate) fn flush(stack: &mut Stack<'_>, world: &mut World) {
    for address in stack.take_written() {
        if stack.bindings().mode.get() == Mode::Drawing {
            return;
        }
        let instance = stack.bindings().script_components.living.borrow().get(&address).copied();
        if let Some((entity, component)) =
            instance.map(|it| (it.entity(), instances::component_of(it)))
        {
            world.mark_changed(entity, component);
            if let Some(key) = world.key(entity, component) {
                watch_instance(stack, key);
            }
        }
    }
}

/// Forgets the writes so far, which a restore or a rollback has made, and watches the instances
/// that it has brought.
pub(super) fn start_over(stack: &mut Stack<'_>, world: &World) {
    let all = &stack.bindings().script_components;
    all.watched
        .borrow_mut()
        .extend(all.definitions.borrow().keys().filter(|&&it| world.is_tracked(it)));
    stack.take_written();
    all.watched.borrow().iter().for_each(|&component| watch_instances(stack, world, component));
}
