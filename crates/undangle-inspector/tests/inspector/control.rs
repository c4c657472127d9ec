use std::thread::sleep;
use std::time::Duration;

use serde_json::json;
use undangle::{Order, Parallelism, Query, World};

use crate::support::Game;

/// `ask` serves many frames that have no tick, and those must not use up a step.
#[test]
fn each_step_is_one_tick() {
    let mut game = Game::new();
    assert_eq!(game.run_frames(3), 3);
    game.ask(json!({ "ask": "pause", "paused": true }));
    assert_eq!(game.run_frames(5), 3);
    game.ask(json!({ "ask": "step" }));
    game.ask(json!({ "ask": "step" }));
    assert_eq!(game.run_frames(5), 5);
    game.ask(json!({ "ask": "pause", "paused": false }));
    assert_eq!(game.run_frames(5), 10);
    game.ask(json!({ "ask": "step" }));
    assert_eq!(game.run_frames(5), 11);
}

#[test]
fn systems_are_timed_only_while_a_page_is_open() {
    let mut game = Game::new();
    game.world.add_system("nap", |_: &mut World| sleep(Duration::from_millis(1)));
    game.run_frames(1);
    let status = game.ask(json!({ "ask": "status" }));
    assert_eq!(
        status["systems"],
        json!([{
            "name": "nap", "seconds": 0.0, "ticks": 0, "slowest_seconds": 0.0,
            "schedule": "tick", "beside": [], "beside_count": 0, "on_threads": false,
        }])
    );

    game.run_frames(1);
    assert_ne!(game.ask(json!({ "ask": "status" }))["systems"][0]["seconds"], 0.0);
    let has_stopped = (0..60_000).any(|_| {
        game.run_frames(1);
        !game.world.is_timing()
    });
    assert!(has_stopped);
}

#[test]
fn a_step_is_one_tick_even_if_that_ends_on_the_tick_that_it_began_on() {
    let mut game = Game::new();
    let start = game.world.save().unwrap();
    game.ask(json!({ "ask": "step" }));
    let mut ticks = 0;
    for _ in 0..5 {
        if game.inspector.serve(&mut game.world) {
            game.world.step(0.1).unwrap();
            game.world.restore(&start).unwrap();
            ticks += 1;
        }
    }
    assert_eq!(ticks, 1);
}

#[test]
fn a_restore_does_not_use_up_a_step() {
    let mut game = Game::new();
    let start = game.world.save().unwrap();
    game.run_frames(3);
    game.ask(json!({ "ask": "step" }));
    game.world.restore(&start).unwrap();
    assert_eq!(game.run_frames(5), 1);
}

#[test]
fn the_status_has_each_system_s_slowest_tick_and_counts_on_after_a_restore() {
    let mut game = Game::new();
    game.world.set_timing(true);
    let start = game.world.save().unwrap();
    game.world.add_system("spike", |world: &mut World| {
        if world.tick() == 2 {
            sleep(Duration::from_millis(20));
        }
    });
    game.run_frames(4);
    game.world.restore(&start).unwrap();
    game.world.add_system("late", |_: &mut World| {});
    game.run_frames(1);

    let status = game.ask(json!({ "ask": "status" }));
    let (spike, late) = (&status["systems"][0], &status["systems"][1]);
    assert_eq!(
        [&status["tick"], &status["ticks_run"], &spike["ticks"], &late["ticks"]],
        [1, 5, 5, 1]
    );
    let [slowest, total] = ["slowest_seconds", "seconds"].map(|key| spike[key].as_f64().unwrap());
    assert!((0.02..=total).contains(&slowest), "{spike}");
}

#[test]
fn the_status_says_what_ran_beside_what() {
    let mut game = Game::new();
    game.world.set_parallelism(Parallelism::Always);
    game.world.add_system("age", |_: Query<&mut u32>| {});
    game.world.add_system("report", |_: Query<&u32>| {});
    game.world.add_system("cool", |_: Query<&mut f32>| {});
    game.world.add_system_ordered("draw", Order::new().in_schedule("frame"), || {}).unwrap();
    game.run_frames(1);

    let status = game.ask(json!({ "ask": "status" }));
    let column =
        |key| Vec::from_iter(status["systems"].as_array().unwrap().iter().map(|it| &it[key]));
    assert_eq!(json!(column("beside")), json!([["cool"], [], ["age"], []]));
    assert_eq!(json!(column("on_threads")), json!([true, false, true, false]));
    assert_eq!(json!(column("schedule")), json!(["tick", "tick", "tick", "frame"]));
}
