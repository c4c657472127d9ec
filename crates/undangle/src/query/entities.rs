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
    /// Works like [`World::reference`](crate::World::reference).
    /// [`children`](Self::children) has an example.
    #[inline]
    pub fn reference<T: Component>(&self, entity: Entity) -> Result<Ref<T>> {
        self.0.reference(entity)
    }

    /// Works like [`World::is_alive`](crate::World::is_alive).
    /// [`children`](Self::children) has an example.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.0.is_alive(entity)
    }

    /// Works like [`World::has`](crate::World::has). [`children`](Self::children) has an example.
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.0.has(entity, Descriptor::of::<T>())
    }

    /// Works like [`World::name`](crate::World::name). [`children`](Self::children) has an example.
    pub fn name(&self, entity: Entity) -> Result<Option<&str>> {
        self.0.name(entity)
    }

    /// Works like [`World::parent`](crate::World::parent).
    /// [`children`](Self::children) has an example.
    pub fn parent(&self, entity: Entity) -> Result<Option<Entity>> {
        self.0.parent(entity)
    }

    /// Works like [`World::children`](crate::World::children).
    ///
    /// ```
    /// # use undangle::{prelude::*, Result};
    /// struct Blade;
    ///
    /// let mut world = World::new();
    /// let (knight, sword) = (world.spawn(()), world.spawn((Blade,)));
    /// world.set_parent(sword, knight)?;
    /// world.run(|entities: Entities| -> Result<()> {
    ///     let weapon = entities.children(knight)?.find(|&it| entities.has::<Blade>(it)).unwrap();
    ///     assert_eq!(entities.reference::<Blade>(weapon)?.entity(), sword);
    ///     assert_eq!((entities.parent(weapon)?, entities.root(weapon)?), (Some(knight), knight));
    ///     assert_eq!(entities.descendants(knight)?.count(), 1);
    ///     assert!(entities.is_alive(weapon) && entities.name(weapon)?.is_none());
    ///     Ok(())
    /// })??;
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn children(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.0.children(entity)
    }

    /// Works like [`World::links`](crate::World::links).
    ///
    /// ```
    /// # use undangle::{prelude::*, OnTargetDeath, Result};
    /// # let mut world = World::new();
    /// let owes = world.define_relation("Owes", OnTargetDeath::Unlink)?;
    /// let (thief, fence) = (world.spawn(()), world.spawn(()));
    /// world.link_with(thief, owes, fence, &30)?;
    /// world.run(|entities: Entities| -> Result<()> {
    ///     let owes = entities.find_relation("Owes")?;
    ///     assert!(entities.links(thief, owes)?.eq([fence]));
    ///     assert!(entities.linked_by(fence, owes)?.eq([thief]));
    ///     assert_eq!(entities.link_data::<u32>(thief, owes, fence)?, 30);
    ///     Ok(())
    /// })??;
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn links(
        &self,
        source: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        self.0.links(source, relation)
    }

    /// Works like [`World::linked_by`](crate::World::linked_by).
    /// [`links`](Self::links) has an example.
    pub fn linked_by(
        &self,
        target: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        self.0.linked_by(target, relation)
    }

    /// Works like [`World::root`](crate::World::root). [`children`](Self::children) has an example.
    pub fn root(&self, entity: Entity) -> Result<Entity> {
        self.0.root(entity)
    }

    /// Works like [`World::ancestors`](crate::World::ancestors). [`Entities`] has an example.
    pub fn ancestors(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.0.ancestors(entity)
    }

    /// Works like [`World::descendants`](crate::World::descendants).
    /// [`children`](Self::children) has an example.
    pub fn descendants(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.0.descendants(entity)
    }

    /// Works like [`World::find_relation`](crate::World::find_relation).
    /// [`links`](Self::links) has an example.
    pub fn find_relation(&self, name: &str) -> Result<Relation> {
        self.0.meta.links.find(name)
    }

    /// Works like [`World::link_data`](crate::World::link_data).
    /// [`links`](Self::links) has an example.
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
