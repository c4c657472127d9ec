//! A client that runs its inputs ahead of the server.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{EntityState, Result, Rng};
use undangle_net::{PREDICTED_BY, Protocol, Replicated, is_replaying, spawn_predicted};

use crate::game::*;
use crate::wire::Conditions;

#[derive(Clone, Copy, Serialize, Deserialize, Event)]
struct Controls {
    step: f32,
    /// The serial number for a shot, if there is one.
    shot: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
struct Shot {
    kind: String,
    serial: u32,
    range: u32,
}

/// What an archer shoots. With none, it cannot.
#[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
struct Quiver(String);

/// With the kind and the serial number that it must have.
#[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
struct LastShot(Entity, String, u32);

fn archery() -> Protocol {
    let components = ["Shot", "Quiver", "LastShot"];
    components.into_iter().fold(protocol(), Protocol::component).typed_input::<Controls>()
}

/// The rule that both sides have.
fn control(world: &mut World, archer: Entity, controls: &Controls) -> Result<()> {
    if let Ok(position) = world.get_mut::<Position>(archer) {
        position.x += controls.step;
    }
    let shots = Vec::from_iter(world.linked_by(archer, relation(world, PREDICTED_BY))?);
    for shot in shots {
        let Ok(Shot { range, .. }) = world.get_mut(shot) else { continue };
        *range -= 1;
        if *range == 0 {
            world.despawn(shot)?;
        }
    }
    if let (Some(serial), Some(Quiver(kind))) = (controls.shot, world.try_get(archer).cloned()) {
        let shot = spawn_predicted(world, &kind)?;
        // Some last longer than a round trip, and some do not.
        world.insert_one(shot, Shot { kind: kind.clone(), serial, range: 1 + 39 * serial % 41 })?;
        world.insert_one(archer, LastShot(shot, kind, serial))?;
    }
    Ok(())
}

fn archers_world(seed: u64) -> World {
    let mut world = new_world(seed);
    world.on_any(control);
    world.on_any(|world, archer, _: &undangle_net::ClientJoined| {
        match world.has::<Replicated>(archer) {
            true => Ok(()),
            false => world.insert(archer, (Position { x: 0.0, y: 0.0 }, Quiver("arrow".into()))),
        }
    });
    world
}

fn joined(protocol: Protocol, conditions: Conditions) -> (Game, Entity) {
    let mut game = Game::with(archers_world(1), protocol);
    game.join_over(archers_world(2), conditions);
    game.settle();
    let archer = game.players[0].client.entity().unwrap();
    (game, archer)
}

fn play(game: &mut Game, step: f32, shot: Option<u32>) {
    game.view(0).emit(Scope::World, Controls { step, shot }).unwrap();
    game.tick();
}

fn x(world: &World, entity: Entity) -> f32 {
    world.get::<Position>(entity).unwrap().x
}

#[test]
fn a_client_moves_at_once_and_is_never_corrected_while_the_server_agrees() {
    // Neither of these applies to what is predicted.
    let protocol = archery().precision("Position", 10.0).interpolate("Position");
    let (mut game, archer) = joined(protocol, Conditions::AWFUL);
    for tick in 1..=200 {
        play(&mut game, 0.5, (tick % 3 == 0).then_some(tick));
        assert_eq!(x(game.view(0), archer), tick as f32 * 0.5);
    }
    assert!(x(&game.world, game.entity_of(0)) < 100.0);
    game.settle();
    assert_eq!(x(&game.world, game.entity_of(0)), 100.0);
    assert_eq!(game.players[0].client.corrections(), 0);
}

#[test]
fn a_correction_goes_back_to_the_servers_state_and_replays_the_later_inputs() {
    let (mut game, archer) = joined(archery(), Conditions::EVEN);
    let replays = Log::new();
    let log = replays.clone();
    game.view(0).on_any(move |world, _, _: &Controls| {
        log.push(is_replaying(world));
        world.emit_dynamic(Scope::World, "say", &undangle::reflect::Value::Nil)
    });
    let heard = Log::new();
    let log = heard.clone();
    game.world.tap_event("say", move |_, _| log.push(()));

    (0..20).for_each(|_| play(&mut game, 1.0, None));
    game.world.get_mut::<Position>(game.entity_of(0)).unwrap().x += 1000.0;
    (0..20).for_each(|_| play(&mut game, 1.0, None));
    assert_eq!((x(game.view(0), archer), game.players[0].client.corrections()), (1040.0, 1));

    let replays = replays.take();
    assert_eq!(replays.iter().filter(|&&it| !it).count(), 40);
    assert!((46..50).contains(&replays.len()), "{}", replays.len());
    game.settle();
    assert_eq!(heard.take().len(), 40, "a replay sends no event again");
}

#[test]
fn a_predicted_spawn_keeps_its_handle_and_its_references_when_it_is_confirmed() {
    let (mut game, archer) = joined(archery(), Conditions::EVEN);
    let arrivals = Log::new();
    let log = arrivals.clone();
    game.view(0).on_add::<Replicated>(move |world, it, _| {
        log.push(world.has::<Shot>(it));
        Ok(())
    });
    play(&mut game, 0.0, Some(1));
    let arrow = game.view(0).get::<LastShot>(archer).unwrap().0;
    let reference = game.view(0).reference::<Shot>(arrow).unwrap();
    assert!(game.world.query::<&Shot>().first().is_none());

    game.settle();
    let original = game.world.get::<LastShot>(game.entity_of(0)).unwrap().0;
    game.world.get_mut::<Shot>(original).unwrap().range = 7;
    game.settle();
    assert_eq!(game.view(0).resolve(reference).unwrap().range, 7);
    assert_eq!(game.view(0).query::<&Shot>().into_iter().count(), 1);
    assert_eq!(arrivals.take(), [true]);

    game.world.despawn(original).unwrap();
    game.settle();
    assert_eq!(game.view(0).state(arrow), EntityState::Dead);
}

#[test]
fn a_predicted_spawn_dies_if_the_server_spawns_nothing_or_another_kind() {
    for quiver in [None, Some("bomb")] {
        let (mut game, archer) = joined(archery(), Conditions::EVEN);
        let original = game.entity_of(0);
        game.world.remove_one::<Quiver>(original).unwrap();
        quiver.inspect(|&kind| game.world.insert_one(original, Quiver(kind.into())).unwrap());
        play(&mut game, 0.0, Some(1));
        let arrow = game.view(0).get::<LastShot>(archer).unwrap().0;
        assert!(game.view(0).is_alive(arrow));

        game.settle();
        assert_eq!(game.view(0).state(arrow), EntityState::Dead);
        assert_eq!(game.view(0).query::<&Shot>().first().map(|it| it.kind.as_str()), quiver);
    }
}

#[test]
fn a_predicted_despawn_is_undone_if_the_server_differs() {
    let (mut game, archer) = joined(archery(), Conditions::EVEN);
    play(&mut game, 0.0, Some(1));
    (0..39).for_each(|_| play(&mut game, 0.0, None));
    game.settle();
    let arrow = game.view(0).get::<LastShot>(archer).unwrap().0;
    game.world.query::<&mut Shot>().into_iter().for_each(|it| it.range = 9);
    play(&mut game, 0.0, None);
    assert!(!game.view(0).is_alive(arrow));
    game.settle();
    assert_eq!(game.view(0).get::<Shot>(arrow).unwrap().range, 8);
    assert!(game.view(0).has::<Replicated>(arrow));
}

#[test]
fn prediction_needs_no_datagrams() {
    let mut game = Game::with(archers_world(1), archery());
    game.join_with(archers_world(2));
    game.settle();
    (0..10).for_each(|serial| play(&mut game, 1.0, Some(serial)));
    assert_eq!(shots(game.view(0)), shots(&game.world));
    assert_eq!((shots(&game.world).len(), game.players[0].client.corrections()), (9, 0));
}

#[test]
fn a_client_gains_no_speed_by_sending_more_inputs() {
    let (mut game, _) = joined(archery(), Conditions::EVEN);
    for _ in 0..600 {
        game.view(0).emit(Scope::World, Controls { step: 1.0, shot: None }).unwrap();
        play(&mut game, 1.0, None);
    }
    // It may make up for two seconds, and its clock may be 2% fast.
    let reached = x(&game.world, game.entity_of(0));
    assert!((600.0..=600.0 * 1.02 + 120.0).contains(&reached), "{reached}");
    assert_eq!(game.dropped(), []);
}

#[test]
fn a_client_that_floods_the_server_with_inputs_is_dropped() {
    const INPUT: u8 = 3;
    let mut game = Game::with(new_world(1), protocol().input("move"));
    game.join();
    game.settle();
    let inputs = Vec::from_iter((1..=121).flat_map(|number| [3, INPUT, number, 0]));
    game.server.receive(&mut game.world, 0, &inputs);
    assert_eq!(game.dropped(), [(0, "it is over 120 inputs ahead".to_owned())]);
}

#[test]
fn only_an_inputs_listener_can_predict_a_spawn() {
    assert_mentions(
        spawn_predicted(&mut archers_world(1), "arrow").unwrap_err(),
        "only a listener",
    );
}

fn shots(world: &World) -> BTreeMap<u32, Shot> {
    world.query_ref::<&Shot>().into_iter().map(|it| (it.serial, it.clone())).collect()
}

/// An archer who does anything, on a server that interferes at random.
struct Tournament {
    rng: Rng,
    shots: u32,
    /// What each handle that the client has had must stand for, and the reverse.
    known: EntityMap<(String, u32)>,
    handles: BTreeMap<(String, u32), Entity>,
}

impl Tournament {
    fn new(seed: u64) -> Self {
        Self { rng: Rng::new(seed), shots: 0, known: EntityMap::new(), handles: BTreeMap::new() }
    }

    fn act(&mut self, world: &mut World, archer: Entity, view: &mut World) {
        let shot = world.query::<Entity>().with::<Shot>().first();
        let owned = relation(world, PREDICTED_BY);
        // Some of these fail, where there is nothing to remove.
        _ = match (self.rng.range(0..=60), shot) {
            (0, _) => world.insert_one(archer, Quiver("bomb".into())),
            (1 | 2, _) => world.insert_one(archer, Quiver("arrow".into())),
            (3, _) => world.remove_one::<Quiver>(archer).map(drop),
            (4, _) => world.insert_one(archer, Position { x: 0.0, y: 1.0 }),
            (5, Some(shot)) => world.despawn(shot),
            (6, Some(shot)) => world.get_mut::<Shot>(shot).map(|it| it.range += 5),
            (7, Some(shot)) => world.unlink(shot, owned, archer).map(drop),
            (8, Some(shot)) => world.link(shot, owned, archer),
            (9, Some(shot)) => world.emit(shot, Exploded { victims: vec![archer] }),
            _ => Ok(()),
        };
        self.shots += 1;
        let shot = (self.rng.range(0..=2) == 0).then_some(self.shots);
        view.emit(Scope::World, Controls { step: self.rng.float() as f32, shot }).unwrap();
    }

    /// Fails if a handle reaches another shot than before, or a shot has another handle.
    fn check(&mut self, view: &World) {
        let own =
            view.query_ref::<(Entity, &Shot)>().into_iter().map(|(e, it)| (e, &it.kind, it.serial));
        let held = view.query_ref::<&LastShot>().into_iter().map(|it| (it.0, &it.1, it.2));
        for (entity, kind, serial) in own.chain(held) {
            let name = (kind.clone(), serial);
            assert_eq!(*self.known.get_or_insert_with(entity, || name.clone()), name);
            // One that has died before the server could tell of it is only ever a dead handle there.
            if view.is_alive(entity) {
                assert_eq!(*self.handles.entry(name).or_insert(entity), entity);
            }
        }
    }

    /// Fails unless the client has just what the server has.
    fn check_end(&self, world: &World, view: &World) {
        assert_eq!(shots(view), shots(world));
        let positions =
            |it: &World| Vec::from_iter(it.query_ref::<&Position>().into_iter().copied());
        assert_eq!(positions(view), positions(world));
        assert!(self.known.keys().all(|it| view.state(it) != EntityState::Unloaded));
        assert!(world.reports().is_empty() && view.reports().is_empty(), "{:?}", view.reports());
        assert!(self.known.len() > 20);
        view.check_invariants();
    }
}

#[test]
fn no_predicted_handle_reaches_a_stranger_and_the_client_converges() {
    for seed in seeds() {
        println!("seed {seed}");
        let budget = [100, 48_000][seed as usize % 2];
        let mut limits = undangle_net::Limits::default();
        limits.bytes_per_tick = budget;
        let (mut game, _) = joined(archery().limits(limits), Conditions::AWFUL);
        let mut tournament = Tournament::new(seed);
        for _ in 0..200 {
            let archer = game.entity_of(0);
            tournament.act(&mut game.world, archer, &mut game.players[0].world);
            game.tick();
            tournament.check(game.view(0));
        }
        game.settle();
        tournament.check_end(&game.world, &game.players[0].world);
        assert!(game.players[0].client.corrections() > 0);
    }
}

#[test]
fn a_client_that_rejoins_or_rolls_back_keeps_no_stale_prediction() {
    let (mut game, _) = joined(archery(), Conditions::EVEN);
    let past = game.view(0).snapshot().unwrap();
    (0..5).for_each(|serial| play(&mut game, 1.0, Some(serial)));
    game.view(0).roll_back(&past).unwrap();
    (5..10).for_each(|serial| play(&mut game, 1.0, Some(serial)));
    game.settle();
    assert_eq!(shots(game.view(0)), shots(&game.world));

    play(&mut game, 1.0, Some(10));
    game.disconnect(0);
    assert!(game.view(0).is_empty());
}

#[cfg(feature = "udp")]
#[test]
fn predictions_hold_over_udp_through_loss_duplication_and_delay() {
    let worlds = [archers_world(1), archers_world(2)];
    let mut online = crate::relay::Online::new(worlds, &archery(), Conditions::AWFUL).joined();
    let (mut tournament, archer) = (Tournament::new(1), online.host.joined()[0]);
    for _ in 0..1000 {
        tournament.act(&mut online.host.world, archer, &mut online.guest.world);
        online.run(1);
        tournament.check(&online.guest.world);
    }
    online.run(300);
    tournament.check_end(&online.host.world, &online.guest.world);
}
