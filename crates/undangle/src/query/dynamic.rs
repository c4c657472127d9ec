//! Queries whose components are chosen at run time.

use undangle_storage::{ComponentId, Entity, Row, among};

use crate::ties::{LinkFilter, Relation};
use crate::world::World;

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
        let linked = || self.links.iter().find_map(|&link| world.lookup().admitted_by(link));
        let matches =
            world.storage.matching(&self.with, &self.without, self.among.clone().or_else(linked));
        matches.filter(move |&entity| self.links.is_empty() || self.has_links(world, entity))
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
        self.links.iter().all(|link| link.admits(&world.meta.links, living))
    }
}
