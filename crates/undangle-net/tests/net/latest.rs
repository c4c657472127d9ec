//! Values that cross in datagrams, of which the latest wins; their precision and priority; resources.

use serde::{Deserialize, Serialize};
use undangle::Rng;
use undangle::prelude::*;
use undangle_net::{Packets, Protocol, Replicated, SendPriority};

use crate::game::*;
use crate::refusals::damage;
use crate::wire::Conditions;

/// A game whose one player has reported all that it has, so that new values go in datagrams.
fn settled(protocol: Protocol, spawn: impl FnOnce(&mut World) -> Entity) -> (Game, Entity) {
    let mut game = Game::with(new_world(1), protocol);
    game.join_over(new_world(2), Conditions { delay: (0, 0), ..Conditions::EVEN });
    let entity = spawn(&mut game.world);
    game.settle();
    (game, entity)
}

fn mover(world: &mut World) -> Entity {
    world.spawn((Replicated, Label(1), Position { x: 0.0, y: 0.0 }))
}

/// Takes a tick's packets from the server, and does not deliver them.
fn intercept(game: &mut Game) -> Packets {
    game.server.update(&mut game.world, TICK).unwrap();
    game.server.send_packets(0)
}

fn move_to(game: &mut Game, entity: Entity, x: f32) -> Packets {
    game.world.insert_one(entity, Position { x, y: 0.0 }).unwrap();
    intercept(game)
}

fn x_on_client(game: &mut Game) -> f32 {
    game.view(0).query::<&Position>().first().unwrap().x
}

#[test]
fn a_value_neither_waits_for_an_earlier_one_nor_gives_way_to_it() {
    let (mut game, entity) = settled(protocol(), mover);
    let [first, second, third] = [1.0, 20.0, 300.0].map(|x| move_to(&mut game, entity, x));
    assert!(first.stream.is_empty());
    for (packets, x) in [(&second, 20.0), (&first, 20.0), (&third, 300.0), (&second, 300.0)] {
        game.players[0].receive(packets).unwrap();
        assert_eq!(x_on_client(&mut game), x);
    }
}

#[test]
fn a_last_value_that_is_lost_is_sent_again() {
    let (mut game, entity) = settled(protocol(), mover);
    move_to(&mut game, entity, 5.0);
    game.tick();
    assert_eq!(x_on_client(&mut game), 0.0);
    game.settle();
    assert_eq!(x_on_client(&mut game), 5.0);
}

#[test]
fn a_late_value_does_not_reach_a_later_instance_or_a_later_entity() {
    let (mut game, entity) = settled(protocol(), mover);
    let late = move_to(&mut game, entity, 5.0);
    game.world.remove_one::<Position>(entity).unwrap();
    game.world.insert_one(entity, Position { x: 7.0, y: 0.0 }).unwrap();
    game.tick();
    game.players[0].receive(&late).unwrap();
    assert_eq!(x_on_client(&mut game), 7.0);

    game.world.despawn(entity).unwrap();
    game.tick();
    mover(&mut game.world);
    game.tick();
    game.players[0].receive(&late).unwrap();
    assert_eq!(x_on_client(&mut game), 0.0);
}

#[test]
fn a_replica_is_always_as_its_entity_once_was() {
    let (mut game, entity) = settled(protocol(), mover);
    game.world.insert_one(entity, Label(2)).unwrap();
    intercept(&mut game);
    let later = move_to(&mut game, entity, 5.0);
    game.players[0].receive(&later).unwrap();
    assert_eq!((labels(game.view(0)), x_on_client(&mut game)), (vec![2], 5.0));
}

#[test]
fn an_event_finds_what_it_mentions_as_new_as_itself() {
    let (mut game, entity) = settled(protocol(), mover);
    let (seen, replica) = (Log::new(), game.replica(0, 1));
    let log = seen.clone();
    game.view(0)
        .on_any(move |world, it, _: &Exploded| log.push(world.get::<Position>(it).unwrap().x));
    game.world.emit(entity, Exploded { victims: Vec::new() }).unwrap();
    let Packets { stream, .. } = move_to(&mut game, entity, 5.0);
    let Player { client, world, .. } = &mut game.players[0];
    client.receive(world, &stream).unwrap();
    assert_eq!((seen.take(), world.is_alive(replica)), (vec![5.0], true));
}

#[test]
fn a_value_too_large_for_a_datagram_goes_by_the_stream_and_holds_up_no_later_one() {
    let (mut game, entity) = settled(protocol(), |world| {
        world.spawn((Replicated, Position { x: 0.0, y: 0.0 }, Note(String::new())))
    });
    let note = Note("x".repeat(5000));
    game.world.insert_one(entity, note.clone()).unwrap();
    game.tick();
    assert_eq!(game.view(0).query::<&Note>().first(), Some(&note));
    game.tick();
    let Packets { stream, datagrams, .. } = move_to(&mut game, entity, 5.0);
    assert!(stream.is_empty() && datagrams.concat().len() < 40);
}

#[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
struct Readings(Vec<f64>, i64);

#[test]
fn numbers_of_any_size_arrive_exactly_through_any_losses() {
    for seed in seeds() {
        let mut game = Game::with(new_world(1), protocol().component("Readings"));
        game.join_over(new_world(2), Conditions::AWFUL);
        let (mut rng, mut readings) = (Rng::new(seed), Readings(vec![0.1; 2], 0));
        let (entity, mut past) =
            (game.world.spawn((Replicated, readings.clone())), vec![readings.clone()]);
        let mut gains = [0; 2];
        for _ in 0..300 {
            // Gains of every size, also across 0 and the ends of the range. Each holds for a while.
            for gain in &mut gains {
                match rng.range(0..=20) {
                    0 | 1 => *gain = (rng.bits() as i64) >> rng.range(0..=63),
                    2 => *gain ^= 1,
                    _ => {}
                }
            }
            if rng.range(0..=40) == 0 {
                (0..rng.range(1..=100)).for_each(|_| _ = game.tick());
            }
            readings.1 = readings.1.wrapping_add(gains[1]);
            let float = f64::from_bits(readings.0[0].to_bits().wrapping_add_signed(gains[0]));
            readings.0[0] = if float.is_nan() { 0.1 } else { float };
            game.world.insert_one(entity, readings.clone()).unwrap();
            past.push(readings.clone());
            game.tick();
            if let Some(seen) = game.view(0).query::<&Readings>().first() {
                let age = past.iter().position(|it| it == seen);
                past.drain(..age.expect("the client has a value that is older, or that never was"));
            }
        }
        game.settle();
        assert_eq!(game.view(0).query::<&Readings>().first(), Some(&readings));
    }
}

#[test]
fn a_precision_rounds_floats_alone_and_spares_those_that_it_cannot_hold() {
    let protocol = protocol().component("Readings").precision("Readings", 0.1);
    let readings = Readings(vec![0.31, -2.26, 1e300, f64::INFINITY], 17);
    let (mut game, entity) = settled(protocol, |world| world.spawn((Replicated, readings)));
    let rounded = Readings(vec![0.3, -2.3, 1e300, f64::INFINITY], 17);
    assert_eq!(game.view(0).query::<&Readings>().first(), Some(&rounded));

    game.world.get_mut::<Readings>(entity).unwrap().0[0] = 0.32;
    assert_eq!(game.tick(), 0, "a change within a step is none");
}

#[test]
fn a_precision_or_an_interpolation_that_cannot_work_is_refused() {
    let refusal = |protocol| undangle_net::Server::new(&mut new_world(1), &protocol).unwrap_err();
    for step in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_mentions(refusal(protocol().precision("Position", step)), "must be above 0");
    }
    assert_mentions(refusal(protocol().precision("Postion", 1.0)), "Position");
    assert_mentions(refusal(protocol().interpolate("Readings")), "listed component or resource");

    let mut game = Game::with(new_world(1), protocol().precision("Position", 0.5));
    game.protocol = protocol();
    game.join();
    assert_mentions(game.try_tick().unwrap_err(), "in steps of 0.5` on the server");
}

#[test]
fn a_short_budget_goes_by_weight_and_starves_nobody() {
    let mut game = Game::with(new_world(1), limited(|limits| limits.bytes_per_tick = 200));
    let units = game.populate(200);
    game.world.insert_one(units[150], SendPriority { weight: 100.0 }).unwrap();
    game.world.insert_one(units[151], SendPriority { weight: 0.25 }).unwrap();
    game.join_over(new_world(2), Conditions { delay: (0, 0), ..Conditions::EVEN });
    while labels(game.view(0)).is_empty() {
        game.tick();
    }
    assert!(labels(game.view(0)).contains(&150), "it arrives first, too");
    game.settle();

    let (replicas, mut updates) = ([150, 0, 199, 151].map(|it| game.replica(0, it)), [0; 4]);
    for _ in 0..200 {
        game.world.query::<&mut Position>().into_iter().for_each(|it| it.x += 1.0);
        let before = replicas.map(|it| *game.view(0).get::<Position>(it).unwrap());
        assert!(game.tick() <= 220);
        for (count, (replica, before)) in updates.iter_mut().zip(replicas.into_iter().zip(before)) {
            *count += usize::from(*game.view(0).get::<Position>(replica).unwrap() != before);
        }
    }
    let [urgent, first, last, idle] = updates;
    assert_eq!(urgent, 200);
    assert!(first.abs_diff(last) <= first / 8 && first < 150, "{updates:?}");
    assert!((first / 6..=first / 3).contains(&idle), "{updates:?}");
}

#[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
struct Score {
    points: u32,
    leader: Option<Entity>,
}

fn score(game: &mut Game) -> Option<Score> {
    game.view(0).resource().ok().cloned()
}

#[test]
fn a_resource_comes_changes_and_goes_with_its_references() {
    let (mut game, entity) = settled(protocol().resource("Score"), mover);
    assert_eq!(score(&mut game), None);
    game.world.insert_resource(Score { points: 1, leader: Some(entity) });
    game.settle();
    let leader = Some(game.replica(0, 1));
    assert_eq!(score(&mut game), Some(Score { points: 1, leader }));

    let past = game.view(0).snapshot().unwrap();
    game.world.resource_mut::<Score>().unwrap().points = 2;
    let packets = intercept(&mut game);
    assert!(packets.stream.is_empty());
    game.players[0].receive(&packets).unwrap();
    game.view(0).roll_back(&past).unwrap();
    game.settle();
    assert_eq!(score(&mut game), Some(Score { points: 2, leader }));

    game.disconnect(0);
    game.world.remove_resource::<Score>();
    game.tick();
    game.connect(0);
    game.settle();
    assert_eq!(score(&mut game), None);
}

#[test]
fn a_resource_follows_a_restore_and_reaches_a_late_joiner() {
    let mut game = Game::with(new_world(1), protocol().resource("Score"));
    game.world.insert_resource(Score { points: 1, leader: None });
    let save = game.world.save().unwrap();
    game.world.resource_mut::<Score>().unwrap().points = 2;
    game.tick();
    game.join();
    game.settle();
    assert_eq!(score(&mut game).unwrap().points, 2);
    game.world.restore(&save).unwrap();
    game.settle();
    assert_eq!(score(&mut game).unwrap().points, 1);
}

#[test]
fn a_damaged_datagram_never_panics_on_either_side() {
    let (mut rng, mut refused) = (Rng::new(1), [0, 0]);
    for _ in 0..150 {
        let (mut game, entity) = settled(protocol(), mover);
        game.world.insert_one(entity, Label(500)).unwrap();
        let downward = move_to(&mut game, entity, 5.5).datagrams.remove(0);
        let Player { client, world, .. } = &mut game.players[0];
        let upward = client.send_packets(world).datagrams.remove(0);
        refused[0] +=
            usize::from(client.receive_datagram(world, &damage(&downward, 0, &mut rng)).is_err());
        world.check_invariants();
        game.server.receive_datagram(&mut game.world, 0, &damage(&upward, 0, &mut rng));
        refused[1] += game.dropped().len();
    }
    assert!(refused.iter().all(|count| (10..145).contains(count)), "{refused:?}");
}
