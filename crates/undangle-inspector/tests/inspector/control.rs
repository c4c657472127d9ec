use std::thread::sleep;
use std::time::Duration;

use serde_json::json;
use undangle::{Error, World};

use crate::support::Game;

fn run_frames(game: &mut Game, frames: usize) -> u64 {
    for _ in 0..frames {
        if game.inspector.serve(&mut game.world) {
            game.world.step(0.1).unwrap();
        }
    }
    game.world.tick()
}

/// `ask` serves many frames that have no tick, and those must not use up a step.
#[test]
fn each_step_is_one_tick() {
    let mut game = Game::new();
    assert_eq!(run_frames(&mut game, 3), 3);
    game.ask(json!({ "ask": "pause", "paused": true }));
    assert_eq!(run_frames(&mut game, 5), 3);
    game.ask(json!({ "ask": "step" }));
    game.ask(json!({ "ask": "step" }));
    assert_eq!(run_frames(&mut game, 5), 5);
    game.ask(json!({ "ask": "pause", "paused": false }));
    assert_eq!(run_frames(&mut game, 5), 10);
    game.ask(json!({ "ask": "step" }));
    assert_eq!(run_frames(&mut game, 5), 11);
}

#[test]
fn systems_are_timed_only_while_a_page_is_open() {
    let mut game = Game::new();
    game.world.add_system("nap", |_: &mut World| sleep(Duration::from_millis(1)));
    run_frames(&mut game, 1);
    let status = game.ask(json!({ "ask": "status" }));
    assert_eq!(status["systems"], json!([{ "name": "nap", "seconds": 0.0 }]));

    run_frames(&mut game, 1);
    assert_ne!(game.ask(json!({ "ask": "status" }))["systems"][0]["seconds"], 0.0);
    let has_stopped = (0..60_000).any(|_| {
        run_frames(&mut game, 1);
        !game.world.is_timing()
    });
    assert!(has_stopped);
}

#[test]
fn errors_come_newest_first_with_their_repeats_and_tracebacks() {
    let mut game = Game::new();
    game.world.set_report_handler(|_| {});
    game.world.add_system("radar", |_: &mut World| Err(Error::other("no power")));
    run_frames(&mut game, 2);
    game.world.report(Error::other("lost").with_traceback("in function 'seek'"));

    let expected = [
        json!({ "message": "lost", "traceback": "in function 'seek'", "tick": 2, "count": 1 }),
        json!({
            "message": "system \"radar\" failed: no power", "traceback": null, "tick": 1, "count": 2
        }),
    ];
    assert_eq!(game.list(json!({ "ask": "errors" }), 0, 10).rows, expected);
}
