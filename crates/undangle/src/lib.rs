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
//! Start at [`World`]. The [`reflect`], [`dynamic`], [`save`] and [`inspect`] modules serve scripting
//! languages, networking and tools; a game needs only `#[derive(Reflect)]` from them.

mod bits;
mod entity;
mod error;
mod exclusive;
mod hint;
pub mod inspect;
mod level;
mod lifetime;
mod query;
pub mod reflect;
mod replication;
pub mod save;
mod schedule;
mod site;
mod storage;
mod unwind;
mod world;

pub use entity::{Entity, EntityMap, EntitySet, EntityState, Ref, Spawned, Uid};
pub use error::{Error, ErrorKind, Outcome, Result};
pub use level::{LevelLoaded, LevelUnloading};
pub use lifetime::{
    Call, Callback, Cause, Despawn, Event, Lifeline, NewGame, ObjectPlaced, OnTargetDeath, Payload,
    Relation, Reloaded, Restored, Root, Scope, Strong, Token, Wait, Wake,
};
pub use query::{Filter, LeadsTo, Others, Query, QueryIter, ReadOnly, Terms};
pub use reflect::Reflect;
pub use save::{RestoreReport, Save, SaveFolder, Snapshot};
pub use schedule::{Order, Rng, System, SystemTiming};
pub use storage::{Bundle, ChangeMark, Component};
pub use undangle_derive::{Event, Reflect};
pub use world::{Commands, Report, World};

/// What a scripting language or a tool needs: components, bundles and queries that are chosen at
/// run time. `undangle-lua` is built on this module, [`reflect`] and [`save`], and on nothing private.
pub mod dynamic {
    pub use crate::entity::AnyRef;
    pub use crate::level::Blueprint;
    pub use crate::query::DynamicQuery;
    pub use crate::replication::{Journal, Touched};
    pub use crate::schedule::Code;
    pub use crate::site::Site;
    pub use crate::storage::{ComponentId, Row};
    pub use crate::world::{DynamicBundle, Extension, ExtensionId, WorldId};
}

/// The names that most programs use.
pub mod prelude {
    // The macro alone: the trait's methods would hide a game's own, such as `view` on a `Box`.
    pub use undangle_derive::Reflect;

    pub use crate::{
        Commands, Entity, EntityMap, EntitySet, Event, Order, Ref, Scope, System, World,
    };
}

/// Support for the code that `#[derive(Reflect)]` writes. Not a stable API.
#[doc(hidden)]
pub mod __derive {
    pub use crate::reflect::derive_support::*;
    pub use inventory;
}
