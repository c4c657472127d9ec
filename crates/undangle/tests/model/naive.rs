//! The model: a list of every entity there has ever been.

use undangle::{Entity, EntityState, Uid};

use crate::tracked::{KINDS, Kind};

#[derive(Clone, Copy)]
pub struct Component {
    /// The number of the value that first made this instance. Overwriting keeps it.
    pub instance: u32,
    pub value: u32,
    /// Whether it was added, and whether changed, since the last mark.
    pub added: bool,
    pub changed: bool,
}

#[derive(Clone)]
pub struct Record {
    pub entity: Entity,
    pub alive: bool,
    /// Its id, if that is a chosen one and has not been forgotten.
    pub chosen: Option<Uid>,
    pub is_unloaded: bool,
    pub is_in_level: bool,
    /// Its values, while its level is out.
    pub shelved: Option<[Option<Component>; KINDS]>,
    pub components: [Option<Component>; KINDS],
}

impl Record {
    pub fn get<K: Kind>(&self) -> Option<Component> {
        self.components[K::INDEX]
    }

    pub fn has<K: Kind>(&self) -> bool {
        self.get::<K>().is_some()
    }

    pub fn put<K: Kind>(&mut self, value: u32) {
        let old = self.get::<K>().map(|old| Component { value, changed: true, ..old });
        let new = Component { instance: value, value, added: true, changed: true };
        self.components[K::INDEX] = Some(old.unwrap_or(new));
    }

    pub fn take<K: Kind>(&mut self) -> Option<Component> {
        self.components[K::INDEX].take()
    }

    pub fn state(&self) -> EntityState {
        match (self.alive, self.is_unloaded || self.shelved.is_some()) {
            (true, _) => EntityState::Alive,
            (false, true) => EntityState::Unloaded,
            (false, false) => EntityState::Dead,
        }
    }

    pub fn exists(&self) -> bool {
        self.alive || self.shelved.is_some()
    }

    pub fn die(&mut self) {
        (self.alive, self.is_in_level, self.shelved) = (false, false, None);
        self.components = [None; KINDS];
    }
}

#[derive(Default)]
pub struct Naive {
    pub records: Vec<Record>,
    /// Whether the level is loaded; `None` until there is one.
    pub level: Option<bool>,
}

impl Naive {
    pub fn add(&mut self, entity: Entity) -> &mut Record {
        assert!(self.records.iter().all(|old| old.entity != entity), "{entity} was given twice");
        let components = [None; KINDS];
        self.records.push(Record {
            entity,
            alive: true,
            chosen: None,
            is_unloaded: false,
            is_in_level: false,
            shelved: None,
            components,
        });
        self.records.last_mut().unwrap()
    }

    /// The record of a chosen id, which is new and unloaded if there was none.
    pub fn chosen(&mut self, uid: Uid, entity: Entity) -> &mut Record {
        if self.records.iter().all(|record| record.chosen != Some(uid)) {
            let record = self.add(entity);
            (record.alive, record.chosen, record.is_unloaded) = (false, Some(uid), true);
        }
        let record = self.records.iter_mut().find(|record| record.chosen == Some(uid)).unwrap();
        assert_eq!(record.entity, entity, "a chosen id has changed its handle");
        record
    }

    pub fn living(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(|record| record.alive)
    }

    /// Mostly a living entity, and now and then any.
    pub fn pick(&self, choice: usize) -> Option<usize> {
        let numbers = 0..self.records.len();
        let pool: Vec<_> =
            numbers.filter(|&at| choice.is_multiple_of(5) || self.records[at].alive).collect();
        pool.get((choice / 5).checked_rem(pool.len())?).copied()
    }
}
