//! What migrations, tools and scripting languages need of saves. A game needs only
//! [`World::save`](crate::World::save) and its neighbours.
//!
//! The bytes of a save are described in the manual, under "The save format".

mod codec;
mod commit;
mod contents;
mod data;
mod decoder;
mod deserializer;
mod dump;
mod encoder;
mod entries;
mod exchange;
mod extension;
mod file;
mod filler;
mod folder;
mod handles;
mod inspect;
mod instance;
mod loaded;
mod migration;
mod serializer;
mod shapes;
mod snapshot;
mod staging;
mod strangers;
mod tables;
mod wire;
mod writer;

use std::any::TypeId;
use std::hash::{BuildHasher, RandomState};

use rustc_hash::FxHashSet;

pub(crate) use codec::Codec;
pub use commit::RestoreReport;
pub use data::Data;
pub use extension::{Incoming, Prepared, SavedExtension, Saver};
pub use file::Save;
pub use folder::{SaveEntry, SaveFolder};
pub use inspect::{BrokenReference, Inspection};
pub use instance::Instance;
pub(crate) use instance::UnknownComponent;
pub use migration::Migration;
pub use snapshot::Snapshot;

/// What a world keeps for the sake of saves.
pub(crate) struct Saves {
    /// Marks the saves that this very world has made, whose handles mean something to it.
    signature: u128,
    transient: FxHashSet<TypeId>,
    pub(crate) migrations: migration::Migrations,
    pub(crate) strangers: strangers::Strangers,
}

impl Saves {
    pub(crate) fn new() -> Self {
        let random = || u128::from(RandomState::new().hash_one(()));
        Self {
            signature: random() << 64 | random(),
            transient: FxHashSet::default(),
            migrations: migration::Migrations::default(),
            strangers: strangers::Strangers::default(),
        }
    }
}
