//! The [`World`]: a front on the parts that own the data, with one file for each group of its methods.
//!
//! What is here and not in a part is whatever runs a user's code with the world, or needs several parts.

mod batches;
mod callbacks;
mod changes;
#[cfg(feature = "_testing")]
mod check;
mod code;
mod collect;
mod components;
#[cfg(feature = "reflect")]
mod copied_events;
mod deferred;
mod despawn;
mod dynamic;
mod entities;
mod extensions;
mod foreign;
mod game_states;
mod hierarchy;
mod holds;
mod ids;
mod links;
mod phases;
mod queues;
mod recreate;
mod references;
mod reports;
mod resources;
mod runner;
mod running;
mod shelf;
mod side_tables;
mod spawnable;
#[cfg(feature = "reflect")]
mod system_state;
mod systems;
mod take;
mod tick;
mod time;

use std::any::{Any, TypeId};
use std::fmt;

use rustc_hash::FxHashMap;
use undangle_storage::{ChangeMark, Component, Error, Result, Storage, WorldId};

pub use self::batches::Parallelism;
#[cfg(feature = "save")]
pub(crate) use self::callbacks::RestoredData;
pub(crate) use self::callbacks::{Action, Target, Task};
pub use self::callbacks::{
    Call, Callback, Despawn, Event, NewGame, ObjectEdited, ObjectPlaced, Payload, Reloaded,
    Restored, Script, Wait, Wake,
};
#[cfg(feature = "reflect")]
pub use self::callbacks::{Conversion, EventHasSerde, EventLacksSerde};
pub use self::collect::{Lifeline, Root};
#[cfg(feature = "reflect")]
pub(crate) use self::copied_events::CopiedBytes;
pub(crate) use self::dynamic::CheckedBundle;
pub use self::dynamic::DynamicBundle;
pub use self::entities::EntityState;
pub use self::extensions::{Extension, ExtensionId};
pub use self::queues::EventReader;
pub(crate) use self::queues::{Queue, Queues};
pub(crate) use self::runner::{Effect, Form, TypedSystem};
pub use self::runner::{IntoSystem, Output, Runner};
pub use self::spawnable::Spawnable;
pub(crate) use self::spawnable::sealed::Content;
#[cfg(feature = "reflect")]
pub use self::system_state::SystemState;
pub use self::systems::System;
use crate::callbacks::Callbacks;
use crate::change_log::ChangeLog;
use crate::clock::Clock;
use crate::ids::Ids;
use crate::metadata::{EntityLookup, Metadata};
use crate::phase::Phases;
use crate::registry::Registry;
use crate::reports::Reports;
use crate::rng::Rng;
use crate::schedule::Schedule;
use crate::side_table::{Marks, SideTable};
use crate::ties::{Holds, Links};

/// Holds entities, their components, and the systems that run on them.
///
/// Any call that runs code of a user's (a system, a callback, a `Drop`) survives a panic in it:
/// the panic goes on, and the world stays whole and usable.
///
/// ```
/// # use undangle::prelude::*;
/// struct Position(f32);
/// struct Velocity(f32);
///
/// let mut world = World::new();
/// let missile = world.spawn((Position(0.0), Velocity(8.0)));
/// world.add_system("fly", |movers: Query<(&mut Position, &Velocity)>, time: Time| {
///     movers.for_each(|(position, velocity)| position.0 += velocity.0 * time.dt() as f32);
/// });
/// world.step(0.5)?;
/// assert_eq!(world.get::<Position>(missile)?.0, 4.0);
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct World {
    pub(crate) storage: Storage,
    pub(crate) meta: Metadata,
    pub(crate) phases: Phases,
    pub(crate) marks: Marks,
    pub(crate) holds: Holds,
    pub(crate) callbacks: Callbacks<Action>,
    pub(crate) schedule: Schedule<Runner>,
    pub(crate) queues: Queues,
    pub(crate) change_log: ChangeLog,
    pub(crate) reports: Reports,
    pub(crate) clock: Clock,
    pub(crate) rng: Rng,
    /// What change filters measure from, unless they are given a mark.
    pub(crate) changes_since: ChangeMark,
    /// What they are to measure from once the next tick begins, after a restore. Until then all
    /// counts as changed.
    pub(crate) changes_at_next_tick: Option<ChangeMark>,
    /// The side tables that have been added at run time.
    side_tables: Vec<Box<dyn SideTable>>,
    extensions: Vec<std::sync::Arc<dyn Extension>>,
    definitions: code::Definitions,
    calls: callbacks::Calls,
    runs: running::Runs,
    despawns: despawn::Queue,
    deferred: deferred::Deferred,
    /// The data of whatever is built on the world, by type.
    features: FxHashMap<TypeId, Box<dyn Any + Send + Sync>>,
}

impl World {
    /// Makes an empty world. Its generator begins at the seed 0, and its generated ids are its own.
    /// [`World`] has an example.
    pub fn new() -> Self {
        Self::with_limit(u32::MAX)
    }

    /// Makes an empty world that is repeatable: the same seed and the same inputs give the same
    /// game, with the same generated ids. So after a restore it gives those of the abandoned future
    /// again.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let (mut host, mut guest) = (World::with_seed(7), World::with_seed(7));
    /// assert_eq!(host.rng().range(1..=100), guest.rng().range(1..=100));
    ///
    /// let (orc, its_twin) = (host.spawn(()), guest.spawn(()));
    /// assert_eq!(host.uid(orc)?, guest.uid(its_twin)?);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn with_seed(seed: u64) -> Self {
        let mut world = Self::new();
        world.rng = Rng::new(seed);
        world.meta.ids.make_repeatable(seed);
        world
    }

    fn with_limit(counter_limit: u32) -> Self {
        let mut storage = Storage::new(counter_limit);
        #[cfg(feature = "derive")]
        crate::derive_support::note_bundle_types(&mut storage);
        let number = storage.world().number();
        let meta = Metadata {
            ids: Ids::new(),
            links: Links::new(number),
            registry: Registry::of_derived_types(&mut storage),
            names: Default::default(),
            history: Default::default(),
            hierarchy: Default::default(),
            levels: Default::default(),
            resources: Default::default(),
            game_states: Default::default(),
        };
        Self {
            storage,
            meta,
            phases: Phases::default(),
            marks: Marks::default(),
            holds: Holds::default(),
            callbacks: Callbacks::new(number),
            schedule: Schedule::new(),
            queues: Queues::default(),
            change_log: ChangeLog::default(),
            reports: Reports::default(),
            clock: Clock::default(),
            rng: Rng::new(0),
            changes_since: ChangeMark::default(),
            changes_at_next_tick: None,
            side_tables: Vec::new(),
            extensions: Vec::new(),
            definitions: code::Definitions::default(),
            calls: callbacks::Calls::default(),
            runs: running::Runs::default(),
            despawns: despawn::Queue::default(),
            deferred: deferred::Deferred::default(),
            features: FxHashMap::default(),
        }
    }

    /// This world's identity, for an extension that must stay with the world it was made for.
    #[inline]
    pub fn id(&self) -> WorldId {
        self.storage.world()
    }

    /// Fails if a callback has put another world in the place of the one with this id.
    pub(crate) fn ensure_is(&self, id: WorldId) -> Result<()> {
        if self.id() == id {
            Ok(())
        } else {
            Err(Error::invalid("a callback has swapped the world"))
        }
    }

    /// What answers questions about entities, and explains failures.
    #[inline]
    pub(crate) fn lookup(&self) -> EntityLookup<'_> {
        EntityLookup { directory: self.storage.directory(), meta: &self.meta }
    }

    /// A feature's own data, if it has any yet.
    pub(crate) fn feature<T: Component>(&self) -> Option<&T> {
        self.features.get(&TypeId::of::<T>())?.downcast_ref()
    }

    /// A feature's own data, which is made when first asked for.
    pub(crate) fn feature_mut<T: Component + Default>(&mut self) -> &mut T {
        let data = self.features.entry(TypeId::of::<T>()).or_insert_with(|| Box::<T>::default());
        data.downcast_mut().expect("it is kept under its own type")
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut summary = f.debug_struct("World");
        summary.field("entities", &self.len()).field("tick", &self.tick()).finish_non_exhaustive()
    }
}
