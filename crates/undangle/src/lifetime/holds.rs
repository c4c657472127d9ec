//! Shared ownership: who holds what. `collect` decides what that keeps alive.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use rustc_hash::FxHashMap;

use super::Scope;
use super::edges::Graph;
use crate::{Entity, EntityMap, Error, Result, World};

/// A counted reference that keeps an entity alive from outside the world; see [`World::share`].
///
/// It is always a root, even inside a component, so two entities that own each other's `Strong`
/// leak, as `Arc`s do. Between entities use [`World::hold`], or a plain [`Entity`] for one side.
#[derive(Clone)]
#[must_use = "the entity is despawned at the end of the tick unless something keeps this"]
pub struct Strong(Arc<Claim>);

/// Shared by every `Strong` of one entity.
struct Claim {
    entity: Entity,
    dropped: Arc<Mutex<Vec<Entity>>>,
}

impl Strong {
    /// The weak side. An explicit despawn always wins, so it may be dead all the same.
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

#[derive(Default)]
pub(super) struct Holds {
    pub(super) graph: Graph,
    /// Every living entity that has ever been held, in that order.
    pub(super) shared: EntityMap<Sharing>,
    /// They outlast their entity's death, since a restore may bring it back.
    claims: FxHashMap<Entity, Weak<Claim>>,
    /// Shared entities that have lost a holder or a parent since the last sweep.
    suspects: Vec<Entity>,
    /// Entities whose last `Strong` has dropped, on any thread.
    dropped: Arc<Mutex<Vec<Entity>>>,
    /// Whether anything has ever been shared. Until then a tick has nothing to look at.
    pub(super) is_in_use: bool,
    /// False only if a search for cycles would find none.
    pub(super) may_have_cycles: bool,
}

#[derive(Default)]
pub(super) struct Sharing {
    pub(super) by_world: bool,
}

impl Holds {
    pub(super) fn has_strong(&self, entity: Entity) -> bool {
        self.claims.get(&entity).is_some_and(|claim| claim.strong_count() > 0)
    }

    /// Forgets all but the `Strong`s.
    pub(super) fn clear(&mut self) {
        self.graph = Graph::default();
        self.shared.clear();
        self.suspects.clear();
    }

    /// Something that may have kept `entity` alive has gone.
    #[inline]
    pub(super) fn suspect(&mut self, entity: Entity) {
        if self.shared.is_empty() {
            return;
        }
        self.may_have_cycles = true;
        if self.shared.contains_key(entity) {
            self.suspects.push(entity);
        }
    }

    /// In the order that they became shared, so that neither threads nor a restore can change it.
    pub(super) fn take_suspects(&mut self) -> Vec<Entity> {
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

    /// Ends a dying entity's holds, and those on it.
    #[inline]
    pub(super) fn cut(&mut self, dying: Entity) {
        if !self.shared.is_empty() {
            self.shared.remove(dying);
        }
        if let Some(edges) = self.graph.isolate(dying) {
            edges.targets.iter().for_each(|target| self.suspect(target));
        }
    }

    pub(super) fn share(&mut self, living: Entity) -> &mut Sharing {
        self.is_in_use = true;
        // It stops being a root here, and may be held only by what it holds itself.
        self.may_have_cycles |= !self.shared.contains_key(living);
        self.shared.get_or_insert_with(living, Sharing::default)
    }
}

/// # Shared ownership
///
/// An entity becomes *shared* when it is first held. From then on it lives while a root reaches it
/// through holds and children. Roots are [`Strong`]s, the world's own holds, and entities that are
/// neither shared nor below a shared ancestor.
impl World {
    /// Has an entity, or the world, keep `target` alive. Doing it twice is the same as once.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// let (sprite, texture) = (world.spawn(()), world.spawn(()));
    /// world.hold(sprite, texture)?;
    /// world.despawn(sprite)?;
    /// world.step(0.1)?;
    /// assert!(!world.is_alive(texture));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn hold(&mut self, holder: impl Into<Scope>, target: Entity) -> Result<()> {
        let (holder, cannot) = (holder.into(), |error: Error| error.context("cannot hold"));
        self.entangle(holder).and_then(|()| self.entangle(target)).map_err(cannot)?;
        let holds = &mut self.lifetimes.holds;
        holds.share(target).by_world |= holder == Scope::World;
        if let Scope::Entity(holder) = holder {
            holds.graph.insert(holder, target);
        }
        Ok(())
    }

    /// Ends a hold, and says whether it was there. `target` may be in any state. If nothing else
    /// keeps it, it is despawned at the end of the tick.
    pub fn release(&mut self, holder: impl Into<Scope>, target: Entity) -> Result<bool> {
        self.ensure_thawed().map_err(|error| error.context("cannot release"))?;
        let was_held = match holder.into() {
            Scope::World => {
                let sharing = self.lifetimes.holds.shared.get_mut(target);
                sharing.is_some_and(|sharing| std::mem::take(&mut sharing.by_world))
            }
            Scope::Entity(holder) => {
                self.ensure_alive(holder).map_err(|error| error.context("cannot release"))?;
                self.lifetimes.holds.graph.remove(holder, target)
            }
        };
        if was_held {
            self.lifetimes.holds.suspect(target);
        }
        Ok(was_held)
    }

    pub(crate) fn has_strongs(&self) -> bool {
        self.lifetimes.holds.claims.values().any(|claim| claim.strong_count() > 0)
    }

    /// Holds an entity from outside the world, until the last clone of the [`Strong`] drops.
    pub fn share(&mut self, entity: Entity) -> Result<Strong> {
        self.entangle(entity).map_err(|error| error.context("cannot share"))?;
        let holds = &mut self.lifetimes.holds;
        let dropped = holds.dropped.clone();
        holds.share(entity);
        let known = holds.claims.entry(entity).or_default();
        let claim = known.upgrade().unwrap_or_else(|| Arc::new(Claim { entity, dropped }));
        *known = Arc::downgrade(&claim);
        Ok(Strong(claim))
    }
}
