//! Loops over the entities that have certain components.
//!
//! There are no borrow flags. A query with mutable terms is made only from `&mut World` and only
//! if its terms do not alias, and it is consumed by its one loop, which lends each row once.

mod blocks;
mod candidates;
mod dynamic;
mod filter;
mod follow;
mod iter;
mod others;
#[cfg(feature = "parallel")]
mod parallel;
mod runs;
mod terms;

use std::any::TypeId;
use std::borrow::Borrow;
use std::fmt;

pub use dynamic::DynamicQuery;
pub use filter::Filter;
pub use follow::LeadsTo;
pub use iter::QueryIter;
pub use others::Others;
pub use terms::{ReadOnly, Terms};

use crate::error::or_panic;
use crate::lifetime::LinkFilter;
use crate::storage::{Store, TypeInfo};
use crate::{ChangeMark, Component, Entity, Error, ErrorKind, Relation, Result, World};
use candidates::Candidates;
use filter::{EntityTest, Predicate, With, Without};
use runs::{Runs, fetch_one};

/// The entities that have the components in `Q`. Chain filters, then loop.
///
/// ```
/// # use undangle::prelude::*;
/// struct Position(f32);
/// struct Velocity(f32);
/// struct Frozen;
///
/// let mut world = World::new();
/// let runner = world.spawn((Position(0.0), Velocity(2.0)));
/// world.spawn((Position(0.0), Velocity(2.0), Frozen));
///
/// for (position, velocity) in world.query::<(&mut Position, &Velocity)>().without::<Frozen>() {
///     position.0 += velocity.0;
/// }
/// let moved = world.query::<(Entity, &Position)>().filter(|(_, position)| position.0 > 0.0);
/// assert_eq!(moved.first().map(|(entity, _)| entity), Some(runner));
/// ```
#[must_use = "a query does nothing until it is looped over"]
pub struct Query<'w, Q: Terms, F = ()> {
    world: &'w World,
    stores: Option<Q::Stores<'w>>,
    candidates: Candidates<'w>,
    filter: F,
    since: ChangeMark,
}

/// # Queries
impl World {
    /// The entities that have the components in `Q`; see [`Query`].
    ///
    /// # Panics
    /// If `Q` borrows one type mutably and once more.
    #[inline(always)]
    #[track_caller]
    pub fn query<Q: Terms>(&mut self) -> Query<'_, Q> {
        or_panic(self.prepare_query::<Q>());
        Query::new(self)
    }

    /// A query that only reads. Any number can run at once.
    #[inline(always)]
    pub fn query_ref<Q: ReadOnly>(&self) -> Query<'_, Q> {
        Query::new(self)
    }

    /// Borrows several components of one entity.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// let entity = world.spawn((1_u32, 2_u8));
    /// let (total, bonus) = world.query_one::<(&mut u32, &u8)>(entity)?;
    /// *total += u32::from(*bonus);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn query_one<Q: Terms>(&mut self, entity: Entity) -> Result<Q::Item<'_>> {
        self.prepare_query::<Q>()?;
        fetch_one::<Q>(self, entity).ok_or_else(|| self.explain_mismatch::<Q>(entity))
    }

    #[inline(always)]
    fn prepare_query<Q: Terms>(&mut self) -> Result<()> {
        if let Some(info) = terms::aliased_type::<Q>() {
            return Err(aliased(info));
        }
        Q::each_borrow(&mut |info, mutable| {
            if mutable {
                self.storage.prepare_to_lend(info.id);
            }
        });
        Ok(())
    }

    #[cold]
    fn explain_mismatch<Q: Terms>(&self, entity: Entity) -> Error {
        let mut lacking = Vec::new();
        Q::each_borrow(&mut |info, _| {
            if !self.has_type(entity, info.id) {
                lacking.push(info.to_string());
            }
        });
        self.explain_missing(entity, lacking.join(" and no ")).context("cannot query")
    }
}

impl<Q: Terms, F> fmt::Debug for Query<'_, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").finish_non_exhaustive()
    }
}

#[cold]
fn aliased(info: &TypeInfo) -> Error {
    Error::new(ErrorKind::Aliased, format_args!("the query borrows {info} twice, once mutably"))
}

impl<'w, Q: Terms> Query<'w, Q> {
    /// The world is borrowed exclusively for `'w`, unless `Q` is read-only.
    #[inline(always)]
    fn new(world: &'w World) -> Self {
        let stores = Q::stores(&world.storage);
        let mut candidates = Candidates::all(&world.storage);
        if let Some(stores) = stores {
            Q::each_required(stores, &mut |store| candidates.require(store));
        }
        Self { world, stores, candidates, filter: (), since: world.changes_since }
    }
}

impl<'w, Q: Terms, F: Filter<Q>> Query<'w, Q, F> {
    /// Keeps the entities that have a `T`, without borrowing it.
    #[inline(always)]
    pub fn with<T: Component>(mut self) -> Query<'w, Q, impl Filter<Q>> {
        let store = self.store::<T>();
        if let Some(store) = store {
            self.candidates.require(store);
        }
        self.and(With(store))
    }

    /// Keeps the entities that have no `T`.
    #[inline(always)]
    pub fn without<T: Component>(self) -> Query<'w, Q, impl Filter<Q>> {
        let store = self.store::<T>();
        self.and(Without(store))
    }

    /// Keeps the entities for which `predicate` holds. The others do not count as changed.
    #[inline(always)]
    pub fn filter(self, predicate: impl Fn(&Q::Item<'_>) -> bool) -> Query<'w, Q, impl Filter<Q>> {
        self.and(Predicate(predicate))
    }

    /// Looks only at `entities`: in their order, each once, skipping those that are not alive.
    pub fn among(mut self, entities: impl IntoIterator<Item = impl Borrow<Entity>>) -> Self {
        self.candidates.restrict(entities.into_iter().map(|entity| *entity.borrow()));
        self
    }

    /// Keeps the entities that are linked to `target`, or with `None` to anything. With a target it
    /// looks only at those, in the order that they were linked.
    pub fn linked(
        self,
        relation: Relation,
        target: impl Into<Option<Entity>>,
    ) -> Query<'w, Q, impl Filter<Q>> {
        self.by_link(LinkFilter { relation, target: target.into(), wanted: true })
    }

    /// Keeps the entities that [`linked`](Self::linked) would not.
    pub fn unlinked(
        self,
        relation: Relation,
        target: impl Into<Option<Entity>>,
    ) -> Query<'w, Q, impl Filter<Q>> {
        self.by_link(LinkFilter { relation, target: target.into(), wanted: false })
    }

    fn by_link(mut self, link: LinkFilter) -> Query<'w, Q, impl Filter<Q>> {
        let world = self.world;
        self.candidates.narrow(link.sources(world));
        self.and(EntityTest(move |entity, _| link.admits(world, entity)))
    }

    /// Keeps the entities that have gained a `T` lately; see [`since`](Self::since).
    pub fn added<T: Component>(self) -> Query<'w, Q, impl Filter<Q>> {
        self.tracked::<T>(|store, entity, since| store.changes.added_since(entity, since))
    }

    /// Keeps the entities whose `T` has lately been added, overwritten or borrowed mutably; see
    /// [`since`](Self::since).
    ///
    /// Only types that a filter has asked about are tracked. To the first such filter every `T`
    /// is new, unless [`World::track_changes`] came earlier.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// world.track_changes::<u32>();
    /// let (a, _b) = (world.spawn((1_u32,)), world.spawn((2_u32,)));
    ///
    /// let mark = world.mark_changes();
    /// *world.get_mut::<u32>(a)? += 1;
    /// let changed = world.query::<Entity>().changed::<u32>().since(mark);
    /// assert_eq!(changed.into_iter().collect::<Vec<_>>(), [a]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn changed<T: Component>(self) -> Query<'w, Q, impl Filter<Q>> {
        self.tracked::<T>(|store, entity, since| store.changes.changed_since(entity, since))
    }

    /// Sets what "lately" means to [`added`](Self::added) and [`changed`](Self::changed).
    /// Without it, that is since the running system last ran or, outside a system, since the
    /// last tick began.
    pub fn since(self, mark: ChangeMark) -> Self {
        Self { since: mark, ..self }
    }

    /// The number of matches. It borrows none, so none counts as changed.
    pub fn count(self) -> usize {
        Runs::new(self).count_rows()
    }

    /// The first match.
    #[inline]
    pub fn first(self) -> Option<Q::Item<'w>> {
        self.into_iter().next()
    }

    /// Calls `body` for each match.
    #[inline(always)]
    pub fn for_each(self, body: impl FnMut(Q::Item<'w>)) {
        self.into_iter().for_each(body);
    }

    /// Loops while following references. It lends one row at a time, and [`Others`] reads
    /// anything else, the same types on other entities included.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Position(f32);
    /// struct Target(Entity);
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn((Position(10.0),));
    /// let missile = world.spawn((Position(0.0), Target(ship)));
    ///
    /// world.query::<(&mut Position, &Target)>().for_each_with(|(position, target), others| {
    ///     if let Some(goal) = others.try_get::<Position>(target.0) {
    ///         position.0 += (goal.0 - position.0) / 2.0;
    ///     }
    /// });
    /// assert_eq!(world.get::<Position>(missile)?.0, 5.0);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline(always)]
    pub fn for_each_with(self, mut body: impl FnMut(Q::Item<'_>, &Others<'_>)) {
        // `body` must take any lifetime, so neither its item nor what it reads outlives one call.
        let world = self.world;
        for run in Runs::new(self) {
            run.fold((), |(), row, item| body(item, &Others::new::<Q>(world, Some(row))));
        }
    }

    /// The matches as slices of equal length, for loops that the compiler can vectorise. There
    /// is one set per archetype, or one per entity if a term or filter must look at each.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_batch((0..8).map(|_| (1.0_f32, 2.0_f64)));
    /// for (narrow, wide) in world.query::<(&mut f32, &f64)>().slices() {
    ///     narrow.iter_mut().zip(wide).for_each(|(narrow, wide)| *narrow += *wide as f32);
    /// }
    /// ```
    #[inline(always)]
    pub fn slices(self) -> impl Iterator<Item = Q::Slice<'w>> {
        Runs::new(self).map(|run| run.into_slices())
    }

    #[inline(always)]
    fn store<T: Component>(&self) -> Option<&'w Store> {
        self.world.storage.store_of(TypeId::of::<T>())
    }

    fn tracked<T: Component>(
        self,
        is_recent: impl Fn(&Store, Entity, ChangeMark) -> bool,
    ) -> Query<'w, Q, impl Filter<Q>> {
        let store = self.store::<T>();
        if let Some(store) = store {
            self.world.storage.track(store);
        }
        let test = move |entity, since| store.is_some_and(|store| is_recent(store, entity, since));
        self.with::<T>().and(EntityTest(test))
    }

    #[inline(always)]
    fn and<G>(self, next: G) -> Query<'w, Q, (F, G)> {
        let Self { world, stores, candidates, filter, since } = self;
        Query { world, stores, candidates, filter: (filter, next), since }
    }
}
