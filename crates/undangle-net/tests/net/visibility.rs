//! Who sees what.

use undangle::prelude::*;
use undangle_net::{Concealed, RemoteClient, Replicated, SEES_AS, VISIBLE_TO};

use crate::game::*;

fn conceal(game: &mut Game, label: u32, role: Entity) -> Entity {
    let entity = game.world.spawn((Replicated, Concealed, Label(label)));
    link(&mut game.world, entity, VISIBLE_TO, role);
    entity
}

#[track_caller]
fn assert_sights(game: &mut Game, expected: [&[u32]; 2]) {
    game.tick();
    assert_eq!([labels(game.view(0)), labels(game.view(1))], expected);
}

#[test]
fn a_concealed_entity_is_shown_to_those_it_is_linked_to() {
    let mut game = Game::of(2);
    let (first, second) = (game.entity_of(0), game.entity_of(1));
    game.spawn(1);
    let card = conceal(&mut game, 2, first);
    assert_sights(&mut game, [&[1, 2], &[1]]);

    unlink(&mut game.world, card, VISIBLE_TO, first);
    link(&mut game.world, card, VISIBLE_TO, second);
    assert_sights(&mut game, [&[1], &[1, 2]]);

    game.disconnect(1);
    assert_sights(&mut game, [&[1], &[]]);
}

#[test]
fn a_client_sees_what_its_roles_see() {
    let mut game = Game::of(2);
    let (client, red, blue) = (game.entity_of(0), game.world.spawn(()), game.world.spawn(()));
    conceal(&mut game, 1, red);
    conceal(&mut game, 2, blue);
    assert_sights(&mut game, [&[], &[]]);

    link(&mut game.world, client, SEES_AS, red);
    assert_sights(&mut game, [&[1], &[]]);

    unlink(&mut game.world, client, SEES_AS, red);
    link(&mut game.world, client, SEES_AS, blue);
    assert_sights(&mut game, [&[2], &[]]);

    game.world.despawn(blue).unwrap();
    assert_sights(&mut game, [&[], &[]]);
}

#[test]
fn a_role_that_is_spawned_again_starts_with_nothing_to_see() {
    let mut game = Game::of(2);
    let (client, team) = (game.entity_of(0), game.world.spawn_as("team", ()).unwrap());
    conceal(&mut game, 1, team);
    link(&mut game.world, client, SEES_AS, team);
    assert_sights(&mut game, [&[1], &[]]);

    game.world.despawn(team).unwrap();
    game.world.spawn_as("team", ()).unwrap();
    link(&mut game.world, client, SEES_AS, team);
    assert_sights(&mut game, [&[], &[]]);
}

#[test]
fn what_is_hidden_costs_a_client_no_bytes() {
    let mut game = Game::of(1);
    let spy = game.world.spawn((Replicated, Concealed, Label(1)));
    assert_eq!(game.tick(), 0);
    game.world.insert_one(spy, Label(2)).unwrap();
    game.world.emit(spy, Exploded { victims: Vec::new() }).unwrap();
    assert_eq!(game.tick(), 0);
    game.world.despawn(spy).unwrap();
    assert_eq!(game.tick(), 0);
}

#[test]
fn a_clients_entity_is_shown_to_others_only_if_it_is_replicated() {
    let mut game = Game::of(2);
    let entity = game.entity_of(1);
    assert_eq!(game.world.get::<RemoteClient>(entity).unwrap().id, 1);
    game.world.insert_one(entity, Label(7)).unwrap();
    assert_sights(&mut game, [&[], &[7]]);
    assert_eq!(game.players[1].client.entity(), Some(game.replica(1, 7)));

    game.world.insert_one(entity, Replicated).unwrap();
    assert_sights(&mut game, [&[7], &[7]]);
}
