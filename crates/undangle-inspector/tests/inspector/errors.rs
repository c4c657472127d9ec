use std::io::Write;
use std::thread;

use serde_json::{Value, json};
use undangle::{Error, World};

use crate::support::{Game, read_response, text};

fn messages(game: &mut Game) -> Vec<String> {
    let line = |row: &Value| format!("{} x{}", text(&row["message"]), row["count"]);
    game.list(json!({ "ask": "errors" }), 0, 10).rows.iter().map(line).collect()
}

#[test]
fn errors_come_newest_first_with_their_repeats_and_tracebacks() {
    let mut game = Game::new();
    game.world.set_report_handler(|_| {});
    game.world.add_system("radar", |_: &mut World| Err(Error::other("no power")));
    game.run_frames(2);
    game.world.report(Error::other("lost").with_traceback("in function 'seek'"));

    let expected = [
        json!({
            "message": "lost", "traceback": "in function 'seek'", "tick": 2, "count": 1,
            "entities": []
        }),
        json!({
            "message": "system \"radar\" failed: no power", "traceback": null, "tick": 1, "count": 2,
            "entities": []
        }),
    ];
    assert_eq!(game.list(json!({ "ask": "errors" }), 0, 10).rows, expected);
}

#[test]
fn the_entities_that_an_error_names_can_be_asked_about_though_they_are_dead() {
    let mut game = Game::new();
    game.world.set_report_handler(|_| {});
    let (orc, nameless) = (game.spawn("orc", ()), game.world.spawn(()));
    game.world.despawn(orc).unwrap();
    let [named, bare] = [orc, nameless].map(|entity| game.world.describe(entity));
    let no_handles = "a 1v2 match, entity 0v0, entity 0v1x, entity 4000000000v1";
    game.world.report(Error::other(format!("{bare} hit {named}, then {named}, in {no_handles}")));

    let about_orc = json!({ "ask": "entity", "entity": orc.to_string() });
    assert!(game.try_ask(about_orc.clone()).is_err());
    let errors = game.list(json!({ "ask": "errors" }), 0, 10);
    let entities = errors.rows[0]["entities"].as_array().unwrap();
    let handles: Vec<_> = entities.iter().map(|it| text(&it["handle"])).collect();
    assert_eq!(handles, [nameless.to_string(), orc.to_string()]);
    assert_eq!(game.ask(about_orc)["entity"]["state"], "dead");
}

#[test]
fn reports_that_the_host_has_taken_are_still_listed() {
    let mut game = Game::new();
    game.world.set_report_handler(|_| {});
    for _ in 0..3 {
        game.world.report(Error::other("no power"));
        assert_eq!(game.world.take_reports().len(), 1);
    }
    assert_eq!(messages(&mut game), ["no power x3"]);
    assert_eq!(game.ask(json!({ "ask": "status" }))["errors"], 1);
}

#[test]
fn errors_of_the_host_are_listed_in_their_place_and_leave_the_world_alone() {
    let mut game = Game::new();
    game.world.set_report_handler(|_| {});
    game.world.report(Error::other("early"));
    game.inspector.show_error(&game.world, &Error::other("cannot reload"));
    game.world.report(Error::other("late"));
    game.inspector.show_error(&game.world, &Error::other("cannot reload"));
    assert_eq!(messages(&mut game), ["late x1", "cannot reload x2", "early x1"]);
    assert_eq!(game.world.reports().len(), 2);
}

#[test]
fn closing_gives_an_open_page_the_last_errors_and_refuses_changes() {
    let mut game = Game::new();
    game.world.set_report_handler(|_| {});
    assert_eq!(game.ask(json!({ "ask": "status" }))["ended"], false);
    game.world.report(Error::other("out of fuel"));

    let questions = [
        json!({ "ask": "status" }),
        json!({ "ask": "errors", "window": { "skip": 0, "take": 1 } }),
        json!({ "ask": "step" }),
        json!({ "ask": "confirm_end" }),
    ];
    let waiting = questions.map(|question| (game.connect(""), game.request(question)));
    let page = thread::spawn(|| {
        waiting.map(|(mut stream, request)| {
            stream.write_all(request.as_bytes()).unwrap();
            read_response(stream).body
        })
    });
    game.inspector.close(&mut game.world);

    let [status, errors, step, _] = page.join().unwrap();
    assert!(status.contains(r#""ended":true"#), "{status}");
    assert!(errors.contains("out of fuel"), "{errors}");
    assert_eq!(step, "the game has ended");
    assert!(!game.world.is_timing());
}
