//! Every way to build, find and borrow entities, against a list of plain records.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use undangle::prelude::*;
use undangle::{ChangeMark, OnTargetDeath, Relation};

#[derive(Clone, Debug, PartialEq)]
pub struct Mass(u32);

#[derive(Clone, Debug, PartialEq)]
pub struct Charge(u32);

/// It is sparse.
#[derive(Clone, Debug, PartialEq)]
pub struct Spin(u32);

#[derive(Bundle, Clone)]
struct Heavy {
    mass: Mass,
}

#[derive(Bundle, Clone)]
struct Particle {
    spin: Spin,
    heavy: Heavy,
}

#[derive(Query)]
struct Reading<'a> {
    entity: Entity,
    kind: Or<&'a Mass, &'a Spin>,
    #[has(Charge)]
    is_charged: bool,
}

/// An operation, with two entities by their numbers and a value.
pub type Step = (Operation, usize, usize, u32);

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    SpawnNested,
    SpawnBuilt,
    SpawnFromTemplate,
    InsertBuilt,
    RemoveNested,
    TakeAndSpawn,
    Despawn,
    SwapMasses,
    WriteTargetInLoop,
    WriteOthersInLoop,
    WriteLazily,
    WriteEither,
    WriteTwoQueries,
    EditByView,
    Adopt,
    LinkWithData,
    Unlink,
}

pub fn any_steps() -> impl Strategy<Value = Vec<Step>> {
    use Operation::*;
    let operations = &[
        SpawnNested,
        SpawnBuilt,
        SpawnBuilt,
        SpawnFromTemplate,
        InsertBuilt,
        RemoveNested,
        TakeAndSpawn,
        Despawn,
        SwapMasses,
        WriteTargetInLoop,
        WriteOthersInLoop,
        WriteLazily,
        WriteEither,
        WriteTwoQueries,
        EditByView,
        Adopt,
        Adopt,
        LinkWithData,
        LinkWithData,
        Unlink,
    ][..];
    vec((proptest::sample::select(operations), 0..12_usize, 0..12_usize, 0..64_u32), 1..80)
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Record {
    mass: Option<u32>,
    charge: Option<u32>,
    spin: Option<u32>,
    parent: Option<usize>,
    children: Vec<usize>,
    links: BTreeMap<usize, u32>,
    /// Whether its mass has been written in this step.
    is_changed: bool,
}

struct Trial {
    world: World,
    bond: Relation,
    handles: Vec<Entity>,
    /// The living, by their positions among the handles.
    records: BTreeMap<usize, Record>,
    /// Those that have lost a mass in this step.
    lost_mass: Vec<usize>,
}

pub fn run(steps: &[Step]) {
    let mut world = World::new();
    world.make_sparse::<Spin>().unwrap();
    world.track_changes::<Mass>();
    world.read_removed::<Mass>();
    world.reserve::<Heavy>(5).unwrap();
    let bond = world.define_relation("Bond", OnTargetDeath::Unlink).unwrap();
    let mut trial =
        Trial { world, bond, handles: Vec::new(), records: BTreeMap::new(), lost_mass: Vec::new() };
    trial.perform(Operation::SpawnNested, 0, 0, 0);
    for &(operation, first, second, value) in steps {
        trial.records.values_mut().for_each(|record| record.is_changed = false);
        let (mark, count) = (trial.world.mark_changes(), trial.handles.len());
        trial.perform(operation, first % count, second % count, value);
        trial.compare(mark);
    }
}

/// A builder with the components that the low bits of `value` choose, and its record.
fn built(value: u32) -> (EntityBuilder, Record) {
    let [mass, charge, spin] = [1, 2, 4].map(|bit| (value & bit != 0).then_some(value));
    let mut builder = EntityBuilder::new();
    mass.into_iter().for_each(|it| _ = builder.add(Mass(0)).add_bundle(Heavy { mass: Mass(it) }));
    charge.into_iter().for_each(|it| _ = builder.add(Charge(it)));
    spin.into_iter().for_each(|it| _ = builder.add(Spin(it)));
    (builder, Record { mass, charge, spin, ..Record::default() })
}

impl Record {
    fn write_mass(&mut self, write: impl FnOnce(u32) -> u32) {
        self.mass = self.mass.map(write);
        self.is_changed = true;
    }
}

impl Trial {
    fn perform(&mut self, operation: Operation, first: usize, second: usize, value: u32) {
        let (a, b) = (self.handles.get(first).copied(), self.handles.get(second).copied());
        match (operation, a.zip(b)) {
            (Operation::SpawnBuilt, _) => {
                let ((builder, record), mut commands) = (built(value), self.world.commands());
                let entity = commands.spawn(builder);
                self.world.apply(commands).unwrap();
                self.note_spawn(entity, record);
            }
            (Operation::SpawnFromTemplate, _) => {
                let mut template = Template::new();
                template.add(Charge(value)).add_bundle(Heavy { mass: Mass(1) });
                let entity = self.world.spawn(&template);
                self.note_spawn(
                    entity,
                    Record { charge: Some(value), mass: Some(1), ..Record::default() },
                );
            }
            (Operation::SpawnNested, _) | (_, None) => {
                let particle =
                    Particle { spin: Spin(value), heavy: Heavy { mass: Mass(value + 1) } };
                let entity = self.world.spawn(particle.and((Charge(2),)));
                let (mass, charge, spin) = (Some(value + 1), Some(2), Some(value));
                self.note_spawn(entity, Record { mass, charge, spin, ..Record::default() });
            }
            (_, Some((a, b))) => self.change(operation, (first, a), (second, b), value),
        }
    }

    fn change(
        &mut self,
        operation: Operation,
        (first, a): (usize, Entity),
        (second, b): (usize, Entity),
        value: u32,
    ) {
        let Self { world, records, .. } = self;
        let (mass_of, are_alive) =
            (|it| records.get(&it)?.mass, [first, second].map(|it| records.contains_key(&it)));
        let masses = [mass_of(first), mass_of(second)];
        match operation {
            Operation::InsertBuilt => {
                let (builder, new) = built(value);
                assert_eq!(world.insert(a, builder).is_ok(), are_alive[0]);
                if let Some(old) = records.get_mut(&first) {
                    (old.mass, old.charge, old.spin) =
                        (new.mass.or(old.mass), new.charge.or(old.charge), new.spin.or(old.spin));
                    old.is_changed = new.mass.is_some();
                }
            }
            Operation::RemoveNested => {
                let removed =
                    world.remove::<Particle>(a).ok().map(|it| (it.heavy.mass.0, it.spin.0));
                assert_eq!(removed, records.get(&first).and_then(|it| it.mass.zip(it.spin)));
                if let Some(record) = removed.and(records.get_mut(&first)) {
                    (record.mass, record.spin) = (None, None);
                    self.lost_mass.push(first);
                }
            }
            Operation::TakeAndSpawn => {
                let Ok(taken) = world.take(a) else { return assert!(!are_alive[0]) };
                let (entity, Record { mass, charge, spin, .. }) =
                    (world.spawn(taken), records[&first].clone());
                self.note_death(first);
                self.note_spawn(entity, Record { mass, charge, spin, ..Record::default() });
            }
            Operation::Despawn => {
                assert_eq!(world.entity_mut(a).and_then(|it| it.despawn()).is_ok(), are_alive[0]);
                self.note_death(first);
            }
            Operation::SwapMasses => {
                let swapped =
                    world.query_disjoint::<&mut Mass, 2>([a, b]).map(|[a, b]| std::mem::swap(a, b));
                let pair = masses[0].zip(masses[1]).filter(|_| first != second);
                assert_eq!(swapped.is_ok(), pair.is_some());
                for (number, mass) in pair.into_iter().flat_map(|(a, b)| [(first, b), (second, a)])
                {
                    records.get_mut(&number).unwrap().write_mass(|_| mass);
                }
            }
            Operation::WriteTargetInLoop => {
                world.query::<&Mass>().among([a]).for_each_with_mut(|own, others| {
                    others.try_get_mut::<Mass>(b).into_iter().for_each(|target| target.0 ^= own.0);
                });
                if let Some((own, _)) = masses[0].zip(masses[1]).filter(|_| first != second) {
                    records.get_mut(&second).unwrap().write_mass(|mass| mass ^ own);
                }
            }
            Operation::WriteOthersInLoop => {
                world.query::<&Mass>().among([a]).for_each_with_mut(|own, others| {
                    others.query::<&mut Mass>().for_each(|other| other.0 ^= own.0);
                });
                for (own, (_, other)) in masses[0]
                    .into_iter()
                    .cycle()
                    .zip(records.iter_mut().filter(|it| *it.0 != first))
                {
                    other.write_mass(|mass| mass ^ own);
                }
            }
            Operation::WriteLazily => {
                world
                    .query::<Mut<Mass>>()
                    .for_each(|mut mass| _ = mass.set_if_neq(Mass(mass.0 | 1 << (value % 4))));
                for record in records
                    .values_mut()
                    .filter(|it| it.mass.is_some_and(|it| it & 1 << (value % 4) == 0))
                {
                    record.write_mass(|mass| mass | 1 << (value % 4));
                }
            }
            Operation::WriteEither => {
                for (mass, _) in
                    world.query::<Option<(&mut Mass, Or<&Charge, &Spin>)>>().into_iter().flatten()
                {
                    mass.0 += value;
                }
                for record in records.values_mut().filter(|it| it.charge.or(it.spin).is_some()) {
                    record.write_mass(|mass| mass + value);
                }
            }
            Operation::WriteTwoQueries => {
                let give = |spinning: Query<&Mass, With<Spin>>,
                            mut still: Query<&mut Mass, Without<Spin>>| {
                    spinning
                        .get(a)
                        .and_then(|from| still.get_mut(b).map(|to| to.0 ^= from.0))
                        .is_ok()
                };
                let spins = |it| records.get(&it).is_some_and(|it: &Record| it.spin.is_some());
                let given = masses[1].and(masses[0]).filter(|_| spins(first) && !spins(second));
                assert_eq!(world.run(give).unwrap(), given.is_some());
                given
                    .into_iter()
                    .for_each(|it| records.get_mut(&second).unwrap().write_mass(|mass| mass ^ it));
            }
            Operation::EditByView => {
                let Ok(mut view) = world.entity_mut(a) else { return assert!(!are_alive[0]) };
                view.insert_one(Charge(0)).unwrap().get_mut::<Charge>().unwrap().0 = value;
                records.get_mut(&first).unwrap().charge = Some(value);
            }
            Operation::Adopt => {
                if world.parent(a).is_ok_and(|it| it.is_none()) && world.set_parent(a, b).is_ok() {
                    records.get_mut(&first).unwrap().parent = Some(second);
                    records.get_mut(&second).unwrap().children.push(first);
                }
            }
            Operation::LinkWithData => {
                assert_eq!(
                    world.link_with(a, self.bond, b, &value).is_ok(),
                    are_alive == [true; 2]
                );
                if are_alive == [true; 2] {
                    records.get_mut(&first).unwrap().links.insert(second, value);
                }
            }
            Operation::Unlink => {
                let was_linked =
                    records.get_mut(&first).map(|it| it.links.remove(&second).is_some());
                assert_eq!(world.unlink(a, self.bond, b).ok(), was_linked);
            }
            Operation::SpawnNested | Operation::SpawnBuilt | Operation::SpawnFromTemplate => {
                unreachable!()
            }
        }
    }

    fn note_spawn(&mut self, entity: Entity, record: Record) {
        self.records.insert(self.handles.len(), Record { is_changed: true, ..record });
        self.handles.push(entity);
    }

    fn note_death(&mut self, number: usize) {
        let Some(dead) = self.records.remove(&number) else { return };
        dead.children.iter().for_each(|&child| self.note_death(child));
        self.lost_mass.extend(dead.mass.map(|_| number));
        for record in self.records.values_mut() {
            record.children.retain(|&child| child != number);
            record.links.remove(&number);
        }
    }

    fn descendants(&self, number: usize) -> Vec<usize> {
        let subtree = |&child: &usize| [vec![child], self.descendants(child)].concat();
        self.records[&number].children.iter().flat_map(subtree).collect()
    }

    fn numbers(&self, entities: impl IntoIterator<Item = Entity>) -> Vec<usize> {
        let number = |entity| self.handles.iter().position(|&it| it == entity).unwrap();
        entities.into_iter().map(number).collect()
    }

    /// Checks that a query gives exactly the records that pass a test.
    #[track_caller]
    fn assert_selects(
        &self,
        entities: impl IntoIterator<Item = Entity>,
        test: impl Fn(&Record) -> bool,
    ) {
        let mut found = self.numbers(entities);
        found.sort_unstable();
        assert_eq!(
            found,
            Vec::from_iter(self.records.iter().filter(|it| test(it.1)).map(|it| *it.0))
        );
    }

    fn compare(&mut self, mark: ChangeMark) {
        self.world.check_invariants();
        let (removed, expected) =
            (self.world.read_removed::<Mass>(), std::mem::take(&mut self.lost_mass));
        assert_eq!(self.numbers(removed), expected);
        type SpinningOrNeutral = Or<(With<Spin>, Without<Charge>)>;
        let either = |rows: Query<Entity, SpinningOrNeutral>| Vec::from_iter(rows);
        let either = self.world.run(either).unwrap();
        self.assert_selects(either, |it| it.spin.is_some() || it.charge.is_none());

        let world = &self.world;
        let readings = world.query_ref::<Reading>();
        self.assert_selects(readings.iter().map(|it| it.entity), |it| {
            it.mass.or(it.spin).is_some()
        });
        self.assert_selects(world.query_ref::<Entity>().roots(), |it| it.parent.is_none());
        let changed = world.query_ref::<Entity>().changed::<Mass>().since(mark);
        self.assert_selects(changed, |it| it.is_changed && it.mass.is_some());

        for (number, &entity) in self.handles.iter().enumerate() {
            let Some(record) = self.records.get(&number) else {
                assert!(world.entity(entity).is_err() && !readings.contains(entity));
                continue;
            };
            let seen = readings.try_get(entity).map(|Reading { kind, is_charged, .. }| {
                (kind.left().map(|it| it.0), kind.right().map(|it| it.0), is_charged)
            });
            let expected = record
                .mass
                .or(record.spin)
                .map(|_| (record.mass, record.spin, record.charge.is_some()));
            assert_eq!(seen, expected);
            assert_eq!(
                world.entity(entity).unwrap().try_get::<Charge>().map(|it| it.0),
                record.charge
            );

            let above = std::iter::successors(record.parent, |it| self.records[it].parent);
            assert_eq!(
                self.numbers(world.ancestors(entity).unwrap()),
                Vec::from_iter(above.clone())
            );
            assert_eq!(world.root(entity).unwrap(), self.handles[above.last().unwrap_or(number)]);
            assert_eq!(self.numbers(world.descendants(entity).unwrap()), self.descendants(number));
            for (other, &target) in self
                .handles
                .iter()
                .enumerate()
                .filter(|it| record.links.contains_key(&it.0) || it.0 < 3)
            {
                assert_eq!(
                    world.link_data(entity, self.bond, target).ok(),
                    record.links.get(&other).copied()
                );
            }
        }
    }
}
