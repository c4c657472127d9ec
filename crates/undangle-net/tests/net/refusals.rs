//! Bad protocols and bad bytes.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{OnTargetDeath, Rng};
use undangle_net::{Client, Protocol, Replicated, Server};

use crate::churn::Churn;
use crate::game::*;

#[test]
fn a_protocol_that_cannot_work_is_refused_by_name() {
    #[derive(Reflect)]
    struct WithoutSerde;

    let cases = [
        (protocol().component("Positon"), r#"did you mean "Position""#),
        (protocol().component("WithoutSerde"), "WithoutSerde cannot leave its world"),
        (protocol().component("Label"), r#"the component "Label" is listed twice"#),
        (protocol().component("Replicated"), "Replicated chooses entities"),
        (protocol().relation("Owns"), r#"unknown relation "Owns""#),
        (protocol().client_event("news"), r#"the event "news" is listed twice"#),
        (protocol().client_event("despawn"), r#""despawn" is the runtime's own"#),
        (protocol().client_event("client_joined"), r#""client_joined" is the runtime's own"#),
        (protocol().server_event("restored"), r#""restored" is the runtime's own"#),
        (limited(|limits| limits.bytes_per_tick = 0), "bytes_per_tick"),
        (limited(|limits| limits.event_bytes = 15), "event_bytes must be from 16 to 1048576"),
        (limited(|limits| limits.event_bytes = (1 << 20) + 1), "event_bytes must be from 16"),
    ];
    for (protocol, words) in cases {
        assert_mentions(Server::new(&mut new_world(1), &protocol).unwrap_err(), words);
        assert_mentions(Client::new(&mut new_world(1), &protocol).unwrap_err(), words);
    }
}

#[test]
fn both_sides_name_a_mismatch() {
    let base = || Protocol::new("chess 1");
    let cases = [
        (base(), Protocol::new("chess 2"), "`chess 1` on the server and `chess 2` on the client"),
        (base().component("Note"), base(), r#"only the server has the component "Note""#),
        (base(), base().client_event("say"), r#"only the client has the client event "say""#),
        (
            base().component("Note").component("Label"),
            base().component("Label").component("Note"),
            r#"the component "Note" is in another place"#,
        ),
        (
            base().relation("Guards"),
            base().relation("Guards"),
            r#"the relation "Guards" is `unlink` on the server and `despawn` on the client"#,
        ),
    ];
    for (servers, clients, words) in cases {
        let mut game = Game { protocol: clients, ..Game::with(new_world(1), servers) };
        let mut view = World::new();
        view.define_relation("Guards", OnTargetDeath::Despawn).unwrap();
        game.join_with(view);
        assert_mentions(game.try_tick().unwrap_err(), words);
        assert_mentions(&game.dropped()[0].1, words);
        assert_eq!(game.world.len(), 0);
    }
}

#[test]
fn a_rust_component_with_other_fields_is_refused_by_name() {
    #[derive(Reflect, Serialize, Deserialize)]
    struct Stock<T> {
        items: T,
    }

    let (mut world, mut view) = (new_world(1), new_world(2));
    world.register_saved::<Stock<u32>>("Stock").unwrap();
    view.register_saved::<Stock<Vec<Entity>>>("Stock").unwrap();
    let mut game = Game::with(world, protocol().component("Stock"));
    game.join_with(view);
    assert_mentions(game.try_tick().unwrap_err(), r#"the component "Stock" is `"#);
}

#[test]
fn a_connection_that_does_not_greet_is_dropped() {
    let mut game = Game::new();
    (0..3).for_each(|id| game.connect(id));
    game.server.receive(&mut game.world, 0, b"\x0eGET / HTTP/1.1");
    game.server.receive(&mut game.world, 1, b"\x09undangle\x63");
    for elapsed in [TICK, Duration::from_secs(11)] {
        game.server.update(&mut game.world, elapsed).unwrap();
    }
    let reasons: Vec<_> = game.dropped().into_iter().map(|(_, reason)| reason).collect();
    assert_mentions(&reasons[0], "does not speak");
    assert_mentions(&reasons[1], "versions 99 and 2");
    assert_mentions(&reasons[2], "no greeting within 10s");
}

/// Has the first of two players send `bytes`, and gives the reason that it alone is dropped.
#[track_caller]
fn reason_for(bytes: &[u8]) -> String {
    let mut game = Game::of(2);
    game.world.set_strict(true);
    game.server.receive(&mut game.world, 0, bytes);
    let [(0, reason)] = &game.dropped()[..] else { panic!("{bytes:?} did not drop it alone") };
    assert_mentions(game.try_tick().unwrap_err(), reason);

    game.players[0].is_stalled = true;
    game.world.step(0.1).unwrap();
    game.spawn(1);
    game.tick();
    assert_eq!(labels(game.view(1)), [1]);
    reason.clone()
}

/// The frame of a "say" event with this data.
fn say(data: &[u8]) -> Vec<u8> {
    let len = data.len() + 2;
    [&[len as u8 | 0x80, (len >> 7) as u8, 2, 1], data].concat()
}

#[test]
fn a_bad_message_drops_that_client_alone() {
    const LIST: u8 = 11;
    let cases: [(&[u8], &str); 18] = [
        (&[0], "ends early"),
        (&[1, 9], "unknown kind"),
        (&[0xff; 19], "too long"),
        (&[0x81, 0x20], "4097 bytes is over the limit of 4096"),
        (&[1, 0], "acknowledges more than was sent"),
        (&[2, 1, 1].repeat(2), "asked for entities too often"),
        (&[3, 3, 1, 0], "an input, which the protocol lacks"),
        (&[3, 2, 7, 0], "unknown event"),
        (&[3, 2, 0, 2], r#"the event "attack""#),
        (&say(&[0, 0]), "past its end"),
        (&say(&[7, 1, 0xff]), "not UTF-8"),
        (&say(&[8, 1, 0xff]), "an event's data cannot hold"),
        (&say(&[LIST, 1, 13, 0]), "an event's data cannot hold"),
        (&say(&[16]), "an event's data cannot hold"),
        (&say(&[9, 99]), "an entity that there has never been"),
        (&say(&[10, 1, 0, 1]), "unknown component"),
        (&say(&[LIST, 0xff, 0xff, 0xff, 0xff, 0x0f]), "too many elements"),
        (&say(&[LIST, 1].repeat(2000)), "nest at most 128 deep"),
    ];
    for (bytes, words) in cases {
        assert_mentions(reason_for(bytes), words);
    }
}

#[test]
fn events_may_come_at_the_rate_and_in_a_burst_but_no_faster() {
    let mut game = Game::with(new_world(1), limited(|limits| limits.events_per_second = 60));
    game.join();
    let say = |game: &mut Game, times| {
        for _ in 0..times {
            game.view(0).emit_dynamic(Scope::World, "say", &Value::Nil).unwrap();
        }
        game.try_tick()
    };
    say(&mut game, 600).unwrap();
    (0..1000).for_each(|_| _ = say(&mut game, 1).unwrap());
    assert_mentions(say(&mut game, 2).unwrap_err(), "more than 60 events a second");
}

pub fn damage(bytes: &[u8], from: usize, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.range(1..=3) {
        let at = rng.range(from as i64..=bytes.len() as i64 - 1) as usize;
        // Small numbers are tags, ids and parts, and so get further.
        bytes[at] = rng.bits() as u8 >> rng.range(0..=4);
    }
    bytes
}

#[test]
fn damaged_bytes_from_a_server_never_panic_or_touch_the_clients_own() {
    let (mut game, mut churn) = (Game::of(1), Churn::new(1, 12));
    game.disconnect(0);
    game.connect(0);
    let greeting = game.players[0].client.send(&mut new_world(2));
    game.server.receive(&mut game.world, 0, &greeting);
    game.players[0].is_stalled = true;
    for _ in 0..12 {
        churn.step(&mut game.world, 10);
        game.tick();
    }

    let (mut rng, mut refused) = (Rng::new(1), 0);
    for _ in 0..500 {
        let mut view = new_world(1);
        let own = [view.spawn((Label(0),)), view.spawn_as("0", (Label(0),)).unwrap()];
        let mut client = Client::new(&mut view, &protocol()).unwrap();
        let bytes = damage(&game.players[0].unread, greeting.len(), &mut rng);
        refused += usize::from(client.receive(&mut view, &bytes).is_err());
        let untagged = view.query::<Entity>().without::<Replicated>().into_iter();
        assert_eq!(untagged.collect::<Vec<_>>(), own);
        assert!(view.query::<&Follows>().into_iter().all(|it| !own.contains(&it.0)));
        client.reset(&mut view).unwrap();
        assert_eq!(view.query::<Entity>().into_iter().collect::<Vec<_>>(), own);
        view.check_invariants();
    }
    assert!((100..480).contains(&refused), "{refused} were refused");
}

#[test]
fn a_refused_frame_leaves_no_replica_half_built() {
    const ALIVE: u8 = 2;
    const FORGET: u8 = 6;
    // The uids 1, 2 and 3, as the ids 1, 2 and 3.
    let arrivals = [1, 1, 1, ALIVE, 1, 1, 2, 3, ALIVE, 2, 1, 3, 1, ALIVE, 3];
    for (tail, is_refused, replicas) in [([ALIVE, 99], true, 0), ([FORGET, 1], false, 2)] {
        let mut view = new_world(2);
        let mut client = Client::new(&mut view, &protocol()).unwrap();
        let greeting = client.send(&mut view);
        let bytes = [&greeting[..], &[17], &arrivals, &tail].concat();
        assert_eq!(client.receive(&mut view, &bytes).is_err(), is_refused);
        assert_eq!(view.len(), replicas);
        assert_eq!(view.query::<Entity>().with::<Replicated>().into_iter().count(), replicas);
    }
}

#[test]
fn a_servers_event_in_a_form_that_only_components_have_is_refused() {
    const SHAPE: [u8; 2] = [0, 0];
    const NEWS_ON_THE_WORLD: [u8; 3] = [8, 0, 1];
    let (nil, bytes, some, fields) = (&[0][..], &[8, 0][..], &[13, 0][..], &[16][..]);
    for data in [nil, bytes, some, fields] {
        let mut view = new_world(2);
        let mut client = Client::new(&mut view, &protocol()).unwrap();
        let greeting = client.send(&mut view);
        let frame = [&SHAPE[..], &NEWS_ON_THE_WORLD, data].concat();
        match client.receive(&mut view, &[&greeting[..], &[frame.len() as u8], &frame].concat()) {
            Ok(()) => assert_eq!(data, nil),
            Err(error) => assert_mentions(error, "an event's data cannot hold"),
        }
    }
}

#[test]
fn an_event_in_a_form_that_only_components_have_is_reported_and_not_sent() {
    let forms = [
        Value::Fields(vec![("a".into(), Value::Nil)]),
        Value::Bytes(vec![0xff]),
        Value::Some(Box::new(Value::Nil)),
    ];
    for form in forms {
        let (mut game, data) = (Game::of(1), Value::List(vec![form]));
        game.world.emit_dynamic(Scope::World, "news", &data).unwrap();
        game.view(0).emit_dynamic(Scope::World, "say", &data).unwrap();
        assert_eq!(game.tick(), 0);
        assert_mentions(report(&mut game.world), "an event's data cannot hold");
        assert_mentions(report(game.view(0)), "an event's data cannot hold");
        assert_eq!(game.dropped(), []);
    }
}

#[test]
fn damaged_bytes_from_a_client_never_panic_or_change_the_world() {
    let mut game = Game::of(1);
    game.world.spawn((Replicated, Label(1), Position { x: 0.0, y: 0.0 }));
    game.tick();
    let (target, Player { world: view, client, .. }) = (game.replica(0, 1), &mut game.players[0]);
    view.emit(Scope::World, Attack { target, aim: view.reference(target).ok() }).unwrap();
    let words = Value::from_serde(&("hello", [1.5, 0.1], -7, target)).unwrap();
    view.emit_dynamic(Scope::World, "say", &words).unwrap();
    let bytes = client.send(view);

    let (mut rng, mut dropped) = (Rng::new(1), 0);
    for _ in 0..1500 {
        game.disconnect(0);
        game.connect(0);
        game.tick();
        let before = game.world.checksum().unwrap();
        game.server.receive(&mut game.world, 0, &damage(&bytes, 0, &mut rng));
        match game.server.entity(0) {
            Some(_) => assert_eq!(game.world.checksum().unwrap(), before),
            None => dropped += 1,
        }
    }
    assert_eq!(game.dropped().len(), dropped);
    assert!((300..1400).contains(&dropped), "{dropped} were dropped");
}
