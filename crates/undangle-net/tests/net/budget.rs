//! What is sent, and what waits to be, stays bounded.

use undangle::prelude::*;
use undangle::reflect::Value;
use undangle_net::Replicated;

use crate::game::*;

#[test]
fn a_value_larger_than_the_budget_and_the_window_arrives_in_pieces() {
    let (mut game, note) = (Game::of(1), Note("x".repeat(1_000_000)));
    game.world.spawn((Replicated, note.clone()));
    let largest = (0..30).map(|_| game.tick()).max();
    assert_eq!(largest, Some(48_000));
    assert_eq!(game.view(0).query::<&Note>().first(), Some(&note));
}

#[test]
fn an_event_overtakes_the_backlog_of_a_join_and_brings_what_it_mentions() {
    let mut game = Game::with(new_world(1), limited(|limits| limits.bytes_per_tick = 1000));
    let units = game.populate(5000);
    game.join();
    game.view(0).queue_events::<Exploded>();
    game.world.emit(units[4999], Exploded { victims: vec![units[4998]] }).unwrap();
    game.tick();
    game.tick();

    assert_eq!(game.players[0].client.entity(), None);
    let expected =
        (game.replica(0, 4999).into(), Exploded { victims: vec![game.replica(0, 4998)] });
    assert_eq!(game.view(0).drain_events().unwrap(), [expected]);
}

#[test]
fn a_stalled_client_holds_up_nobody_and_skips_what_it_missed() {
    let mut game = Game::new();
    (0..2).for_each(|_| _ = game.join());
    game.players[1].is_stalled = true;
    let read_before = game.tick() - game.players[1].unread.len();
    game.players[1].is_stalled = false;
    game.populate(1000);
    game.players[0].is_stalled = true;
    for _ in 0..70 {
        let jump = |it: &mut Position| *it = Position { x: it.x.abs() * 3.0 + 1.0, y: -it.y };
        game.world.query::<&mut Position>().into_iter().for_each(jump);
        game.tick();
    }
    let is_current = |view: &mut World| view.query::<&Position>().into_iter().all(|it| it.x > 1e33);
    assert!(is_current(game.view(1)));
    // What it had read before it stalled, and had not yet acknowledged, counts too.
    assert_eq!(game.players[0].unread.len() + read_before, 512 << 10);

    game.players[0].is_stalled = false;
    let caught_up_in: usize = (0..10).map(|_| game.tick()).sum();
    assert!(is_current(game.view(0)));
    assert!(caught_up_in < 2 * 16 * 1000, "{caught_up_in} bytes");
    assert_eq!(game.dropped(), []);
}

#[test]
fn a_client_whose_events_pile_up_is_dropped_alone() {
    let mut game = Game::of(2);
    game.players[0].is_stalled = true;
    let news = Value::Text("x".repeat(40_000));
    for _ in 0..250 {
        game.world.emit_dynamic(Scope::World, "news", &news).unwrap();
        game.tick();
    }
    assert_eq!(game.dropped(), [(0, "over 8388608 bytes of events wait for it".to_owned())]);
}

#[test]
fn a_client_keeps_track_of_no_more_entities_than_its_limit() {
    let mut game = Game::with(new_world(1), limited(|limits| limits.replicas = 10));
    game.populate(9);
    game.join();
    game.tick();
    game.spawn(9);
    assert_mentions(game.try_tick().unwrap_err(), "more than 10 entities");
}
