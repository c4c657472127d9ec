//! Parents and children.

use std::iter;

use crate::entity::grow_to;
use crate::{Entity, Error, ErrorKind, Result, World};

/// By slot. Siblings form a doubly linked list, so that a child leaves in constant time.
///
/// Invariant: a node names only living entities, and a slot without one has [`Node::ALONE`].
#[derive(Default)]
pub(super) struct Tree(Vec<Node>);

#[derive(PartialEq)]
struct Node {
    parent: Option<Entity>,
    first_child: Option<Entity>,
    last_child: Option<Entity>,
    previous: Option<Entity>,
    next: Option<Entity>,
}

impl Node {
    const ALONE: Self =
        Self { parent: None, first_child: None, last_child: None, previous: None, next: None };
}

impl Tree {
    #[inline]
    fn node(&self, living: Entity) -> &Node {
        self.0.get(living.index()).unwrap_or(&Node::ALONE)
    }

    #[inline]
    fn node_mut(&mut self, living: Entity) -> &mut Node {
        grow_to(&mut self.0, living.index(), || Node::ALONE)
    }

    #[inline]
    pub(super) fn parent(&self, living: Entity) -> Option<Entity> {
        self.node(living).parent
    }

    #[inline]
    pub(super) fn first_child(&self, living: Entity) -> Option<Entity> {
        self.node(living).first_child
    }

    #[inline]
    pub(super) fn next_sibling(&self, living: Entity) -> Option<Entity> {
        self.node(living).next
    }

    pub(super) fn children(&self, living: Entity) -> impl Iterator<Item = Entity> {
        iter::successors(self.first_child(living), |&child| self.next_sibling(child))
    }

    /// The entity itself, then its parent, and so on.
    fn lineage(&self, living: Entity) -> impl Iterator<Item = Entity> {
        iter::successors(Some(living), |&entity| self.parent(entity))
    }

    /// `child` has no parent.
    pub(super) fn attach(&mut self, child: Entity, parent: Entity) {
        let previous = self.node_mut(parent).last_child.replace(child);
        match previous {
            Some(previous) => self.node_mut(previous).next = Some(child),
            None => self.node_mut(parent).first_child = Some(child),
        }
        let node = self.node_mut(child);
        (node.parent, node.previous) = (Some(parent), previous);
    }

    #[inline(always)]
    pub(super) fn detach(&mut self, child: Entity) {
        // Whatever a node names has a node, so nothing here has to grow.
        let nodes = self.0.as_mut_slice();
        let Some(node) = nodes.get_mut(child.index()) else { return };
        let Some(parent) = node.parent.take() else { return };
        let (previous, next) = (node.previous.take(), node.next.take());
        match previous {
            Some(previous) => nodes[previous.index()].next = next,
            None => nodes[parent.index()].first_child = next,
        }
        match next {
            Some(next) => nodes[next.index()].previous = previous,
            None => nodes[parent.index()].last_child = previous,
        }
    }

    #[cfg(feature = "_testing")]
    pub(super) fn check(&self, living: &[Entity]) {
        let in_use = living.iter().filter(|&&entity| *self.node(entity) != Node::ALONE).count();
        assert_eq!(self.0.iter().filter(|&node| *node != Node::ALONE).count(), in_use);
        let mut children = 0;
        for &parent in living {
            let mut previous = None;
            for child in self.children(parent) {
                assert!(living.contains(&child));
                assert!(
                    self.parent(child) == Some(parent) && self.node(child).previous == previous
                );
                (previous, children) = (Some(child), children + 1);
            }
            assert_eq!(self.node(parent).last_child, previous);
        }
        assert_eq!(living.iter().filter_map(|&entity| self.parent(entity)).count(), children);
    }
}

/// # Hierarchy
impl World {
    /// Makes `child` the last child of `parent`, or with `None` of nobody. A child is despawned with
    /// its parent. A cycle is refused, at a cost of the parent's depth, and of nothing for a leaf.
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
            .and_then(|()| self.ensure_thawed())
            .map_err(|error| error.context("cannot set a parent"))?;
        self.reparent(child, parent);
        Ok(())
    }

    pub(crate) fn ensure_may_adopt(&self, child: Entity, parent: Option<Entity>) -> Result<()> {
        self.ensure_staying(child)?;
        let Some(parent) = parent else { return Ok(()) };
        self.ensure_staying(parent)?;
        let tree = &self.lifetimes.tree;
        let has_children = tree.first_child(child).is_some();
        if child == parent || has_children && tree.lineage(parent).any(|above| above == child) {
            let reason = format!("{} would be its own ancestor, in a cycle", self.describe(child));
            return Err(Error::new(ErrorKind::Cycle, reason).about(child));
        }
        Ok(())
    }

    /// The two have passed [`ensure_may_adopt`](Self::ensure_may_adopt).
    pub(crate) fn reparent(&mut self, child: Entity, parent: Option<Entity>) {
        if self.lifetimes.tree.parent(child) == parent {
            return;
        }
        self.touch(child);
        if self.levels.have_members() {
            // A child is in its root's level, and one that becomes a root stays there.
            let level = parent
                .is_none()
                .then(|| self.levels.of_root(self.root_of(child)).cloned())
                .flatten();
            if level.is_some() {
                self.entangle_root(child);
            }
            self.levels.move_root(child, level);
        }
        let lifetimes = &mut self.lifetimes;
        lifetimes.tree.detach(child);
        if let Some(parent) = parent {
            lifetimes.cascade.entangle_kin(child);
            lifetimes.cascade.entangle_kin(parent);
            lifetimes.tree.attach(child, parent);
        }
        lifetimes.holds.suspect(child);
    }

    /// The entity is alive or unloaded. It costs its depth.
    pub(crate) fn root_of(&self, entity: Entity) -> Entity {
        self.lifetimes.tree.lineage(entity).last().unwrap_or(entity)
    }

    /// The entities, alive or unloaded, and then their descendants, each after its parent.
    pub(crate) fn with_descendants(&self, mut entities: Vec<Entity>) -> Vec<Entity> {
        let mut visited = 0;
        while let Some(&entity) = entities.get(visited) {
            entities.extend(self.lifetimes.tree.children(entity));
            visited += 1;
        }
        entities
    }

    /// An entity's parent, if it has one.
    pub fn parent(&self, entity: Entity) -> Result<Option<Entity>> {
        self.ensure_alive(entity).map_err(|error| error.context("cannot read a parent"))?;
        Ok(self.lifetimes.tree.parent(entity))
    }

    /// An entity's children, in the order that they came.
    pub fn children(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        self.ensure_alive(entity).map_err(|error| error.context("cannot list children"))?;
        Ok(self.lifetimes.tree.children(entity))
    }
}
