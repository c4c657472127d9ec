//! Events in both directions.

use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{Despawn, EntityState};
use undangle_net::{Concealed, Replicated, VISIBLE_TO};

use crate::game::*;

/// Has a player attack, and gives the event as the server has it.
fn attack(game: &mut Game, target: Entity, aim: Option<Ref<Position>>) -> Attack {
    game.world.queue_events::<Attack>();
    game.view(0).emit(Scope::World, Attack { target, aim }).unwrap();
    game.tick();
    let [(source, attack)] = game.world.drain_events().unwrap().try_into().unwrap();
    assert_eq!(source, Scope::Entity(game.entity_of(0)));
    attack
}

#[test]
fn a_servers_event_arrives_on_its_source_with_its_references() {
    let mut game = Game::of(1);
    game.view(0).queue_events::<Exploded>();
    let (bomb, seen, unseen) = (game.spawn(1), game.spawn(2), game.world.spawn(()));
    game.world.emit(bomb, Exploded { victims: vec![seen, unseen] }).unwrap();
    game.world.emit(Scope::World, Exploded { victims: Vec::new() }).unwrap();
    game.tick();

    let events = game.view(0).drain_events::<Exploded>().unwrap();
    let sources: Vec<_> = events.iter().map(|(source, _)| *source).collect();
    assert_eq!(sources, [game.replica(0, 1).into(), Scope::World]);
    assert_eq!(events[0].1.victims[0], game.replica(0, 2));
    assert_eq!(game.view(0).state(events[0].1.victims[1]), EntityState::Unloaded);
}

#[test]
fn an_event_comes_before_the_death_that_follows_it() {
    let (mut game, heard) = (Game::of(1), Log::new());
    let (bomb, victim) = (game.spawn(1), game.spawn(2));
    game.tick();
    let (replica, log) = (game.replica(0, 1), heard.clone());
    let listener = move |world: &mut World, event: &Exploded| {
        log.push(format!("{:?}", world.try_get::<Label>(event.victims[0])));
    };
    game.view(0).on(replica, listener).unwrap();
    let log = heard.clone();
    game.view(0).on(replica, move |_, _: &Despawn| log.push("despawn".to_owned())).unwrap();

    game.world.emit(bomb, Exploded { victims: vec![victim] }).unwrap();
    game.world.despawn(victim).unwrap();
    game.world.despawn(bomb).unwrap();
    game.tick();
    assert_eq!(heard.take(), ["Some(Label(2))", "despawn"]);
}

#[test]
fn an_event_arrives_though_one_of_its_listeners_despawns_its_source() {
    let mut game = Game::of(2);
    game.players.iter_mut().for_each(|player| player.world.queue_events::<Exploded>());
    let (bomb, owner) = (game.spawn(1), game.entity_of(0));
    game.tick();
    game.world.insert_one(bomb, Concealed).unwrap();
    link(&mut game.world, bomb, VISIBLE_TO, owner);
    game.world.on(bomb, move |world, _: &Exploded| world.despawn(bomb)).unwrap();
    game.world.emit(bomb, Exploded { victims: Vec::new() }).unwrap();
    game.tick();
    let heard = [0, 1].map(|player| game.view(player).drain_events::<Exploded>().unwrap().len());
    assert_eq!(heard, [1, 0]);
}

#[test]
fn an_event_that_a_listener_emits_arrives_after_its_cause_in_either_direction() {
    fn note_order(world: &mut World, heard: &Log<&'static str>, events: [&'static str; 2]) {
        for event in events {
            let log = heard.clone();
            world.tap_event(event, move |_, _| log.push(event));
        }
    }

    // These listeners are older than the client, or on the source itself, and so run early.
    let (mut game, mut view, heard) = (Game::new(), new_world(2), Log::new());
    let say = |world: &mut World, _: &Attack| world.emit_dynamic(Scope::World, "say", &Value::Nil);
    view.on(Scope::World, say).unwrap();
    game.join_with(view);
    let bomb = game.spawn(1);
    let tell = move |world: &mut World, _: &Exploded| world.emit_dynamic(bomb, "news", &Value::Nil);
    game.world.on(bomb, tell).unwrap();
    game.settle();
    note_order(game.view(0), &heard, [Exploded::NAME, "news"]);
    note_order(&mut game.world, &heard, [Attack::NAME, "say"]);

    let target = game.replica(0, 1);
    game.view(0).emit(Scope::World, Attack { target, aim: None }).unwrap();
    game.world.emit(bomb, Exploded { victims: Vec::new() }).unwrap();
    game.tick();
    assert_eq!(heard.take(), [Attack::NAME, "say", Exploded::NAME, "news"]);
}

#[test]
fn an_event_arrives_though_one_of_its_listeners_fails_in_strict_mode() {
    let mut game = Game::of(1);
    game.view(0).queue_events::<Exploded>();
    let bomb = game.spawn(1);
    game.world.set_strict(true);
    game.world.on(bomb, |_, _: &Exploded| Err(undangle::Error::other("a dud"))).unwrap();
    game.world.emit(bomb, Exploded { victims: Vec::new() }).unwrap_err();
    game.tick();
    assert_eq!(game.view(0).drain_events::<Exploded>().unwrap().len(), 1);
}

#[test]
fn an_event_on_a_clients_entity_reaches_that_client_alone() {
    let mut game = Game::of(2);
    game.players.iter_mut().for_each(|player| player.world.queue_events::<Exploded>());
    game.world.emit(game.entity_of(1), Exploded { victims: Vec::new() }).unwrap();
    game.tick();
    let heard = [0, 1].map(|player| game.view(player).drain_events::<Exploded>().unwrap().len());
    assert_eq!(heard, [0, 1]);
}

#[test]
fn a_clients_event_arrives_on_its_entity_with_its_references() {
    let mut game = Game::of(1);
    let deer = game.world.spawn((Replicated, Label(1), Position { x: 0.0, y: 0.0 }));
    game.tick();
    let replica = game.replica(0, 1);
    let aim = game.view(0).reference(replica).ok();
    let expected = Attack { target: deer, aim: game.world.reference(deer).ok() };
    assert_eq!(attack(&mut game, replica, aim), expected);

    let position = game.world.remove_one::<Position>(deer).unwrap();
    game.world.insert_one(deer, position).unwrap();
    game.tick();
    let stale = attack(&mut game, replica, aim).aim.unwrap();
    assert!(game.world.try_resolve(stale).is_none());
}

#[test]
fn what_a_client_is_not_shown_arrives_dead() {
    let mut game = Game::of(1);
    let spy = game.world.spawn((Replicated, Concealed));
    game.world.spawn((Replicated, Follows(spy, 0)));
    let deer = game.spawn(1);
    game.tick();
    let unseen = game.view(0).query::<&Follows>().first().unwrap().0;
    let target = attack(&mut game, unseen, None).target;
    assert_eq!(game.world.state(target), EntityState::Dead);

    // The client has yet to hear that this one is hidden.
    let replica = game.replica(0, 1);
    game.world.insert_one(deer, Concealed).unwrap();
    game.server.update(&mut game.world, TICK).unwrap();
    let target = attack(&mut game, replica, None).target;
    assert_eq!(game.world.state(target), EntityState::Dead);
    assert_eq!(game.dropped(), []);
}

#[test]
fn an_event_that_the_server_would_not_take_is_reported_and_not_sent() {
    let mut game = Game::of(1);
    game.world.queue_events::<Attack>();
    let view = game.view(0);
    let own = view.spawn(());
    view.emit(Scope::World, Attack { target: own, aim: None }).unwrap();
    game.tick();
    assert_mentions(report(game.view(0)), "is the client's own");

    game.view(0).emit_dynamic(own, "say", &Value::Nil).unwrap();
    game.tick();
    assert_mentions(report(game.view(0)), "on the world, not on an entity");

    game.view(0).emit_dynamic(Scope::World, "say", &Value::Text("x".repeat(5000))).unwrap();
    game.tick();
    assert_mentions(report(game.view(0)), "over the limit of 4096");

    assert_eq!(game.world.drain_events::<Attack>().unwrap(), []);
    assert_eq!(game.dropped(), []);
}

#[test]
fn an_event_on_what_is_hidden_and_ends_in_one_tick_stays_secret() {
    let hidings: [fn(&mut World, Entity); 2] = [
        |world, spy| world.insert_one(spy, Concealed).unwrap(),
        |world, spy| _ = world.remove_one::<Replicated>(spy).unwrap(),
    ];
    let endings: [fn(&mut World, Entity); 2] = [
        |world, spy| world.despawn(spy).unwrap(),
        |world, spy| world.set_level(spy, "den").and_then(|()| world.unload_level("den")).unwrap(),
    ];
    for (hide, end) in hidings.into_iter().flat_map(|hide| endings.map(|end| (hide, end))) {
        let mut game = Game::of(1);
        game.view(0).queue_events::<Exploded>();
        let spy = game.spawn(1);
        game.tick();
        hide(&mut game.world, spy);
        game.world.emit(spy, Exploded { victims: Vec::new() }).unwrap();
        end(&mut game.world, spy);
        game.tick();
        assert_eq!(game.view(0).drain_events::<Exploded>().unwrap(), []);
    }
}
