//! Components, names, parents and links arrive, and only when they change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use undangle::Cause;
use undangle::prelude::*;
use undangle_net::{Concealed, Replicated};

use crate::game::*;

#[test]
fn only_chosen_entities_and_listed_components_arrive() {
    #[derive(Reflect, Serialize, Deserialize)]
    struct Secret(u8);

    let mut game = Game::of(1);
    let orc = game.world.spawn((Replicated, Label(1), Secret(7)));
    game.world.spawn((Label(2),));
    game.tick();

    let (uid, replica) = (game.world.uid(orc).unwrap(), game.replica(0, 1));
    assert_eq!(labels(game.view(0)), [1]);
    assert!(!game.view(0).has::<Secret>(replica));
    assert_eq!(game.view(0).find(uid), Some(replica));
}

#[test]
fn adding_writing_and_removing_arrive() {
    let mut game = Game::of(1);
    let orc = game.spawn(1);
    game.tick();
    let replica = game.replica(0, 1);

    game.world.insert_one(orc, Position { x: 1.0, y: 2.0 }).unwrap();
    game.world.set_name(orc, "Grüße").unwrap();
    game.tick();
    assert_eq!(game.view(0).name(replica).unwrap(), Some("Grüße"));
    let position = game.view(0).reference::<Position>(replica).unwrap();

    game.world.query::<&mut Position>().into_iter().for_each(|it| it.x = 5.0);
    game.tick();
    assert_eq!(game.view(0)[position], Position { x: 5.0, y: 2.0 });

    game.world.remove_one::<Position>(orc).unwrap();
    game.world.remove_name(orc).unwrap();
    game.tick();
    assert!(!game.view(0).has::<Position>(replica));
    assert_eq!(game.view(0).name(replica).unwrap(), None);
}

#[test]
fn only_changes_are_sent_and_compactly() {
    let mut game = Game::of(1);
    let units = (0..1000).map(|n| (Replicated, Label(n), Position { x: 0.5, y: 0.5 }));
    let units: Vec<_> = game.world.spawn_batch(units).collect();
    game.settle();

    game.world.query::<&mut Position>().into_iter().for_each(|it| it.x = 0.5);
    assert_eq!(game.tick(), 0, "a write of the same value is no change");

    game.world.get_mut::<Position>(units[500]).unwrap().x = 0.1;
    // Half is the frame with the server's clock, and half the id, the part and most of one float.
    assert_eq!(game.tick(), 18);
}

#[test]
fn every_kind_of_value_arrives_exactly() {
    #[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
    enum Plan {
        Idle,
        Wait { seconds: f64 },
    }

    #[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
    struct Everything {
        integers: (i64, u64, i8),
        floats: Vec<f64>,
        nested: Option<Option<bool>>,
        plans: BTreeMap<String, Plan>,
    }

    let value = Everything {
        integers: (i64::MIN, u64::MAX, -1),
        floats: vec![0.1, 0.5, f64::INFINITY, f64::MIN_POSITIVE, 1e300],
        nested: Some(None),
        plans: [("a".into(), Plan::Idle), ("β".into(), Plan::Wait { seconds: 1.5 })].into(),
    };
    let mut game = Game::with(new_world(1), protocol().component("Everything"));
    game.world.spawn((Replicated, value.clone()));
    game.join();
    game.tick();
    assert_eq!(game.view(0).query::<&Everything>().first(), Some(&value));
}

#[test]
fn the_hook_of_the_tag_finds_a_replica_whole() {
    let (mut game, seen) = (Game::of(1), Log::new());
    let log = seen.clone();
    game.view(0).on_add::<Replicated>(move |world, entity, cause| {
        if let Some(&AimsAt(aim)) = world.try_get(entity) {
            log.push((world.resolve(aim)?.x, world.parent(entity)?.is_some(), cause));
        }
        Ok(())
    });
    let turret = game.spawn(1);
    let ship = game.world.spawn((Replicated, Position { x: 3.0, y: 0.0 }));
    game.world.insert_one(turret, AimsAt(game.world.reference(ship).unwrap())).unwrap();
    game.world.set_parent(turret, ship).unwrap();
    game.tick();
    assert_eq!(seen.take(), [(3.0, true, Cause::Add)]);
}

#[test]
fn a_child_outlasts_the_hiding_of_its_parent_and_gets_it_back() {
    let mut game = Game::of(1);
    let (ship, turret) = (game.spawn(1), game.spawn(2));
    game.world.set_parent(turret, ship).unwrap();
    game.tick();
    let (parent, child) = (game.replica(0, 1), game.replica(0, 2));
    assert_eq!(game.view(0).parent(child).unwrap(), Some(parent));

    game.world.insert_one(ship, Concealed).unwrap();
    game.tick();
    assert_eq!(game.view(0).parent(child).unwrap(), None);

    game.world.remove_one::<Concealed>(ship).unwrap();
    game.tick();
    assert_eq!(game.view(0).parent(child).unwrap(), Some(parent));
}

#[test]
fn a_parent_and_its_child_can_change_places() {
    let mut game = Game::of(1);
    let (first, second) = (game.spawn(1), game.spawn(2));
    game.world.set_parent(second, first).unwrap();
    game.tick();

    game.world.set_name(first, "changed first").unwrap();
    game.world.set_parent(second, None).unwrap();
    game.world.set_parent(first, second).unwrap();
    game.tick();
    let (first, second) = (game.replica(0, 1), game.replica(0, 2));
    assert_eq!(game.view(0).parent(first).unwrap(), Some(second));
    assert_eq!(game.view(0).parent(second).unwrap(), None);
}

#[test]
fn links_keep_their_order_and_wait_for_their_targets() {
    let mut game = Game::of(1);
    let [guard, gate, tower] = [1, 2, 3].map(|label| game.spawn(label));
    game.world.insert_one(tower, Concealed).unwrap();
    link(&mut game.world, guard, "Guards", tower);
    link(&mut game.world, guard, "Guards", gate);
    game.tick();
    let (guard, gate) = (game.replica(0, 1), game.replica(0, 2));
    assert_eq!(links(game.view(0), guard, "Guards"), [gate]);

    game.world.remove_one::<Concealed>(tower).unwrap();
    game.tick();
    let tower = game.replica(0, 3);
    assert_eq!(links(game.view(0), guard, "Guards"), [tower, gate]);
}

#[test]
fn a_link_that_a_death_has_cut_stays_cut_when_the_id_returns() {
    let mut game = Game::of(1);
    let guard = game.spawn(1);
    let king = game.world.spawn_as("king", (Replicated, Label(2))).unwrap();
    link(&mut game.world, guard, "Guards", king);
    game.tick();

    game.world.despawn(king).unwrap();
    game.world.spawn_as("king", (Replicated, Label(2))).unwrap();
    game.tick();
    let guard = game.replica(0, 1);
    assert_eq!(links(game.view(0), guard, "Guards"), []);
}

#[test]
fn a_value_that_cannot_be_sent_is_reported_and_the_rest_goes_on() {
    let mut game = Game::of(1);
    let orc = game.world.spawn((Replicated, Label(1), Note("short".into())));
    game.tick();

    game.world.insert(orc, (Label(2), Note("x".repeat(1 << 20)))).unwrap();
    game.tick();
    let error = report(&mut game.world);
    assert_mentions(&error, "cannot send the Note of entity");
    assert_mentions(&error, "at most 1048576 bytes");
    let replica = game.replica(0, 2);
    assert_eq!(game.view(0).get::<Note>(replica).unwrap().0, "short");
}

#[test]
fn a_component_that_did_not_fit_its_entity_is_sent_once_it_does() {
    let (mut game, half) = (Game::of(1), "x".repeat(600_000));
    let orc = game.world.spawn((Replicated, Label(1)));
    game.world.set_name(orc, &*half).unwrap();
    game.world.insert_one(orc, Note(half.clone())).unwrap();
    game.settle();
    let reports = game.world.take_reports();
    assert_eq!(reports.iter().map(|report| report.count).sum::<u64>(), 1);
    let replica = game.replica(0, 1);
    assert!(!game.view(0).has::<Note>(replica));

    game.world.remove_name(orc).unwrap();
    game.settle();
    assert!(game.view(0).get::<Note>(replica).unwrap().0 == half);

    // The name is read first, while the note still takes its room.
    game.world.set_name(orc, &*half).unwrap();
    game.world.remove_one::<Note>(orc).unwrap();
    game.settle();
    assert!(game.view(0).name(replica).unwrap() == Some(&*half));
    assert!(game.world.reports().is_empty());
}
