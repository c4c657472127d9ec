//! Limits, each at the most that it allows and just past that.

use std::sync::LazyLock;
use std::time::Duration;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};
use undangle::Callback;
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle_net::{Client, Protocol, Replicated};

use crate::game::*;

const MIB: usize = 1 << 20;

/// The data of an event on the world or on any entity.
fn listen(world: &mut World, event: &str) -> Log<Value> {
    let heard = Log::new();
    let log = heard.clone();
    let keep = Callback::new(move |world, call| call.data.to_value(world).map(|it| log.push(it)));
    world.on_any_callback(event, keep.clone()).unwrap();
    world.watch_callback(Scope::World, Scope::World, event, keep).unwrap();
    heard
}

fn text(len: usize) -> Value {
    Value::Text("x".repeat(len))
}

fn emit(world: &mut World, event: &str, data: &Value) {
    world.emit_dynamic(Scope::World, event, data).unwrap();
}

#[test]
fn a_clients_event_may_take_event_bytes() {
    // Beside the text there are three tags, and its length.
    for (limit, len) in [(16, 12), (4096, 4091), (MIB, MIB - 6)] {
        let mut game = Game::with(new_world(1), limited(|it| it.event_bytes = limit));
        game.join();
        let heard = listen(&mut game.world, "say");
        emit(game.view(0), "say", &text(len + 1));
        emit(game.view(0), "say", &text(len));
        (0..30).for_each(|_| _ = game.tick());
        assert!(heard.take() == [text(len)]);
        let words = format!("its {} bytes are over the limit of {limit}", limit + 1);
        assert_mentions(report(game.view(0)), &words);
    }
}

#[test]
fn a_client_queues_events_until_over_2_mib_wait() {
    let mut game = Game::of(1);
    let heard = listen(&mut game.world, "say");
    // With its length, each frame takes 4,096 bytes.
    (0..514).for_each(|_| emit(game.view(0), "say", &text(4089)));
    (0..50).for_each(|_| _ = game.tick());
    assert_eq!(heard.take().len(), 513);
    assert_mentions(report(game.view(0)), "over 2097152 bytes wait to be sent");
}

#[test]
fn a_burst_may_be_ten_seconds_worth_of_events() {
    for (count, drops) in [(2000, 0), (2001, 1)] {
        let mut game = Game::of(1);
        (0..count).for_each(|_| emit(game.view(0), "say", &Value::Nil));
        _ = game.try_tick();
        assert_eq!(game.dropped().len(), drops);
    }
}

#[test]
fn a_servers_event_may_take_1_mib() {
    let mut game = Game::of(1);
    let heard = listen(game.view(0), "news");
    emit(&mut game.world, "news", &text(MIB - 3));
    emit(&mut game.world, "news", &text(MIB - 4));
    game.settle();
    assert!(heard.take() == [text(MIB - 4)]);
    assert_mentions(report(&mut game.world), "at most 1048576 bytes");
}

#[test]
fn an_entity_may_take_1_mib() {
    let mut game = Game::of(1);
    for len in [MIB - 4, MIB - 3] {
        let entity = game.world.spawn((Replicated,));
        game.world.set_name(entity, "x".repeat(len)).unwrap();
    }
    game.settle();
    let view = &game.players[0].world;
    let names = view.query_ref::<Entity>().into_iter().filter_map(|it| view.name(it).unwrap());
    assert_eq!(names.map(str::len).collect::<Vec<_>>(), [MIB - 4]);
    assert_mentions(report(&mut game.world), "at most 1048576 bytes");
}

#[test]
fn events_of_8_mib_may_wait_for_a_client() {
    // Each also counts its own weight, which is under 200 bytes.
    for (len, drops) in [(MIB - 200, 0), (MIB - 4, 1)] {
        let mut game = Game::of(1);
        (0..8).for_each(|_| emit(&mut game.world, "news", &text(len)));
        _ = game.try_tick();
        assert_eq!(game.dropped().len(), drops);
    }
}

#[test]
fn a_value_may_nest_128_deep_in_both_directions() {
    let nested = |depth| (0..depth).fold(Value::Int(1), |inner, _| Value::List(vec![inner]));
    let mut game = Game::of(1);
    let heard = [listen(game.view(0), "news"), listen(&mut game.world, "say")];
    for depth in [129, 128] {
        emit(&mut game.world, "news", &nested(depth));
        emit(game.view(0), "say", &nested(depth));
    }
    game.tick();
    assert!(heard.iter().all(|heard| heard.take() == [nested(128)]));
    assert_mentions(report(&mut game.world), "at most 128 deep");
    assert_mentions(report(game.view(0)), "at most 128 deep");
}

#[test]
fn a_protocol_may_take_1_mib() {
    // The rest of the greeting takes 29 bytes.
    let protocol = |len| Protocol::new("x".repeat(len - 29));
    let mut game = Game::with(new_world(1), protocol(MIB));
    game.join();
    game.settle();
    assert!(game.players[0].client.entity().is_some());
    let error = Client::new(&mut new_world(2), &protocol(MIB + 1)).unwrap_err();
    assert_mentions(error, "a protocol may take at most 1048576 bytes");
}

#[test]
fn a_connection_has_10_seconds_to_greet_and_then_1_to_hear_why_not() {
    let mut game = Game::new();
    game.connect(0);
    let mut pass = |millis| {
        game.server.update(&mut game.world, Duration::from_millis(millis)).unwrap();
        (game.dropped().len(), game.server.clients().len())
    };
    // The first update's time, however long, is from before the connection.
    assert_eq!([60_000, 10_000, 1].map(&mut pass), [(0, 1), (0, 1), (1, 1)]);
    assert_eq!([60_000, 1000, 1].map(&mut pass), [(0, 1), (0, 1), (0, 0)]);
}

#[test]
fn the_names_of_fields_may_take_1_mib() {
    /// It has 256 fields. The name of the last has `N` bytes, and each other name 4,094.
    #[derive(Reflect, Deserialize)]
    struct Wordy<const N: usize> {
        field: u8,
    }

    impl<const N: usize> Serialize for Wordy<N> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            static LETTERS: LazyLock<String> = LazyLock::new(|| "x".repeat(4096));
            let mut fields = serializer.serialize_struct("Wordy", 256)?;
            (1..256).try_for_each(|_| fields.serialize_field(&LETTERS[..4094], &self.field))?;
            fields.serialize_field(&LETTERS[..N], &self.field)?;
            fields.end()
        }
    }

    fn reports<const N: usize>() -> Vec<undangle::Report> {
        let mut world = new_world(1);
        world.register_saved::<Wordy<N>>("Wordy").unwrap();
        world.spawn((Replicated, Wordy::<N> { field: 0 }));
        let mut game = Game::with(world, Protocol::new("wordy").component("Wordy"));
        game.tick();
        game.world.take_reports()
    }

    // The length of each name takes 2 bytes.
    assert!(reports::<4094>().is_empty());
    assert_mentions(&reports::<4095>()[0].error, "field names may take at most 1048576");
}
