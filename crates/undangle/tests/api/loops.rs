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
fn for_each_following_finds_what_for_each_with_does() {
    type Hunter<'a> = (Entity, &'a mut Position, &'a Prey);
    let mut reached = 0;
    for seed in 0..60 {
        let mut world = hunt(seed);
        let mut by_reference = EntityMap::new();
        let mut by_entity = EntityMap::new();
        world.query::<Hunter>().for_each_with(|(hunter, _, prey), others| {
            by_reference.insert(hunter, prey.0.and_then(|it| others.try_resolve(it)).copied());
            let position = prey.0.and_then(|it| others.try_get::<Position>(it.entity()));
            by_entity.insert(hunter, position.copied());
        });
        reached += by_reference.values().flatten().count();

        world.query::<Hunter>().for_each_following(
            |(.., prey)| prey.0,
            |(hunter, ..), goal| assert_eq!(by_reference.remove(hunter), Some(goal.copied())),
        );
        world.query::<Hunter>().for_each_following(
            |(.., prey)| prey.0.map(Ref::entity),
            |(hunter, ..), goal| assert_eq!(by_entity.remove(hunter), Some(goal.copied())),
        );
        assert!(by_reference.is_empty() && by_entity.is_empty(), "seed {seed}");
    }
    assert!(reached > 1000);
}

#[test]
fn for_each_following_keeps_the_order_of_among() {
    let mut world = hunt(1);
    let mut hunters: Vec<_> = world.query::<Entity>().with::<Prey>().into_iter().collect();
    hunters.reverse();
    let mut seen = Vec::new();
    world
        .query::<(Entity, &Prey)>()
        .among(hunters.clone())
        .for_each_following(|(_, prey)| prey.0, |(hunter, _), _| seen.push(hunter));
    assert!(seen.len() > 10);
    assert_eq!(seen, hunters);
}
