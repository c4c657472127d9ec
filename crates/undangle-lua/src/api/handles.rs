//! One Lua object for each entity, and for each instance of a Rust component.
//!
//! Invariant: an entity has at most one handle. While it lives, the handle is anchored here; when
//! it is not alive, the handle is in a weak table, and lasts only while a script mentions it.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;
use undangle::dynamic::{AnyRef, ComponentId};
use undangle::{Entity, Result, World};

use super::bindings::ABSENT_HANDLES;
use crate::raw::{Anchor, Returns, Stack, Table, Val};

#[derive(Default)]
pub(super) struct Handles {
    by_slot: RefCell<Vec<Option<Cached>>>,
    /// How many have ever been put in the weak table.
    made_weak: Cell<u64>,
}

struct Cached {
    entity: Entity,
    handle: Anchor,
    proxies: SmallVec<[Proxy; 2]>,
}

/// The object for the latest instance of a component that a script has seen on an entity.
#[derive(Clone, Copy)]
struct Proxy {
    component: ComponentId,
    instance: u32,
    object: Anchor,
}

impl Cached {
    #[inline(always)]
    fn proxy(&self, component: ComponentId) -> Option<Proxy> {
        self.proxies.iter().find(|proxy| proxy.component == component).copied()
    }
}

impl Handles {
    #[inline(always)]
    fn find<R>(&self, entity: Entity, read: impl FnOnce(&Cached) -> Option<R>) -> Option<R> {
        self.by_slot
            .borrow()
            .get(entity.index())?
            .as_ref()
            .filter(|it| it.entity == entity)
            .and_then(read)
    }
}

#[inline(always)]
pub(super) fn push_handle<'s>(stack: &mut Stack<'s>, world: &World, entity: Entity) -> Val<'s> {
    match stack.bindings().handles.find(entity, |cached| Some(cached.handle)) {
        Some(handle) => stack.anchored(handle),
        None => push_uncached(stack, world, entity),
    }
}

#[inline(never)]
fn push_uncached<'s>(stack: &mut Stack<'s>, world: &World, entity: Entity) -> Val<'s> {
    let handle = stack.build(|stack| {
        let absent = stack.anchored_table(ABSENT_HANDLES);
        let known = stack.get_element(absent, weak_key(entity));
        let handle = if stack.is_nil(known) { stack.object(entity) } else { known };
        match world.is_alive(entity) {
            true => cache_handle(stack, entity, handle),
            false => make_weak(stack, entity, handle),
        }
        Ok(handle)
    });
    handle.expect("making a handle cannot fail")
}

/// Runs `spawn`, which makes an entity under a new id, and pushes its handle. That can be in the weak
/// table only if one has been put there meanwhile, so a search is nearly always spared.
#[inline]
pub(super) fn push_newborn<'s>(
    stack: &mut Stack<'s>,
    world: &mut World,
    spawn: impl FnOnce(&mut World) -> Result<Entity>,
) -> Result<Val<'s>> {
    let handles = &stack.bindings().handles;
    let (made_weak, entity) = (handles.made_weak.get(), spawn(world)?);
    let is_unseen =
        handles.made_weak.get() == made_weak && handles.find(entity, |_| Some(())).is_none();
    if !(is_unseen && world.is_alive(entity)) {
        return Ok(push_handle(stack, world, entity));
    }
    let handle = stack.object(entity);
    cache_handle(stack, entity, handle);
    Ok(handle)
}

fn make_weak(stack: &mut Stack<'_>, absent: Entity, handle: Val<'_>) {
    let table = stack.anchored_table(ABSENT_HANDLES);
    stack.set_element(table, weak_key(absent), handle);
    stack.bindings().handles.made_weak.update(|count| count + 1);
}

#[inline]
fn cache_handle(stack: &mut Stack<'_>, living: Entity, handle: Val<'_>) {
    let cached = Cached { entity: living, handle: stack.anchor(handle), proxies: SmallVec::new() };
    let mut slots = stack.bindings().handles.by_slot.borrow_mut();
    if slots.len() <= living.index() {
        slots.resize_with(living.index() + 1, || None);
    }
    slots[living.index()] = Some(cached);
}

/// Mixed, because Lua places an integer by a remainder, which handles' regular bits defeat.
fn weak_key(entity: Entity) -> i64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    entity.to_bits().get().wrapping_mul(ODD).rotate_left(29) as i64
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

/// The object for an instance that `entity` has now.
#[inline(always)]
pub(super) fn push_proxy<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    entity: Entity,
    component: ComponentId,
) -> Result<Val<'s>> {
    let reference = world.reference_dynamic(entity, component)?;
    let cached = stack.bindings().handles.find(entity, |cached| {
        let proxy = cached.proxy(component)?;
        (proxy.instance == reference.instance()).then_some(proxy.object)
    });
    Ok(match cached {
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
    let proxy = Proxy { component, instance: reference.instance(), object: stack.anchor(object) };

    let mut slots = stack.bindings().handles.by_slot.borrow_mut();
    let proxies = &mut slots[entity.index()].as_mut().expect("cached just above").proxies;
    match proxies.iter_mut().find(|earlier| earlier.component == component) {
        Some(earlier) => stack.release(std::mem::replace(earlier, proxy).object),
        None => proxies.push(proxy),
    }
}

/// The object that scripts have been given for one of an entity's Rust components, if any.
#[inline(always)]
pub(super) fn known_proxy(stack: &Stack<'_>, entity: Entity, id: ComponentId) -> Option<Anchor> {
    stack.bindings().handles.find(entity, |cached| Some(cached.proxy(id)?.object))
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
    world.component_of(reference).filter(|&component| {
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

/// The objects of all the Rust components that scripts have been given.
pub(super) fn known_proxies(stack: &Stack<'_>) -> Vec<Anchor> {
    let slots = stack.bindings().handles.by_slot.borrow();
    slots.iter().flatten().flat_map(|cached| &cached.proxies).map(|proxy| proxy.object).collect()
}

/// Stops keeping the objects of an entity that has died.
pub(super) fn let_go(stack: &mut Stack<'_>, entity: Entity) {
    let cached = stack
        .bindings()
        .handles
        .by_slot
        .borrow_mut()
        .get_mut(entity.index())
        .and_then(Option::take);
    let Some(Cached { handle, proxies, .. }) = cached else { return };
    let object = stack.anchored(handle);
    make_weak(stack, entity, object);
    stack.release(handle);
    proxies.into_iter().for_each(|proxy| stack.release(proxy.object));
}
