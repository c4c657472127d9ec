use serde_json::json;
use undangle::{Callback, Wait, reflect};

use crate::support::{Game, text};

#[test]
fn a_rust_task_is_listed_with_what_wakes_it_and_a_timer_is_not() {
    let mut game = Game::new();
    let (king, squire) = (game.spawn("king", ()), game.spawn("squire", ()));
    game.world.after_callback(king, 1.0, Callback::new(|_, _| {}), reflect::Value::Nil).unwrap();
    game.world.task(squire, move |_, _| Wait::event(king, "call", Some(5.0))).unwrap();

    let tasks = game.list(json!({ "ask": "tasks" }), 0, 10).rows;
    let [task] = &tasks[..] else { panic!("{tasks:?}") };
    let shown = [&task["owner"]["name"], &task["schedule"], &task["source"]["name"]];
    assert_eq!(shown.map(text), ["squire", "on \"call\", in 5.0 s", "king"]);
    assert!(text(&task["name"]).starts_with(file!()));
    assert_eq!(task["calls"], json!([]));
}

#[test]
fn a_list_of_tasks_that_spans_frames_meets_each_once() {
    let mut game = Game::new();
    let owners: Vec<_> = game.world.spawn_batch((0..100_000).map(|_| ())).collect();
    for &owner in &owners {
        game.world.task(owner, |_, _| Wait::seconds(1.0)).unwrap();
    }
    let last = game.list(json!({ "ask": "tasks" }), 99_999, 10);
    assert_eq!((last.total, last.rows.len()), (100_000, 1));
    assert_eq!(last.rows[0]["owner"]["handle"], owners[99_999].to_string());
}
