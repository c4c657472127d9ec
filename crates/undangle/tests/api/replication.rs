//! Journals, replicas and components as data. `undangle-net` tests them together.

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{Despawn, EntityState, ErrorKind, OnTargetDeath, Uid};

use crate::assert_fails;

#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
struct Cargo {
    tons: u8,
    buyer: Option<Entity>,
}

#[test]
fn a_journal_lists_what_a_parallel_loop_has_written_and_nothing_else() {
    let mut world = World::new();
    let all: Vec<_> = world.spawn_batch((0..10_000_u32).map(|number| (number,))).collect();
    let (journal, id) = (world.open_journal(), world.component_id::<u32>());
    world.follow_component(&journal, id).unwrap();
    assert_fails(World::new().read_journal(&journal), ErrorKind::Invalid, &["another world's"]);

    let chosen: Vec<Entity> = all.iter().copied().step_by(97).collect();
    world.query::<&mut u32>().among(&chosen).par_for_each(|number| *number += 1);
    let listed = world.read_journal(&journal).unwrap().components;
    assert_eq!(listed, chosen.iter().map(|&entity| (entity, id)).collect::<Vec<_>>());
    assert_eq!(world.read_journal(&journal).unwrap().components, []);

    world.register_cloned::<u32>();
    let snapshot = world.snapshot().unwrap();
    world.roll_back(&snapshot).unwrap();
    assert!(world.read_journal(&journal).unwrap().everything);
}

#[test]
fn each_journal_is_read_at_its_own_pace() {
    let mut world = World::new();
    let [first, second] = [1_u32, 2].map(|number| world.spawn((number,)));
    let (journals, id) =
        ([world.open_journal(), world.open_journal()], world.component_id::<u32>());
    journals.iter().for_each(|journal| world.follow_component(journal, id).unwrap());
    let [eager, late] = &journals;

    *world.get_mut::<u32>(first).unwrap() += 1;
    assert_eq!(world.read_journal(eager).unwrap().components, [(first, id)]);
    world.remove_one::<u32>(second).unwrap();
    assert_eq!(world.read_journal(eager).unwrap().components, [(second, id)]);
    assert_eq!(world.read_journal(late).unwrap().components, [(first, id), (second, id)]);
}

#[test]
fn an_import_keeps_the_instance_or_changes_nothing() {
    let mut world = World::new();
    let buyer = world.spawn(());
    let [full, empty] = [9, 0].map(|tons| world.spawn((Cargo { tons, buyer: Some(buyer) },)));
    let (id, kept) =
        (world.find_component("Cargo").unwrap(), world.reference::<Cargo>(empty).unwrap());
    let mut data = world.export_component(full, id).unwrap();
    world.import_component(empty, id, &data).unwrap();
    *data.field_mut("tons").unwrap() = Value::Int(300);
    assert_fails(world.import_component(empty, id, &data), ErrorKind::Invalid, &["Cargo.tons"]);
    assert_eq!(world[kept], Cargo { tons: 9, buyer: Some(buyer) });

    assert_eq!(world.describe_component(id).unwrap(), "{tons: int, buyer: entity?}");
    let plain = world.component_id::<u8>();
    assert_fails(world.describe_component(plain), ErrorKind::Invalid, &["u8", "lacks `Reflect`"]);
}

#[test]
fn a_replica_comes_and_goes_under_one_handle() {
    let mut server = World::with_seed(1);
    let uid = Some(server.spawn(())).map(|it| server.uid(it).unwrap()).unwrap();
    let mut world = World::new();
    let (ship, own) = (world.refer_replica(uid).unwrap(), world.spawn(()));
    let needs = world.define_relation("Needs", OnTargetDeath::Despawn).unwrap();
    let told = world.watch(own, ship, move |world, _: &Despawn| world.set_name(own, "told"));
    world.mark_callback_transient(told.unwrap());
    world.mark_transient::<u8>();

    for _ in 0..2 {
        assert_eq!(world.state(ship), EntityState::Unloaded);
        world.load_replica(ship).and_then(|()| world.insert_one(ship, 1_u8)).unwrap();
        let (sail, value) = (world.spawn(()), world.reference::<u8>(ship).unwrap());
        world.set_parent(sail, ship).and_then(|()| world.link(own, needs, ship)).unwrap();
        assert_eq!(world.find(uid), Some(ship));
        World::new().restore(&world.save().unwrap()).unwrap();

        world.unload_replica(ship).unwrap();
        world.check_invariants();
        assert!(world.resolve(value).is_err() && !world.is_alive(sail));
        assert_eq!(world.name(own).unwrap(), None);
    }
    world.forget_replica(ship).unwrap();
    world.check_invariants();
    assert_eq!((world.state(ship), world.name(own).unwrap()), (EntityState::Dead, Some("told")));
    assert_fails(world.load_replica(ship), ErrorKind::Invalid, &["cannot load a replica"]);
    assert_ne!(world.refer_replica(uid).unwrap(), ship);
}

#[test]
fn a_replica_is_never_one_of_the_world_s_own_entities() {
    let mut world = World::new();
    let (born, hero) = (world.spawn(()), world.spawn_as("hero", ()).unwrap());
    for own in [born, hero] {
        let uid = world.uid(own).unwrap();
        let replica = world.refer_replica(uid).unwrap();
        world.load_replica(replica).unwrap();
        assert!(replica != own && world.find(uid) == Some(own));
        assert_fails(world.unload_replica(own), ErrorKind::Invalid, &["is none"]);
    }

    let awaited = world.refer("king").unwrap();
    assert_eq!(world.refer_replica(Uid::named("king")).unwrap(), awaited);
    assert_fails(world.spawn_as("king", ()), ErrorKind::Duplicate, &["another world's"]);
    assert_fails(world.forget("king"), ErrorKind::Duplicate, &["another world's"]);
}
