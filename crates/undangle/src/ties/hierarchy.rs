//! Parents and children.

use std::iter;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use undangle_storage::{Entity, grow_to};

/// A node for each slot. Siblings form a doubly linked list, so that a child leaves in constant time.
///
/// Invariant: a node names only living entities, and a slot without one has [`Node::ALONE`].
#[derive(Default)]
pub(crate) struct Hierarchy {
    nodes: Vec<Node>,
    /// For some entities that lie deep, an ancestor far above. The lock lets a search add to them.
    shortcuts: Mutex<FxHashMap<Entity, Entity>>,
}

/// How many steps a search for a root takes without shortcuts, and between two that it leaves.
const FEW_STEPS: usize = 16;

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

impl Hierarchy {
    #[inline]
    fn node(&self, living: Entity) -> &Node {
        self.nodes.get(living.index()).unwrap_or(&Node::ALONE)
    }

    #[inline]
    fn node_mut(&mut self, living: Entity) -> &mut Node {
        grow_to(&mut self.nodes, living.index(), || Node::ALONE)
    }

    #[inline]
    pub(crate) fn parent(&self, living: Entity) -> Option<Entity> {
        self.node(living).parent
    }

    #[inline]
    pub(crate) fn first_child(&self, living: Entity) -> Option<Entity> {
        self.node(living).first_child
    }

    #[inline]
    pub(crate) fn next_sibling(&self, living: Entity) -> Option<Entity> {
        self.node(living).next
    }

    pub(crate) fn children(&self, living: Entity) -> impl Iterator<Item = Entity> {
        iter::successors(self.first_child(living), |&child| self.next_sibling(child))
    }

    /// The entity itself, then its parent, and so on.
    pub(crate) fn ancestry(&self, living: Entity) -> impl Iterator<Item = Entity> {
        iter::successors(Some(living), |&entity| self.parent(entity))
    }

    /// All that is below an entity, depth first: each comes before its children, and those before its
    /// next sibling.
    pub(crate) fn descendants(&self, top: Entity) -> impl Iterator<Item = Entity> {
        iter::successors(self.first_child(top), move |&entity| {
            let mut way_up = self.ancestry(entity).take_while(|&above| above != top);
            self.first_child(entity).or_else(|| way_up.find_map(|above| self.next_sibling(above)))
        })
    }

    /// The topmost ancestor of an entity that exists.
    pub(crate) fn root_of(&self, entity: Entity) -> Entity {
        let near = self.ancestry(entity).take(FEW_STEPS).last().unwrap_or(entity);
        if self.parent(near).is_none() { near } else { self.root_of_deep(near) }
    }

    /// Finds a root, and leaves shortcuts to it along the way, so that a long chain is walked only once.
    fn root_of_deep(&self, entity: Entity) -> Entity {
        let mut shortcuts = self.shortcuts.lock().unwrap_or_else(PoisonError::into_inner);
        let above = |below: &Entity| shortcuts.get(below).copied().or_else(|| self.parent(*below));
        let mut way: Vec<Entity> = iter::successors(Some(entity), above).collect();
        let root = way.pop().unwrap_or(entity);
        shortcuts.extend(way.into_iter().step_by(FEW_STEPS).map(|below| (below, root)));
        root
    }

    /// Whether `entity` is `top` or lies below it. It costs the entity's depth or the size of that
    /// subtree, whichever is less.
    pub(crate) fn is_within(&self, entity: Entity, top: Entity) -> bool {
        let subtree = iter::once(top).chain(self.descendants(top));
        self.ancestry(entity).zip(subtree).any(|(above, _)| above == top)
    }

    /// The entities, alive or unloaded, and then their descendants, each after its parent.
    pub(crate) fn with_descendants(&self, mut entities: Vec<Entity>) -> Vec<Entity> {
        let mut visited = 0;
        while let Some(&entity) = entities.get(visited) {
            entities.extend(self.children(entity));
            visited += 1;
        }
        entities
    }

    /// Makes `child`, which has no parent, the last child of `parent`.
    pub(crate) fn attach(&mut self, child: Entity, parent: Entity) {
        let previous = self.node_mut(parent).last_child.replace(child);
        match previous {
            Some(previous) => self.node_mut(previous).next = Some(child),
            None => self.node_mut(parent).first_child = Some(child),
        }
        let node = self.node_mut(child);
        (node.parent, node.previous) = (Some(parent), previous);
    }

    #[inline(always)]
    pub(crate) fn detach(&mut self, child: Entity) {
        // Whatever a node names has a node, so nothing here has to grow.
        let nodes = self.nodes.as_mut_slice();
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
        let shortcuts = self.shortcuts.get_mut().unwrap_or_else(PoisonError::into_inner);
        if !shortcuts.is_empty() {
            // Those from below the child may lead past it.
            match nodes[child.index()].first_child {
                Some(_) => *shortcuts = FxHashMap::default(),
                None => {
                    shortcuts.remove(&child);
                }
            }
        }
    }

    #[cfg(feature = "_testing")]
    pub(crate) fn check(&self, living: &[Entity]) {
        let in_use = living.iter().filter(|&&entity| *self.node(entity) != Node::ALONE).count();
        assert_eq!(self.nodes.iter().filter(|&node| *node != Node::ALONE).count(), in_use);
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
