use std::collections::HashSet;

use undangle::prelude::*;
use undangle::{EntityState, Error, ErrorKind};

use crate::assert_fails;

#[derive(Debug, PartialEq)]
struct Health(i32);

#[test]
fn references_are_as_small_as_promised() {
    fn shareable<T: Send + Sync>() {}
    shareable::<World>();
    assert_eq!([size_of::<Entity>(), size_of::<Option<Entity>>()], [8, 8]);
    assert_eq!([size_of::<Ref<Health>>(), size_of::<Option<Ref<Health>>>()], [12, 12]);
    assert_eq!(size_of::<Error>(), size_of::<usize>());
}

#[test]
fn an_error_says_who_died_when_and_where() {
    let mut world = World::new();
    let orc = world.spawn((Health(1),));
    world.set_name(orc, "orc").unwrap();
    (0..7).for_each(|_| world.step(1.0).unwrap());
    let line = line!() + 1;
    world.despawn(orc).unwrap();

    let error = world.get::<Health>(orc).unwrap_err();
    let reason = format!("entity \"orc\" ({orc}) was despawned at {}:{line} on tick 7", file!());
    assert_eq!(error.reason(), reason);
    assert_eq!(error.to_string(), format!("cannot get Health: {reason}"));
    assert_fails(world.despawn(orc), ErrorKind::Dead, &["cannot despawn", &reason]);
    assert_fails(world.insert_one(orc, 1_u8), ErrorKind::Dead, &["cannot insert u8", &reason]);
    assert_fails(world.name(orc), ErrorKind::Dead, &[&reason]);
}

#[test]
fn a_name_does_not_pass_to_the_slots_next_entity() {
    let mut world = World::new();
    let orc = world.spawn(());
    world.set_name(orc, "orc").unwrap();
    world.despawn(orc).unwrap();
    let heir = world.spawn(());
    assert_eq!((heir.index(), world.name(heir).unwrap()), (orc.index(), None));
}

#[test]
fn an_old_death_is_still_a_death() {
    let mut world = World::new();
    let first = world.spawn(());
    world.despawn(first).unwrap();
    world.spawn_batch((0..10_000).map(|_| ()));
    world.clear();
    assert_fails(world.ensure_alive(first), ErrorKind::Dead, &["despawned, too long ago"]);
}

#[test]
fn a_stale_ref_says_where_its_own_instance_was_removed() {
    let mut world = World::new();
    let orc = world.spawn((Health(1),));
    let first = world.reference::<Health>(orc).unwrap();
    world.insert_one(orc, Health(2)).unwrap();
    assert_eq!(world[first], Health(2));

    let line = line!() + 1;
    world.remove_one::<Health>(orc).unwrap();
    world.insert_one(orc, Health(3)).unwrap();
    world.remove_one::<Health>(orc).unwrap();
    let reason = format!("Health of entity {orc} was removed at {}:{line} on tick 0", file!());
    assert_fails(world.resolve(first), ErrorKind::Stale, &[&reason]);
}

#[test]
#[should_panic = "cannot follow a reference to Health: entity"]
fn indexing_with_a_stale_ref_panics_with_the_reason() {
    let mut world = World::new();
    let orc = world.spawn((Health(1),));
    let health = world.reference::<Health>(orc).unwrap();
    world.despawn(orc).unwrap();
    world[health].0 += 1;
}

#[test]
fn another_worlds_handle_is_refused() {
    let (mut here, mut there) = (World::new(), World::new());
    let (local, foreign) = (here.spawn((Health(1),)), there.spawn((Health(2),)));
    assert_eq!(local.index(), foreign.index());
    assert_eq!(here.state(foreign), EntityState::Dead);
    assert_fails(here.get::<Health>(foreign), ErrorKind::Dead, &["not from this world"]);
}

#[test]
fn a_slot_retires_when_its_serials_are_used_up() {
    let mut world = World::with_counter_limit(3);
    let mut spawn_and_despawn = || {
        let entity = world.spawn(());
        world.despawn(entity).map(|()| entity.index()).unwrap()
    };
    assert_eq!([(); 7].map(|()| spawn_and_despawn()), [0, 0, 0, 1, 1, 1, 2]);
}

#[test]
fn used_up_epochs_refuse_references_and_retire_the_slot() {
    let mut world = World::with_counter_limit(3);
    let orc = world.spawn((Health(0),));
    for _ in 0..3 {
        assert!(world.reference::<Health>(orc).is_ok());
        world.remove_one::<Health>(orc).unwrap();
        world.insert_one(orc, Health(0)).unwrap();
    }
    assert_fails(world.reference::<Health>(orc), ErrorKind::Limit, &["Health", "limit"]);
    world.despawn(orc).unwrap();
    assert_ne!(world.spawn(()).index(), orc.index());
}

#[test]
fn a_bundle_with_one_type_twice_changes_nothing() {
    let mut world = World::new();
    let orc = world.spawn((Health(1),));
    let twice = ["Health twice"];
    assert_fails(world.try_spawn((Health(2), 0_u8, Health(3))), ErrorKind::Duplicate, &twice);
    assert_fails(world.insert(orc, (Health(2), Health(3))), ErrorKind::Duplicate, &twice);
    assert_fails(world.remove::<(Health, Health)>(orc), ErrorKind::Duplicate, &twice);
    assert_eq!((world.len(), world.get(orc).unwrap()), (1, &Health(1)));
}

#[test]
fn a_type_in_use_cannot_become_sparse() {
    let mut world = World::new();
    world.spawn((Health(1),));
    assert_fails(world.make_sparse::<Health>(), ErrorKind::Invalid, &["Health", "first use"]);
}

#[test]
fn values_of_every_size_survive_moves() {
    fn check<const N: usize>() {
        let value = |seed: u8| std::array::from_fn::<u8, N, _>(|at| seed ^ at as u8);
        let mut world = World::new();
        let entities: Vec<_> = world.spawn_batch((0..9).map(|seed| (value(seed),))).collect();
        entities.iter().step_by(2).for_each(|&entity| world.insert_one(entity, ()).unwrap());
        for (seed, entity) in (0..).zip(entities) {
            assert_eq!(world.get::<[u8; N]>(entity).unwrap(), &value(seed), "size {N}");
        }
    }
    macro_rules! check_sizes {
        ($($size:literal)*) => { $(check::<$size>();)* };
    }
    check_sizes!(0 1 3 4 5 8 9 12 16 17 31 32 33 200);
}

#[test]
fn many_types_keep_their_own_values() {
    struct Numbered<const A: u8, const B: u8>(u8, u8);
    let mut world = World::new();
    let entity = world.spawn(());
    macro_rules! for_100_types {
        ($act:ident) => { for_100_types!($act, [0 1 2 3 4 5 6 7 8 9], 0 1 2 3 4 5 6 7 8 9) };
        ($act:ident, $all:tt, $($a:literal)*) => { $(for_100_types!(@row $act, $a, $all);)* };
        (@row $act:ident, $a:literal, [$($b:literal)*]) => { $($act::<$a, $b>(&mut world, entity);)* };
    }
    fn insert<const A: u8, const B: u8>(world: &mut World, entity: Entity) {
        world.insert_one(entity, Numbered::<A, B>(A, B)).unwrap();
    }
    fn check<const A: u8, const B: u8>(world: &mut World, entity: Entity) {
        let found = world.get::<Numbered<A, B>>(entity).unwrap();
        assert_eq!((found.0, found.1), (A, B));
    }
    for_100_types!(insert);
    for_100_types!(check);
}

#[test]
fn an_entity_map_keeps_insertion_order_through_removals() {
    let mut world = World::new();
    let entities: Vec<_> = world.spawn_batch((0..40).map(|_| ())).collect();
    let (mut map, mut naive) = (EntityMap::new(), Vec::<(Entity, u32)>::new());
    for step in 0..5000 {
        let entity = entities[world.rng().range(0..=39) as usize];
        let position = naive.iter().position(|(key, _)| *key == entity);
        match (world.rng().range(0..=1), position) {
            (0, _) => assert_eq!(map.remove(entity), position.map(|at| naive.remove(at).1)),
            (_, Some(at)) => assert_eq!(
                map.insert(entity, step),
                Some(std::mem::replace(&mut naive[at].1, step))
            ),
            (_, None) => naive.push((entity, *map.get_or_insert_with(entity, || step))),
        }
        if step % 500 == 0 {
            map.retain(|_, value| *value % 2 == 0);
            naive.retain(|(_, value)| value % 2 == 0);
        }
        assert_eq!(map.clone().into_iter().collect::<Vec<_>>(), naive);
    }
    assert_eq!(map.keys().collect::<HashSet<_>>().len(), map.len());
}

#[test]
fn resources_come_and_go() {
    let mut world = World::new();
    assert_fails(world.resource::<Health>(), ErrorKind::Missing, &["no resource Health"]);
    assert_eq!(world.insert_resource(Health(1)), None);
    assert_eq!(world.insert_resource(Health(2)), Some(Health(1)));
    assert_eq!(world.remove_resource(), Some(Health(2)));
    assert!(world.resource_mut::<Health>().is_err());
}
