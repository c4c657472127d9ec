//! Asking a query about given entities.

use undangle_storage::{
    Entity, EntityOrRef, Error, ErrorKind, Filter, ReadOnly, Result, Terms, TypeFilter,
    first_repeat, needed_types,
};

use super::Query;
use crate::metadata::EntityLookup;
use crate::world::World;

/// # Lookups
///
/// A query finds its components' columns once, so it is also the view for many lookups. Each takes an
/// [`Entity`], or a [`Ref`](crate::Ref) that must not be stale.
impl<Q: Terms, F: Filter<Q>> Query<'_, Q, F> {
    /// Reads one entity's item, or says why that does not match.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Weight(u32);
    ///
    /// let mut world = World::new();
    /// let bag: Vec<Entity> = world.spawn_batch((1..=3).map(|kilos| (Weight(kilos),))).collect();
    /// world.despawn(bag[0])?;
    ///
    /// let weights = world.query_ref::<&Weight>();
    /// assert!(weights.get(bag[0]).is_err());
    /// assert_eq!(bag.iter().filter_map(|&item| weights.try_get(item)).map(|it| it.0).sum::<u32>(), 5);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn get(&self, target: impl EntityOrRef) -> Result<Q::Item<'_>>
    where
        Q: ReadOnly,
    {
        self.try_get(target).ok_or_else(|| explain_mismatch::<Q>(self.lookup(), target))
    }

    /// Reads one entity's item if that matches, without the cost of an error.
    /// [`get`](Self::get) has an example.
    #[inline]
    pub fn try_get(&self, target: impl EntityOrRef) -> Option<Q::Item<'_>>
    where
        Q: ReadOnly,
    {
        self.selection.get(target)
    }

    /// Borrows one entity's item, also for terms that write, or says why that does not match.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let (orc, wall) = (world.spawn((Health(10),)), world.spawn(()));
    /// let mut living = world.query::<&mut Health>();
    /// living.get_mut(orc)?.0 -= 3;
    /// assert_eq!(living.try_get_mut(orc).map(|health| health.0), Some(7));
    /// assert!(living.contains(orc) && !living.contains(wall));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn get_mut(&mut self, target: impl EntityOrRef) -> Result<Q::Item<'_>> {
        let lookup = self.lookup();
        self.try_get_mut(target).ok_or_else(|| explain_mismatch::<Q>(lookup, target))
    }

    /// Borrows one entity's item if that matches, also for terms that write, without the cost of an
    /// error. [`get_mut`](Self::get_mut) has an example.
    #[inline]
    pub fn try_get_mut(&mut self, target: impl EntityOrRef) -> Option<Q::Item<'_>> {
        self.selection.get_mut(target)
    }

    /// Borrows the items of several entities at once. It fails if one does not match or comes twice.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Gold(u32);
    ///
    /// let mut world = World::new();
    /// let (buyer, seller) = (world.spawn((Gold(9),)), world.spawn((Gold(0),)));
    ///
    /// let mut purses = world.query::<&mut Gold>();
    /// let [from, to] = purses.get_disjoint_mut([buyer, seller])?;
    /// (from.0, to.0) = (from.0 - 5, to.0 + 5);
    /// assert!(purses.get_disjoint_mut([buyer, buyer]).is_err());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        targets: [impl EntityOrRef; N],
    ) -> Result<[Q::Item<'_>; N]> {
        let lookup = self.lookup();
        self.selection
            .get_disjoint_mut(targets)
            .map_err(|at| explain_nth::<Q>(lookup, &targets, at))
    }

    /// Says whether an entity matches. Nothing counts as changed.
    /// [`get_mut`](Self::get_mut) has an example.
    #[inline]
    pub fn contains(&self, target: impl EntityOrRef) -> bool
    where
        F: TypeFilter,
    {
        self.selection.contains(target)
    }
}

/// # Queries of given entities
impl World {
    /// Borrows several components of one entity.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    /// struct Regeneration(u32);
    ///
    /// let mut world = World::new();
    /// let troll = world.spawn((Health(1), Regeneration(2)));
    /// let (health, regeneration) = world.query_one::<(&mut Health, &Regeneration)>(troll)?;
    /// health.0 += regeneration.0;
    /// assert_eq!(world.get::<Health>(troll)?.0, 3);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn query_one<Q: Terms>(&mut self, entity: Entity) -> Result<Q::Item<'_>> {
        self.try_query::<Q>()?.into_one(entity)
    }

    /// Borrows the components of several entities at once. It fails if one does not match or comes
    /// twice.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Seat(u8);
    ///
    /// let mut world = World::new();
    /// let (ann, bob) = (world.spawn((Seat(1),)), world.spawn((Seat(2),)));
    /// let [hers, his] = world.query_disjoint::<&mut Seat, 2>([ann, bob])?;
    /// std::mem::swap(hers, his);
    /// assert_eq!(world.get::<Seat>(ann)?.0, 2);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn query_disjoint<Q: Terms, const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[Q::Item<'_>; N]> {
        let query = self.try_query::<Q>()?;
        let lookup = query.lookup();
        query
            .selection
            .into_disjoint(entities)
            .map_err(|at| explain_nth::<Q>(lookup, &entities, at))
    }

    /// Says whether an entity is alive and matches the terms. It borrows no value.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// let entity = world.spawn((1_u32, true));
    /// assert!(world.satisfies::<(&u32, Or<&bool, &char>)>(entity));
    /// ```
    pub fn satisfies<Q: Terms>(&self, entity: Entity) -> bool {
        self.storage.satisfies::<Q>(entity)
    }
}

impl<'w, Q: Terms> Query<'w, Q> {
    /// One entity's item, for as long as the world is borrowed.
    #[inline]
    pub(crate) fn into_one(self, entity: Entity) -> Result<Q::Item<'w>> {
        let lookup = self.lookup();
        self.selection.into_one(entity).ok_or_else(|| explain_mismatch::<Q>(lookup, entity))
    }
}

/// Why the target at `position` cannot be borrowed with those before it.
#[cold]
fn explain_nth<Q: Terms>(
    lookup: EntityLookup<'_>,
    targets: &[impl EntityOrRef],
    position: usize,
) -> Error {
    let entity = targets[position].entity();
    if first_repeat(targets) != Some(position) {
        return explain_mismatch::<Q>(lookup, targets[position]);
    }
    let reason = format!("cannot query: {} is given twice", lookup.describe(entity));
    Error::new(ErrorKind::Aliased, reason).about(entity)
}

/// Why an entity does not match a query.
#[cold]
fn explain_mismatch<Q: Terms>(lookup: EntityLookup<'_>, target: impl EntityOrRef) -> Error {
    if let Some(stale) = target.if_stale(lookup.directory) {
        return lookup.explain_stale(stale);
    }
    let entity = target.entity();
    let lacking = needed_types::<Q>().into_iter().filter(|ty| !lookup.has(entity, ty));
    let lacking: Vec<String> = lacking.map(ToString::to_string).collect();
    if lacking.is_empty() && lookup.is_alive(entity) {
        let reason = format!(
            "cannot query: {} fails a filter or an `Or`, or a loop has lent it already",
            lookup.describe(entity)
        );
        return Error::new(ErrorKind::Missing, reason).about(entity);
    }
    lookup.explain_missing(entity, lacking.join(" and no ")).context("cannot query")
}
