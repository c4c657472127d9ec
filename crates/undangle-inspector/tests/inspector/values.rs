use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use undangle::prelude::*;

use crate::support::{Game, text};

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
struct Knight {
    hp: u8,
    pace: f32,
    is_mounted: bool,
    motto: String,
    mood: Mood,
    purse: BTreeMap<String, i64>,
    liege: Option<Entity>,
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
enum Mood {
    #[default]
    Calm,
    Wrathful,
}

#[derive(Reflect)]
struct Sworn;

struct Secret;

#[derive(Reflect)]
struct Ledger {
    lines: Vec<String>,
}

fn knight() -> Knight {
    let purse = [("gold coins".to_owned(), i64::MAX)].into();
    Knight { hp: 9, pace: 0.1, purse, ..Knight::default() }
}

fn cards(game: &mut Game, entity: Option<Entity>, pages: Value) -> Value {
    let entity = entity.map(|entity| entity.to_string());
    game.ask(json!({ "ask": "values", "entity": entity, "pages": pages, "take": 1000 }))
}

fn fields(card: &Value) -> Vec<String> {
    let line = |field: &Value| format!("{} = {}", text(&field["path"]), text(&field["text"]));
    card["fields"].as_array().unwrap().iter().map(line).collect()
}

fn edit(game: &mut Game, entity: Option<Entity>, path: &str, text: &str) -> Result<Value, String> {
    let subject = cards(game, entity, json!({}))[0]["id"].clone();
    let entity = entity.map(|entity| entity.to_string());
    game.try_ask(
        json!({ "ask": "edit", "entity": entity, "subject": subject, "path": path, "text": text }),
    )
}

#[test]
fn components_are_shown_exactly() {
    let mut game = Game::new();
    let entity = game.world.spawn((knight(), Sworn, Secret));
    let cards = cards(&mut game, Some(entity), json!({}));
    let named =
        |name| cards.as_array().unwrap().iter().find(|it| text(&it["name"]).ends_with(name));
    let expected = [
        "hp = 9",
        "pace = 0.1",
        "is_mounted = false",
        "motto = ",
        "mood = Calm",
        "purse[\"gold coins\"] = 9223372036854775807",
        "liege = nil",
    ];
    assert_eq!(fields(named("Knight").unwrap()), expected);
    assert_eq!(fields(named("Sworn").unwrap()), [""; 0]);
    assert_eq!(fields(named("Secret").unwrap()), [" = a type without `Reflect`"]);
}

#[test]
fn each_kind_of_scalar_is_edited() {
    let mut game = Game::new();
    let entity = game.world.spawn((knight(),));
    for (path, text) in [
        ("hp", " 255 "),
        ("pace", "3"),
        ("is_mounted", "true"),
        ("motto", " <b>Ни шагу</b> "),
        ("mood", "Wrathful"),
        ("purse[\"gold coins\"]", "-4"),
    ] {
        edit(&mut game, Some(entity), path, text).unwrap();
    }
    let expected = Knight {
        hp: 255,
        pace: 3.0,
        is_mounted: true,
        motto: " <b>Ни шагу</b> ".to_owned(),
        mood: Mood::Wrathful,
        purse: [("gold coins".to_owned(), -4)].into(),
        liege: None,
    };
    assert_eq!(game.world.get::<Knight>(entity).unwrap(), &expected);
}

#[test]
fn a_wrong_edit_says_why_and_changes_nothing() {
    let mut game = Game::new();
    game.world.insert_resource(knight());
    for (path, text, reason) in [
        ("hp", "256", "256"),
        ("hp", "1.5", "1.5"),
        ("pace", "1e999", "expected a number"),
        ("pace", "1e39", "f32"),
        ("pace", "brisk", "expected a number, got \"brisk\""),
        ("is_mounted", "1", "expected true or false"),
        ("mood", "Wrathfull", "Wrathful"),
        ("liege", "0", "no number, boolean or text"),
        ("horse", "1", "no longer there"),
    ] {
        let error = edit(&mut game, None, path, text).unwrap_err();
        assert!(error.starts_with(&format!("cannot edit {path}: ")), "{error}");
        assert!(error.contains(reason), "{error}");
    }
    assert_eq!(game.world.resource::<Knight>().unwrap(), &knight());
}

#[test]
fn fields_that_are_shown_alike_are_not_edited() {
    let mut game = Game::new();
    let purse = ["a", "b"].map(|end| ("x".repeat(3000) + end, 0)).into();
    game.world.insert_resource(Knight { purse, ..knight() });
    let shown = cards(&mut game, None, json!({}))[0]["fields"][6]["path"].clone();
    assert!(edit(&mut game, None, text(&shown), "1").unwrap_err().contains("shown alike"));
}

#[test]
fn long_values_are_paged_and_long_texts_are_clipped_and_locked() {
    let mut game = Game::new();
    let mut lines: Vec<_> = (1..=150).map(|number| number.to_string()).collect();
    lines.extend(["€".repeat(1_000_000), "two\nlines".to_owned()]);
    game.world.insert_resource(Ledger { lines });

    let first = &cards(&mut game, None, json!({}))[0];
    assert_eq!((fields(first).len(), &first["total"]), (100, &json!(152)));
    let last = &cards(&mut game, None, json!({ text(&first["id"]): { "skip": 149 } }))[0];
    let clipped = format!("lines[151] = {}…", "€".repeat(666));
    assert_eq!(fields(last), ["lines[150] = 150", &clipped, "lines[152] = two\nlines"]);
    assert_eq!([0, 1, 2].map(|row| &last["fields"][row]["editable"]), [true, false, false]);
}

#[test]
fn fields_are_filtered_by_path_as_far_as_a_running_game_allows() {
    let mut game = Game::new();
    game.world.insert_resource(Ledger { lines: vec!["paid".to_owned(); 60_000] });
    let id = cards(&mut game, None, json!({}))[0]["id"].clone();
    let pages = json!({ text(&id): { "filter": "9999]", "skip": 3 } });

    let running = &cards(&mut game, None, pages.clone())[0];
    assert_eq!(fields(running), ["lines[39999] = paid", "lines[49999] = paid"]);
    assert_eq!(running["is_cut_short"], true);
    game.ask(json!({ "ask": "pause", "paused": true }));
    let paused = &cards(&mut game, None, pages)[0];
    assert_eq!((fields(paused).len(), &paused["is_cut_short"]), (3, &json!(false)));
}

#[test]
fn a_float_is_shown_with_the_digits_that_its_type_needs() {
    #[derive(Reflect)]
    struct Floats {
        wide: Vec<f64>,
        narrow: Vec<Option<f32>>,
    }

    let mut game = Game::new();
    let wide = vec![1234567.125, 0.99999, f64::from(0.1_f32), -0.0];
    game.world.insert_resource(Floats { wide, narrow: vec![Some(0.1)] });
    let expected = [
        "wide[1] = 1234567.125",
        "wide[2] = 0.99999",
        "wide[3] = 0.10000000149011612",
        "wide[4] = -0.0",
        "narrow[1] = 0.1",
    ];
    assert_eq!(fields(&cards(&mut game, None, json!({}))[0]), expected);
}

#[test]
fn a_map_is_sorted_across_its_pages_and_a_page_past_the_end_is_the_last() {
    #[derive(Reflect)]
    struct Census {
        by_number: HashMap<i32, bool>,
        by_name: HashMap<String, bool>,
    }

    let mut game = Game::new();
    let by_number = (-5..400).map(|number| (number, true)).collect();
    let by_name = (0..45).map(|number| (format!("n{number:02}"), true)).collect();
    game.world.insert_resource(Census { by_number, by_name });
    let id = cards(&mut game, None, json!({}))[0]["id"].clone();
    let mut page =
        |skip: usize| cards(&mut game, None, json!({ text(&id): { "skip": skip } }))[0].clone();

    let shown: Vec<_> = (0..450).step_by(100).flat_map(|skip| fields(&page(skip))).collect();
    let numbered = (-5..400).map(|number| format!("by_number[{number}] = true"));
    let named = (0..45).map(|number| format!("by_name.n{number:02} = true"));
    assert_eq!(shown, numbered.chain(named).collect::<Vec<_>>());
    assert_eq!(page(usize::MAX), page(400));
}
