//! Asking about entities while their values are lent.

use std::fmt;

use undangle_storage::{Component, Descriptor, Entity, Ref, Result};

use crate::metadata::EntityLookup;
use crate::ties::Relation;

/// All that a world knows of its entities but their values: who is alive, names, parents and links.
///
/// As a [system's parameter](crate::Param) it conflicts with no other. A loop's
/// [`Others`](crate::Others) has these methods too.
///
/// ```
/// # use undangle::{prelude::*, Result};
/// struct Depth(usize);
///
/// fn measure(nodes: Query<(Entity, &mut Depth)>, entities: Entities) -> Result<()> {
///     for (node, depth) in nodes {
///         depth.0 = entities.ancestors(node)?.count();
///     }
///     Ok(())
/// }
///
/// let mut world = World::new();
/// let (tree, leaf) = (world.spawn(()), world.spawn((Depth(0),)));
/// world.set_parent(leaf, tree)?;
/// world.run(measure)??;
/// assert_eq!(world.get::<Depth>(leaf)?.0, 1);
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Entities<'w>(pub(crate) EntityLookup<'w>);

impl Entities<'_> {
    /// As [`World::reference`](crate::World::reference).
    #[inline]
    pub fn reference<T: Component>(&self, entity: Entity) -> Result<Ref<T>> {
        self.0.reference(entity)
    }

    /// As [`World::is_alive`](crate::World::is_alive).
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.0.is_alive(entity)
    }

    /// As [`World::has`](crate::World::has).
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.0.has(entity, Descriptor::of::<T>())
    }

    /// As [`World::name`](crate::World::name).
    pub fn name(&self, entity: Entity) -> Result<Option<&str>> {
        self.0.name(entity)
    }

    /// As [`World::parent`](crate::World::parent).
    pub fn parent(&self, entity: Entity) -> Result<Option<Entity>> {
        self.0.parent(entity)
    }

    /// As [`World::children`](crate::World::children).
    pub fn children(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.0.children(entity)
    }

    /// As [`World::links`](crate::World::links).
    pub fn links(
        &self,
        source: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        self.0.links(source, relation)
    }

    /// As [`World::linked_by`](crate::World::linked_by).
    pub fn linked_by(
        &self,
        target: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        self.0.linked_by(target, relation)
    }

    /// As [`World::root`](crate::World::root).
    pub fn root(&self, entity: Entity) -> Result<Entity> {
        self.0.root(entity)
    }

    /// As [`World::ancestors`](crate::World::ancestors).
    pub fn ancestors(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.0.ancestors(entity)
    }

    /// As [`World::descendants`](crate::World::descendants).
    pub fn descendants(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.0.descendants(entity)
    }

    /// As [`World::find_relation`](crate::World::find_relation).
    pub fn find_relation(&self, name: &str) -> Result<Relation> {
        self.0.meta.links.find(name)
    }

    /// As [`World::link_data`](crate::World::link_data).
    #[cfg(feature = "reflect")]
    pub fn link_data<T: serde::de::DeserializeOwned>(
        &self,
        source: Entity,
        relation: Relation,
        target: Entity,
    ) -> Result<T> {
        self.0.link_data(source, relation, target)
    }
}

impl fmt::Debug for Entities<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entities").finish_non_exhaustive()
    }
}
