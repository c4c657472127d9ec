//! Loops over the entities that have certain components. Storage runs them; this adds links and errors.

mod dynamic;
mod entities;
mod lookups;
mod others;
#[cfg(feature = "parallel")]
mod parallel;

use std::borrow::Borrow;
use std::fmt;

use undangle_storage::{
    ChangeMark, Component, Entity, Error, ErrorKind, Filter, QueryIter, ReadOnly, Result,
    Selection, Slices, Terms, TypeFilter, or_panic, short_type_name,
};

pub use self::dynamic::{Condition, DynamicQuery};
pub use self::entities::Entities;
pub use self::others::Others;
use crate::metadata::{EntityLookup, Metadata};
use crate::ties::{LinkFilter, Relation};
use crate::world::World;

/// The entities that have the components in `Q`. Chain filters, then loop, or look entities up.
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
///
/// As a [system's parameter](crate::Param) it has its filters in its type, as in
/// `Query<(&mut Position, &Velocity), Without<Frozen>>`. A loop consumes a query; to keep it, loop
/// over `&mut query` or `&query`.
#[must_use = "a query does nothing until it is looped over"]
pub struct Query<'w, Q: Terms, F: Filter<Q> = ()> {
    pub(crate) selection: Selection<'w, Q, F>,
    pub(crate) meta: &'w Metadata,
}

/// # Queries
impl World {
    /// Makes a [`Query`] for the entities that have the components in `Q`.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Position(f32);
    /// struct Velocity(f32);
    ///
    /// let mut world = World::new();
    /// let missile = world.spawn((Position(0.0), Velocity(2.0)));
    /// world.query::<(&mut Position, &Velocity)>().for_each(|(at, speed)| at.0 += speed.0);
    /// assert_eq!(world.get::<Position>(missile)?.0, 2.0);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// # Panics
    /// If `Q` borrows one type mutably and once more.
    #[inline(always)]
    #[track_caller]
    pub fn query<Q: Terms>(&mut self) -> Query<'_, Q> {
        or_panic(self.try_query())
    }

    #[inline(always)]
    fn try_query<Q: Terms>(&mut self) -> Result<Query<'_, Q>> {
        Ok(Query { selection: self.storage.select(self.changes_since)?, meta: &self.meta })
    }

    /// Makes a query that only reads. Any number can run at once.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Mine(i32);
    /// struct Ship(i32);
    ///
    /// let mut world = World::new();
    /// world.spawn((Mine(4),));
    /// world.spawn_batch([(Ship(1),), (Ship(4),)]);
    /// let (ships, mines) = (world.query_ref::<&Ship>(), world.query_ref::<&Mine>());
    /// let sunk = ships.iter().filter(|ship| mines.iter().any(|mine| mine.0 == ship.0));
    /// assert!(!mines.is_empty() && sunk.count() == 1);
    /// ```
    #[inline(always)]
    pub fn query_ref<Q: ReadOnly>(&self) -> Query<'_, Q> {
        Query { selection: self.storage.select_ref(self.changes_since), meta: &self.meta }
    }
}

impl<Q: Terms, F: Filter<Q>> fmt::Debug for Query<'_, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").finish_non_exhaustive()
    }
}

impl<'w, Q: Terms, F: Filter<Q>> Query<'w, Q, F> {
    /// Keeps the entities that have a `T`, without borrowing it.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Enemy;
    /// struct Flying;
    ///
    /// let mut world = World::new();
    /// let (orc, bat) = (world.spawn((Enemy,)), world.spawn((Enemy, Flying)));
    /// assert_eq!(world.query::<&Enemy>().count(), 2);
    /// assert_eq!(world.query::<Entity>().with::<Flying>().first(), Some(bat));
    /// assert_eq!(world.query::<Entity>().with::<Enemy>().without::<Flying>().first(), Some(orc));
    /// ```
    #[inline]
    pub fn with<T: Component>(self) -> Query<'w, Q, impl Filter<Q>> {
        Query { selection: self.selection.with::<T>(), meta: self.meta }
    }

    /// Keeps the entities that have no `T`. [`with`](Self::with) has an example.
    #[inline]
    pub fn without<T: Component>(self) -> Query<'w, Q, impl Filter<Q>> {
        Query { selection: self.selection.without::<T>(), meta: self.meta }
    }

    /// Keeps the entities for which `predicate` holds. The others do not count as changed.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let (_knight, squire) = (world.spawn((Health(9),)), world.spawn((Health(2),)));
    /// world.query::<&mut Health>().filter(|health| health.0 < 5).single()?.0 += 3;
    /// assert_eq!(world.get::<Health>(squire)?.0, 5);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn filter(self, predicate: impl Fn(&Q::Item<'_>) -> bool) -> Query<'w, Q, impl Filter<Q>> {
        Query { selection: self.selection.filter(predicate), meta: self.meta }
    }

    /// Looks only at `entities`: in their order, each once, skipping those that are not alive.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let [near, far, dead] = [(); 3].map(|()| world.spawn((Health(10),)));
    /// world.despawn(dead)?;
    /// let in_the_blast = [near, dead, near];
    /// world.query::<&mut Health>().among(in_the_blast).for_each(|health| health.0 -= 4);
    /// assert_eq!((world.get::<Health>(near)?.0, world.get::<Health>(far)?.0), (6, 10));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn among(self, entities: impl IntoIterator<Item = impl Borrow<Entity>>) -> Self {
        Query {
            selection: self.selection.among(entities.into_iter().map(|entity| *entity.borrow())),
            meta: self.meta,
        }
    }

    /// Keeps the entities that are linked to `target`, or with `None` to anything. With a target it
    /// looks only at those, in the order that they were linked.
    ///
    /// ```
    /// # use undangle::{prelude::*, OnTargetDeath};
    /// struct Worker;
    ///
    /// let mut world = World::new();
    /// let works_at = world.define_relation("WorksAt", OnTargetDeath::Unlink)?;
    /// let (miner, idler, mine) = (world.spawn((Worker,)), world.spawn((Worker,)), world.spawn(()));
    /// world.link(miner, works_at, mine)?;
    /// let workers = || world.query_ref::<Entity>().with::<Worker>();
    /// assert_eq!(workers().linked(works_at, mine).single()?, miner);
    /// assert_eq!(workers().unlinked(works_at, None).single()?, idler);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn linked(
        self,
        relation: Relation,
        target: impl Into<Option<Entity>>,
    ) -> Query<'w, Q, impl Filter<Q>> {
        self.by_link(LinkFilter { relation, target: target.into(), wanted: true })
    }

    /// Keeps the entities that [`linked`](Self::linked) would not.
    /// [`linked`](Self::linked) has an example.
    pub fn unlinked(
        self,
        relation: Relation,
        target: impl Into<Option<Entity>>,
    ) -> Query<'w, Q, impl Filter<Q>> {
        self.by_link(LinkFilter { relation, target: target.into(), wanted: false })
    }

    fn by_link(self, link: LinkFilter) -> Query<'w, Q, impl Filter<Q>> {
        let (meta, admitted) = (self.meta, self.lookup().admitted_by(link));
        Query {
            selection: self
                .selection
                .test(admitted, move |entity| link.admits(&meta.links, entity)),
            meta: self.meta,
        }
    }

    /// Keeps the entities that have no parent.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// let (ship, turret) = (world.spawn(()), world.spawn(()));
    /// world.set_parent(turret, ship)?;
    /// assert_eq!(Vec::from_iter(world.query::<Entity>().roots()), [ship]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn roots(self) -> Query<'w, Q, impl Filter<Q>> {
        let Self { selection, meta } = self;
        Query { selection: selection.test(None, |it| meta.hierarchy.parent(it).is_none()), meta }
    }

    /// Keeps the entities that have gained a `T` lately; see [`since`](Self::since).
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Burning;
    ///
    /// let mut world = World::new();
    /// world.track_changes::<Burning>();
    /// let (_torch, hut) = (world.spawn((Burning,)), world.spawn(()));
    /// world.step(0.1)?;
    /// world.insert_one(hut, Burning)?;
    /// assert_eq!(world.query::<Entity>().added::<Burning>().single()?, hut);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// # Panics
    /// In a system's parameter, which names [`Added<T>`](crate::Added) in its type instead.
    #[track_caller]
    pub fn added<T: Component>(self) -> Query<'w, Q, impl Filter<Q>> {
        self.assert_not_leased("Added");
        Query { selection: self.selection.added::<T>(), meta: self.meta }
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
    ///
    /// # Panics
    /// In a system's parameter, which names [`Changed<T>`](crate::Changed) in its type instead.
    #[track_caller]
    pub fn changed<T: Component>(self) -> Query<'w, Q, impl Filter<Q>> {
        self.assert_not_leased("Changed");
        Query { selection: self.selection.changed::<T>(), meta: self.meta }
    }

    /// A system that has not declared a type could race with one that writes it.
    #[track_caller]
    fn assert_not_leased(&self, filter: &str) {
        assert!(
            !self.selection.is_leased(),
            "a system's query names this filter in its type: `Query<_, {filter}<T>>`"
        );
    }

    #[inline]
    fn lookup(&self) -> EntityLookup<'w> {
        EntityLookup { directory: self.selection.directory(), meta: self.meta }
    }

    /// Sets what "lately" means to [`added`](Self::added) and [`changed`](Self::changed).
    /// Without it, that is since the running system last ran or, outside a system, since the
    /// last tick began. [`changed`](Self::changed) has an example.
    pub fn since(self, mark: ChangeMark) -> Self {
        Query { selection: self.selection.since(mark), meta: self.meta }
    }

    /// Returns the number of matches. It borrows none, so none counts as changed.
    /// [`with`](Self::with) has an example.
    pub fn count(self) -> usize {
        self.selection.count()
    }

    /// Returns the first match. [`with`](Self::with) has an example.
    #[inline]
    pub fn first(self) -> Option<Q::Item<'w>> {
        self.into_iter().next()
    }

    /// Returns the only match. It fails if there is none, or more than one.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Player { lives: u8 }
    ///
    /// let mut world = World::new();
    /// assert!(world.query::<&Player>().single().is_err());
    /// world.spawn((Player { lives: 3 },));
    /// world.query::<&mut Player>().single()?.lives -= 1;
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn single(self) -> Result<Q::Item<'w>> {
        let mut matches = self.into_iter();
        let (kind, found) = match (matches.next(), matches.next()) {
            (Some(item), None) => return Ok(item),
            (None, _) => (ErrorKind::Missing, "none"),
            (Some(_), Some(_)) => (ErrorKind::Duplicate, "several"),
        };
        let terms = short_type_name::<Q>();
        Err(Error::new(
            kind,
            format_args!("one entity should match {terms}, but there are {found}"),
        ))
    }

    /// Calls `body` for each match. [`World::query`] has an example.
    #[inline]
    pub fn for_each(self, body: impl FnMut(Q::Item<'w>)) {
        self.selection.for_each(body);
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
        self.for_each_with_mut(
            #[inline(always)]
            |item, others| body(item, others),
        );
    }

    /// Loops as [`for_each_with`](Self::for_each_with) does, with an `others` that can write too.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(i32);
    /// struct Target(Entity);
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn((Health(10),));
    /// world.spawn((Health(3), Target(ship)));
    ///
    /// // A missile rams its ship with all the health that it has left.
    /// world.query::<(&mut Health, &Target)>().for_each_with_mut(|(own, target), others| {
    ///     if let Some(hull) = others.try_get_mut::<Health>(target.0) {
    ///         hull.0 -= std::mem::take(&mut own.0);
    ///     }
    /// });
    /// assert_eq!(world.get::<Health>(ship)?.0, 7);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline(always)]
    pub fn for_each_with_mut(self, mut body: impl FnMut(Q::Item<'_>, &mut Others<'_>)) {
        let meta = self.meta;
        self.selection.for_each_with(
            #[inline(always)]
            |item, unlent| body(item, &mut Others::new(unlent, meta)),
        );
    }

    /// Returns the matches as slices of equal length, for loops that the compiler can vectorise.
    /// There is one set for each stretch of neighbouring matches: mostly an archetype, and one
    /// entity if a component is sparse.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_batch((0..8).map(|_| (1.0_f32, 2.0_f64)));
    /// for (narrow, wide) in world.query::<(&mut f32, &f64)>().slices() {
    ///     narrow.iter_mut().zip(wide).for_each(|(narrow, wide)| *narrow += *wide as f32);
    /// }
    /// ```
    #[inline]
    pub fn slices(self) -> impl Iterator<Item = Slices<'w, Q>> {
        self.selection.slices()
    }
}

impl<'w, Q: Terms, F: Filter<Q>> IntoIterator for Query<'w, Q, F> {
    type Item = Q::Item<'w>;
    type IntoIter = QueryIter<'w, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.selection.into_iter()
    }
}

/// # Using a query more than once
impl<Q: Terms, F: TypeFilter + Filter<Q>> Query<'_, Q, F> {
    /// Returns the same query for one chain of filters and one loop, after which this one serves
    /// again.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_batch((1..=3_u32).map(|n| (n,)));
    ///
    /// let mut numbers = world.query::<&mut u32>();
    /// numbers.reborrow().filter(|n| **n > 1).for_each(|n| *n *= 10);
    /// assert_eq!(numbers.iter_mut().map(|n| *n).sum::<u32>(), 51);
    /// ```
    #[inline]
    pub fn reborrow(&mut self) -> Query<'_, Q, F> {
        Query { selection: self.selection.reborrow(), meta: self.meta }
    }

    /// Loops over the matches of terms that only read. So does `for item in &query`.
    /// [`World::query_ref`] has an example.
    #[inline]
    pub fn iter(&self) -> QueryIter<'_, Q, F>
    where
        Q: ReadOnly,
    {
        self.selection.share().into_iter()
    }

    /// Loops over the matches. So does `for item in &mut query`.
    /// [`reborrow`](Self::reborrow) has an example.
    #[inline]
    pub fn iter_mut(&mut self) -> QueryIter<'_, Q, F> {
        self.reborrow().into_iter()
    }

    /// Says whether nothing matches. [`World::query_ref`] has an example.
    pub fn is_empty(&self) -> bool {
        self.selection.is_empty()
    }
}

impl<'a, Q: ReadOnly, F: TypeFilter + Filter<Q>> IntoIterator for &'a Query<'_, Q, F> {
    type Item = Q::Item<'a>;
    type IntoIter = QueryIter<'a, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, Q: Terms, F: TypeFilter + Filter<Q>> IntoIterator for &'a mut Query<'_, Q, F> {
    type Item = Q::Item<'a>;
    type IntoIter = QueryIter<'a, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
