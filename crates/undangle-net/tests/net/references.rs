//! A reference on a client reaches the replica of its target, or nothing.

use serde::{Deserialize, Serialize};
use undangle::EntityState::{Alive, Dead, Unloaded};
use undangle::prelude::*;
use undangle::{Cause, Despawn};
use undangle_net::{Concealed, Replicated};

use crate::game::*;

fn followed(game: &mut Game, player: usize) -> Entity {
    game.view(player).query::<&Follows>().first().unwrap().0
}

fn aim(game: &mut Game) -> Option<f32> {
    let AimsAt(aim) = *game.view(0).query::<&AimsAt>().first().unwrap();
    game.view(0).try_resolve(aim).map(|position| position.x)
}

#[test]
fn a_handle_follows_its_target_through_every_state() {
    let (mut game, causes) = (Game::of(1), Log::new());
    let log = causes.clone();
    game.view(0).on_remove::<Label>(move |_, _, cause| {
        log.push(cause);
        Ok(())
    });
    let deer = game.world.spawn((Label(1),));
    game.world.spawn((Replicated, Follows(deer, 1)));
    game.tick();
    let prey = followed(&mut game, 0);
    assert_eq!(game.view(0).state(prey), Unloaded);

    game.world.insert_one(deer, Replicated).unwrap();
    game.tick();
    assert_eq!(game.replica(0, 1), prey);

    game.world.insert_one(deer, Concealed).unwrap();
    game.tick();
    assert_eq!(game.view(0).state(prey), Unloaded);

    game.world.remove_one::<Concealed>(deer).unwrap();
    game.tick();
    assert_eq!(game.replica(0, 1), prey);

    game.world.despawn(deer).unwrap();
    game.tick();
    assert_eq!(game.view(0).state(prey), Dead);
    assert_eq!(causes.take(), [Cause::Unload, Cause::Despawn]);
}

#[test]
fn a_target_that_was_never_shown_dies_too_and_its_watchers_hear() {
    let (mut game, heard) = (Game::of(1), Log::new());
    let deer = game.world.spawn(());
    game.world.spawn((Replicated, Follows(deer, 1)));
    game.tick();
    let (prey, log) = (followed(&mut game, 0), heard.clone());
    game.view(0).watch(Scope::World, prey, move |_, _: &Despawn| log.push(())).unwrap();

    game.world.despawn(deer).unwrap();
    game.tick();
    assert_eq!(game.view(0).state(prey), Dead);
    assert_eq!(heard.take().len(), 1);
}

#[test]
fn dead_references_reach_a_late_joiner_equal_or_different_as_they_were() {
    #[derive(Reflect, Serialize, Deserialize)]
    struct Grudges(Vec<Entity>);

    let mut game = Game::with(new_world(1), protocol().component("Grudges"));
    let (first, second) = (game.spawn(1), game.spawn(2));
    game.world.despawn(second).unwrap();
    game.world.spawn((Replicated, Grudges(vec![first, second, first])));
    game.tick();
    game.world.despawn(first).unwrap();
    game.tick();

    game.join();
    game.tick();
    let grudges = game.view(0).query::<&Grudges>().first().unwrap().0.clone();
    assert!(grudges.iter().all(|&it| game.view(0).state(it) == Dead));
    assert!(grudges[0] == grudges[2] && grudges[0] != grudges[1]);
}

#[test]
fn a_reference_never_reaches_one_of_the_clients_own() {
    let mut game = Game::new();
    let mut view = new_world(1);
    let own = [view.spawn((Label(100),)), view.spawn_as("boss", (Label(101),)).unwrap()];
    let targets = [game.world.spawn(()), game.world.spawn_as("boss", ()).unwrap()];
    assert_eq!(own.map(|it| view.uid(it).unwrap()), targets.map(|it| game.world.uid(it).unwrap()));
    game.world.spawn_batch(targets.map(|target| (Replicated, Follows(target, 0))));
    game.join_with(view);
    game.tick();

    let view = game.view(0);
    view.spawn_batch((0..10).map(|_| ()));
    let states: Vec<_> =
        view.query_ref::<&Follows>().into_iter().map(|it| view.state(it.0)).collect();
    assert_eq!(states, [Unloaded, Unloaded]);

    targets.into_iter().for_each(|target| game.world.despawn(target).unwrap());
    game.tick();
    assert_eq!(labels(game.view(0)), [100, 101]);
}

#[test]
fn a_chosen_id_dies_comes_back_and_is_forgotten() {
    let mut game = Game::of(1);
    let replica = game.view(0).refer("hero").unwrap();
    let hero = game.world.spawn_as("hero", (Replicated, Label(1))).unwrap();
    game.tick();
    assert_eq!(game.view(0).state(replica), Alive);

    game.world.despawn(hero).unwrap();
    game.tick();
    assert_eq!(game.view(0).state(replica), Dead);

    game.world.spawn_as("hero", (Label(2),)).unwrap();
    game.tick();
    assert_eq!(game.view(0).state(replica), Unloaded);

    game.world.insert_one(hero, Replicated).unwrap();
    game.tick();
    assert_eq!(game.replica(0, 2), replica);

    game.world.despawn(hero).unwrap();
    game.world.forget("hero").unwrap();
    game.world.spawn_as("hero", (Replicated, Label(3))).unwrap();
    game.tick();
    assert_eq!(game.view(0).state(replica), Dead);
    assert_eq!(game.view(0).find("hero"), Some(game.replica(0, 3)));
}

#[test]
fn a_component_reference_works_whenever_its_instance_is_shown() {
    let mut game = Game::of(1);
    let deer = game.world.spawn((Position { x: 1.0, y: 0.0 },));
    game.world.spawn((Replicated, AimsAt(game.world.reference(deer).unwrap())));
    game.tick();
    assert_eq!(aim(&mut game), None);

    for _ in 0..2 {
        game.world.insert_one(deer, Replicated).unwrap();
        game.tick();
        assert_eq!(aim(&mut game), Some(1.0));

        game.world.remove_one::<Replicated>(deer).unwrap();
        game.tick();
        assert_eq!(aim(&mut game), None);
    }
}

#[test]
fn a_component_reference_does_not_reach_a_later_instance() {
    let (mut game, position) = (Game::of(1), Position { x: 1.0, y: 0.0 });
    let deer = game.world.spawn((Replicated, position));
    let hunter = game.world.spawn((Replicated, AimsAt(game.world.reference(deer).unwrap())));
    game.tick();

    game.world.remove_one::<Position>(deer).unwrap();
    game.world.insert_one(deer, position).unwrap();
    game.tick();
    assert_eq!(aim(&mut game), None);

    game.world.insert_one(hunter, AimsAt(game.world.reference(deer).unwrap())).unwrap();
    game.tick();
    assert_eq!(aim(&mut game), Some(1.0));
}

#[test]
fn a_reference_to_a_component_that_is_not_listed_is_reported() {
    let protocol = undangle_net::Protocol::new("test").component("AimsAt");
    let mut game = Game::with(new_world(1), protocol);
    let deer = game.world.spawn((Position { x: 1.0, y: 0.0 },));
    game.world.spawn((Replicated, AimsAt(game.world.reference(deer).unwrap())));
    game.tick();
    assert_mentions(report(&mut game.world), "refers to a Position, which the protocol does not");
}
