//! Handing out handles on any thread, while the world itself is borrowed.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::entity::Entity;
use crate::error::{Error, ErrorKind, Result};
use crate::site::Site;

/// The most slots that one world has, retired ones included.
pub(super) const MAX_SLOTS: u32 = 1 << 31;

/// What a world shares with its `Commands`.
pub struct Reserver {
    first_serial: NonZeroU32,
    /// Indices below this have been claimed, by the world or by a reservation.
    claimed: AtomicU32,
    stock: Mutex<Vec<Entity>>,
    abandoned: Mutex<Vec<Abandoned>>,
    /// Lets each tick skip the lock.
    any_abandoned: AtomicBool,
}

/// What is left of commands that were dropped and not applied.
pub struct Abandoned {
    /// The entities that they were to spawn.
    pub reserved: Vec<Entity>,
    /// How many there were.
    pub count: usize,
    /// Where the first was recorded.
    pub first_site: Site,
}

impl Reserver {
    pub(crate) fn new(first_serial: NonZeroU32) -> Self {
        Self {
            first_serial,
            claimed: AtomicU32::new(0),
            stock: Mutex::default(),
            abandoned: Mutex::default(),
            any_abandoned: AtomicBool::new(false),
        }
    }

    pub(crate) fn first_serial(&self) -> NonZeroU32 {
        self.first_serial
    }

    pub(crate) fn claimed(&self) -> u32 {
        self.claimed.load(Ordering::Relaxed)
    }

    /// Takes between one and `count` indices that have never been used.
    pub(crate) fn claim(&self, count: u32) -> Result<Range<u32>> {
        self.claim_between(1, count)
    }

    pub(crate) fn claim_exactly(&self, count: usize) -> Result<Range<u32>> {
        let count = u32::try_from(count).unwrap_or(u32::MAX);
        self.claim_between(count, count)
    }

    fn claim_between(&self, fewest: u32, most: u32) -> Result<Range<u32>> {
        let end_from = |start: u32| start.saturating_add(most).min(MAX_SLOTS);
        let advance = |start| (fewest <= MAX_SLOTS - start).then(|| end_from(start));
        match self.claimed.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance) {
            Ok(start) => Ok(start..end_from(start)),
            Err(_) => Err(world_is_full()),
        }
    }

    /// A handle that has never been given before, for a later spawn.
    pub fn reserve(&self) -> Result<Entity> {
        if let Some(entity) = lock(&self.stock).pop() {
            return Ok(entity);
        }
        Ok(Entity::new(self.claim(1)?.start, self.first_serial))
    }

    pub(crate) fn restock(&self, entities: Vec<Entity>) {
        lock(&self.stock).extend(entities);
    }

    pub(crate) fn take_stock(&self) -> Vec<Entity> {
        std::mem::take(&mut lock(&self.stock))
    }

    /// Leaves dropped commands for the world to report.
    pub fn abandon(&self, commands: Abandoned) {
        lock(&self.abandoned).push(commands);
        self.any_abandoned.store(true, Ordering::Release);
    }

    /// Takes what has been abandoned since the last call.
    #[inline]
    pub fn take_abandoned(&self) -> Vec<Abandoned> {
        if !self.any_abandoned.load(Ordering::Acquire) {
            return Vec::new();
        }
        let mut abandoned = lock(&self.abandoned);
        self.any_abandoned.store(false, Ordering::Relaxed);
        std::mem::take(&mut abandoned)
    }
}

#[cold]
pub(super) fn world_is_full() -> Error {
    Error::new(ErrorKind::Limit, format_args!("a world has at most {MAX_SLOTS} entity slots"))
}

/// Locks a mutex. No code of a user's runs under these locks, so a poisoned one still holds sound data.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
