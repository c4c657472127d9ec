//! Queries whose components are chosen at run time.

use super::candidates::{Candidates, among};
use crate::lifetime::LinkFilter;
use crate::storage::{ComponentId, Row, Storage, Store};
use crate::{Entity, Relation, World};

/// A query that borrows nothing and stays current for ever. It finds entities; the caller reads
/// them, and may change the world between one and the next.
///
/// ```
/// # use undangle::{prelude::*, dynamic::DynamicQuery};
/// let mut world = World::new();
/// let plain = world.spawn((1_u8,));
/// world.spawn((2_u8, true));
///
/// let query = DynamicQuery::new()
///     .with(world.component_id::<u8>())
///     .without(world.component_id::<bool>());
/// assert_eq!(query.entities(&world).collect::<Vec<_>>(), [plain]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct DynamicQuery {
    with: Vec<ComponentId>,
    without: Vec<ComponentId>,
    links: Vec<LinkFilter>,
    among: Option<Vec<Entity>>,
}

impl DynamicQuery {
    /// A query for every entity.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the entities that have the component.
    #[must_use]
    pub fn with(mut self, component: ComponentId) -> Self {
        self.with.push(component);
        self
    }

    /// Keeps the entities that lack the component.
    #[must_use]
    pub fn without(mut self, component: ComponentId) -> Self {
        self.without.push(component);
        self
    }

    /// As [`Query::linked`](crate::Query::linked).
    #[must_use]
    pub fn linked(mut self, relation: Relation, target: Option<Entity>) -> Self {
        self.links.push(LinkFilter { relation, target, wanted: true });
        self
    }

    /// As [`Query::unlinked`](crate::Query::unlinked).
    #[must_use]
    pub fn unlinked(mut self, relation: Relation, target: Option<Entity>) -> Self {
        self.links.push(LinkFilter { relation, target, wanted: false });
        self
    }

    /// As [`Query::among`](crate::Query::among).
    #[must_use]
    pub fn among(mut self, entities: impl IntoIterator<Item = Entity>) -> Self {
        self.among = Some(among(self.among.as_deref(), entities.into_iter()));
        self
    }

    /// The bytes that it owns on the heap, for a garbage collector that holds it.
    pub fn heap_size(&self) -> usize {
        let among = self.among.as_deref().unwrap_or_default();
        size_of_val(among)
            + size_of_val(&*self.links)
            + size_of_val(&*self.with)
            + size_of_val(&*self.without)
    }

    /// The matches, in the order that a typed query would give.
    pub fn entities<'a>(&'a self, world: &'a World) -> impl Iterator<Item = Entity> {
        let storage = &world.storage;
        let mut candidates = Candidates::all(storage);
        if let Some(among) = &self.among {
            candidates.restrict(among.iter().copied());
        }
        self.links.iter().for_each(|link| candidates.narrow(link.sources(world)));
        stores(storage, &self.with).for_each(|store| candidates.require(store));
        let by_row = candidates.are_listed()
            || !self.links.is_empty()
            || stores(storage, &self.without).any(Store::is_sparse)
            || stores(storage, &self.with).count() < self.with.len();

        let may_match = move |archetype| {
            stores(storage, &self.with).all(|store| store.may_be_in(archetype))
                && stores(storage, &self.without).all(|store| store.base_in(archetype).is_none())
        };
        let mut walk = candidates.walk();
        let spans = std::iter::from_fn(move || match by_row {
            true => walk.next_row(may_match),
            false => walk.next_archetype(may_match),
        });
        spans
            .filter(move |span| !by_row || self.recheck(world, span.entities[0]).is_some())
            .flat_map(|span| span.entities.iter().copied())
    }

    /// The row of an entity that [`entities`](Self::entities) gave earlier, if it is a match still.
    #[inline(always)]
    pub fn recheck<'w>(&self, world: &'w World, entity: Entity) -> Option<Row<'w>> {
        let row = world.row(entity)?;
        let fits = self.with.iter().all(|&id| row.has(id))
            && !self.without.iter().any(|&id| row.has(id))
            && (self.links.is_empty() || self.has_links(world, entity));
        fits.then_some(row)
    }

    #[inline(never)]
    fn has_links(&self, world: &World, living: Entity) -> bool {
        self.links.iter().all(|link| link.admits(world, living))
    }
}

fn stores<'a>(storage: &'a Storage, ids: &'a [ComponentId]) -> impl Iterator<Item = &'a Store> {
    ids.iter().filter_map(|&id| storage.store(id))
}
