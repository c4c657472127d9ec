//! Which [`Uid`] each entity has.
//!
//! A generated id is a birth number and a lineage. The birth counter is state, and goes back at a
//! restore. So that no id is given twice, each timeline then draws a lineage of its own for the births
//! to come, unless the user has asked for repeatable ids.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use undangle_storage::{Entity, Lineage, Spawned, Uid};

use crate::births::Births;
use crate::rng::entropy;

/// Stands in for the birth number of a chosen id.
pub(crate) const CHOSEN: u64 = u64::MAX;

/// An id in the form that it is kept and saved in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Id {
    Born(u64),
    Chosen(Uid),
}

/// Each lineage with its first birth number, in order. The first begins at 0.
#[derive(Clone, Default)]
pub(crate) struct Lineages(pub(crate) Vec<(u64, Lineage)>);

impl Lineages {
    fn position(&self, birth: u64) -> usize {
        self.0.partition_point(|&(first, _)| first <= birth) - 1
    }

    /// The id with this birth number.
    pub(crate) fn uid(&self, birth: u64) -> Uid {
        self.0[self.position(birth)].1.uid(birth)
    }

    /// Gives the births from `first` on to `lineage`.
    fn begin(&mut self, first: u64, lineage: Lineage) {
        self.0.truncate(self.0.partition_point(|&(other, _)| other < first));
        self.0.push((first, lineage));
    }

    /// A copy with only the first, the last, and those that some of `births` are of.
    pub(crate) fn used_by(&self, births: impl Iterator<Item = u64>) -> Self {
        let mut is_used = vec![false; self.0.len()];
        if self.0.len() > 2 {
            births.for_each(|birth| is_used[self.position(birth)] = true);
        }
        (is_used[0], is_used[self.0.len() - 1]) = (true, true);
        Self(
            self.0.iter().zip(is_used).filter_map(|(&it, is_used)| is_used.then_some(it)).collect(),
        )
    }
}

/// The ids of one world.
pub(crate) struct Ids {
    pub(crate) lineages: Lineages,
    /// Whether this world has been asked for repeatable ids.
    is_always_repeatable: bool,
    /// Whether this timeline has them, which it also does if it goes on from one that had.
    is_repeatable: bool,
    pub(crate) next_birth: u64,
    /// The birth number of each slot's entity.
    pub(crate) births: Births,
    by_birth: OnceLock<BirthIndex>,
    /// Files choose these keys, so the hash is one that they cannot flood.
    chosen: HashMap<Uid, Entity>,
    /// The reverse of that. A save borrows it, since a copy would cost as much as all ids ever chosen.
    pub(crate) choices: Arc<FxHashMap<Entity, Uid>>,
    /// Those of them that have lived in this timeline.
    lived: FxHashSet<Entity>,
    /// Those that stand for another world's entity.
    replicas: FxHashSet<Entity>,
}

/// Entities by birth number. It is sorted, which pushing each newborn keeps it. The dead stay until
/// it is dropped at `limit`.
struct BirthIndex {
    entries: Vec<(u64, Entity)>,
    limit: usize,
}

/// What is known of a chosen id.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) uid: Uid,
    /// While the entity is not alive, this tells dead from unloaded.
    pub(crate) has_lived: bool,
    /// Whether it stands for another world's entity.
    pub(crate) is_replica: bool,
}

impl Ids {
    /// Ids that no other world gives.
    pub(crate) fn new() -> Self {
        Self {
            lineages: Lineages(vec![(0, Lineage(entropy() & Lineage::MAX))]),
            is_always_repeatable: false,
            is_repeatable: false,
            next_birth: 0,
            births: Births::default(),
            by_birth: OnceLock::new(),
            chosen: HashMap::new(),
            choices: Arc::default(),
            lived: FxHashSet::default(),
            replicas: FxHashSet::default(),
        }
    }

    pub(crate) fn is_repeatable(&self) -> bool {
        self.is_repeatable
    }

    /// Has the ids to come depend on `seed` and the order of births alone, unless they do so already.
    pub(crate) fn make_repeatable(&mut self, seed: u64) {
        self.is_always_repeatable = true;
        if !std::mem::replace(&mut self.is_repeatable, true) {
            self.lineages.begin(self.next_birth, Lineage::of_seed(seed));
        }
    }

    /// Begins another timeline, in which no chosen id has lived yet. `births` has been set for it, and
    /// `existing` lists its entities.
    pub(crate) fn restart(
        &mut self,
        lineages: Lineages,
        next_birth: u64,
        is_repeatable: bool,
        existing: impl Iterator<Item = Entity>,
    ) {
        /// Unused lineages are shed whenever the list has doubled, from this length on.
        const MANY: usize = 64;
        (self.lineages, self.next_birth) = (lineages, next_birth);
        self.is_repeatable = is_repeatable || self.is_always_repeatable;
        self.by_birth.take();
        self.lived = FxHashSet::default();
        if self.lineages.0.len() >= MANY && self.lineages.0.len().is_power_of_two() {
            self.lineages = self.lineages.used_by(existing.map(|it| self.births.at(it.index())));
        }
        if !self.is_repeatable {
            self.lineages.begin(next_birth, Lineage(entropy() & Lineage::MAX));
        }
    }

    /// Gives a new entity the next birth number.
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
        self.births.set_last(first.index(), births);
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
        self.births.set(entity.index(), birth);
    }

    #[inline]
    pub(crate) fn id(&self, living: Entity) -> Id {
        match self.births.at(living.index()) {
            CHOSEN => Id::Chosen(self.choices[&living]),
            birth => Id::Born(birth),
        }
    }

    /// The id of an entity that is alive or on the shelf.
    pub(crate) fn uid(&self, existing: Entity) -> Uid {
        match self.id(existing) {
            Id::Born(birth) => self.lineages.uid(birth),
            Id::Chosen(uid) => uid,
        }
    }

    /// The same for an entity that a listener may have made another world's, by swapping that in.
    /// It is all zeros then.
    #[inline]
    pub(crate) fn uid_if_known(&self, entity: Entity) -> Uid {
        let uid = match self.births.get(entity.index()) {
            Some(CHOSEN) => self.choices.get(&entity).copied(),
            birth => birth.map(|birth| self.lineages.uid(birth)),
        };
        uid.unwrap_or(Uid::from_bits(0))
    }

    /// The birth number of an id that this timeline has given, or is to give.
    pub(crate) fn birth_of(&self, uid: Uid) -> Option<u64> {
        Some(uid.to_bits() as u64 & Lineage::MAX_BIRTH).filter(|&it| self.lineages.uid(it) == uid)
    }

    /// The entity that was last given a generated id, which may be dead. `living` lists them all.
    pub(crate) fn born<I: Iterator<Item = Entity>>(
        &self,
        uid: Uid,
        living: impl FnOnce() -> I,
    ) -> Option<Entity> {
        const SLACK: usize = 1024;
        let birth = self.birth_of(uid)?;
        let BirthIndex { entries, .. } = self.by_birth.get_or_init(|| {
            let mut entries: Vec<_> = living().map(|it| (self.births.at(it.index()), it)).collect();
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
        Some(Choice {
            uid: *self.choices.get(&entity)?,
            has_lived: self.lived.contains(&entity),
            is_replica: self.replicas.contains(&entity),
        })
    }

    pub(crate) fn choose(&mut self, uid: Uid, set_aside: Entity) {
        self.set_birth(set_aside, CHOSEN);
        self.chosen.insert(uid, set_aside);
        Arc::make_mut(&mut self.choices).insert(set_aside, uid);
    }

    pub(crate) fn note_lived(&mut self, chosen: Entity) {
        if self.choices.contains_key(&chosen) {
            self.lived.insert(chosen);
        }
    }

    pub(crate) fn set_replica(&mut self, chosen: Entity, is_replica: bool) {
        if is_replica && self.choices.contains_key(&chosen) {
            self.replicas.insert(chosen);
        } else {
            self.replicas.remove(&chosen);
        }
    }

    /// The chosen ids that have lived, in any order. Some may be alive.
    pub(crate) fn lived(&self) -> impl Iterator<Item = (Uid, Entity)> {
        self.lived.iter().map(|entity| (self.choices[entity], *entity))
    }

    /// Has a chosen id that has died count as unloaded again.
    pub(crate) fn await_again(&mut self, chosen: Entity) {
        self.lived.remove(&chosen);
    }

    #[cfg(feature = "_testing")]
    pub(crate) fn awaited(&self) -> impl Iterator<Item = Entity> {
        self.choices.keys().copied().filter(|entity| !self.lived.contains(entity))
    }

    pub(crate) fn forget(&mut self, uid: Uid) {
        if let Some(entity) = self.chosen.remove(&uid) {
            Arc::make_mut(&mut self.choices).remove(&entity);
            self.lived.remove(&entity);
            self.replicas.remove(&entity);
        }
    }
}

/// A chosen id for a replica that cannot have `uid` itself.
pub(crate) fn stand_in(uid: Uid) -> Uid {
    Uid::named(&format!("replica of {uid}"))
}
