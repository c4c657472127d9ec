//! The operations of a trial that let a handle outlive its components, or its entity's death.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use undangle::{Entity, Reflect, Save, Snapshot, Uid, World};

use crate::naive::{Component, Record};
use crate::tracked::{self, *};
use crate::trial::Trial;

/// A save and a snapshot, and the records as they were then, each with the id that it had.
#[derive(Clone)]
pub struct Saved {
    save: Save,
    snapshot: Rc<Snapshot>,
    checksum: u128,
    level: Option<bool>,
    records: Vec<(Record, Option<Uid>)>,
}

#[derive(Reflect, Serialize, Deserialize, Clone, Default)]
struct Members(Vec<Entity>);

impl Saved {
    /// The numbers of the tracked values that the snapshot has clones of.
    pub fn cloned(&self) -> impl Iterator<Item = u32> {
        let values = self.records.iter().map(|(it, _)| it.shelved.unwrap_or(it.components));
        values.flat_map(|it| [it[Dense::INDEX], it[Sparse::INDEX]]).flatten().map(|it| it.value)
    }
}

impl Trial {
    pub fn enter(&mut self, at: usize) {
        let record = &mut self.naive.records[at];
        let may_enter = record.alive && self.naive.level != Some(false);
        assert_eq!(self.world.set_level(record.entity, "cave").is_ok(), may_enter);
        if may_enter {
            (record.is_in_level, self.naive.level) = (true, Some(true));
            let Members(mut members) = self.world.remove_resource().unwrap_or_default();
            members.push(record.entity);
            self.world.insert_resource(Members(members));
        }
    }

    pub fn toggle_level(&mut self) {
        let Some(was_loaded) = self.naive.level else {
            return assert!(self.world.load_level("cave").is_err());
        };
        if was_loaded { self.world.unload_level("cave") } else { self.world.load_level("cave") }
            .unwrap();
        self.naive.level = Some(!was_loaded);
        let [fresh] = self.values();
        for record in self.naive.records.iter_mut().filter(|record| record.is_in_level) {
            let renewed =
                |it: Component| Component { instance: fresh, added: true, changed: true, ..it };
            let values = record
                .shelved
                .take()
                .map_or([None; KINDS], |values| values.map(|it| it.map(renewed)));
            record.shelved =
                Some(std::mem::replace(&mut record.components, values)).filter(|_| was_loaded);
            record.alive = !was_loaded;
        }
    }

    pub fn recreate(&mut self, at: usize) {
        let [a, b] = self.values();
        let record = &mut self.naive.records[at];
        let bundle = (Sparse::new(a), Plain::new(b));
        let succeeded = surviving(|| self.world.recreate(record.entity, bundle).is_ok());
        assert_eq!(succeeded.unwrap_or(true), record.alive);
        if record.alive {
            record.components = [None; KINDS];
            record.put::<Sparse>(a);
            record.put::<Plain>(b);
        }
    }

    pub fn spawn_as(&mut self, uid: Uid) {
        let [a, b] = self.values();
        let record = self.naive.chosen(uid, self.world.refer(uid).unwrap());
        let spawned = self.world.spawn_as(uid, (Dense::new(a), Sparse::new(b)));
        assert_eq!(spawned.ok(), (!record.exists()).then_some(record.entity));
        if !record.exists() {
            (record.alive, record.is_unloaded) = (true, false);
            record.put::<Dense>(a);
            record.put::<Sparse>(b);
        }
    }

    pub fn forget(&mut self, uid: Uid) {
        let record = self.naive.records.iter_mut().find(|record| record.chosen == Some(uid));
        match (self.world.forget(uid), record) {
            (Ok(true), Some(record)) if !record.exists() => {
                (record.chosen, record.is_unloaded) = (None, false)
            }
            (Ok(false), None) => {}
            (Err(_), Some(record)) if record.exists() => {}
            (outcome, _) => panic!("the model does not expect {outcome:?}"),
        }
    }

    pub fn save(&mut self) {
        let with_id =
            |it: &Record| (it.clone(), it.chosen.or_else(|| self.world.uid(it.entity).ok()));
        let records = self.naive.records.iter().map(with_id).collect();
        let (save, checksum) = (self.world.save().unwrap(), self.world.checksum().unwrap());
        let snapshot = Rc::new(self.world.snapshot().unwrap());
        self.saves.push(Saved { save, snapshot, checksum, level: self.naive.level, records });
    }

    pub fn restore(&mut self, which: usize, is_foreign: bool) {
        let Some(which) = which.checked_rem(self.saves.len()) else { return };
        let Saved { mut save, checksum, level, records, .. } = self.saves[which].clone();
        if is_foreign {
            tracked::disarm_all();
            let mut other = World::new();
            other.make_sparse::<Sparse>().unwrap();
            other.restore(&save).unwrap();
            save = other.save().unwrap();
        }
        surviving(|| self.world.restore(&save).unwrap());
        assert_eq!(self.world.checksum().unwrap(), checksum);
        self.expect_back(level, records, is_foreign);
    }

    pub fn roll_back(&mut self, which: usize) {
        let Some(which) = which.checked_rem(self.saves.len()) else { return };
        let Saved { snapshot, checksum, level, records, .. } = self.saves[which].clone();
        let is_forgotten = |saved: &Record| {
            let mut now = self.naive.records.iter();
            saved.chosen.is_some() && now.any(|it| it.entity == saved.entity && it.chosen.is_none())
        };
        let (forgotten, records): (Vec<_>, _) =
            records.into_iter().partition(|it| is_forgotten(&it.0));
        let is_refused = surviving(|| self.world.roll_back(&snapshot).is_err()).unwrap_or(false);
        assert_eq!(is_refused, forgotten.iter().any(|(record, _)| record.exists()));
        if !is_refused {
            assert!(self.world.checksum().unwrap() == checksum || !forgotten.is_empty());
            self.expect_back(level, records, false);
        }
    }

    fn expect_back(
        &mut self,
        level: Option<bool>,
        records: Vec<(Record, Option<Uid>)>,
        is_foreign: bool,
    ) {
        self.naive.level = level;
        for record in &mut self.naive.records {
            record.die();
            record.is_unloaded = record.chosen.is_some();
        }
        for (saved, uid) in records.into_iter().filter(|(it, _)| !it.is_unloaded) {
            let Some(uid) = uid else { continue };
            let fresh_instances: [u32; KINDS] = self.values();
            let record = self.record_for(&saved, uid, is_foreign);
            (record.alive, record.is_unloaded) = (saved.alive, false);
            record.components = saved.components;
            (record.is_in_level, record.shelved) = (saved.is_in_level, saved.shelved);
            record.shelved.as_mut().unwrap_or(&mut record.components)[Aligned::INDEX] = None;
            for (component, fresh) in record.components.iter_mut().zip(fresh_instances) {
                let Some(component) = component else { continue };
                (component.added, component.changed) = (true, true);
                if is_foreign {
                    component.instance = fresh;
                }
            }
        }
    }

    /// `find` gives only the living, so the level's members are listed in a resource.
    fn find_unloaded(&self, uid: Uid) -> Entity {
        let Members(members) = self.world.resource().unwrap();
        *members.iter().find(|&&member| self.world.uid(member).is_ok_and(|it| it == uid)).unwrap()
    }

    /// The record of the entity that `saved` has come back as.
    fn record_for(&mut self, saved: &Record, uid: Uid, is_foreign: bool) -> &mut Record {
        if saved.chosen.is_some() {
            return self.naive.chosen(uid, self.world.refer(uid).unwrap());
        }
        let entity = self.world.find(uid).unwrap_or_else(|| self.find_unloaded(uid));
        if is_foreign {
            return self.naive.add(entity);
        }
        assert_eq!(entity, saved.entity, "the handle has not come back");
        self.naive.records.iter_mut().find(|record| record.entity == entity).unwrap()
    }
}
