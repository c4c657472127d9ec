//! The operations of a trial that let a handle outlive its components, or its entity's death.

use undangle::{Entity, EntityState, Save, Uid, World};

use crate::naive::Record;
use crate::tracked::{self, *};
use crate::trial::Trial;

/// A save, and the records as they were then, each with the id that it had.
#[derive(Clone)]
pub struct Saved {
    save: Save,
    checksum: u128,
    records: Vec<(Record, Option<Uid>)>,
}

impl Trial {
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
        assert_eq!(spawned.ok(), (!record.alive).then_some(record.entity));
        if !record.alive {
            (record.alive, record.is_unloaded) = (true, false);
            record.put::<Dense>(a);
            record.put::<Sparse>(b);
        }
    }

    pub fn forget(&mut self, uid: Uid) {
        let record = self.naive.records.iter_mut().find(|record| record.chosen == Some(uid));
        match (self.world.forget(uid), record) {
            (Ok(true), Some(record)) if !record.alive => {
                (record.chosen, record.is_unloaded) = (None, false)
            }
            (Ok(false), None) | (Err(_), Some(Record { alive: true, .. })) => {}
            (outcome, _) => panic!("the model does not expect {outcome:?}"),
        }
    }

    pub fn save(&mut self) {
        let with_id =
            |it: &Record| (it.clone(), it.chosen.or_else(|| self.world.uid(it.entity).ok()));
        let records = self.naive.records.iter().map(with_id).collect();
        let (save, checksum) = (self.world.save().unwrap(), self.world.checksum().unwrap());
        assert_eq!(
            save.skipped().len(),
            usize::from(self.naive.living().any(Record::has::<Aligned>))
        );
        self.saves.push(Saved { save, checksum, records });
    }

    pub fn restore(&mut self, which: usize, is_foreign: bool) {
        let Some(which) = which.checked_rem(self.saves.len()) else { return };
        let Saved { mut save, checksum, records } = self.saves[which].clone();
        if is_foreign {
            tracked::disarm_all();
            let mut other = World::new();
            other.make_sparse::<Sparse>().unwrap();
            other.restore(&save).unwrap();
            save = other.save().unwrap();
        }
        surviving(|| self.world.restore(&save).unwrap());
        assert_eq!(self.world.checksum().unwrap(), checksum);

        for record in &mut self.naive.records {
            record.die();
            record.is_unloaded = record.chosen.is_some();
        }
        for (saved, uid) in
            records.into_iter().filter(|(it, _)| it.state() != EntityState::Unloaded)
        {
            let Some(uid) = uid else { continue };
            let fresh_instances: [u32; KINDS] = self.values();
            let record = self.record_for(&saved, uid, is_foreign);
            (record.alive, record.is_unloaded) = (saved.alive, false);
            record.components = saved.components;
            record.components[Aligned::INDEX] = None;
            for (component, fresh) in record.components.iter_mut().zip(fresh_instances) {
                let Some(component) = component else { continue };
                (component.added, component.changed) = (true, true);
                if is_foreign {
                    component.instance = fresh;
                }
            }
        }
    }

    /// The record of the entity that `saved` has come back as.
    fn record_for(&mut self, saved: &Record, uid: Uid, is_foreign: bool) -> &mut Record {
        if saved.chosen.is_some() {
            return self.naive.chosen(uid, self.world.refer(uid).unwrap());
        }
        let entity: Entity = self.world.find(uid).unwrap();
        if is_foreign {
            return self.naive.add(entity);
        }
        assert_eq!(entity, saved.entity, "the handle has not come back");
        self.naive.records.iter_mut().find(|record| record.entity == entity).unwrap()
    }
}
