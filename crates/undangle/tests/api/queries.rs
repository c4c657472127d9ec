use std::sync::{Arc, Mutex};

use undangle::ErrorKind;
use undangle::prelude::*;

use crate::assert_fails;

#[derive(Debug, PartialEq)]
struct Position(i32);
struct Target(Entity);
struct Frozen;

#[test]
fn a_query_that_aliases_is_refused() {
    let mut world = World::new();
    let entity = world.spawn((Position(0),));
    let names = ["Position twice"];
    assert_fails(world.query_one::<(&mut Position, &Position)>(entity), ErrorKind::Aliased, &names);
    assert_fails(
        world.query_one::<(&Position, (Option<&mut Position>,))>(entity),
        ErrorKind::Aliased,
        &names,
    );
    assert_fails(
        world.query_one::<(&mut Position, &mut Position)>(entity),
        ErrorKind::Aliased,
        &names,
    );
    assert_eq!(world.query::<(&Position, &Position)>().count(), 1);
}

#[test]
#[should_panic = "the query borrows Position twice"]
fn a_loop_that_aliases_panics() {
    World::new().query::<(&mut Position, &mut Position)>().count();
}

#[test]
fn types_that_were_never_used_match_nothing() {
    let mut world = World::new();
    world.spawn((Position(0),));
    assert_eq!(world.query::<&Frozen>().count(), 0);
    assert_eq!(world.query::<&Position>().with::<Frozen>().count(), 0);
    assert_eq!(world.query::<&Position>().changed::<Frozen>().count(), 0);
    assert_eq!(world.query::<(&Position, Option<&mut Frozen>)>().without::<Frozen>().count(), 1);
}

#[test]
fn query_one_names_what_is_missing() {
    let mut world = World::new();
    let entity = world.spawn((Position(0),));
    assert_fails(
        world.query_one::<(&Position, &Frozen)>(entity),
        ErrorKind::Missing,
        &["no Frozen"],
    );
}

#[test]
fn among_twice_keeps_what_both_have() {
    let mut world = World::new();
    let [a, b, c] = [(); 3].map(|()| world.spawn(()));
    let found = world.query::<Entity>().among([a, b]).among([c, b, a, b]);
    assert_eq!(found.into_iter().collect::<Vec<_>>(), [b, a]);
}

#[test]
fn an_iterator_can_be_finished_by_fold() {
    let mut world = World::new();
    world.spawn_batch((1..=3).map(|x| (Position(x),)));
    world.spawn_batch((4..=5).map(|x| (Position(x), Frozen)));
    let mut positions = world.query::<&mut Position>().into_iter();
    assert_eq!(positions.next(), Some(&mut Position(1)));
    assert_eq!(positions.map(|position| position.0).sum::<i32>(), 14);
}

#[test]
fn others_refuses_only_what_this_row_has_lent() {
    let mut world = World::new();
    world.insert_resource(7_u8);
    let ship = world.spawn((Position(10),));
    let missile = world.spawn((Position(0), Target(ship)));
    let own = world.reference::<Position>(missile).unwrap();
    world.query::<(&mut Position, &Target)>().for_each_with(|(position, target), others| {
        assert_fails(others.get::<Position>(missile), ErrorKind::Aliased, &["Position", "lent"]);
        assert_fails(others.resolve(own), ErrorKind::Aliased, &["Position"]);
        assert_eq!((others.try_get::<Position>(missile), others.try_resolve(own)), (None, None));
        assert_eq!(others.get::<Target>(missile).unwrap().0, ship);
        position.0 = others.get::<Position>(target.0).unwrap().0
            + i32::from(*others.resource::<u8>().unwrap());
    });
    assert_eq!(world[own], Position(17));
}

#[test]
fn a_parallel_loop_refuses_written_types_and_records_in_row_order() {
    let mut world = World::new();
    let bystander = world.spawn((Position(-1), Frozen));
    world.spawn_batch((0..5000).map(|x| (Position(x),)));
    world.insert_resource(Vec::<i32>::new());

    let mut commands = world.commands();
    let query = world.query::<&mut Position>().without::<Frozen>();
    query.par_for_each_with(&mut commands, |position, others, commands| {
        assert!(
            others.try_get::<Position>(bystander).is_none()
                && others.get::<Frozen>(bystander).is_ok()
        );
        let x = std::mem::replace(&mut position.0, 0);
        commands.run(move |world| world.resource_mut::<Vec<i32>>().map(|log| log.push(x)));
    });
    world.apply(commands).unwrap();
    assert_eq!(*world.resource::<Vec<i32>>().unwrap(), (0..5000).collect::<Vec<_>>());
    assert_eq!(world.query::<&Position>().filter(|position| position.0 == 0).count(), 5000);
}

#[test]
fn a_system_sees_each_change_once_and_not_its_own() {
    let mut world = World::new();
    let [a, b] = [1, 2].map(|x| world.spawn((Position(x),)));
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    world.add_system("watch", move |world: &mut World| {
        let changed = world.query::<(Entity, &mut Position)>().changed::<Position>();
        *log.lock().unwrap() = changed.into_iter().map(|(entity, _)| entity).collect();
    });
    let step = |world: &mut World| world.step(1.0).map(|()| seen.lock().unwrap().clone()).unwrap();

    assert_eq!(step(&mut world), [a, b]);
    assert_eq!(step(&mut world), []);
    world
        .query::<&mut Position>()
        .filter(|position| position.0 == 2)
        .for_each(|position| position.0 = 3);
    world.query::<&mut Position>().count();
    assert_eq!(step(&mut world), [b]);
    world.insert_one(a, Frozen).unwrap();
    assert_eq!(step(&mut world), []);
    world.query::<Option<&mut Position>>().with::<Frozen>().par_for_each(|_| {});
    assert_eq!(step(&mut world), [a]);
}

#[test]
fn a_lookup_says_why_an_entity_does_not_match() -> undangle::Result<()> {
    let mut world = World::new();
    let (plain, flagged) = (world.spawn((1_u8,)), world.spawn((2_u8, true)));
    let stale = world.reference::<u8>(plain)?;
    world.remove_one::<u8>(plain)?;
    world.insert_one(plain, 3_u8)?;

    let mut bytes = world.query::<(&mut u8, Option<&char>)>().without::<bool>();
    assert_eq!(*bytes.get_mut(plain)?.0, 3);
    assert_fails(bytes.get_mut(stale), ErrorKind::Stale, &["was removed at"]);
    assert_fails(bytes.get_mut(flagged), ErrorKind::Missing, &["fails a filter"]);
    assert_fails(bytes.get_disjoint_mut([plain, plain]), ErrorKind::Aliased, &["given twice"]);
    drop(bytes);
    assert!(world.query::<&u8>().among([flagged]).get(plain).is_err());
    assert!(
        world
            .query_one::<(&bool, Option<&char>)>(plain)
            .unwrap_err()
            .to_string()
            .ends_with("has no bool")
    );
    assert_fails(world.query::<&u8>().single(), ErrorKind::Duplicate, &["&u8", "several"]);
    Ok(())
}

#[test]
fn a_loop_over_a_shared_world_or_inside_another_cannot_write_others() {
    let mut world = World::new();
    let (a, b) = (world.spawn((1_u8,)), world.spawn((2_u8,)));
    world.query_ref::<Entity>().among([a]).for_each_with_mut(|_, others| {
        assert_fails(others.get_mut::<u8>(b), ErrorKind::Aliased, &["may only read"]);
    });
    world.query::<&mut u8>().among([a]).for_each_with_mut(|_, others| {
        assert_fails(others.get_mut::<u8>(a), ErrorKind::Aliased, &["has lent it"]);
        others.query::<Entity>().for_each_with(|_, inner| {
            assert_fails(inner.get::<u8>(a), ErrorKind::Aliased, &["inside another"]);
        });
    });
}

#[test]
#[should_panic = "not `&u16`"]
fn a_filter_refuses_a_borrow_in_place_of_a_component() {
    let mut world = World::new();
    world.spawn((1_u8, 1_u16, "text"));
    assert_eq!(world.query::<&u8>().without::<&str>().count(), 0);
    world.query::<&u8>().without::<&u16>().count();
}
