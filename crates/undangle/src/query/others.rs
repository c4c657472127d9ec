//! Reaching the rest of the world from inside a loop.

use std::fmt;
use std::ops::{Deref, Index, IndexMut};

use undangle_storage::{
    AnyRef, Component, Descriptor, Entity, Error, Filter, ReadOnly, Ref, Refusal, Result, Terms,
    Unlent, or_panic,
};

use super::{Entities, Query};
use crate::metadata::{EntityLookup, Metadata};

/// The world as a loop's body may use it: everything but what the loop has lent. See
/// [`Query::for_each_with`] and [`Query::for_each_with_mut`]. It has the methods of [`Entities`] too.
///
/// If the query is a system's parameter, this reaches only what that names: the same components, of
/// the entities that it could match. [`Query::for_each_with`] has an example.
pub struct Others<'w> {
    unlent: Unlent<'w>,
    entities: Entities<'w>,
}

impl<'w> Others<'w> {
    #[inline(always)]
    pub(super) fn new(unlent: Unlent<'w>, meta: &'w Metadata) -> Self {
        Self { entities: Entities(EntityLookup { directory: unlent.directory(), meta }), unlent }
    }

    /// Borrows a component, or says why it cannot, as [`World::get`](crate::World::get) does.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Heals(Entity);
    /// struct Health(u32);
    /// struct Potency(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Potency(3));
    /// let knight = world.spawn((Health(4),));
    /// world.spawn((Heals(knight),));
    /// world.query::<&Heals>().for_each_with_mut(|patient, others| {
    ///     let potency = others.resource::<Potency>().unwrap().0;
    ///     if others.get::<Health>(patient.0).is_ok_and(|health| health.0 < 5) {
    ///         others.get_mut::<Health>(patient.0).unwrap().0 += potency;
    ///     }
    /// });
    /// assert_eq!(world.get::<Health>(knight)?.0, 7);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline(always)]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<&T> {
        self.try_get(entity).ok_or_else(|| self.explain::<T>(entity, None, false))
    }

    /// Borrows a component if it can, as [`World::try_get`](crate::World::try_get) does. It is
    /// `None` also for a component that the loop has lent. [`Query::for_each_with`] has an example.
    #[inline(always)]
    pub fn try_get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.unlent.get(entity, None)
    }

    /// Works like [`World::get_mut`](crate::World::get_mut). [`get`](Self::get) has an example.
    #[inline(always)]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<&mut T> {
        // Looked up twice, since a borrow that may be returned would bar building the error.
        if self.try_get_mut::<T>(entity).is_none() {
            return Err(self.explain::<T>(entity, None, true));
        }
        Ok(self.try_get_mut(entity).expect("found just above"))
    }

    /// Works like [`try_get`](Self::try_get), mutably. [`Query::for_each_with_mut`] has an example.
    #[inline(always)]
    pub fn try_get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        self.unlent.get_mut(entity, None)
    }

    /// Follows a reference, or says what ended it, as [`World::resolve`](crate::World::resolve)
    /// does.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Hull(u32);
    /// struct Homing(Ref<Hull>);
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn((Hull(10),));
    /// let hull = world.reference(ship)?;
    /// world.spawn((Homing(hull),));
    /// world.query::<&Homing>().for_each_with_mut(|missile, others| {
    ///     assert!(others.resolve(missile.0).is_ok() && others.try_resolve(missile.0).is_some());
    ///     assert!(others.resolve_mut(missile.0).is_ok());
    ///     if let Some(hull) = others.try_resolve_mut(missile.0) {
    ///         hull.0 -= 4;
    ///     }
    /// });
    /// assert_eq!(world[hull].0, 6);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline(always)]
    pub fn resolve<T: Component>(&self, reference: Ref<T>) -> Result<&T> {
        let explain = || self.explain(reference.entity(), Some(reference), false);
        self.try_resolve(reference).ok_or_else(explain)
    }

    /// Works like [`World::try_resolve`](crate::World::try_resolve). It is `None` also for a
    /// component that the loop has lent. [`resolve`](Self::resolve) has an example.
    #[inline(always)]
    pub fn try_resolve<T: Component>(&self, reference: Ref<T>) -> Option<&T> {
        self.unlent.get(reference.entity(), Some(AnyRef::from(reference).number()))
    }

    /// Works like [`World::resolve_mut`](crate::World::resolve_mut).
    /// [`resolve`](Self::resolve) has an example.
    #[inline(always)]
    pub fn resolve_mut<T: Component>(&mut self, reference: Ref<T>) -> Result<&mut T> {
        if self.try_resolve_mut(reference).is_none() {
            return Err(self.explain(reference.entity(), Some(reference), true));
        }
        Ok(self.try_resolve_mut(reference).expect("found just above"))
    }

    /// Works like [`try_resolve`](Self::try_resolve), mutably.
    /// [`resolve`](Self::resolve) has an example.
    #[inline(always)]
    pub fn try_resolve_mut<T: Component>(&mut self, reference: Ref<T>) -> Option<&mut T> {
        self.unlent.get_mut(reference.entity(), Some(AnyRef::from(reference).number()))
    }

    /// Returns a query inside the loop, for many lookups or for a loop over the other rows. It
    /// leaves out the loop's own row if that has lent one of its types mutably.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Rank(usize);
    /// struct Score(u32);
    ///
    /// let mut world = World::new();
    /// let players = [5, 9, 7].map(|points| world.spawn((Score(points), Rank(0))));
    /// world.query::<(&mut Rank, &Score)>().for_each_with(|(rank, own), others| {
    ///     rank.0 = 1 + others.query_ref::<&Score>().filter(|score| score.0 > own.0).count();
    /// });
    /// assert_eq!(world.get::<Rank>(players[2])?.0, 2);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the loop may not read one of those types at all: a parallel loop that writes it, or a
    /// system's query that does not name it.
    #[inline]
    #[track_caller]
    pub fn query_ref<Q: ReadOnly>(&self) -> Query<'_, Q, impl Filter<Q> + use<Q>> {
        Query { selection: or_panic(self.unlent.select_ref()), meta: self.entities.0.meta }
    }

    /// Works like [`query_ref`](Self::query_ref), for terms that write too. It leaves out the
    /// loop's own row if the two borrow one type, and either mutably.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Shaman;
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let (shaman, orc) = (world.spawn((Shaman, Health(9))), world.spawn((Health(1),)));
    /// world.query::<&mut Health>().with::<Shaman>().for_each_with_mut(|own, others| {
    ///     for health in others.query::<&mut Health>() {
    ///         (own.0, health.0) = (own.0 - 2, health.0 + 2);
    ///     }
    /// });
    /// assert_eq!((world.get::<Health>(shaman)?.0, world.get::<Health>(orc)?.0), (7, 3));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// # Panics
    /// As `query_ref` and [`World::query`](crate::World::query) do, and if the loop may not write.
    #[inline]
    #[track_caller]
    pub fn query<Q: Terms>(&mut self) -> Query<'_, Q, impl Filter<Q> + use<Q>> {
        Query { selection: or_panic(self.unlent.select()), meta: self.entities.0.meta }
    }

    /// Works like [`World::resource`](crate::World::resource). A system names a [`Res`](crate::Res)
    /// instead. [`get`](Self::get) has an example.
    #[inline]
    pub fn resource<R: Component>(&self) -> Result<&R> {
        if !self.unlent.reaches_all() {
            let attempt = format!("cannot read the resource {}", Descriptor::of::<R>());
            return Err(Refusal::Unclaimed.to_error().context(attempt));
        }
        self.entities.0.meta.resources.get()
    }

    /// Why an entity's `T`, or the instance that a reference names, cannot be borrowed. It passes no
    /// reference to itself on, which would keep it out of registers.
    #[inline(always)]
    fn explain<T: Component>(
        &self,
        entity: Entity,
        instance: Option<Ref<T>>,
        writes: bool,
    ) -> Error {
        let refusal = self.unlent.refusal::<T>(entity, writes);
        explain(self.entities.0, entity, instance, refusal, writes)
    }
}

#[cold]
fn explain<T: Component>(
    lookup: EntityLookup<'_>,
    entity: Entity,
    instance: Option<Ref<T>>,
    refusal: Option<Refusal>,
    writes: bool,
) -> Error {
    let ty = Descriptor::of::<T>();
    match (refusal.filter(|_| lookup.has(entity, ty)), instance) {
        (Some(refusal), _) => {
            let (verb, who) = (if writes { "write" } else { "read" }, lookup.describe(entity));
            refusal.to_error().about(entity).context(format_args!("cannot {verb} {ty} of {who}"))
        }
        (None, Some(reference)) => lookup.explain_stale(reference.into()),
        (None, None) => lookup.cannot_reach("get", entity, &[ty]),
    }
}

impl<'w> Deref for Others<'w> {
    type Target = Entities<'w>;

    #[inline]
    fn deref(&self) -> &Entities<'w> {
        &self.entities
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

impl<T: Component> IndexMut<Ref<T>> for Others<'_> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, reference: Ref<T>) -> &mut T {
        or_panic(self.resolve_mut(reference))
    }
}

impl fmt::Debug for Others<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Others").finish_non_exhaustive()
    }
}
