//! The faster loops against the plain ones that they stand for.

use std::panic::{AssertUnwindSafe, catch_unwind};

use undangle::prelude::*;
use undangle::{EntityMap, Rng};

/// Of a size that `for_each` takes four rows at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Position([i32; 3]);
struct Speed(i32);
struct Prey(Option<Ref<Position>>);
struct Frozen;

/// `n` entities in each of two archetypes, numbered by their position.
fn numbered(n: i32) -> World {
    let mut world = World::new();
    for number in 0..n {
        world.spawn((Position([number, 0, 0]), Speed(number)));
        world.spawn((Position([-number, 0, 0]),));
    }
    world
}

fn positions(world: &World) -> Vec<[i32; 3]> {
    world.query_ref::<&Position>().into_iter().map(|position| position.0).collect()
}

#[test]
fn for_each_visits_what_next_does_from_any_start() {
    for n in 0..14 {
        for skipped in 0..=6 {
            let mut world = numbered(n);
            let mut expected = Vec::new();
            for (entity, position, speed) in world.query::<(Entity, &Position, Option<&Speed>)>() {
                expected.push((entity, *position, speed.map(|speed| speed.0)));
            }

            let mut rows = world.query::<((Entity, &mut Position), Option<&Speed>)>().into_iter();
            let mut lent: Vec<_> = (0..skipped).map_while(|_| rows.next()).collect();
            rows.for_each(|row| lent.push(row));
            let seen: Vec<_> = lent
                .into_iter()
                .map(|((entity, position), speed)| (entity, *position, speed.map(|speed| speed.0)))
                .collect();
            assert_eq!(seen, expected, "{n} rows, {skipped} skipped");
        }
    }
}

#[test]
fn for_each_writes_each_row_once() {
    for n in 0..14 {
        let mut world = numbered(n);
        world.query::<&mut Position>().for_each(|position| position.0[1] += 1);
        world.query::<(Option<&mut Position>, &Speed)>().for_each(|(position, speed)| {
            position.unwrap().0[2] += speed.0;
        });
        let expected = (0..n).map(|at| [at, 1, at]).chain((0..n).map(|at| [-at, 1, 0]));
        let (mut found, mut expected) = (positions(&world), Vec::from_iter(expected));
        found.sort_unstable();
        expected.sort_unstable();
        assert_eq!(found, expected);
    }
}

#[test]
fn a_panic_keeps_the_writes_before_it_and_makes_none_after() {
    let mut world = numbered(9);
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        world.query::<(&mut Position, &Speed)>().for_each(|(position, speed)| {
            assert_ne!(speed.0, 6);
            position.0[1] = 1;
        });
    }));
    assert!(outcome.is_err());
    let written = positions(&world).into_iter().filter(|it| it[1] == 1).map(|it| it[0]);
    assert_eq!(Vec::from_iter(written), [0, 1, 2, 3, 4, 5]);
}

/// Hunters whose prey is alive, dead, replaced, missing, or the hunter itself.
fn hunt(seed: u64) -> World {
    let mut rng = Rng::new(seed);
    let mut world = World::new();
    if seed.is_multiple_of(3) {
        world.make_sparse::<Position>().unwrap();
    }
    for number in 0..rng.range(0..=300) as i32 {
        let prey = world.spawn((Position([number, 0, 0]),));
        let hunter = world.spawn((Position([-number, 0, 0]),));
        let mut reference = Some(world.reference(prey).unwrap());
        match rng.range(0..=7) {
            0 | 1 => world.despawn(prey).unwrap(),
            2 => _ = world.remove::<(Position,)>(prey).unwrap(),
            3 => {
                world.remove::<(Position,)>(prey).unwrap();
                world.insert(prey, (Position([number, 1, 0]),)).unwrap();
            }
            4 => reference = None,
            5 => reference = Some(world.reference(hunter).unwrap()),
            6 => world.insert(hunter, (Frozen,)).unwrap(),
            _ => {}
        }
        world.insert(hunter, (Prey(reference),)).unwrap();
    }
    world
}

#[test]
fn a_loop_reaches_what_the_world_does_but_for_its_own_row() {
    let mut reached = 0;
    for seed in 0..60 {
        let mut world = hunt(seed);
        let mut expected = EntityMap::new();
        for (hunter, prey) in world.query_ref::<(Entity, &Prey)>() {
            let other = prey.0.filter(|it| it.entity() != hunter);
            let by_reference = other.and_then(|it| world.try_resolve(it)).copied();
            let by_entity = other.and_then(|it| world.try_get::<Position>(it.entity())).copied();
            expected.insert(hunter, (by_reference, by_entity));
        }
        reached += expected.values().filter_map(|(by_reference, _)| *by_reference).count();

        world.query::<(Entity, &mut Position, &Prey)>().for_each_with(
            |(hunter, _, prey), others| {
                let by_reference = prey.0.and_then(|it| others.try_resolve(it)).copied();
                let by_entity = prey.0.and_then(|it| others.try_get(it.entity())).copied();
                assert_eq!(expected.remove(hunter), Some((by_reference, by_entity)));
            },
        );
        assert!(expected.is_empty(), "seed {seed}");
    }
    assert!(reached > 1000);
}

#[test]
fn a_loop_marks_only_the_rows_that_it_reaches() {
    let mut world = numbered(300);
    world.track_changes::<Position>();
    let mut marked_by = |run: fn(&mut World)| {
        let mark = world.mark_changes();
        run(&mut world);
        world.query::<&Speed>().changed::<Position>().since(mark).count()
    };
    assert_eq!(marked_by(|world| _ = world.query::<&mut Position>().into_iter().nth(6)), 7);
    assert_eq!(marked_by(|world| _ = world.query::<&mut Position>().count()), 0);
    assert_eq!(marked_by(|world| world.query::<&mut Position>().for_each(|_| {})), 300);
    assert_eq!(marked_by(|world| world.query::<&mut Position>().for_each_with(|_, _| {})), 300);
    let marked = marked_by(|world| {
        let some = world.query::<(&mut Position, &Speed)>().filter(|(_, speed)| speed.0 % 3 != 0);
        assert!(some.slices().all(|(positions, _)| positions.len() == 2));
    });
    assert_eq!(marked, 200);
}
