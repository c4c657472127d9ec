//! What a world knows beside its components' values, and saying from that why a reference reaches nothing.
//!
//! A loop that writes components has borrowed storage, but can still read all of this.

mod explain;

use undangle_storage::{
    AnyRef, Component, ComponentId, Descriptor, Directory, Entity, Ref, Result, Store,
};

pub(crate) use self::explain::cannot;
use crate::game_states::GameStates;
use crate::history::History;
use crate::ids::Ids;
use crate::membership::Membership;
use crate::names::Names;
use crate::registry::Registry;
use crate::resources::Resources;
use crate::ties::{Graph, Hierarchy, LinkFilter, Links, Relation};

const CANNOT_READ_LINK: &str = "cannot read a link's data";

/// The parts of a world that a loop's body may read.
pub(crate) struct Metadata {
    pub(crate) ids: Ids,
    pub(crate) names: Names,
    pub(crate) history: History,
    pub(crate) hierarchy: Hierarchy,
    pub(crate) links: Links,
    pub(crate) levels: Membership,
    pub(crate) registry: Registry,
    pub(crate) resources: Resources,
    pub(crate) game_states: GameStates,
}

/// Answers questions about entities, from the metadata and from which components they have. The
/// public methods of the same names say more.
#[derive(Clone, Copy)]
pub(crate) struct EntityLookup<'w> {
    pub(crate) directory: Directory<'w>,
    pub(crate) meta: &'w Metadata,
}

impl<'w> EntityLookup<'w> {
    #[inline]
    pub(crate) fn is_alive(self, entity: Entity) -> bool {
        self.directory.slots().is_alive(entity)
    }

    /// Fails with the reason if an entity is not alive, and says what was tried.
    #[inline]
    fn ensure_alive(self, entity: Entity, attempt: &str) -> Result<()> {
        if self.is_alive(entity) {
            Ok(())
        } else {
            Err(self.explain_absence(entity).context(attempt))
        }
    }

    /// Whether an entity is alive, or is unloaded under a lasting id. Only such a one can be listened to.
    pub(crate) fn may_yet_live(self, entity: Entity) -> bool {
        self.directory.exists(entity)
            || self.meta.ids.choice(entity).is_some_and(|it| !it.has_lived)
    }

    #[inline]
    pub(crate) fn has(self, entity: Entity, ty: &Descriptor) -> bool {
        self.directory.store_for(ty).is_some_and(|it| self.directory.has(entity, it.id()))
    }

    #[inline]
    pub(crate) fn name(self, entity: Entity) -> Result<Option<&'w str>> {
        self.ensure_alive(entity, "cannot read a name").map(|()| self.meta.names.get(entity))
    }

    /// The name of an entity that exists, or whose death is remembered.
    pub(crate) fn known_name(self, entity: Entity) -> Option<&'w str> {
        match self.directory.exists(entity) {
            true => self.meta.names.get(entity),
            false => self.meta.history.name_of(entity),
        }
    }

    pub(crate) fn parent(self, entity: Entity) -> Result<Option<Entity>> {
        self.ensure_alive(entity, "cannot read a parent")
            .map(|()| self.meta.hierarchy.parent(entity))
    }

    pub(crate) fn children(self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.ensure_alive(entity, "cannot list children")
            .map(|()| self.meta.hierarchy.children(entity))
    }

    pub(crate) fn root(self, entity: Entity) -> Result<Entity> {
        self.ensure_alive(entity, "cannot find a root")
            .map(|()| self.meta.hierarchy.root_of(entity))
    }

    pub(crate) fn ancestors(self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.ensure_alive(entity, "cannot list ancestors")
            .map(|()| self.meta.hierarchy.ancestry(entity).skip(1))
    }

    pub(crate) fn descendants(self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.ensure_alive(entity, "cannot list descendants")
            .map(|()| self.meta.hierarchy.descendants(entity))
    }

    #[cfg(feature = "reflect")]
    pub(crate) fn link_data<T: serde::de::DeserializeOwned>(
        self,
        source: Entity,
        relation: Relation,
        target: Entity,
    ) -> Result<T> {
        let data = self.link_value(source, relation, target)?.clone().into_serde();
        data.map_err(|error| error.context(CANNOT_READ_LINK))
    }

    #[cfg(feature = "reflect")]
    pub(crate) fn link_value(
        self,
        source: Entity,
        relation: Relation,
        target: Entity,
    ) -> Result<&'w undangle_reflect::Value> {
        self.graph_at(source, relation, CANNOT_READ_LINK)?;
        if !self.meta.links.has(source, relation, target) {
            let link = format!(
                "{} link to {}",
                self.meta.links.name(relation.position),
                self.describe(target)
            );
            return Err(self.explain_missing(source, link).context(CANNOT_READ_LINK));
        }
        Ok(self
            .meta
            .links
            .data
            .get((source, relation, target))
            .unwrap_or(&undangle_reflect::Value::Nil))
    }

    pub(crate) fn links(
        self,
        source: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        Ok(self.graph_at(source, relation, "cannot list links")?.targets(source))
    }

    pub(crate) fn linked_by(
        self,
        target: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        Ok(self.graph_at(target, relation, "cannot list links")?.sources(target))
    }

    /// The links of a relation, if `entity` is alive and the relation is this world's.
    pub(crate) fn graph_at(
        self,
        entity: Entity,
        relation: Relation,
        attempt: &str,
    ) -> Result<&'w Graph> {
        self.ensure_alive(entity, attempt)?;
        self.meta.links.graph(relation).map_err(|error| error.context(attempt))
    }

    /// All the entities that a filter admits, where the reverse index knows them.
    pub(crate) fn admitted_by(self, filter: LinkFilter) -> Option<Vec<Entity>> {
        let target = filter.target.filter(|_| filter.wanted)?;
        let graph =
            self.meta.links.graph(filter.relation).ok().filter(|_| self.directory.exists(target));
        Some(graph.into_iter().flat_map(|graph| graph.sources(target)).collect())
    }

    /// The level that an entity is in, or is to be placed in. It is `None` for a dead one too.
    pub(crate) fn level_of(self, entity: Entity) -> Option<&'w str> {
        let Metadata { ids, hierarchy, levels, .. } = self.meta;
        let level = match self.directory.exists(entity) {
            true => levels.of_root(hierarchy.root_of(entity)),
            false => levels.home(ids.choice(entity).filter(|it| !it.has_lived)?.uid),
        };
        level.map(|name| &**name)
    }

    #[inline]
    pub(crate) fn reference<T: Component>(self, entity: Entity) -> Result<Ref<T>> {
        let ty = Descriptor::of::<T>();
        let store = self.directory.store_of(ty.type_id());
        let store = store.ok_or_else(|| self.cannot_reach("refer to", entity, &[ty]))?;
        Ok(self.reference_in(store, entity)?.downcast().expect("the store is that of `T`"))
    }

    /// A reference to the instance that an entity has of a store's component.
    #[inline]
    pub(crate) fn reference_in(self, store: &Store, entity: Entity) -> Result<AnyRef> {
        if !self.directory.has(entity, store.id()) {
            return Err(self.cannot_reach("refer to", entity, &[store.descriptor()]));
        }
        match store.epoch(entity) {
            epoch if store.can_refer_to(epoch) => Ok(store.reference(entity, epoch)),
            _ => Err(self.out_of_epochs(store.descriptor(), entity)),
        }
    }

    pub(crate) fn component_name(self, component: ComponentId) -> String {
        match (self.meta.registry.name(component), self.directory.store(component)) {
            (Some(name), _) => name.to_owned(),
            (None, Some(store)) => store.descriptor().to_string(),
            (None, None) => "component of another world".to_owned(),
        }
    }
}
