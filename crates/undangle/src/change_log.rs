//! What has changed, for any number of readers, in time that follows the changes and not the size of
//! the world.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashSet;
use undangle_storage::{ComponentId, Entity, EntitySet, Error, Result, Storage};

/// One reader of a world's changes; see [`World::open_journal`](crate::World::open_journal). Dropping it
/// ends their recording, by the next tick.
#[derive(Debug)]
#[must_use]
pub struct Journal(Arc<()>);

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

/// The changes that each reader has yet to read. Repeats are folded, so a reader that lags costs no
/// more than the entities that have changed.
#[derive(Default)]
pub(crate) struct ChangeLog {
    readers: Vec<Reader>,
    /// The components that storage is listing the changes of.
    followed: Vec<ComponentId>,
}

#[derive(Default)]
struct Reader {
    journal: Weak<()>,
    followed: FxHashSet<ComponentId>,
    components: Vec<(Entity, ComponentId)>,
    entities: EntitySet,
    everything: bool,
}

impl ChangeLog {
    /// Adds a reader.
    pub(crate) fn open(&mut self) -> Journal {
        let journal = Journal(Arc::new(()));
        self.readers.push(Reader { journal: Arc::downgrade(&journal.0), ..Reader::default() });
        journal
    }

    #[inline]
    pub(crate) fn has_readers(&self) -> bool {
        !self.readers.is_empty()
    }

    /// Notes a change of an entity's name, ties or state.
    #[inline]
    pub(crate) fn touch(&mut self, entity: Entity) {
        if self.has_readers() {
            self.each_reader(|reader| _ = reader.entities.insert(entity));
        }
    }

    /// Notes that anything may have changed.
    pub(crate) fn touch_everything(&mut self) {
        self.each_reader(|reader| reader.everything = true);
    }

    /// Has a reader hear of a component's changes from now on.
    pub(crate) fn follow(
        &mut self,
        journal: &Journal,
        component: ComponentId,
        storage: &mut Storage,
    ) -> Result<()> {
        self.collect(storage);
        self.reader(journal)?.followed.insert(component);
        if !self.followed.contains(&component) {
            self.followed.push(component);
        }
        storage.follow(component);
        Ok(())
    }

    /// Takes all that a reader has yet to read.
    pub(crate) fn read(&mut self, journal: &Journal, storage: &mut Storage) -> Result<Touched> {
        self.collect(storage);
        let reader = self.reader(journal)?;
        Ok(Touched {
            components: std::mem::take(&mut reader.components),
            entities: std::mem::take(&mut reader.entities).into_iter().collect(),
            everything: std::mem::take(&mut reader.everything),
        })
    }

    /// Has storage stop listing the changes that only dropped journals have followed.
    #[inline]
    pub(crate) fn forget_dropped_journals(&mut self, storage: &mut Storage) {
        if !self.followed.is_empty() {
            self.forget_dropped_readers();
            self.unfollow_unread(storage);
        }
    }

    /// Hands the changes that storage has listed to the readers that follow them.
    fn collect(&mut self, storage: &mut Storage) {
        let changed = storage.take_followed();
        self.each_reader(|reader| {
            let had_any = !reader.components.is_empty();
            reader.components.extend(changed.iter().filter(|(_, id)| reader.followed.contains(id)));
            if had_any {
                reader.components.retain(|&(entity, _)| storage.slots().is_alive(entity));
                reader.components.sort_unstable_by_key(|&(entity, id)| (id, entity.index()));
                reader.components.dedup();
            }
        });
        self.unfollow_unread(storage);
    }

    fn unfollow_unread(&mut self, storage: &mut Storage) {
        let is_unread =
            |id: &mut ComponentId| !self.readers.iter().any(|it| it.followed.contains(id));
        self.followed.extract_if(.., is_unread).for_each(|id| storage.unfollow(id));
    }

    /// Visits the readers, and forgets those whose journals have been dropped.
    #[inline(never)]
    fn each_reader(&mut self, visit: impl FnMut(&mut Reader)) {
        self.forget_dropped_readers();
        self.readers.iter_mut().for_each(visit);
    }

    fn forget_dropped_readers(&mut self) {
        self.readers.retain(|reader| reader.journal.strong_count() > 0);
    }

    fn reader(&mut self, journal: &Journal) -> Result<&mut Reader> {
        let reader =
            self.readers.iter_mut().find(|it| it.journal.as_ptr() == Arc::as_ptr(&journal.0));
        reader.ok_or_else(|| Error::invalid("the journal is another world's"))
    }
}
