//! The Lua objects that scripts have been given for living entities and their Rust components.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;
use undangle::Entity;
use undangle::dynamic::{AnyRef, ComponentId};
use undangle_lua_vm::Anchor;

#[derive(Default)]
pub(crate) struct HandleCache {
    pub(crate) by_slot: RefCell<Vec<Option<(Entity, Anchor)>>>,
    /// By slot, for the entity that `by_slot` names. Apart, since many have none.
    pub(crate) proxies: RefCell<Vec<SmallVec<[Proxy; 2]>>>,
    /// How many elements of the array `UNINDEXED_HANDLES` are in use, and how many may be.
    pub(crate) unindexed_len: Cell<i64>,
    pub(crate) unindexed_capacity: Cell<i64>,
    /// How many handles have ever become weak.
    pub(crate) weak_total: Cell<u64>,
}

/// The object for the latest instance of a component that a script has seen on an entity.
pub(crate) struct Proxy {
    pub(crate) component: ComponentId,
    pub(crate) instance: u32,
    pub(crate) object: Anchor,
}

impl HandleCache {
    /// Finds the handle of a living entity, if scripts have been given it.
    #[inline]
    pub(crate) fn handle(&self, entity: Entity) -> Option<Anchor> {
        let (cached, handle) = (*self.by_slot.borrow().get(entity.index())?)?;
        (cached == entity).then_some(handle)
    }

    /// Finds the object of an instance that is there now, if scripts have been given it.
    #[inline(always)]
    pub(crate) fn proxy(&self, component: ComponentId, instance: AnyRef) -> Option<Anchor> {
        let by_slot = self.proxies.borrow();
        let proxies = by_slot.get(instance.entity().index())?;
        let proxy = proxies.iter().find(|proxy| proxy.component == component)?;
        (proxy.instance == instance.number()).then_some(proxy.object)
    }
}

/// Returns an entity's element of a list by slot, which grows as needed.
#[inline]
pub(crate) fn slot_of<T: Default>(by_slot: &mut Vec<T>, entity: Entity) -> &mut T {
    if by_slot.len() <= entity.index() {
        by_slot.resize_with(entity.index() + 1, T::default);
    }
    &mut by_slot[entity.index()]
}
