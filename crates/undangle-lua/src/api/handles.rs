//! One Lua object for each entity, and for each instance of a Rust component.
//!
//! Invariant: an entity has at most one handle. While it lives, the handle is anchored here; when
//! it is not alive, the handle is among the [`weak_handles`].

use undangle::dynamic::{AnyRef, ComponentId};
use undangle::{Entity, Result, Scope, World};

use super::{tables, weak_handles};
use crate::state::handle_cache::{HandleCache, Proxy, slot_of};
use crate::state::{Stack, Table, Val, WORLD};

/// Pushes the `world` object, or an entity's handle.
#[inline]
pub(super) fn push_scope<'s>(stack: &mut Stack<'s>, world: &World, scope: Scope) -> Val<'s> {
    match scope {
        Scope::World => stack.anchored(WORLD),
        Scope::Entity(entity) => push_handle(stack, world, entity),
    }
}

#[inline(always)]
pub(super) fn push_handle<'s>(stack: &mut Stack<'s>, world: &World, entity: Entity) -> Val<'s> {
    match stack.bindings().handles.handle(entity) {
        Some(handle) => stack.anchored(handle),
        None => push_uncached(stack, world, entity),
    }
}

#[inline(never)]
fn push_uncached<'s>(stack: &mut Stack<'s>, world: &World, entity: Entity) -> Val<'s> {
    let handle = stack.build(|stack| {
        let known = weak_handles::find(stack, entity);
        let is_new = stack.is_nil(known);
        let handle = if is_new { stack.object(entity) } else { known };
        if world.is_alive(entity) {
            cache_handle(stack, entity, handle);
        } else if is_new {
            weak_handles::add(stack, handle);
        }
        Ok(handle)
    });
    handle.expect("making a handle cannot fail")
}

/// Runs `spawn`, which makes an entity under a new id, and pushes its handle. That can be among the
/// weak ones only if one has joined them meanwhile, so a search is nearly always spared.
#[inline]
pub(super) fn push_spawned<'s>(
    stack: &mut Stack<'s>,
    world: &mut World,
    spawn: impl FnOnce(&mut World) -> Result<Entity>,
) -> Result<Val<'s>> {
    let handles = &stack.bindings().handles;
    let (weak_total, entity) = (handles.weak_total.get(), spawn(world)?);
    let is_unseen = handles.weak_total.get() == weak_total && handles.handle(entity).is_none();
    if !(is_unseen && world.is_alive(entity)) {
        return Ok(push_handle(stack, world, entity));
    }
    let handle = stack.object(entity);
    cache_handle(stack, entity, handle);
    Ok(handle)
}

#[inline]
fn cache_handle(stack: &mut Stack<'_>, living: Entity, handle: Val<'_>) {
    let handle = stack.anchor(handle);
    let mut by_slot = stack.bindings().handles.by_slot.borrow_mut();
    let earlier = slot_of(&mut by_slot, living).replace((living, handle));
    debug_assert!(earlier.is_none(), "the death of the slot's last entity has gone untold");
}

/// Pushes a new array of handles.
pub(super) fn push_array<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    entities: impl IntoIterator<Item = Entity>,
) -> Table<'s> {
    tables::push_array(stack, entities, |stack, entity| push_handle(stack, world, entity))
}

/// Pushes the object for an instance that is there now.
pub(super) fn push_proxy<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    component: ComponentId,
    reference: AnyRef,
) -> Val<'s> {
    if let Some(known) = stack.bindings().handles.proxy(component, reference) {
        return stack.anchored(known);
    }
    let object = stack.object(reference);
    cache_proxy(stack, world, component, reference, object);
    object
}

#[inline(never)]
fn cache_proxy(
    stack: &mut Stack<'_>,
    world: &World,
    component: ComponentId,
    reference: AnyRef,
    object: Val<'_>,
) {
    let entity = reference.entity();
    stack.scope(|stack| _ = push_handle(stack, world, entity));
    let proxy = Proxy { component, instance: reference.number(), object: stack.anchor(object) };

    let mut by_slot = stack.bindings().handles.proxies.borrow_mut();
    let proxies = slot_of(&mut by_slot, entity);
    match proxies.iter_mut().find(|earlier| earlier.component == component) {
        Some(earlier) => stack.release(std::mem::replace(earlier, proxy).object),
        None => proxies.push(proxy),
    }
}

/// Pushes the object for a reference. Stale ones are equal, but not the same object.
pub(super) fn push_reference<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    instance: AnyRef,
) -> Val<'s> {
    match current_component(world, instance) {
        Some(component) => push_proxy(stack, world, component, instance),
        None => stack.object(instance),
    }
}

/// Returns the component of a reference, unless that is stale.
fn current_component(world: &World, reference: AnyRef) -> Option<ComponentId> {
    let entity = reference.entity();
    world.component_of_reference(reference).filter(|&component| {
        world.has_dynamic(entity, component)
            && world.reference_dynamic(entity, component).is_ok_and(|now| now == reference)
    })
}

/// Makes `object` the one for its instance, which a restore has just brought.
pub(super) fn adopt_proxy(stack: &mut Stack<'_>, world: &World, object: Val<'_>) {
    if let Some(reference) = stack.as_object::<AnyRef>(object)
        && let Some(component) = current_component(world, reference)
    {
        cache_proxy(stack, world, component, reference, object);
    }
}

/// Stops keeping the objects of an entity that has died.
pub(super) fn release(stack: &mut Stack<'_>, entity: Entity) {
    let HandleCache { by_slot, proxies, .. } = &stack.bindings().handles;
    let cached = by_slot.borrow_mut().get_mut(entity.index()).and_then(Option::take);
    let Some((_, handle)) = cached else { return };
    let object = stack.anchored(handle);
    weak_handles::add(stack, object);
    stack.release(handle);
    if let Some(proxies) = proxies.borrow_mut().get_mut(entity.index()) {
        while let Some(proxy) = proxies.pop() {
            stack.release(proxy.object);
        }
    }
}
