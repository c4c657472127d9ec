//! What ends with what: the hierarchy, relations, shared ownership, and the callbacks that belong
//! to an owner. All of it is in side tables, which cost nothing until they are used.
//!
//! A callback can do anything to the world. So nothing here holds a borrow, a row or a position
//! across one: it keeps handles and tokens, and looks them up again.

mod callback;
mod cascade;
#[cfg(feature = "_testing")]
mod check;
mod collect;
mod due_queue;
mod edges;
mod events;
mod hierarchy;
mod holds;
mod hooks;
mod listeners;
mod listing;
mod named;
mod owned;
mod payload;
mod records;
mod relations;
mod rephase;
mod saved_callbacks;
mod saved_ties;
mod slab;
mod tasks;
mod timers;

pub use callback::{Call, Callback};
pub(crate) use cascade::Fate;
pub use collect::{Lifeline, Root};
pub use events::{Despawn, Event, NewGame, ObjectPlaced, Reloaded, Restored};
pub use holds::Strong;
pub use hooks::Cause;
pub(crate) use hooks::Components;
pub use listing::{CallbackInfo, CallbackKind};
pub use payload::Payload;
pub(crate) use relations::LinkFilter;
pub use relations::{OnTargetDeath, Relation};
pub(crate) use saved_callbacks::{Aftermath, SavedCallback, Trigger};
pub(crate) use saved_ties::{Edges, Links, Ties};
pub use slab::Token;
pub use tasks::{Wait, Wake};
pub(crate) use timers::Repeat;

use crate::entity::grow_to;
use crate::storage::ComponentId;
use crate::{Entity, Result, World};

/// An entity or the world itself: the owner of a timer, the source of an event, a holder.
/// Wherever one is asked for, an [`Entity`] will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// The world, which never dies.
    World,
    /// An entity.
    Entity(Entity),
}

impl Scope {
    /// The entity, unless this is the world.
    pub fn entity(self) -> Option<Entity> {
        match self {
            Self::World => None,
            Self::Entity(entity) => Some(entity),
        }
    }
}

impl From<Entity> for Scope {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

pub(crate) struct Lifetimes {
    cascade: cascade::Cascade,
    tree: hierarchy::Tree,
    relations: relations::Relations,
    holds: holds::Holds,
    records: records::Records,
    calls: callback::Calls,
    hooks: hooks::Hooks,
    listeners: listeners::Listeners,
    timers: timers::Timers,
    tasks: tasks::Tasks,
}

impl Lifetimes {
    /// `world` numbers the world, so that another one's tokens and relations are refused.
    pub(crate) fn new(world: u64) -> Self {
        Self {
            cascade: cascade::Cascade::default(),
            tree: hierarchy::Tree::default(),
            relations: relations::Relations::new(world),
            holds: holds::Holds::default(),
            records: records::Records::new(world),
            calls: callback::Calls::default(),
            hooks: hooks::Hooks::default(),
            listeners: listeners::Listeners::default(),
            timers: timers::Timers::default(),
            tasks: tasks::Tasks::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn has_hooks(&self) -> bool {
        !self.hooks.are_unused()
    }

    #[inline(always)]
    pub(crate) fn has_hooks_on(&self, component: ComponentId) -> bool {
        self.has_hooks() && self.hooks.are_on(component)
    }
}

impl World {
    /// The links, and the holds between entities.
    pub(crate) fn tie_count(&self) -> usize {
        self.lifetimes.relations.link_count + self.lifetimes.holds.graph.len()
    }

    /// Has the death of a level's root take it out of that level.
    pub(crate) fn entangle_root(&mut self, living: Entity) {
        self.lifetimes.cascade.entangle(living);
    }

    /// Checks that `scope` may be changed, and has its death look into this module's tables.
    fn entangle(&mut self, scope: impl Into<Scope>) -> Result<()> {
        if let Scope::Entity(entity) = scope.into() {
            self.ensure_may_change(entity)?;
            self.lifetimes.cascade.entangle(entity);
        }
        Ok(())
    }
}

/// A value for some entities and for the world. Callers check that an entity is alive, and take
/// its value out when it dies.
struct ByScope<T> {
    world: Option<Box<T>>,
    slots: Vec<Option<Box<T>>>,
}

impl<T: Default> ByScope<T> {
    #[inline]
    fn get(&self, scope: impl Into<Scope>) -> Option<&T> {
        match scope.into() {
            Scope::World => self.world.as_deref(),
            Scope::Entity(entity) => self.slots.get(entity.index())?.as_deref(),
        }
    }

    #[inline]
    fn get_mut(&mut self, scope: impl Into<Scope>) -> Option<&mut T> {
        match scope.into() {
            Scope::World => self.world.as_deref_mut(),
            Scope::Entity(entity) => self.slots.get_mut(entity.index())?.as_deref_mut(),
        }
    }

    #[inline]
    fn entry(&mut self, scope: impl Into<Scope>) -> &mut T {
        let place = match scope.into() {
            Scope::World => &mut self.world,
            Scope::Entity(entity) => grow_to(&mut self.slots, entity.index(), || None),
        };
        place.get_or_insert_default()
    }

    #[inline]
    fn take(&mut self, entity: Entity) -> Option<Box<T>> {
        self.slots.get_mut(entity.index())?.take()
    }
}

impl<T> Default for ByScope<T> {
    fn default() -> Self {
        Self { world: None, slots: Vec::new() }
    }
}
