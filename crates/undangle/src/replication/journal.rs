//! Hearing what has changed, in time that follows the changes and not the size of the world.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::storage::ComponentId;
use crate::world::Extension;
use crate::{Entity, EntitySet, Error, ErrorKind, Result, World};

/// The right to read a world's changes; see [`World::open_journal`]. Dropping it ends their recording.
#[must_use]
pub struct Journal(Arc<Log>);

/// What has changed since a [`Journal`] was last read. Nothing is listed twice.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Touched {
    /// Living entities, each with a followed component that may have been added, removed, written or
    /// borrowed mutably. What an extension changes behind a key cannot be seen.
    pub components: Vec<(Entity, ComponentId)>,
    /// Entities whose name, parent or links have changed, that have come from a prefab or under a chosen
    /// id, or that have died, been forgotten, unloaded or loaded. Each stands where it was first touched.
    pub entities: Vec<Entity>,
    /// Whether there has been a restore or a rollback, after which anything may differ.
    pub everything: bool,
}

/// An extension, so that a world without one pays nothing at a death. `None` while it is closed.
#[derive(Default)]
pub(crate) struct Log(Mutex<Option<Entries>>);

#[derive(Default)]
struct Entries {
    entities: EntitySet,
    everything: bool,
}

impl Log {
    /// No code of a user's runs under the lock, so a poisoned one still holds sound data.
    fn entries(&self) -> MutexGuard<'_, Option<Entries>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(never)]
    fn note(&self, entity: Entity) {
        self.entries().iter_mut().for_each(|entries| _ = entries.entities.insert(entity));
    }
}

impl Extension for Log {
    fn entity_died(&self, entity: Entity) {
        self.note(entity);
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        *self.0.entries() = None;
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Journal")
    }
}

/// # Journals
impl World {
    /// Starts recording changes. A world has one journal at a time, which grows until it is read.
    ///
    /// ```
    /// let mut world = undangle::World::new();
    /// let (ship, _rock) = (world.spawn((1_u8,)), world.spawn((2_u8,)));
    /// let (journal, byte) = (world.open_journal()?, world.component_id::<u8>());
    /// world.follow_component(&journal, byte)?;
    ///
    /// *world.get_mut::<u8>(ship)? += 1;
    /// assert_eq!(world.read_journal(&journal)?.components, [(ship, byte)]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn open_journal(&mut self) -> Result<Journal> {
        let log = self.log.clone().unwrap_or_else(|| {
            let log = Arc::new(Log::default());
            self.add_extension(log.clone());
            self.log.insert(log).clone()
        });
        if log.entries().is_some() {
            return Err(Error::new(ErrorKind::Duplicate, "the world has an open journal already"));
        }
        *log.entries() = Some(Entries::default());
        self.storage.unfollow_all();
        Ok(Journal(log))
    }

    /// Has a journal list a component's changes from now on. The component is then
    /// [tracked](Self::track_changes).
    pub fn follow_component(&mut self, journal: &Journal, component: ComponentId) -> Result<()> {
        self.ensure_own(journal).map(|()| self.storage.follow(component))
    }

    /// Takes what a journal has recorded.
    pub fn read_journal(&mut self, journal: &Journal) -> Result<Touched> {
        self.ensure_own(journal)?;
        let Entries { entities, everything } =
            journal.0.entries().replace(Entries::default()).unwrap_or_default();
        let (components, entities) = (self.storage.take_followed(), entities.iter().collect());
        Ok(Touched { components, entities, everything })
    }

    fn ensure_own(&self, journal: &Journal) -> Result<()> {
        match self.log.as_ref().is_some_and(|log| Arc::ptr_eq(log, &journal.0)) {
            true => Ok(()),
            false => Err(Error::invalid("the journal is another world's")),
        }
    }

    #[inline]
    pub(crate) fn touch(&self, entity: Entity) {
        if let Some(log) = &self.log {
            log.note(entity);
        }
    }

    pub(crate) fn touch_everything(&self) {
        if let Some(log) = &self.log {
            log.entries().iter_mut().for_each(|entries| entries.everything = true);
        }
    }
}
