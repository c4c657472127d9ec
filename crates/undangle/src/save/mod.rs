//! What migrations, tools and scripting languages need of saves. A game needs only
//! [`World::save`](crate::World::save) and its neighbours.
//!
//! A world's state is its entities with their values, its resources, the values of its scripts, and
//! a list of [`State`]s. A save and a snapshot capture those. A restore, a rollback and an instantiation
//! each build what is to come beside the world, and hand it to the one installer, which cannot fail.
//! The bytes of a save are described in the manual, under "The save format".

mod dump;
mod exchange;
mod file;
mod folder;
mod inspect;
mod install;
mod migration;
mod read;
mod restore;
mod scripts;
mod snapshot;
mod state;
mod types;
mod unknown;
mod write;

use std::sync::{Arc, LazyLock};

use undangle_reflect::encoding::Numbering;
pub use undangle_reflect::field_changes;

pub use self::file::Save;
pub use self::folder::{SaveEntry, SaveFolder};
pub use self::inspect::{BrokenReference, Inspection};
pub use self::migration::Migration;
pub use self::restore::RestoreReport;
pub use self::scripts::{Incoming, Prepared, SavedExtension, Saver};
pub use self::snapshot::Snapshot;
pub use self::state::{Arrival, Capture, State};
use crate::rng::entropy;
use crate::world::World;

/// What a world keeps for the sake of saves.
#[derive(Default)]
struct Saves {
    /// Marks the saves that this very world has made, whose handles mean something to it. It is drawn
    /// at the first.
    signature: Option<u128>,
    /// The kinds of state that have been added at run time.
    states: Vec<state::Kind>,
    extensions: Vec<scripts::Registered>,
    /// The names of the unknown components that references are to.
    unknown_names: Numbering<Arc<str>>,
}

impl World {
    fn saves(&self) -> &Saves {
        static NONE: LazyLock<Saves> = LazyLock::new(Saves::default);
        self.feature().unwrap_or(&NONE)
    }

    /// The mark of this world's own saves.
    fn signature(&mut self) -> u128 {
        let draw = || u128::from(entropy()) << 64 | u128::from(entropy());
        *self.feature_mut::<Saves>().signature.get_or_insert_with(draw)
    }
}
