//! One Lua object for each entity, and for each instance of a Rust component.
//!
//! Invariant: an entity has at most one handle. While it lives, the handle is anchored here; when
//! it is not alive, the handle is among the [`Absent`] ones.

use std::cell::RefCell;

use smallvec::SmallVec;
use undangle::dynamic::{AnyRef, ComponentId};
use undangle::{Entity, Result, World};

use super::absent::Absent;
use crate::raw::{Anchor, Returns, Stack, Table, Val};

#[derive(Default)]
pub(super) struct Handles {
    by_slot: RefCell<Vec<Option<(Entity, Anchor)>>>,
    /// By slot, for the entity that `by_slot` names. Apart, since many have none.
    proxies: RefCell<Vec<SmallVec<[Proxy; 2]>>>,
    absent: Absent,
}

/// The object for the latest instance of a component that a script has seen on an entity.
#[derive(Clone, Copy)]
struct Proxy {
    component: ComponentId,
    instance: u32,
    object: Anchor,
}

impl Handles {
    #[inline(always)]
    fn handle(&self, entity: Entity) -> Option<Anchor> {
        let (cached, handle) = (*self.by_slot.borrow().get(entity.index())?)?;
        (cached == entity).then_some(handle)
    }

    #[inline(always)]
    fn proxy(&self, living: Entity, component: ComponentId) -> Option<Proxy> {
        let proxies = self.proxies.borrow();
        proxies.get(living.index())?.iter().find(|proxy| proxy.component == component).copied()
    }
}

/// The handle of a living entity that scripts have been given.
#[inline(always)]
pub(super) fn known_handle(stack: &Stack<'_>, entity: Entity) -> Option<Anchor> {
    stack.bindings().handles.handle(entity)
}

#[inline(always)]
pub(super) fn push_handle<'s>(stack: &mut Stack<'s>, world: &World, entity: Entity) -> Val<'s> {
    match known_handle(stack, entity) {
        Some(handle) => stack.anchored(handle),
        None => push_uncached(stack, world, entity),
    }
}

#[inline(never)]
fn push_uncached<'s>(stack: &mut Stack<'s>, world: &World, entity: Entity) -> Val<'s> {
    let handle = stack.build(|stack| {
        let absent = &stack.bindings().handles.absent;
        let known = absent.find(stack, entity);
        let is_new = stack.is_nil(known);
        let handle = if is_new { stack.object(entity) } else { known };
        if world.is_alive(entity) {
            cache_handle(stack, entity, handle);
        } else if is_new {
            absent.add(stack, handle);
        }
        Ok(handle)
    });
    handle.expect("making a handle cannot fail")
}

/// Runs `spawn`, which makes an entity under a new id, and pushes its handle. That can be among the
/// absent ones only if one has joined them meanwhile, so a search is nearly always spared.
#[inline]
pub(super) fn push_newborn<'s>(
    stack: &mut Stack<'s>,
    world: &mut World,
    spawn: impl FnOnce(&mut World) -> Result<Entity>,
) -> Result<Val<'s>> {
    let handles = &stack.bindings().handles;
    let (absent, entity) = (handles.absent.ever_added(), spawn(world)?);
    let is_unseen = handles.absent.ever_added() == absent && handles.handle(entity).is_none();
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

#[inline]
fn slot_of<T: Default>(by_slot: &mut Vec<T>, entity: Entity) -> &mut T {
    if by_slot.len() <= entity.index() {
        by_slot.resize_with(entity.index() + 1, T::default);
    }
    &mut by_slot[entity.index()]
}

/// A new array of handles.
pub(super) fn push_handles<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    entities: impl IntoIterator<Item = Entity>,
) -> Table<'s> {
    let entities = entities.into_iter();
    let array = stack.table(entities.size_hint().0, 0);
    for (index, entity) in (1..).zip(entities) {
        stack.scope(|stack| {
            let handle = push_handle(stack, world, entity);
            stack.set_element(array, index, handle);
        });
    }
    array
}

pub(super) fn give_handles(
    stack: &mut Stack<'_>,
    world: &World,
    entities: impl IntoIterator<Item = Entity>,
) -> Returns {
    let array = push_handles(stack, world, entities);
    stack.give(array)
}

/// The object that scripts have been given for an instance that is there now, if any.
#[inline(always)]
pub(super) fn current_proxy(
    stack: &Stack<'_>,
    component: ComponentId,
    reference: AnyRef,
) -> Option<Anchor> {
    let proxy = stack.bindings().handles.proxy(reference.entity(), component)?;
    (proxy.instance == reference.number()).then_some(proxy.object)
}

/// The object for an instance that `entity` has now.
pub(super) fn push_proxy<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    entity: Entity,
    component: ComponentId,
) -> Result<Val<'s>> {
    let reference = world.reference_dynamic(entity, component)?;
    Ok(match current_proxy(stack, component, reference) {
        Some(object) => stack.anchored(object),
        None => {
            let object = stack.object(reference);
            cache_proxy(stack, world, component, reference, object);
            object
        }
    })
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

/// The object for a reference, which may be stale. Stale ones are equal, but not the same object.
pub(super) fn push_reference<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    reference: AnyRef,
) -> Result<Val<'s>> {
    match current_component(world, reference) {
        Some(component) => push_proxy(stack, world, reference.entity(), component),
        None => Ok(stack.object(reference)),
    }
}

/// The component of a reference that is not stale.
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
pub(super) fn let_go(stack: &mut Stack<'_>, entity: Entity) {
    let Handles { by_slot, proxies, absent } = &stack.bindings().handles;
    let cached = by_slot.borrow_mut().get_mut(entity.index()).and_then(Option::take);
    let Some((_, handle)) = cached else { return };
    let object = stack.anchored(handle);
    absent.add(stack, object);
    stack.release(handle);
    if let Some(proxies) = proxies.borrow_mut().get_mut(entity.index()) {
        while let Some(proxy) = proxies.pop() {
            stack.release(proxy.object);
        }
    }
}
