//! One run: a world and its model, side by side.

use std::collections::HashSet;

use undangle::dynamic::DynamicQuery;
use undangle::{ChangeMark, Entity, EntityState, ErrorKind, World};

use crate::naive::{Naive, Record};
use crate::operations::{CHOSEN_IDS, Command, Operation};
use crate::timelines::Saved;
use crate::tracked::{self, *};

const COUNTER_LIMIT: u32 = 3;

/// A `Ref` of any kind, and the instance that it must reach or else nothing.
struct KeptRef {
    record: usize,
    kind: usize,
    instance: u32,
    resolve: Box<Resolve>,
}

type Resolve = dyn Fn(&World) -> Option<Option<u32>>;

pub struct Trial {
    pub world: World,
    pub naive: Naive,
    pub saves: Vec<Saved>,
    refs: Vec<KeptRef>,
    next_value: u32,
    mark: ChangeMark,
}

impl Trial {
    pub fn new() -> Self {
        tracked::reset();
        let mut world = World::with_counter_limit(COUNTER_LIMIT);
        world.set_report_handler(|_| {});
        world.make_sparse::<Sparse>().unwrap();
        world.mark_transient::<Aligned>();
        world.track_changes::<Plain>();
        world.track_changes::<Sparse>();
        let mark = world.mark_changes();
        Self {
            world,
            naive: Naive::default(),
            saves: Vec::new(),
            refs: Vec::new(),
            next_value: 0,
            mark,
        }
    }

    pub fn values<const N: usize>(&mut self) -> [u32; N] {
        [(); N].map(|()| {
            self.next_value += 1;
            self.next_value
        })
    }

    pub fn perform(&mut self, operation: &Operation) {
        match *operation {
            Operation::SpawnEmpty => _ = self.naive.add(self.world.spawn(())),
            Operation::SpawnAll => self.spawn_all(),
            Operation::SpawnBatch { count, panics } => self.spawn_batch(count, panics),
            Operation::Despawn(who) => self.on(who, Self::despawn),
            Operation::Insert { who, kind } => {
                with_kind!(kind, K => self.on(who, Self::insert::<K>))
            }
            Operation::InsertThree(who) => self.on(who, Self::insert_three),
            Operation::Remove { who, kind } => {
                with_kind!(kind, K => self.on(who, Self::remove::<K>))
            }
            Operation::RemoveTwo(who) => self.on(who, Self::remove_two),
            Operation::Refer { who, kind } => with_kind!(kind, K => self.on(who, Self::refer::<K>)),
            Operation::Recycle { who, kind, times } => {
                with_kind!(kind, K => (0..times).for_each(|_| self.on(who, Self::recycle::<K>)));
            }
            Operation::ArmDrop { who, kind } => self.on(who, |trial, at| {
                trial.naive.records[at].components[kind].inspect(|it| tracked::arm(it.value));
            }),
            Operation::Rewrite { ref among, first_only } => {
                self.rewrite(among.as_deref(), first_only)
            }
            Operation::Commands { ref commands, applied } => self.commands(commands, applied),
            Operation::MarkChanges => {
                self.mark = self.world.mark_changes();
                let all = self.naive.records.iter_mut().flat_map(|record| &mut record.components);
                all.flatten().for_each(|it| (it.added, it.changed) = (false, false));
            }
            Operation::Recreate(who) => self.on(who, Self::recreate),
            Operation::SpawnAs(id) => self.spawn_as(CHOSEN_IDS[id].into()),
            Operation::Forget(id) => self.forget(CHOSEN_IDS[id].into()),
            Operation::Enter(who) => self.on(who, Self::enter),
            Operation::ToggleLevel => self.toggle_level(),
            Operation::Save => self.save(),
            Operation::RollBack(which) => self.roll_back(which),
            Operation::Restore { which, is_foreign } => self.restore(which, is_foreign),
            Operation::Clear => {
                surviving(|| self.world.clear());
                self.naive.records.iter_mut().for_each(Record::die);
            }
        }
    }

    fn on(&mut self, who: usize, act: impl FnOnce(&mut Self, usize)) {
        if let Some(at) = self.naive.pick(who) {
            act(self, at);
        }
    }

    fn spawn_all(&mut self) {
        let [a, b, c, d, e] = self.values();
        let bundle = (Plain::new(a), Tag, Aligned::new(c), Sparse::new(d), Dense::new(e));
        let record = self.naive.add(self.world.spawn(bundle));
        record.put::<Plain>(a);
        record.put::<Tag>(b);
        record.put::<Aligned>(c);
        record.put::<Sparse>(d);
        record.put::<Dense>(e);
    }

    fn spawn_batch(&mut self, count: usize, panics: bool) {
        let values: Vec<[u32; 2]> = (0..count).map(|_| self.values()).collect();
        let bundles = values.iter().map(|&[a, b]| (Dense::new(a), Plain::new(b)));
        let ending = std::iter::from_fn(|| panics.then(|| std::panic::panic_any(PlannedPanic)));
        let returned =
            surviving(|| self.world.spawn_batch(bundles.chain(ending)).collect::<Vec<_>>());

        let mut spawned = Vec::new();
        for [a, b] in values {
            let found =
                self.world.query::<(Entity, &Dense)>().filter(|(_, it)| it.number() == Some(a));
            let record = self.naive.add(found.first().expect("the batch lost an entity").0);
            record.put::<Dense>(a);
            record.put::<Plain>(b);
            spawned.push(record.entity);
        }
        assert_eq!(returned, (!panics).then_some(spawned));
    }

    fn despawn(&mut self, at: usize) {
        let record = &mut self.naive.records[at];
        let succeeded = surviving(|| self.world.despawn(record.entity).is_ok());
        assert_eq!(succeeded.unwrap_or(true), record.alive);
        if record.alive {
            record.die();
        }
    }

    fn insert<K: Kind>(&mut self, at: usize) {
        let [value] = self.values();
        let record = &mut self.naive.records[at];
        let succeeded = surviving(|| self.world.insert_one(record.entity, K::new(value)).is_ok());
        assert_eq!(succeeded.unwrap_or(true), record.alive);
        if record.alive {
            record.put::<K>(value);
        }
    }

    fn insert_three(&mut self, at: usize) {
        let [a, b, c] = self.values();
        let record = &mut self.naive.records[at];
        let bundle = (Aligned::new(a), Sparse::new(b), Dense::new(c));
        let succeeded = surviving(|| self.world.insert(record.entity, bundle).is_ok());
        assert_eq!(succeeded.unwrap_or(true), record.alive);
        if record.alive {
            record.put::<Aligned>(a);
            record.put::<Sparse>(b);
            record.put::<Dense>(c);
        }
    }

    fn remove<K: Kind>(&mut self, at: usize) {
        let record = &mut self.naive.records[at];
        match (self.world.remove_one::<K>(record.entity), record.take::<K>()) {
            (Ok(found), Some(expected)) => {
                assert!(found.number().is_none_or(|number| number == expected.value));
                surviving(|| drop(found));
            }
            (Err(error), None) => {
                let expected = match record.state() {
                    EntityState::Alive => ErrorKind::Missing,
                    EntityState::Unloaded => ErrorKind::Unloaded,
                    EntityState::Dead => ErrorKind::Dead,
                };
                assert_eq!(error.kind(), expected);
            }
            _ => panic!("the world and the model differ on what can be removed"),
        }
    }

    fn remove_two(&mut self, at: usize) {
        let record = &mut self.naive.records[at];
        let removed = self.world.remove::<(Sparse, Dense)>(record.entity);
        assert_eq!(removed.is_ok(), record.has::<Sparse>() && record.has::<Dense>());
        if let Ok((sparse, dense)) = removed {
            assert_eq!(sparse.number(), record.take::<Sparse>().map(|it| it.value));
            assert_eq!(dense.number(), record.take::<Dense>().map(|it| it.value));
            surviving(|| drop((sparse, dense)));
        }
    }

    fn refer<K: Kind>(&mut self, at: usize) {
        let record = &self.naive.records[at];
        match (self.world.reference::<K>(record.entity), record.get::<K>()) {
            (Ok(reference), Some(component)) => self.refs.push(KeptRef {
                record: at,
                kind: K::INDEX,
                instance: component.instance,
                resolve: Box::new(move |world| world.resolve(reference).ok().map(K::number)),
            }),
            (Err(error), Some(_)) => assert_eq!(error.kind(), ErrorKind::Limit),
            (found, None) => assert!(found.is_err()),
        }
    }

    fn recycle<K: Kind>(&mut self, at: usize) {
        self.refer::<K>(at);
        self.remove::<K>(at);
        self.insert::<K>(at);
    }

    /// Writes through a query, which must mark exactly the rows that it reaches.
    fn rewrite(&mut self, among: Option<&[usize]>, first_only: bool) {
        let chosen: Option<Vec<Entity>> = among.map(|choices| {
            let picked = choices.iter().filter_map(|&who| self.naive.pick(who));
            picked.map(|at| self.naive.records[at].entity).collect()
        });
        let mut expected: Vec<Entity> = Vec::new();
        let all = self.naive.records.iter().map(|record| record.entity).collect();
        for entity in chosen.clone().unwrap_or(all) {
            let record = self.naive.living().find(|record| record.entity == entity);
            if record.is_some_and(|it| it.has::<Plain>() && !it.has::<Tag>())
                && !expected.contains(&entity)
            {
                expected.push(entity);
            }
        }

        let mut query = self.world.query::<(Entity, &mut Plain)>().without::<Tag>();
        if let Some(chosen) = &chosen {
            query = query.among(chosen);
        }
        let limit = if first_only { 1 } else { usize::MAX };
        let mut visited = Vec::new();
        for (entity, plain) in query.into_iter().take(limit) {
            self.next_value += 1;
            *plain = Plain::new(self.next_value);
            let record = self.naive.records.iter_mut().find(|record| record.entity == entity);
            record.unwrap().put::<Plain>(self.next_value);
            visited.push(entity);
        }
        assert_eq!(visited.len(), expected.len().min(limit));
        assert!(visited.iter().all(|entity| expected.contains(entity)));
        if chosen.is_some() {
            assert_eq!(visited, expected[..visited.len()]);
        }
    }

    fn commands(&mut self, list: &[Command], applied: bool) {
        // A panic would end the flush early; the immediate operations cover panics.
        tracked::disarm_all();
        let mut commands = self.world.commands();
        let mut failures = 0;
        for command in list {
            let [value] = self.values();
            let who = match *command {
                Command::Despawn(who)
                | Command::Insert { who, .. }
                | Command::Remove { who, .. } => who,
                Command::Spawn => {
                    let record = self.naive.add(commands.spawn((Dense::new(value),)));
                    assert_eq!(self.world.state(record.entity), EntityState::Unloaded);
                    if applied {
                        record.put::<Dense>(value)
                    } else {
                        record.die()
                    }
                    continue;
                }
            };
            let Some(at) = self.naive.pick(who) else { continue };
            let record = &mut self.naive.records[at];
            let (entity, takes_effect) = (record.entity, applied && record.alive);
            let succeeds = match *command {
                Command::Insert { kind, .. } => with_kind!(kind, K => {
                    commands.insert_one(entity, K::new(value));
                    takes_effect.then(|| record.put::<K>(value)).is_some()
                }),
                Command::Remove { kind, .. } => with_kind!(kind, K => {
                    commands.remove_one::<K>(entity);
                    takes_effect && record.take::<K>().is_some()
                }),
                _ => {
                    commands.despawn(entity);
                    takes_effect.then(|| record.die()).is_some()
                }
            };
            failures += u64::from(!succeeds);
        }
        if !applied {
            failures = u64::from(!commands.is_empty());
            commands = self.world.commands();
        }
        self.world.apply(commands).unwrap();
        assert_eq!(
            self.world.take_reports().iter().map(|report| report.count).sum::<u64>(),
            failures
        );
    }

    pub fn compare(&mut self) {
        self.world.check_invariants();
        assert_eq!(self.world.len(), self.naive.living().count());
        let mut owned: Vec<u32> = self.saves.iter().flat_map(|saved| saved.cloned()).collect();
        for record in &self.naive.records {
            assert_eq!(self.world.state(record.entity), record.state());
            if record.alive {
                assert_eq!(
                    self.world.find(self.world.uid(record.entity).unwrap()),
                    Some(record.entity)
                );
            }
            for kind in 0..KINDS {
                with_kind!(kind, K => {
                    let (found, expected) = (self.world.try_get::<K>(record.entity), record.get::<K>());
                    assert_same(found.map(K::number), expected.map(|it| it.value));
                    let kept = expected.or(record.shelved.and_then(|values| values[kind]));
                    owned.extend(kept.filter(|_| K::DROPS).map(|it| it.value));
                });
            }
        }
        owned.sort_unstable();
        assert_eq!(tracked::living(), owned, "values leaked, or were dropped early");

        for kept in &self.refs {
            let now = self.naive.records[kept.record].components[kept.kind];
            let expected = now.filter(|it| it.instance == kept.instance);
            assert_same((kept.resolve)(&self.world), expected.map(|it| it.value));
        }
        self.compare_queries();
    }

    fn compare_queries(&mut self) {
        let [dense, sparse] =
            [self.world.component_id::<Dense>(), self.world.component_id::<Sparse>()];
        let (world, mark) = (&self.world, self.mark);
        let all = || world.query_ref::<Entity>();
        self.expect(all(), |_| true);
        self.expect(all().with::<Dense>().without::<Tag>(), |it| {
            it.has::<Dense>() && !it.has::<Tag>()
        });
        self.expect(all().with::<Sparse>().with::<Tag>(), |it| {
            it.has::<Sparse>() && it.has::<Tag>()
        });
        self.expect(all().without::<Sparse>(), |it| !it.has::<Sparse>());
        self.expect(all().added::<Sparse>().since(mark), |it| {
            it.get::<Sparse>().is_some_and(|c| c.added)
        });
        self.expect(all().changed::<Plain>().since(mark), |it| {
            it.get::<Plain>().is_some_and(|c| c.changed)
        });
        let dynamic = DynamicQuery::new().with(dense).without(sparse);
        self.expect(dynamic.entities(world), |it| it.has::<Dense>() && !it.has::<Sparse>());

        let number_of = |entity| world.try_get::<Aligned>(entity).and_then(Kind::number);
        let slices = world.query_ref::<(Entity, &Aligned)>().slices();
        let rows = slices.flat_map(|(entities, values)| entities.iter().copied().zip(values));
        let rows = rows.inspect(|(entity, value)| assert_eq!(value.number(), number_of(*entity)));
        self.expect(rows.map(|(entity, _)| entity), Record::has::<Aligned>);

        for (entity, sparse, dense) in
            world.query_ref::<(Entity, Option<&Sparse>, Option<&Dense>)>()
        {
            assert_eq!(sparse.map(Kind::number), world.try_get::<Sparse>(entity).map(Kind::number));
            assert_eq!(dense.map(Kind::number), world.try_get::<Dense>(entity).map(Kind::number));
        }
    }

    #[track_caller]
    fn expect(&self, found: impl IntoIterator<Item = Entity>, matches: impl Fn(&Record) -> bool) {
        let found: Vec<Entity> = found.into_iter().collect();
        let expected: HashSet<_> =
            self.naive.living().filter(|it| matches(it)).map(|it| it.entity).collect();
        assert_eq!(found.len(), expected.len());
        assert_eq!(HashSet::from_iter(found), expected);
    }

    pub fn finish(self) {
        surviving(|| drop(self.world));
        tracked::disarm_all();
        drop(self.saves);
        assert_eq!(tracked::living(), [], "the world's end leaked values");
    }
}

/// A tag has no number, so only its presence is compared.
#[track_caller]
fn assert_same(found: Option<Option<u32>>, expected: Option<u32>) {
    assert_eq!(found.map(|number| number.or(expected)), expected.map(Some));
}
