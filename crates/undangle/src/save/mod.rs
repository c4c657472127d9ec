//! What migrations, tools and scripting languages need of saves. A game needs only
//! [`World::save`](crate::World::save) and its neighbours.
//!
//! A world's state is its entities with their values, its resources, the values of its scripts, and
//! a list of [`State`]s. A save and a snapshot capture those. A restore, a rollback and an instantiation
//! each build what is to come beside the world, and hand it to the one installer, which cannot fail.
//! The bytes of a save are described in the manual, under "The save format".

mod drawing;
mod dump;
mod exchange;
mod file;
mod folder;
mod foreign;
mod inspect;
mod install;
mod migration;
mod paths;
mod read;
mod rehearse;
mod restore;
mod scripts;
mod snapshot;
mod state;
mod types;
mod unknown;
mod verify;
mod write;

use std::sync::{Arc, LazyLock};

use undangle_reflect::encoding::Numbering;
pub use undangle_reflect::field_changes;

pub use self::file::Save;
pub use self::folder::{SaveEntry, SaveFolder};
pub use self::inspect::{BrokenReference, Inspection, Waiting};
pub use self::migration::{Migration, Remedy};
pub use self::restore::RestoreReport;
pub use self::scripts::{
    ExtensionSnapshot, Incoming, IncomingCallback, Notes, Prepared, SavedExtension, Saver, Undo,
};
pub use self::snapshot::Snapshot;
pub use self::state::{Arrival, CallbackCopy, Capture, Lateness, Purpose, SavedTime, State};
pub use self::verify::Verifier;
use crate::callbacks::Token;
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
    /// The tasks that are to start over once the restore in progress has run its hooks.
    tasks_to_start: Vec<Token>,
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
