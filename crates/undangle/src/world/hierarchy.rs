//! Parents and children.

use undangle_storage::{Entity, Error, ErrorKind, Result};

use super::World;
use crate::phase::Act;
use crate::side_table::TableBit;

/// # Hierarchy
impl World {
    /// Makes `child` the last child of `parent`, or with `None` of nobody. If it is that one's
    /// child already, it keeps its place. A child is despawned with its parent. A cycle is refused,
    /// at a cost of the parent's depth or of the child's subtree, whichever is less.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// let (ship, turret) = (world.spawn(()), world.spawn(()));
    /// world.set_parent(turret, ship)?;
    /// world.despawn(ship)?;
    /// assert!(!world.is_alive(turret));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn set_parent(&mut self, child: Entity, parent: impl Into<Option<Entity>>) -> Result<()> {
        let parent = parent.into();
        self.ensure_may_adopt(child, parent)
            .and_then(|()| self.phases.check(Act::ChangeEntities))
            .map_err(|error| error.context("cannot set a parent"))?;
        self.reparent(child, parent);
        Ok(())
    }

    /// Fails unless `child` may be given this parent.
    pub(crate) fn ensure_may_adopt(&self, child: Entity, parent: Option<Entity>) -> Result<()> {
        self.ensure_not_leaving(child)?;
        let Some(parent) = parent else { return Ok(()) };
        self.ensure_not_leaving(parent)?;
        if self.meta.hierarchy.is_within(parent, child) {
            let reason = format!("{} would be its own ancestor, in a cycle", self.describe(child));
            return Err(Error::new(ErrorKind::Cycle, reason).about(child));
        }
        Ok(())
    }

    /// Gives a child a parent, or none. The two have passed [`ensure_may_adopt`](Self::ensure_may_adopt).
    pub(crate) fn reparent(&mut self, child: Entity, parent: Option<Entity>) {
        if self.meta.hierarchy.parent(child) == parent {
            return;
        }
        self.change_log.touch(child);
        if self.meta.levels.have_members() {
            // A child is in its root's level, and one that becomes a root stays there.
            let root = parent.is_none().then(|| self.meta.hierarchy.root_of(child));
            let level = root.and_then(|root| self.meta.levels.of_root(root)).cloned();
            self.marks.set(child, TableBit::LEVELS);
            self.meta.levels.move_root(child, level);
        }
        self.meta.hierarchy.detach(child);
        if let Some(parent) = parent {
            self.attach(child, parent);
        }
        self.holds.suspect(child);
    }

    /// Gives an entity that has no parent this one, which is not below it.
    pub(crate) fn attach(&mut self, child: Entity, parent: Entity) {
        self.marks.set(child, TableBit::HIERARCHY);
        self.marks.set(parent, TableBit::HIERARCHY);
        self.meta.hierarchy.attach(child, parent);
    }

    /// Returns an entity's parent, if it has one. [`children`](Self::children) has an example.
    pub fn parent(&self, entity: Entity) -> Result<Option<Entity>> {
        self.lookup().parent(entity)
    }

    /// Returns an entity's children, in the order that they came.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let [chest, coin, gem] = [(); 3].map(|()| world.spawn(()));
    /// world.set_parent(coin, chest)?;
    /// world.set_parent(gem, chest)?;
    /// assert_eq!(Vec::from_iter(world.children(chest)?), [coin, gem]);
    /// assert_eq!(world.parent(gem)?, Some(chest));
    ///
    /// world.set_parent(gem, None)?;
    /// assert_eq!(world.parent(gem)?, None);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn children(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.lookup().children(entity)
    }

    /// Returns an entity's topmost ancestor, or itself if it has no parent.
    /// [`descendants`](Self::descendants) has an example.
    pub fn root(&self, entity: Entity) -> Result<Entity> {
        self.lookup().root(entity)
    }

    /// Returns an entity's parent, then that one's, and so on.
    /// [`descendants`](Self::descendants) has an example.
    pub fn ancestors(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.lookup().ancestors(entity)
    }

    /// Returns all the entities below one, depth first: each comes before its children.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// let [ship, turret, barrel, engine] = [(); 4].map(|()| world.spawn(()));
    /// world.set_parent(turret, ship)?;
    /// world.set_parent(engine, ship)?;
    /// world.set_parent(barrel, turret)?;
    ///
    /// assert_eq!(Vec::from_iter(world.descendants(ship)?), [turret, barrel, engine]);
    /// assert_eq!(Vec::from_iter(world.ancestors(barrel)?), [turret, ship]);
    /// assert_eq!(world.root(barrel)?, ship);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn descendants(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.lookup().descendants(entity)
    }
}
