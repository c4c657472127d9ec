use std::collections::HashMap;

use serde_json::{Value, json};
use undangle::prelude::*;
use undangle::{Callback, OnTargetDeath, Wait, reflect};

use crate::support::{Game, List, text};

#[derive(Reflect)]
struct Armour(u8);

#[derive(Reflect)]
struct Aim {
    at: Entity,
}

#[derive(Default, Reflect)]
struct Plans {
    route: Vec<Entity>,
    grudges: HashMap<Entity, u8>,
    polishing: Option<Ref<Armour>>,
}

fn search(game: &mut Game, which: Value) -> List {
    game.list(json!({ "ask": "references", "which": which }), 0, 100)
}

/// Each as "from, kind, label, to".
fn lines(list: &List) -> Vec<String> {
    let line = |row: &Value| {
        let parts = [&row["from"]["name"], &row["kind"], &row["label"], &row["to"]["name"]];
        parts.map(text).join(", ")
    };
    list.rows.iter().map(line).collect()
}

#[test]
fn every_kind_of_reference_is_found_from_both_ends() {
    let mut game = Game::new();
    let king = game.spawn("king", (Armour(3),));
    let armour = game.world.reference(king).unwrap();
    let plans = Plans { route: vec![king], grudges: [(king, 1)].into(), polishing: Some(armour) };
    let squire = game.spawn("squire", (plans,));
    game.spawn("bystander", (Aim { at: squire },));

    let world = &mut game.world;
    let serves = world.define_relation("Serves", OnTargetDeath::Unlink).unwrap();
    world.define_handler("bow", |_: &mut World, _| {});
    let bow = || Callback::named("bow");
    world.insert_resource(Aim { at: king });
    world.set_parent(squire, king).unwrap();
    world.link(squire, serves, king).unwrap();
    world.hold(Scope::World, king).unwrap();
    world.hold(squire, king).unwrap();
    world.every_callback(king, 2.0, bow(), reflect::Value::Nil).unwrap();
    world.after_callback(squire, 1.0, bow(), reflect::Value::Entity(king)).unwrap();
    world.watch_callback(squire, king, "enter", bow()).unwrap();
    world.task(squire, move |_, _| Wait::event(king, "call", Some(5.0))).unwrap();

    let mut from_squire = [
        "squire, field, Plans.route[1], king",
        "squire, field, Plans.grudges.(a key), king",
        "squire, field, Plans.polishing, king",
        "squire, parent, , king",
        "squire, link, Serves, king",
        "squire, hold, , king",
        "squire, timer, bow: data, king",
        "squire, listener, on \"enter\", king",
        "squire, task, on \"call\", in 5.0 s, king",
    ]
    .to_vec();
    assert_eq!(lines(&search(&mut game, json!({ "from": squire.to_string() }))), from_squire);

    let mut to_king = lines(&search(&mut game, json!({ "to": king.to_string() })));
    from_squire.extend([
        "world, hold, , king",
        "Aim, field, at, king",
        "bow, timer, every 2 s, in 2.0 s, king",
    ]);
    to_king.sort();
    from_squire.sort();
    assert_eq!(to_king, from_squire);
}

#[test]
fn stale_references_come_with_their_causes_and_unloaded_ones_are_not_stale() {
    let mut game = Game::new();
    let (fallen, robbed) = (game.spawn("fallen", ()), game.spawn("robbed", (Armour(1),)));
    let route = vec![robbed, fallen, game.world.refer("yet to come").unwrap()];
    let polishing = game.world.reference(robbed).ok();
    game.spawn("scout", (Plans { route, polishing, ..Plans::default() },));
    assert_eq!(search(&mut game, json!("stale")).total, 0);

    let line = line!();
    game.world.despawn(fallen).unwrap();
    game.world.remove_one::<Armour>(robbed).unwrap();
    game.world.insert_one(robbed, Armour(2)).unwrap();

    let stale = search(&mut game, json!("stale"));
    let expected =
        ["scout, field, Plans.route[2], fallen", "scout, field, Plans.polishing, robbed"];
    assert_eq!(lines(&stale), expected);
    for (row, state, line) in [(0, "dead", line + 1), (1, "removed", line + 2)] {
        let target = &stale.rows[row]["to"];
        assert_eq!(target["state"], state);
        assert!(text(&target["cause"]).ends_with(&format!("at {}:{line} on tick 0", file!())));
    }
    assert_eq!(search(&mut game, json!({ "to": fallen.to_string() })).total, 1);
}

#[test]
fn a_search_that_spans_frames_meets_each_referrer_once() {
    let mut game = Game::new();
    let bull = game.spawn("bull", ());
    let archers: Vec<_> =
        game.world.spawn_batch((0..200_000).map(|_| (Aim { at: bull },))).collect();
    for &archer in &archers[..50_000] {
        let data = reflect::Value::Entity(bull);
        game.world.after_callback(archer, 1.0, Callback::new(|_, _| {}), data).unwrap();
    }
    let question = json!({ "ask": "references", "which": { "to": bull.to_string() } });
    let last = game.list(question, 249_999, 10);
    assert!(last.slices > 1);
    assert_eq!((last.total, last.rows.len()), (250_000, 1));
    assert_eq!(last.rows[0]["from"]["handle"], archers[199_999].to_string());
}

#[test]
fn a_huge_value_is_cut_short_and_says_so_unless_the_game_is_paused() {
    let mut game = Game::new();
    let inn = game.spawn("inn", ());
    game.world.insert_resource(Plans { route: vec![inn; 50_001], ..Plans::default() });
    let running = search(&mut game, json!({ "to": inn.to_string() }));
    assert_eq!((running.total, running.cut_short), (50_000, vec![json!("Plans")]));

    game.ask(json!({ "ask": "pause", "paused": true }));
    let paused = search(&mut game, json!({ "to": inn.to_string() }));
    assert_eq!((paused.total, paused.cut_short), (50_001, vec![]));
}
