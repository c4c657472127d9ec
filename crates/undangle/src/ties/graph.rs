//! A directed graph over entities, with both directions indexed: one relation, or the holds.

use undangle_storage::{Entity, EntitySet};

use crate::scope::ByScope;

/// The edges, by both of their ends.
///
/// Invariant: `b` is among `a`'s targets exactly if `a` is among `b`'s sources, and both live.
#[derive(Default)]
pub(crate) struct Graph {
    ends: ByScope<Edges>,
    len: usize,
}

#[derive(Default)]
pub(crate) struct Edges {
    pub(crate) targets: EntitySet,
    pub(crate) sources: EntitySet,
}

impl Graph {
    /// The number of edges.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn targets(&self, living: Entity) -> impl Iterator<Item = Entity> {
        self.ends.get(living).into_iter().flat_map(|edges| &edges.targets)
    }

    pub(crate) fn sources(&self, living: Entity) -> impl Iterator<Item = Entity> {
        self.ends.get(living).into_iter().flat_map(|edges| &edges.sources)
    }

    #[inline]
    pub(crate) fn edges(&self, living: Entity) -> Option<&Edges> {
        self.ends.get(living)
    }

    /// Adds an edge between two living entities.
    pub(crate) fn insert(&mut self, source: Entity, target: Entity) {
        self.len += usize::from(self.ends.entry(source).targets.insert(target));
        self.ends.entry(target).sources.insert(source);
    }

    /// Removes an edge, and says whether it was there. `target` may be in any state.
    pub(crate) fn remove(&mut self, living: Entity, target: Entity) -> bool {
        let was_there = self.ends.get_mut(living).is_some_and(|edges| edges.targets.remove(target))
            && self.ends.entry(target).sources.remove(living);
        self.len -= usize::from(was_there);
        was_there
    }

    /// Makes `source` the last of `living`'s sources, if it is one.
    pub(crate) fn move_source_last(&mut self, living: Entity, source: Entity) {
        if let Some(edges) = self.ends.get_mut(living)
            && edges.sources.remove(source)
        {
            edges.sources.insert(source);
        }
    }

    /// Takes a dying entity out of the graph, and returns the edges that it had.
    #[inline]
    pub(crate) fn isolate(&mut self, dying: Entity) -> Option<Box<Edges>> {
        let edges = self.ends.take(dying)?;
        self.len -= edges.targets.len();
        for target in edges.targets.iter().filter(|&target| target != dying) {
            self.ends.entry(target).sources.remove(dying);
        }
        for source in edges.sources.iter().filter(|&source| source != dying) {
            self.ends.entry(source).targets.remove(dying);
            self.len -= 1;
        }
        Some(edges)
    }

    #[cfg(feature = "_testing")]
    pub(crate) fn check(&self, living: &[Entity]) {
        let in_use = living.iter().filter_map(|&entity| self.edges(entity)).count();
        assert_eq!(self.ends.slots.iter().flatten().count(), in_use, "the dead have edges");
        assert_eq!(living.iter().flat_map(|&entity| self.targets(entity)).count(), self.len);
        for &entity in living {
            for target in self.targets(entity) {
                assert!(living.contains(&target) && self.sources(target).any(|it| it == entity));
            }
            for source in self.sources(entity) {
                assert!(living.contains(&source) && self.targets(source).any(|it| it == entity));
            }
        }
    }
}
