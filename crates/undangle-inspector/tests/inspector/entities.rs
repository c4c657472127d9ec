use serde_json::{Value, json};
use undangle::{Entity, Scope};

use crate::support::{Game, List, text};

struct Flying;
struct Hostile;

fn names(list: &List) -> Vec<&str> {
    list.rows.iter().map(|row| text(&row["entity"]["name"])).collect()
}

fn search(game: &mut Game, filter: Value) -> String {
    names(&game.list(json!({ "ask": "entities", "filter": filter }), 0, 10)).join(", ")
}

fn numbered(game: &mut Game, count: usize) -> Vec<Entity> {
    (0..count).map(|number| game.spawn(&number.to_string(), ())).collect()
}

/// Makes each entity the child of the one before, and has the world hold the first.
fn held_descendants(game: &mut Game, count: usize) -> Vec<Entity> {
    let line = numbered(game, count);
    for pair in line.windows(2) {
        game.world.set_parent(pair[1], pair[0]).unwrap();
    }
    game.world.hold(Scope::World, line[0]).unwrap();
    line
}

fn chain(endpoints: &Value) -> String {
    let names = endpoints.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap_or("…"));
    names.collect::<Vec<_>>().join(" ")
}

fn details(game: &mut Game, entity: Entity) -> Value {
    game.ask(json!({ "ask": "entity", "entity": entity.to_string() }))
}

#[test]
fn entities_are_found_by_name_handle_id_component_and_place() {
    let mut game = Game::new();
    let eagle = game.spawn("Grey Éagle", (Flying,));
    let bat = game.spawn("Grey bat", (Flying, Hostile));
    let hero = game.world.spawn_as("player", ()).unwrap();
    game.world.set_name(hero, "Hero").unwrap();
    game.world.set_parent(eagle, hero).unwrap();
    let uid = game.world.uid(bat).unwrap().to_string().to_uppercase();
    let flying = game.world.component_id::<Flying>().index();
    let hostile = game.world.component_id::<Hostile>().index();

    for (filter, expected) in [
        (json!({ "text": "grey" }), "Grey Éagle, Grey bat"),
        (json!({ "text": " éAGLE  gr " }), "Grey Éagle"),
        (json!({ "text": bat.to_string() }), "Grey bat"),
        (json!({ "text": uid }), "Grey bat"),
        (json!({ "text": "player" }), "Hero"),
        (json!({ "with": [flying], "without": [hostile] }), "Grey Éagle"),
        (json!({ "with": [9999] }), ""),
        (json!({ "roots": true, "without": [9999] }), "Grey bat, Hero"),
    ] {
        assert_eq!(search(&mut game, filter.clone()), expected, "{filter}");
    }
    let children = game.list(json!({ "ask": "children", "entity": hero.to_string() }), 0, 10);
    assert_eq!(names(&children), ["Grey Éagle"]);
}

#[test]
fn a_long_list_is_paged_and_counted() {
    let mut game = Game::new();
    for number in 0..100_000 {
        game.spawn(&format!("bat {number}"), ());
    }
    let question = json!({ "ask": "entities", "filter": { "text": "bat" } });
    let page = game.list(question, 70_000, 2);
    assert_eq!((names(&page), page.total), (vec!["bat 70000", "bat 70001"], 100_000));

    let window = json!({ "skip": 0, "take": usize::MAX });
    let greedy = game.ask(json!({ "ask": "entities", "filter": {}, "window": window }));
    assert!(greedy["rows"].as_array().unwrap().len() <= 100);
}

#[test]
fn a_death_that_has_been_shown_outlasts_the_memory_of_the_world() {
    let mut game = Game::new();
    let orc = game.spawn("orc", ());
    assert_eq!(details(&mut game, orc)["entity"]["state"], "alive");
    game.world.despawn(orc).unwrap();
    let cause = format!("despawned at {}:{} on tick 0", file!(), line!() - 1);
    assert_eq!(details(&mut game, orc)["entity"]["cause"], cause);

    while game.world.obituary(orc).is_some() {
        let passer_by = game.spawn("passer-by", ());
        game.world.despawn(passer_by).unwrap();
    }
    assert_eq!(game.spawn("heir", ()).index(), orc.index());
    let shown = &details(&mut game, orc)["entity"];
    assert_eq!([&shown["name"], &shown["state"], &shown["cause"]], ["orc", "dead", &cause]);
}

#[test]
fn a_shared_entity_says_why_it_is_alive() {
    let mut game = Game::new();
    let line = numbered(&mut game, 20);
    for pair in line.windows(2) {
        game.world.hold(pair[0], pair[1]).unwrap();
    }
    assert_eq!(details(&mut game, line[0])["lifeline"], Value::Null);

    let strong = game.world.share(line[0]).unwrap();
    let lifeline = &details(&mut game, line[19])["lifeline"];
    assert_eq!(lifeline["root"], "host");
    assert_eq!(chain(&lifeline["path"]), "0 1 2 3 … 16 17 18 19");

    drop(strong);
    assert_eq!(details(&mut game, line[19])["lifeline"], json!({ "root": null, "path": [] }));
}

#[test]
fn an_entity_far_below_a_shared_one_shows_its_nearest_ancestors_and_its_root() {
    let mut game = Game::new();
    let line = held_descendants(&mut game, 20);
    let shown = details(&mut game, line[19]);
    assert_eq!(chain(&shown["ancestors"]), "… 11 12 13 14 15 16 17 18");
    assert_eq!(shown["lifeline"]["root"], "world");
}

#[test]
fn the_middle_of_a_long_chain_is_listed() {
    let mut game = Game::new();
    let line = held_descendants(&mut game, 20);
    for (of, total) in [("keepers", 20), ("ancestors", 19)] {
        let question = json!({ "ask": "chain", "entity": line[19].to_string(), "of": of });
        let middle = game.list(question, 8, 3);
        assert_eq!((&*chain(&middle.rows.into()), middle.total), ("8 9 10", total));
    }
}

#[test]
fn an_unloaded_keeper_has_its_name() {
    let mut game = Game::new();
    let (hermit, lamp) = (game.spawn("hermit", ()), game.spawn("lamp", ()));
    game.world.hold(hermit, lamp).unwrap();
    game.world.set_level(hermit, "cave").unwrap();
    game.world.unload_level("cave").unwrap();
    let keepers = &details(&mut game, lamp)["lifeline"]["path"];
    assert_eq!((&*chain(keepers), text(&keepers[0]["state"])), ("hermit lamp", "unloaded"));
}
