//! Components by name, whether Rust or a script defined them.

use undangle::dynamic::{ComponentId, Row};
use undangle::reflect::Value;
use undangle::{Entity, Error, ErrorKind, Result, World};

use super::{check, convert, handles};
use crate::state::{Anchor, Bindings, Ready, Stack, Val};

/// Finds the component that a Lua string names.
#[inline]
pub(super) fn named(stack: &mut Stack<'_>, world: &mut World, key: Val<'_>) -> Result<ComponentId> {
    let names = &stack.bindings().component_names;
    if let Some(component) = names.get(stack, key) {
        return Ok(component);
    }
    let name = check::text(stack, key, "a component's name")?;
    let component = world.find_component(name)?;
    if world.reflected_type(component).is_none() {
        // Another extension's keys would mean nothing here.
        stack.bindings().script_components.get(world, component)?;
    }
    names.insert(stack, name, component);
    Ok(component)
}

/// Finds what scripts see of an instance, unless it is a Rust one that they have yet to be given.
#[inline(always)]
fn known_instance(bindings: &Bindings, row: Row<'_>, id: ComponentId) -> Option<Anchor> {
    match row.key(id) {
        Some(key) => Some(Anchor::from_key(key)),
        None => bindings.handles.proxy(id, row.reference(id)?),
    }
}

/// The same, or nil if the entity has none.
#[inline(always)]
pub(super) fn ready_instance(bindings: &Bindings, row: Row<'_>, id: ComponentId) -> Option<Ready> {
    match known_instance(bindings, row, id) {
        Some(known) => Some(Ready::Anchored(known)),
        None => (!row.has(id)).then_some(Ready::Nil),
    }
}

/// Pushes an entity's instance as scripts see it, or nil. The component came from [`named`].
#[inline(always)]
pub(super) fn push_instance<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    entity: Entity,
    id: ComponentId,
) -> Result<Val<'s>> {
    let Some(row) = world.row(entity) else { return Ok(stack.nil()) };
    Ok(match known_instance(stack.bindings(), row, id) {
        Some(known) => stack.anchored(known),
        None if row.has(id) => {
            handles::push_proxy(stack, world, id, world.reference_dynamic(entity, id)?)
        }
        None => stack.nil(),
    })
}

/// Makes the error for a living entity that lacks a component.
#[cold]
pub(super) fn missing(world: &World, entity: Entity, component: ComponentId) -> Error {
    let (who, what) = (world.describe(entity), world.component_name(component));
    Error::new(ErrorKind::Missing, format_args!("{who} has no {what}"))
}

/// Copies an entity's instance of a script's component, for the host.
pub(crate) fn read(stack: &mut Stack<'_>, world: &World, of: Entity, name: &str) -> Result<Value> {
    let all = &stack.bindings().script_components;
    let unknown = || Error::unknown_name("script component", name, all.by_name.borrow().keys());
    let component = all.named(name).ok_or_else(unknown)?.component;
    world.ensure_alive(of)?;
    let key = world.key(of, component).ok_or_else(|| missing(world, of, component))?;
    let table = stack.anchored(Anchor::from_key(key));
    convert::to_value(stack, world, table).map_err(|error| error.in_field(name))
}
