//! The [`World`]: the public face of storage, with one file for each group of its methods.

mod commands;
mod components;
mod dynamic;
mod entities;
mod explain;
mod extension;
mod guard;
mod ids;
mod recreate;
mod references;
mod reflected;
mod reports;
mod resources;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use commands::Commands;
pub(crate) use dynamic::CheckedBundle;
pub use dynamic::DynamicBundle;
pub use extension::{Extension, ExtensionId};
pub use reports::Report;

use crate::entity::{History, Lineage, Names};
use crate::level::Levels;
use crate::lifetime::Lifetimes;
use crate::reflect::Registry;
use crate::replication::Log;
use crate::save::Saves;
use crate::schedule::{Author, Clock, Deferred, Schedule};
use crate::storage::Storage;
use crate::{ChangeMark, Error, Result, Rng};
use extension::Extensions;
use guard::Guard;
use reports::Reports;
use resources::Resources;

/// Entities, their components, and the systems that run on them.
///
/// Any call that runs code of a user's (a system, a callback, a `Drop`) survives a panic in it:
/// the panic goes on, and the world stays whole and usable.
pub struct World {
    id: WorldId,
    pub(crate) storage: Storage,
    pub(crate) names: Names,
    pub(crate) history: History,
    pub(crate) lifetimes: Lifetimes,
    pub(crate) levels: Levels,
    guard: Guard,
    pub(crate) resources: Resources,
    pub(crate) extensions: Extensions,
    pub(crate) registry: Registry,
    pub(crate) reports: Reports,
    pub(crate) schedule: Schedule,
    pub(crate) author: Author,
    pub(crate) deferred: Deferred,
    pub(crate) saves: Saves,
    /// `None` until a journal is first opened.
    pub(crate) log: Option<Arc<Log>>,
    pub(crate) clock: Clock,
    pub(crate) rng: Rng,
    /// What change filters measure from, unless they are given a mark.
    pub(crate) changes_since: ChangeMark,
}

/// Tells the worlds of one process apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorldId(u64);

impl World {
    /// An empty world with the seed 0.
    pub fn new() -> Self {
        Self::with_seed(0)
    }

    /// An empty world. The same seed and the same inputs give the same game.
    pub fn with_seed(seed: u64) -> Self {
        Self::with_seed_and_limit(seed, u32::MAX)
    }

    fn with_seed_and_limit(seed: u64, counter_limit: u32) -> Self {
        static WORLDS: AtomicU64 = AtomicU64::new(0);
        let number = WORLDS.fetch_add(1, Ordering::Relaxed);
        let mut storage = Storage::new(WorldId(number), Lineage::of_seed(seed), counter_limit);
        let registry = Registry::of_derived_types(&mut storage);
        Self {
            id: WorldId(number),
            lifetimes: Lifetimes::new(number),
            storage,
            names: Names::default(),
            history: History::default(),
            levels: Levels::default(),
            guard: Guard::default(),
            resources: Resources::default(),
            extensions: Extensions::default(),
            registry,
            reports: Reports::default(),
            schedule: Schedule::default(),
            author: Author::HOST,
            deferred: Deferred::default(),
            saves: Saves::new(),
            log: None,
            clock: Clock::default(),
            rng: Rng::new(seed),
            changes_since: ChangeMark::default(),
        }
    }

    /// This world's identity, for an extension that must stay with the world it was made for.
    #[inline]
    pub fn id(&self) -> WorldId {
        self.id
    }

    /// A callback can do anything, even put another world in this one's place.
    pub(crate) fn ensure_is(&self, id: WorldId) -> Result<()> {
        if self.id == id { Ok(()) } else { Err(Error::invalid("a callback has swapped the world")) }
    }

    /// The world's random generator, which scripts draw from too.
    #[inline]
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }
}

#[cfg(feature = "_testing")]
#[doc(hidden)]
impl World {
    /// A world whose slots retire after `limit` serials or epochs, so that tests reach that path.
    pub fn with_counter_limit(limit: u32) -> Self {
        Self::with_seed_and_limit(0, limit)
    }

    /// Panics if any invariant of the world is broken.
    pub fn check_invariants(&self) {
        self.storage.check();
        self.check_lifetimes();
        self.check_levels();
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
