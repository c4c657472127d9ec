//! Components by name, whether Rust or a script defined them.

use undangle::dynamic::{AnyRef, ComponentId, Row};
use undangle::{Entity, Error, ErrorKind, Result, World};

use super::{check, handles, script_component};
use crate::raw::{Anchor, Stack, Val};

#[inline]
pub(super) fn named(
    stack: &mut Stack<'_>,
    world: &mut World,
    name: Val<'_>,
) -> Result<ComponentId> {
    let names = &stack.bindings().component_names;
    if let Some(component) = names.get(stack, name) {
        return Ok(component);
    }
    let name = check::text(stack, name, "a component's name")?;
    let component = world.find_component(name)?;
    if world.reflected_type(component).is_none() {
        // Another extension's keys would mean nothing here.
        stack.bindings().script_components.definition(world, component)?;
    }
    names.insert(stack, name, component);
    Ok(component)
}

/// What scripts see of an instance, unless it is a Rust one that they have yet to be given.
#[inline(always)]
pub(super) fn known_instance(
    stack: &Stack<'_>,
    row: Row<'_>,
    component: ComponentId,
) -> Option<Anchor> {
    match row.key(component) {
        Some(key) => Some(Anchor::from_key(key)),
        None => handles::current_proxy(stack, component, row.reference(component)?),
    }
}

/// An entity's instance as scripts see it, if it has one. The component came from [`named`].
#[inline(always)]
pub(super) fn push_instance<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    entity: Entity,
    component: ComponentId,
) -> Result<Option<Val<'s>>> {
    let Some(row) = world.row(entity) else { return Ok(None) };
    match known_instance(stack, row, component) {
        Some(known) => Ok(Some(stack.anchored(known))),
        None if row.has(component) => {
            handles::push_proxy(stack, world, entity, component).map(Some)
        }
        None => Ok(None),
    }
}

/// As [`push_instance`], with nil for an entity that lacks it.
pub(super) fn push_instance_or_nil<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    entity: Entity,
    component: ComponentId,
) -> Result<Val<'s>> {
    Ok(push_instance(stack, world, entity, component)?.unwrap_or_else(|| stack.nil()))
}

/// The error for a living entity that lacks a component.
#[cold]
pub(super) fn missing(world: &World, entity: Entity, component: ComponentId) -> Error {
    let (who, what) = (world.describe(entity), world.component_name(component));
    Error::new(ErrorKind::Missing, format_args!("{who} has no {what}"))
}

/// The entity of a component or of a part of one; `None` if `value` is neither. It fails if the
/// instance has gone.
pub(super) fn owner(
    stack: &mut Stack<'_>,
    world: &World,
    value: Val<'_>,
) -> Result<Option<Entity>> {
    if let Some(table) = stack.as_table(value) {
        return Ok(script_component::instance_of(stack, world, table)?.map(|found| found.entity));
    }
    let Some(place) = super::as_place(stack, world, value)? else { return Ok(None) };
    place.get(world)?;
    Ok(place.reference().map(AnyRef::entity))
}
