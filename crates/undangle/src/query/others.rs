//! Reading the rest of the world from inside a loop.

use std::fmt;
use std::ops::Index;

use undangle_storage::{
    Component, Descriptor, Entity, Error, ErrorKind, Ref, Result, Unlent, or_panic,
};

use crate::metadata::{EntityLookup, Metadata};
use crate::ties::Relation;

/// The world as a loop's body may read it: everything but what the loop has lent mutably.
/// See [`Query::for_each_with`](crate::Query::for_each_with).
pub struct Others<'w> {
    pub(super) unlent: Unlent<'w>,
    pub(super) meta: &'w Metadata,
}

impl<'w> Others<'w> {
    #[inline]
    fn lookup(&self) -> EntityLookup<'w> {
        EntityLookup { directory: self.unlent.directory(), meta: self.meta }
    }

    /// As [`World::get`](crate::World::get).
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<&T> {
        self.try_get(entity).ok_or_else(|| {
            self.refusal::<T>(entity).unwrap_or_else(|| {
                self.lookup().cannot_reach("get", entity, &[Descriptor::of::<T>()])
            })
        })
    }

    /// As [`World::try_get`](crate::World::try_get). It is `None` also for a component that the
    /// loop has lent.
    #[inline]
    pub fn try_get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.unlent.get(entity)
    }

    /// As [`World::resolve`](crate::World::resolve).
    #[inline]
    pub fn resolve<T: Component>(&self, reference: Ref<T>) -> Result<&T> {
        self.try_resolve(reference).ok_or_else(|| {
            self.refusal::<T>(reference.entity())
                .unwrap_or_else(|| self.lookup().explain_stale(reference.into()))
        })
    }

    /// As [`World::try_resolve`](crate::World::try_resolve). It is `None` also for a component that
    /// the loop has lent.
    #[inline]
    pub fn try_resolve<T: Component>(&self, reference: Ref<T>) -> Option<&T> {
        self.unlent.get(reference)
    }

    /// As [`World::reference`](crate::World::reference).
    #[inline]
    pub fn reference<T: Component>(&self, entity: Entity) -> Result<Ref<T>> {
        self.lookup().reference(entity)
    }

    /// As [`World::is_alive`](crate::World::is_alive).
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.lookup().is_alive(entity)
    }

    /// As [`World::has`](crate::World::has).
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.lookup().has(entity, Descriptor::of::<T>())
    }

    /// As [`World::name`](crate::World::name).
    pub fn name(&self, entity: Entity) -> Result<Option<&str>> {
        self.lookup().name(entity)
    }

    /// As [`World::parent`](crate::World::parent).
    pub fn parent(&self, entity: Entity) -> Result<Option<Entity>> {
        self.lookup().parent(entity)
    }

    /// As [`World::children`](crate::World::children).
    pub fn children(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.lookup().children(entity)
    }

    /// As [`World::links`](crate::World::links).
    pub fn links(
        &self,
        source: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        self.lookup().links(source, relation)
    }

    /// As [`World::linked_by`](crate::World::linked_by).
    pub fn linked_by(
        &self,
        target: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        self.lookup().linked_by(target, relation)
    }

    /// As [`World::resource`](crate::World::resource).
    #[inline]
    pub fn resource<R: Component>(&self) -> Result<&R> {
        self.meta.resources.get()
    }

    /// The error for reading an entity's `T`, if the loop has lent that.
    #[cold]
    fn refusal<T: Component>(&self, entity: Entity) -> Option<Error> {
        let reason = match self.unlent.is_parallel() {
            false => "this loop has lent it mutably; use the loop's own item",
            true => "a parallel loop writes that type; copy it first, or use `for_each_with`",
        };
        self.unlent.is_lent::<T>(entity).then(|| {
            let attempt = format!(
                "cannot read {} of {}",
                Descriptor::of::<T>(),
                self.lookup().describe(entity)
            );
            Error::new(ErrorKind::Aliased, reason).about(entity).context(attempt)
        })
    }
}

impl<T: Component> Index<Ref<T>> for Others<'_> {
    type Output = T;

    /// Panics with the reason where [`Others::resolve`] fails.
    #[inline]
    #[track_caller]
    fn index(&self, reference: Ref<T>) -> &T {
        or_panic(self.resolve(reference))
    }
}

impl fmt::Debug for Others<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Others").finish_non_exhaustive()
    }
}
