//! The model: a list of every entity there has ever been.

use undangle::Entity;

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

pub struct Record {
    pub entity: Entity,
    pub alive: bool,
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

    pub fn die(&mut self) {
        self.alive = false;
        self.components = [None; KINDS];
    }
}

#[derive(Default)]
pub struct Naive {
    pub records: Vec<Record>,
}

impl Naive {
    pub fn add(&mut self, entity: Entity) -> &mut Record {
        assert!(self.records.iter().all(|old| old.entity != entity), "{entity} was given twice");
        self.records.push(Record { entity, alive: true, components: [None; KINDS] });
        self.records.last_mut().unwrap()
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
