//! An entity runtime for games: an ECS that needs no set-up, built around one promise.
//!
//! **A reference names one thing for ever. It reaches that thing or says why it cannot. It never
//! reaches another.**
//!
//! ```
//! use undangle::prelude::*;
//!
//! struct Position(f32, f32);
//! struct Velocity(f32, f32);
//! struct Health(i32);
//! struct Frozen;
//!
//! let mut world = World::new();
//! let orc = world.spawn((Position(0.0, 0.0), Velocity(1.0, 0.0), Health(10)));
//! world.set_name(orc, "orc")?;
//! world.insert_one(orc, Frozen)?;
//! world.remove_one::<Frozen>(orc)?;
//! for (p, v) in world.query::<(&mut Position, &Velocity)>().without::<Frozen>() { p.0 += v.0; }
//!
//! let health: Ref<Health> = world.reference::<Health>(orc)?;
//! world[health].0 -= 3;
//! assert!(world.resolve(health).is_ok());
//! world.get_mut::<Health>(orc)?.0 += 1;
//!
//! world.despawn(orc)?;
//! assert!(!world.is_alive(orc));
//! let gone = world.get::<Health>(orc);
//! assert!(gone.is_err_and(|error| error.to_string().contains("was despawned at")));
//! # Ok::<(), undangle::Error>(())
//! ```
//!
//! Start at [`World`]. The modules `reflect`, `dynamic`, `save` and `inspect` serve scripting
//! languages, networking and tools; a game needs only `#[derive(Reflect)]` from them.
#![forbid(unsafe_code)]
// The lower layers have parts that only one feature uses.
#![cfg_attr(
    not(all(feature = "inspect", feature = "levels", feature = "replication")),
    allow(dead_code, unused_imports)
)]

// Parts that each own their data, and know no `World`.
mod access;
mod births;
mod builder;
mod callbacks;
mod change_log;
mod clock;
mod code;
#[cfg(feature = "derive")]
mod derive_support;
mod exclusive;
mod game_states;
mod history;
mod ids;
mod lender;
mod membership;
mod metadata;
mod names;
mod outcome;
mod phase;
mod queues;
mod registry;
mod reports;
mod resources;
mod rng;
mod schedule;
mod scope;
mod side_table;
mod ties;

// The world, and the loops over it.
mod commands;
mod entity_view;
mod params;
mod query;
mod world;

// The features, which only look down.
#[cfg(feature = "save")]
pub mod files;
#[cfg(feature = "inspect")]
pub mod inspect;
#[cfg(feature = "levels")]
mod level;
#[cfg(feature = "reflect")]
pub mod reflect;
#[cfg(feature = "replication")]
mod replication;
#[cfg(feature = "save")]
pub mod save;

pub use builder::{EntityBuilder, Template};
pub use callbacks::{Cause, Token};
pub use commands::Commands;
pub use entity_view::{EntityMut, EntityRef};
pub use game_states::GameState;
#[cfg(feature = "levels")]
pub use level::{LevelLoaded, LevelUnloading};
pub use outcome::Outcome;
pub use params::{
    DeferredCommands, EventWriter, Local, NextState, Param, ParamFn, ReadOnlyParam, Removed, Res,
    ResMut, State, Time, in_state,
};
pub use query::{Entities, Others, Query};
pub use reports::Report;
pub use rng::Rng;
#[cfg(feature = "save")]
pub use save::{RestoreReport, Save, SaveFolder, Snapshot, Verifier};
pub use schedule::{Order, SystemTiming};
pub use scope::Scope;
pub use ties::{OnTargetDeath, Relation, Strong};
#[cfg(feature = "derive")]
pub use undangle_derive::{Bundle, GameState, Query};
#[cfg(feature = "reflect")]
pub use undangle_derive::{Event, Reflect};
#[cfg(feature = "reflect")]
pub use undangle_reflect::Reflect;
pub use undangle_storage::{
    Added, Bundle, ChangeMark, Changed, Component, Entity, EntityMap, EntityOrRef, EntitySet,
    Error, ErrorKind, Filter, Has, Joined, Mut, Or, QueryIter, ReadOnly, Ref, Result, Spawned,
    Terms, TypeFilter, Uid, With, Without,
};
pub use world::{
    Call, Callback, Despawn, EntityState, Event, EventReader, IntoSystem, Lifeline, NewGame,
    ObjectEdited, ObjectPlaced, Parallelism, Payload, Reloaded, Restored, Root, Spawnable, System,
    Wait, Wake, World,
};

#[cfg(feature = "reflect")]
pub use world::SystemState;

/// What a scripting language or a tool needs: components, bundles and queries that are chosen at
/// run time. `undangle-lua` is built on this module, `reflect` and `save`, and on nothing private.
pub mod dynamic {
    pub use undangle_storage::{
        AnyRef, CloneForeign, Cloner, ComponentId, Descriptor, Destructor, Loose, Owned, RawRun,
        Roster, Row, Site, ValueMut, ValueRef, WorldId,
    };

    pub use crate::change_log::{Journal, Touched};
    pub use crate::code::Code;
    #[cfg(feature = "levels")]
    pub use crate::level::{Blueprint, ObjectEdits, Origin, SavedValues};
    pub use crate::query::{Condition, DynamicQuery};
    pub use crate::side_table::{Despawning, SideTable};
    pub use crate::world::{DynamicBundle, Extension, ExtensionId, Script};
}

/// The names that most programs use.
pub mod prelude {
    // The macro alone: the trait's methods would hide a game's own, such as `view` on a `Box`.
    #[cfg(feature = "reflect")]
    pub use undangle_derive::Reflect;

    pub use crate::{
        Added, Bundle, Changed, Commands, DeferredCommands, Entities, Entity, EntityBuilder,
        EntityMap, EntityRef, EntitySet, Event, EventReader, EventWriter, GameState, Has, Local,
        Mut, NextState, Or, Order, Query, Ref, Removed, Res, ResMut, Rng, Scope, State, System,
        Template, Time, With, Without, World, in_state,
    };
}

/// Support for the code that the derives write. Not a stable API.
#[cfg(feature = "derive")]
#[doc(hidden)]
pub mod __derive {
    pub use inventory;
    #[cfg(feature = "reflect")]
    pub use undangle_reflect::{__reflect_set, __reflect_through, derive_support::*};
    pub use undangle_storage::{Named, TermField, TermStruct};

    pub use crate::derive_support::*;
    #[cfg(feature = "reflect")]
    pub use crate::world::{Conversion, EventHasSerde, EventLacksSerde};
}
