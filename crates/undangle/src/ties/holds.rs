//! Shared ownership: who holds what. `collect` decides what that keeps alive.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use rustc_hash::FxHashMap;
use undangle_storage::{Entity, EntityMap, EntitySet};

use super::Graph;
use crate::side_table::{Despawning, SideTable};

/// A counted reference that keeps an entity alive from outside the world; see
/// [`World::share`](crate::World::share).
///
/// It is always a root, even inside a component, so two entities that own each other's `Strong`
/// leak, as `Arc`s do. Between entities use [`World::hold`](crate::World::hold), or a plain
/// [`Entity`] for one side. [`World::share`](crate::World::share) has an example.
#[derive(Clone)]
#[must_use = "the entity is despawned at the end of the tick unless something keeps this"]
pub struct Strong(Arc<Claim>);

/// What is shared by every `Strong` of one entity.
struct Claim {
    entity: Entity,
    dropped: Arc<Mutex<Vec<Entity>>>,
}

impl Strong {
    /// Returns the handle of the entity that it holds. An explicit despawn always wins, so it may
    /// be dead all the same. [`World::share`](crate::World::share) has an example.
    pub fn entity(&self) -> Entity {
        self.0.entity
    }
}

impl fmt::Debug for Strong {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Strong({})", self.entity())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.dropped.lock().unwrap_or_else(PoisonError::into_inner).push(self.entity);
    }
}

/// Who holds what.
#[derive(Default)]
pub(crate) struct Holds {
    pub(crate) graph: Graph,
    /// Every living entity that has ever been held, in that order.
    pub(crate) shared: EntityMap<Sharing>,
    /// They outlast their entity's death, since a restore may bring it back.
    claims: FxHashMap<Entity, Weak<Claim>>,
    /// Shared entities that have lost a holder or a parent since the last sweep.
    suspects: Vec<Entity>,
    /// Entities whose last `Strong` has dropped, on any thread.
    dropped: Arc<Mutex<Vec<Entity>>>,
    /// Whether anything has ever been shared. Until then a tick has nothing to look at.
    pub(crate) is_in_use: bool,
    /// The entities that have lost a keeper, or have stopped being roots, since the last search for
    /// cycles. Whatever no root reaches can be reached from one of these.
    pub(crate) cycle_suspects: EntitySet,
}

#[derive(Default)]
pub(crate) struct Sharing {
    pub(crate) by_world: bool,
}

impl Holds {
    pub(crate) fn has_strong(&self, entity: Entity) -> bool {
        self.claims.get(&entity).is_some_and(|claim| claim.strong_count() > 0)
    }

    /// Notes that something that may have kept `entity` alive has gone.
    #[inline]
    pub(crate) fn suspect(&mut self, entity: Entity) {
        if self.shared.is_empty() {
            return;
        }
        self.cycle_suspects.insert(entity);
        if self.shared.contains_key(entity) {
            self.suspects.push(entity);
        }
    }

    /// Takes the suspects, in the order that they became shared, so that neither threads nor a
    /// restore can change it.
    pub(crate) fn take_suspects(&mut self) -> Vec<Entity> {
        let dropped =
            std::mem::take(&mut *self.dropped.lock().unwrap_or_else(PoisonError::into_inner));
        for entity in dropped {
            if !self.has_strong(entity) {
                self.claims.remove(&entity);
            }
            self.suspect(entity);
        }
        let mut suspects = std::mem::take(&mut self.suspects);
        suspects.sort_by_cached_key(|&suspect| self.shared.position(suspect));
        suspects
    }

    pub(crate) fn has_strongs(&self) -> bool {
        self.claims.values().any(|claim| claim.strong_count() > 0)
    }

    /// A `Strong` of an entity that is shared.
    pub(crate) fn strong(&mut self, entity: Entity) -> Strong {
        let known = self.claims.entry(entity).or_default();
        let claim = known
            .upgrade()
            .unwrap_or_else(|| Arc::new(Claim { entity, dropped: self.dropped.clone() }));
        *known = Arc::downgrade(&claim);
        Strong(claim)
    }

    /// Makes an entity shared, if it is not yet.
    pub(crate) fn share(&mut self, living: Entity) -> &mut Sharing {
        self.is_in_use = true;
        // It stops being a root here, and may be held only by what it holds itself.
        if !self.shared.contains_key(living) {
            self.cycle_suspects.insert(living);
        }
        self.shared.get_or_insert_with(living, Sharing::default)
    }
}

impl SideTable for Holds {
    fn on_despawn(&mut self, entity: Entity, _: &mut Despawning) {
        self.shared.remove(entity);
        if let Some(edges) = self.graph.isolate(entity) {
            edges.targets.iter().for_each(|target| self.suspect(target));
        }
    }

    /// The `Strong`s stay, since they are outside the world.
    fn clear(&mut self) {
        self.graph = Graph::default();
        self.shared.clear();
        self.suspects.clear();
        self.cycle_suspects.clear();
    }
}
