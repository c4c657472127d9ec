use std::sync::{Arc, Mutex};

use undangle::prelude::*;
use undangle::{Cause, Despawn, EntityState, ErrorKind, OnTargetDeath, Uid};

use crate::assert_fails;

#[test]
fn generated_ids_follow_the_seed_and_the_order_of_births() {
    let ids = |seed, through_commands| {
        let mut world = World::with_seed(seed);
        let first = world.spawn(());
        let mut commands = world.commands();
        let second = if through_commands { commands.spawn(()) } else { world.spawn(()) };
        world.apply(commands).unwrap();
        [first, second].map(|entity| world.uid(entity).unwrap())
    };
    assert_eq!(ids(1, false), ids(1, true));
    assert_ne!(ids(1, false)[0], ids(2, false)[0]);
    assert!(ids(1, false).iter().all(|uid| uid.is_generated()));
}

#[test]
fn a_generated_id_is_found_only_while_it_lives_and_cannot_be_chosen() {
    let mut world = World::new();
    let keeper = world.spawn(());
    let kept = world.uid(keeper).unwrap();
    // Enough to have the index dropped and built again.
    for _ in 0..3000 {
        let entity = world.spawn(());
        let uid = world.uid(entity).unwrap();
        assert_eq!(world.find(uid), Some(entity));
        world.despawn(entity).unwrap();
        assert_eq!((world.find(uid), world.find(kept)), (None, Some(keeper)));
    }
    assert_fails(world.refer(kept), ErrorKind::Invalid, &["generated"]);
    assert_fails(world.spawn_as(kept, ()), ErrorKind::Invalid, &["generated"]);
    assert_fails(world.forget(kept), ErrorKind::Duplicate, &["alive"]);
}

#[test]
fn a_chosen_id_is_one_entity_until_it_is_forgotten() {
    let mut world = World::new();
    let player = world.refer("player").unwrap();
    assert_eq!(
        (world.state(player), world.uid(player).unwrap()),
        (EntityState::Unloaded, Uid::named("player"))
    );
    assert_fails(world.get::<u8>(player), ErrorKind::Unloaded, &["not loaded"]);

    assert_eq!(world.spawn_as("player", (1_u8,)).unwrap(), player);
    assert_fails(world.spawn_as("player", ()), ErrorKind::Duplicate, &["alive"]);
    let first_life = world.reference::<u8>(player).unwrap();
    world.despawn(player).unwrap();
    assert_fails(world.uid(player), ErrorKind::Dead, &["despawned"]);
    world.spawn_as("player", (2_u8,)).unwrap();
    assert!(world.resolve(first_life).is_err());

    world.despawn(player).unwrap();
    assert!(world.forget("player").unwrap() && !world.forget("player").unwrap());
    let successor = world.spawn_as("player", ()).unwrap();
    assert_eq!((successor.index(), world.state(player)), (player.index(), EntityState::Dead));
}

/// The id of a name is in saves and in other processes, so it must never change.
#[test]
fn a_name_gives_the_same_id_in_every_release() {
    assert_eq!(Uid::named("player").to_string(), "7807914d-f870-5eea-b3a1-eb0285d04615");
}

#[test]
fn recreate_keeps_the_ties_and_ends_what_the_entity_owns() {
    let mut world = World::new();
    let causes = Arc::new(Mutex::new(Vec::new()));
    let note = |causes: &Arc<Mutex<Vec<Cause>>>| {
        let causes = causes.clone();
        move |_: &mut World, _, cause| {
            causes.lock().unwrap().push(cause);
            Ok(())
        }
    };
    let likes = world.define_relation("Likes", OnTargetDeath::Unlink).unwrap();
    let [parent, orc, child] = [(); 3].map(|()| world.spawn((1_u8,)));
    world.set_parent(orc, parent).and(world.set_parent(child, orc)).unwrap();
    world.link(orc, likes, parent).and(world.set_name(orc, "orc")).unwrap();
    let own = world.after(orc, 1.0, |_| {}).unwrap();
    let others = world.watch(parent, orc, |_, _: &Despawn| {}).unwrap();
    let (uid, old) = (world.uid(orc).unwrap(), world.reference::<u8>(orc).unwrap());
    world.on_remove::<u8>(note(&causes));
    world.on_add::<u8>(note(&causes));

    world.recreate(orc, (2_u8, true)).unwrap();
    assert_eq!(*causes.lock().unwrap(), [Cause::Recreate; 2]);
    assert_eq!((world.uid(orc).unwrap(), world.name(orc).unwrap()), (uid, Some("orc")));
    assert_eq!(
        (world.parent(orc).unwrap(), world.parent(child).unwrap()),
        (Some(parent), Some(orc))
    );
    assert!(world.links(orc, likes).unwrap().eq([parent]));
    assert!(!world.is_active(own) && world.is_active(others));
    assert_fails(world.resolve(old), ErrorKind::Stale, &["ids.rs"]);
    world.check_invariants();
}

#[test]
fn a_hook_cannot_slip_an_instance_past_a_recreate_or_a_removal() {
    let mut world = World::new();
    world.on_remove::<u8>(|world, entity, _| {
        assert_fails(world.insert_one(entity, true), ErrorKind::Dying, &["recreated"]);
        assert_fails(world.recreate(entity, ()), ErrorKind::Dying, &["recreated"]);
        Ok(())
    });
    let orc = world.spawn((1_u8,));
    world.recreate(orc, ()).unwrap();

    // The instance that the hook leaves is another than the one whose removal it was told of.
    world.on_remove::<u16>(|world, entity, _| {
        world.despawn(entity).and_then(|()| world.spawn_as("phoenix", (2_u16,))).map(drop)
    });
    let phoenix = world.spawn_as("phoenix", (1_u16,)).unwrap();
    assert!(world.remove_one::<u16>(phoenix).is_err());
    assert_eq!(*world.get::<u16>(phoenix).unwrap(), 2);
    assert!(world.reports().is_empty());
}

/// The ids of two entities that are born after the same save, in two timelines.
fn ids_after_two_restores(mut writer: World, mut reader: World) -> [Uid; 2] {
    let save = writer.save().unwrap();
    [(); 2].map(|()| {
        reader.restore(&save).unwrap();
        let newborn = reader.spawn(());
        reader.uid(newborn).unwrap()
    })
}

#[test]
fn no_generated_id_is_given_in_two_worlds_or_in_two_timelines() {
    let mut seen = std::collections::HashSet::new();
    for _ in 0..3 {
        let mut world = World::new();
        let elder = world.spawn(());
        let (uid, save, snapshot) =
            (world.uid(elder).unwrap(), world.save().unwrap(), world.snapshot().unwrap());
        assert!(seen.insert(uid));
        for round in 0..200 {
            let child = world.spawn(());
            let lost = world.uid(child).unwrap();
            assert!(seen.insert(lost));
            match round % 3 {
                0 => world.restore(&save).map(drop),
                1 => world.roll_back(&snapshot),
                _ => world
                    .despawn(child)
                    .and_then(|()| world.save())
                    .and_then(|it| world.restore(&it))
                    .map(drop),
            }
            .unwrap();
            world.spawn(());
            assert_eq!((world.find(lost), world.find(uid)), (None, Some(elder)));
        }
    }
}

#[test]
fn ids_repeat_only_where_a_seed_has_been_given_to_the_game_or_to_its_save() {
    let repeat = |writer, reader| {
        let [first, second] = ids_after_two_restores(writer, reader);
        first == second
    };
    assert!(!repeat(World::new(), World::new()));
    assert!(repeat(World::new(), World::with_seed(1)));
    assert!(repeat(World::with_seed(1), World::new()));

    let mut once_seeded = World::new();
    once_seeded.restore(&World::with_seed(1).save().unwrap()).unwrap();
    assert!(!repeat(World::new(), once_seeded));
}

#[test]
fn randomize_changes_the_dice_unless_a_seed_has_been_given() {
    let roll = |mut world: World| {
        world.randomize();
        world.rng().float()
    };
    assert_ne!(roll(World::new()), roll(World::new()));
    assert_eq!(roll(World::with_seed(1)), World::with_seed(1).rng().float());
}
