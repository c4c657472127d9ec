//! Reading the rest of the world from inside a loop.

use std::any::TypeId;
use std::fmt;
use std::ops::Index;

use super::Terms;
use super::terms::writes;
use crate::storage::{Location, TypeInfo};
use crate::{Component, Entity, Error, ErrorKind, Ref, Relation, Result, World};

/// The world as a loop's body may read it: everything but what the loop has lent mutably.
/// See [`Query::for_each_with`](crate::Query::for_each_with).
pub struct Others<'w> {
    /// Never handed out: it would reach the rows that are lent.
    world: &'w World,
    /// The one row that is lent, or `None` if other threads have rows too.
    current: Option<Location>,
    is_written: fn(TypeId) -> bool,
}

impl<'w> Others<'w> {
    #[inline(always)]
    pub(super) fn new<Q: Terms>(world: &'w World, current: Option<Location>) -> Self {
        Self { world, current, is_written: writes::<Q> }
    }

    /// As [`World::get`].
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<&T> {
        self.refuse_if_lent::<T>(entity)?;
        self.world.get(entity)
    }

    /// As [`World::try_get`]. It is `None` also for a component that the loop has lent.
    #[inline]
    pub fn try_get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.instance(entity, None)
    }

    /// As [`World::resolve`].
    #[inline]
    pub fn resolve<T: Component>(&self, reference: Ref<T>) -> Result<&T> {
        self.refuse_if_lent::<T>(reference.entity())?;
        self.world.resolve(reference)
    }

    /// As [`World::try_resolve`]. It is `None` also for a component that the loop has lent.
    #[inline]
    pub fn try_resolve<T: Component>(&self, reference: Ref<T>) -> Option<&T> {
        self.instance(reference.entity, Some(reference.epoch))
    }

    /// As [`World::reference`].
    #[inline]
    pub fn reference<T: Component>(&self, entity: Entity) -> Result<Ref<T>> {
        self.world.reference(entity)
    }

    /// As [`World::is_alive`].
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.world.is_alive(entity)
    }

    /// As [`World::has`].
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.world.has::<T>(entity)
    }

    /// As [`World::name`].
    pub fn name(&self, entity: Entity) -> Result<Option<&str>> {
        self.world.name(entity)
    }

    /// As [`World::parent`].
    pub fn parent(&self, entity: Entity) -> Result<Option<Entity>> {
        self.world.parent(entity)
    }

    /// As [`World::children`].
    pub fn children(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.world.children(entity)
    }

    /// As [`World::links`].
    pub fn links(
        &self,
        source: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        self.world.links(source, relation)
    }

    /// As [`World::linked_by`].
    pub fn linked_by(
        &self,
        target: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        self.world.linked_by(target, relation)
    }

    /// As [`World::resource`].
    #[inline]
    pub fn resource<R: Component>(&self) -> Result<&R> {
        self.world.resource()
    }

    /// The slot comes first, since a dead handle is the likeliest miss and the least predictable.
    #[inline(always)]
    pub(super) fn instance<T: Component>(&self, entity: Entity, epoch: Option<u32>) -> Option<&T> {
        if !self.world.is_alive(entity) || self.is_lent::<T>(entity) {
            return None;
        }
        self.world.storage.get(entity, epoch)
    }

    #[inline(always)]
    fn is_lent<T: Component>(&self, entity: Entity) -> bool {
        (self.is_written)(TypeId::of::<T>())
            && (self.current.is_none() || self.current == self.world.storage.slots().locate(entity))
    }

    #[inline(always)]
    fn refuse_if_lent<T: Component>(&self, entity: Entity) -> Result<()> {
        if self.is_lent::<T>(entity) { Err(self.lent(TypeInfo::of::<T>(), entity)) } else { Ok(()) }
    }

    #[cold]
    fn lent(&self, info: &TypeInfo, entity: Entity) -> Error {
        let reason = match self.current {
            Some(_) => "this loop has lent it mutably; use the loop's own item",
            None => "a parallel loop writes that type; copy it first, or use `for_each_with`",
        };
        Error::new(ErrorKind::Aliased, reason)
            .about(entity)
            .context(format_args!("cannot read {info} of {}", self.world.describe(entity)))
    }
}

impl<T: Component> Index<Ref<T>> for Others<'_> {
    type Output = T;

    /// Panics with the reason where [`Others::resolve`] fails.
    #[inline]
    #[track_caller]
    fn index(&self, reference: Ref<T>) -> &T {
        crate::error::or_panic(self.resolve(reference))
    }
}

impl fmt::Debug for Others<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Others").finish_non_exhaustive()
    }
}
