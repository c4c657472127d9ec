//! Queries whose components are chosen at run time.

use undangle_storage::{ComponentId, Entity, RawRun, Roster, Row, among};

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
    /// Each with whether only an addition counts.
    changed: Vec<(ComponentId, bool)>,
    links: Vec<LinkFilter>,
    among: Option<Vec<Entity>>,
}

/// One condition of a [`DynamicQuery`], named after the method that adds it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the methods say what they mean")]
pub enum Condition {
    With(ComponentId),
    Without(ComponentId),
    Added(ComponentId),
    Changed(ComponentId),
    Linked(Relation, Option<Entity>),
    Unlinked(Relation, Option<Entity>),
    Among(Vec<Entity>),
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

    /// As [`Query::added`](crate::Query::added).
    #[must_use]
    pub fn added(mut self, component: ComponentId) -> Self {
        self.changed.push((component, true));
        self.with(component)
    }

    /// As [`Query::changed`](crate::Query::changed).
    #[must_use]
    pub fn changed(mut self, component: ComponentId) -> Self {
        self.changed.push((component, false));
        self.with(component)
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

    /// The query's conditions, from which an equal query can be made.
    pub fn conditions(&self) -> impl Iterator<Item = Condition> {
        // A filter for changes asks for its component too.
        let is_filtered = |id: &ComponentId| self.changed.iter().any(|(it, _)| it == id);
        let with = self.with.iter().copied().filter(move |id| !is_filtered(id));
        let changed = |&(id, is_added): &(_, bool)| {
            if is_added { Condition::Added(id) } else { Condition::Changed(id) }
        };
        let linked = |link: &LinkFilter| match link.wanted {
            true => Condition::Linked(link.relation, link.target),
            false => Condition::Unlinked(link.relation, link.target),
        };
        with.map(Condition::With)
            .chain(self.without.iter().copied().map(Condition::Without))
            .chain(self.changed.iter().map(changed))
            .chain(self.links.iter().map(linked))
            .chain(self.among.clone().map(Condition::Among))
    }

    /// The bytes that it owns on the heap, for a garbage collector that holds it.
    pub fn heap_size(&self) -> usize {
        let among = self.among.as_deref().unwrap_or_default();
        size_of_val(among)
            + size_of_val(&*self.links)
            + size_of_val(&*self.with)
            + size_of_val(&*self.without)
            + size_of_val(&*self.changed)
    }

    /// The matches, in the order that a typed query would give.
    pub fn entities<'a>(&'a self, world: &'a World) -> impl Iterator<Item = Entity> {
        let linked = || self.links.iter().find_map(|&link| world.lookup().admitted_by(link));
        let matches =
            world.storage.matching(&self.with, &self.without, self.among.clone().or_else(linked));
        self.changed
            .iter()
            .filter_map(|&(id, _)| world.storage.store(id))
            .for_each(|it| world.storage.track(it));
        let is_plain = self.links.is_empty() && self.changed.is_empty();
        matches
            .filter(move |&it| is_plain || self.has_links(world, it) && self.has_changed(world, it))
    }

    /// Returns the matches as they are now, for a loop whose body may change the world.
    ///
    /// Making one takes a moment for each archetype, and rosters share their memory. Only a query that
    /// asks about changes, links, a list or a sparse component looks at each entity.
    ///
    /// ```
    /// # use undangle::{prelude::*, dynamic::DynamicQuery};
    /// let mut world = World::new();
    /// world.spawn_batch([(1_u8,), (2_u8,)]);
    ///
    /// let bytes = DynamicQuery::new().with(world.component_id::<u8>());
    /// for _ in bytes.roster(&mut world) {
    ///     world.spawn((0_u8,));
    /// }
    /// assert_eq!(world.len(), 4);
    /// ```
    pub fn roster(&self, world: &mut World) -> Roster {
        match self.links.is_empty() && self.changed.is_empty() && self.among.is_none() {
            true => world.storage.roster(&self.with, &self.without),
            false => world.roster_of(self.entities(world)),
        }
    }

    /// The row of an entity that [`entities`](Self::entities) gave earlier, if it is a match still.
    /// What had changed by then still has.
    #[inline(always)]
    pub fn recheck<'w>(&self, world: &'w World, entity: Entity) -> Option<Row<'w>> {
        let row = world.row(entity)?;
        let fits = self.with.iter().all(|&id| row.has(id))
            && !self.without.iter().any(|&id| row.has(id))
            && (self.links.is_empty() || self.has_links(world, entity));
        fits.then_some(row)
    }

    fn has_changed(&self, world: &World, living: Entity) -> bool {
        self.changed.iter().all(|&(id, only_added)| match only_added {
            true => world.storage.added_since(id, living, world.changes_since),
            false => world.storage.changed_since(id, living, world.changes_since),
        })
    }

    #[inline(never)]
    fn has_links(&self, world: &World, living: Entity) -> bool {
        self.links.iter().all(|link| link.admits(&world.meta.links, living))
    }
}

/// # Rosters and columns
impl World {
    /// The entities that have all of `with` and none of `without`, in runs whose values another
    /// language can loop over.
    pub fn raw_runs<'a>(
        &'a mut self,
        with: &'a [ComponentId],
        without: &'a [ComponentId],
    ) -> impl Iterator<Item = RawRun<'a>> {
        self.storage.raw_runs(with, without)
    }

    /// A roster of any entities, such as the rest of one that has been saved.
    pub fn roster_of(&self, entities: impl IntoIterator<Item = Entity>) -> Roster {
        self.storage.roster_of(entities)
    }

    /// The bytes that all of this world's [rosters](DynamicQuery::roster) take, for a limit on memory.
    pub fn roster_bytes(&self) -> usize {
        self.storage.roster_bytes()
    }
}
