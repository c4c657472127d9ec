//! Which [`Uid`] each entity has.

use std::collections::HashMap;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{Entity, Lineage, Spawned, Uid, grow_to};

/// Stands in for the birth number of a chosen id.
pub(crate) const CHOSEN: u64 = u64::MAX;

/// An id in the form that it is kept and saved in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Id {
    Born(u64),
    Chosen(Uid),
}

pub(crate) struct Ids {
    pub(crate) lineage: Lineage,
    pub(crate) next_birth: u64,
    /// By slot.
    births: Vec<u64>,
    by_birth: OnceLock<BirthIndex>,
    /// Files choose these keys, so the hash is one that they cannot flood.
    chosen: HashMap<Uid, Entity>,
    choices: FxHashMap<Entity, Choice>,
}

/// Sorted, which pushing each newborn keeps it. The dead stay until it is dropped at `limit`.
struct BirthIndex {
    entries: Vec<(u64, Entity)>,
    limit: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) uid: Uid,
    /// While the entity is not alive, this tells dead from unloaded.
    pub(crate) has_lived: bool,
    /// Whether it stands for another world's entity.
    pub(crate) is_replica: bool,
}

impl Ids {
    pub(crate) fn new(lineage: Lineage) -> Self {
        Self {
            lineage,
            next_birth: 0,
            births: Vec::new(),
            by_birth: OnceLock::new(),
            chosen: HashMap::new(),
            choices: FxHashMap::default(),
        }
    }

    pub(crate) fn make_room(&mut self, slots: usize) {
        self.births.reserve(slots.saturating_sub(self.births.len()));
    }

    #[inline(always)]
    pub(crate) fn note_birth(&mut self, newborn: Entity) {
        let birth = self.next_birth;
        self.next_birth += 1;
        self.set_birth(newborn, birth);
        if self.by_birth.get_mut().is_some() {
            self.index_birth(newborn, birth);
        }
    }

    /// As [`note_birth`](Self::note_birth), for a batch. Its new slots are the last.
    pub(crate) fn note_births(&mut self, batch: &Spawned) {
        batch.in_old_slots().iter().for_each(|&newborn| self.note_birth(newborn));
        let Some(first) = batch.in_new_slots().next() else { return };
        if self.by_birth.get().is_some() {
            return batch.in_new_slots().for_each(|newborn| self.note_birth(newborn));
        }
        let births = self.next_birth..self.next_birth + batch.in_new_slots().len() as u64;
        self.next_birth = births.end;
        self.births.resize(first.index(), 0);
        self.births.extend(births);
    }

    #[inline(never)]
    fn index_birth(&mut self, newborn: Entity, birth: u64) {
        if let Some(index) = self.by_birth.get_mut() {
            index.entries.push((birth, newborn));
            if index.entries.len() > index.limit {
                self.by_birth.take();
            }
        }
    }

    #[inline(always)]
    pub(crate) fn set_birth(&mut self, entity: Entity, birth: u64) {
        *grow_to(&mut self.births, entity.index(), || 0) = birth;
    }

    #[inline]
    pub(crate) fn id(&self, living: Entity) -> Id {
        match self.births[living.index()] {
            CHOSEN => Id::Chosen(self.choices[&living].uid),
            birth => Id::Born(birth),
        }
    }

    /// The entity that was last given a generated id, which may be dead. `living` lists them all.
    pub(crate) fn born<I: Iterator<Item = Entity>>(
        &self,
        uid: Uid,
        living: impl FnOnce() -> I,
    ) -> Option<Entity> {
        const SLACK: usize = 1024;
        let birth = self.lineage.birth(uid)?;
        let BirthIndex { entries, .. } = self.by_birth.get_or_init(|| {
            let mut entries: Vec<_> = living().map(|it| (self.births[it.index()], it)).collect();
            let limit = 2 * entries.len() + SLACK;
            entries.retain(|&(birth, _)| birth != CHOSEN);
            entries.sort_unstable_by_key(|&(birth, _)| birth);
            BirthIndex { entries, limit }
        });
        entries.binary_search_by_key(&birth, |&(birth, _)| birth).ok().map(|at| entries[at].1)
    }

    pub(crate) fn chosen(&self, uid: Uid) -> Option<Entity> {
        self.chosen.get(&uid).copied()
    }

    pub(crate) fn chosen_count(&self) -> usize {
        self.choices.len()
    }

    pub(crate) fn choice(&self, entity: Entity) -> Option<Choice> {
        self.choices.get(&entity).copied()
    }

    pub(crate) fn choose(&mut self, uid: Uid, set_aside: Entity) {
        self.set_birth(set_aside, CHOSEN);
        self.chosen.insert(uid, set_aside);
        self.choices.insert(set_aside, Choice { uid, has_lived: false, is_replica: false });
    }

    pub(crate) fn note_lived(&mut self, chosen: Entity) {
        if let Some(choice) = self.choices.get_mut(&chosen) {
            choice.has_lived = true;
        }
    }

    pub(crate) fn set_replica(&mut self, chosen: Entity, is_replica: bool) {
        if let Some(choice) = self.choices.get_mut(&chosen) {
            choice.is_replica = is_replica;
        }
    }

    /// By slot.
    pub(crate) fn births(&self) -> &[u64] {
        &self.births
    }

    /// The chosen ids that have lived, in any order. Some may be alive.
    pub(crate) fn lived(&self) -> impl Iterator<Item = (Uid, Entity)> {
        let choices = self.choices.iter().filter(|(_, choice)| choice.has_lived);
        choices.map(|(&entity, choice)| (choice.uid, entity))
    }

    /// Has a chosen id that has died count as unloaded again.
    pub(crate) fn await_again(&mut self, chosen: Entity) {
        if let Some(choice) = self.choices.get_mut(&chosen) {
            choice.has_lived = false;
        }
    }

    #[cfg(feature = "_testing")]
    pub(crate) fn awaited(&self) -> impl Iterator<Item = Entity> {
        self.choices.iter().filter(|(_, choice)| !choice.has_lived).map(|(&entity, _)| entity)
    }

    /// Begins another timeline, in which no chosen id has lived yet.
    pub(crate) fn restart(&mut self, lineage: Lineage, next_birth: u64) {
        (self.lineage, self.next_birth) = (lineage, next_birth);
        self.by_birth.take();
        self.choices.values_mut().for_each(|choice| choice.has_lived = false);
    }

    pub(crate) fn forget(&mut self, uid: Uid) {
        if let Some(entity) = self.chosen.remove(&uid) {
            self.choices.remove(&entity);
        }
    }
}

impl Id {
    pub(crate) fn uid(self, lineage: Lineage) -> Uid {
        match self {
            Self::Born(birth) => lineage.uid(birth),
            Self::Chosen(uid) => uid,
        }
    }
}
