//! A save of each format version is kept in `tests/fixtures`, and must open in every release.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{NewGame, Save};

use crate::Game;

use undangle::save::Inspection;

#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
struct Weather {
    wind: f32,
    omen: Option<Option<u8>>,
}

#[derive(Event, Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Thunder(u8);

const LATEST: u32 = 2;

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", name].iter().collect()
}

fn loaded_game() -> Game {
    let mut game = Game::new();
    game.scripts.load(&mut game.world, fixture("game.lua")).unwrap();
    game
}

fn played_game() -> Game {
    let mut game = loaded_game();
    game.world.make_repeatable();
    game.world.emit(Scope::World, NewGame).unwrap();
    game.world.insert_resource(Weather { wind: 0.25, omen: Some(None) });
    game.world.step(1.0).unwrap();
    game.world.queue_events::<Thunder>();
    game.world.emit(Scope::World, Thunder(2)).unwrap();
    game
}

#[test]
fn a_save_of_each_format_opens_whole() {
    (1..=LATEST).for_each(open_save);
}

fn open_save(format: u32) {
    let (mut game, save) =
        (loaded_game(), Save::read_file(fixture(&format!("format-{format}.sav"))).unwrap());
    game.world.queue_events::<Thunder>();
    assert_eq!((save.version(), game.world.restore(&save).unwrap().warnings().count()), (3, 0));
    assert_eq!(
        *game.world.resource::<Weather>().unwrap(),
        Weather { wind: 0.25, omen: Some(None) }
    );
    let queued = [(Scope::World, Thunder(2))];
    assert_eq!(game.world.drain_events::<Thunder>().unwrap(), &queued[..usize::from(format >= 2)]);
    // In format 1 a named task starts over.
    game.scripts
        .set_global(
            &game.world,
            "patrols",
            &"patrol north, ".repeat(if format == 1 { 2 } else { 1 }),
        )
        .unwrap();
    game.run(
        r#"local king = world:find("king")
           local page, dog = king:children()[1], world:query("Brain"):first()
           assert(king.name == "Åke" and king.Health.hp == 200 and world:count() == 3 and world.time == 1)
           assert(page.Quest == storage.quest and page.Quest.giver == king and page.Quest.steps == storage.steps)
           assert(dog.Brain.plan.Chase == page and dog.Brain.patient == king.Health and dog:why_alive()[1] == king)
           assert(page:linked_by("Follows")[1] == dog and page:linked_by("Follows")[2] == king)
           assert(storage.ghost.state == "dead" and not world:valid(storage.lost_quest))
           assert(world:refer("fallen").state == "dead" and storage.numbers[true] == world:refer("heir"))
           same(table.concat(storage.numbers, " "), "-1 9223372036854775807 0.5 \255")
           world:step(120)
           page:despawn()
           same(table.concat(storage.log, ", "), patrols .. "ring often, ring once, ring often, mourn dog")
           same(world:count(), 0)

           assert(storage.hermit.level == "hills" and world:is_level_loaded("castle"))
           world:load_level("hills")
           world:step(30)
           assert(storage.hermit.Quest.giver == king and storage.hermit.Health.hp == 9)
           same(storage.log[#storage.log], "ring far")"#,
    );
}

#[test]
fn a_prefab_of_each_format_opens_whole() {
    (1..=LATEST).for_each(open_prefab);
}

fn open_prefab(format: u32) {
    let prefab = Save::read_file(fixture(&format!("format-{format}-prefab.sav"))).unwrap();
    let mut game = loaded_game();
    game.run("storage.log = {}");
    let root = game.world.instantiate(&prefab);
    game.scripts.set_global(&game.world, "king", &root.unwrap()).unwrap();
    game.run(
        r#"local page = king:children()[1]
           assert(king ~= world:refer("king") and page.Quest.giver == king and king:links("Follows")[1] == page)
           world:step(60)
           same(table.concat(storage.log, ", "), "patrol north, ring once")"#,
    );
}

fn ordinary_game() -> Game {
    let mut game = Game::new();
    game.scripts.load(&mut game.world, fixture("ordinary.lua")).unwrap();
    game
}

fn ordinary_save() -> Save {
    let Game { mut world, .. } = ordinary_game();
    world.emit(Scope::World, NewGame).unwrap();
    world.step(1.0).unwrap();
    world.save().unwrap()
}

#[test]
fn closures_and_coroutines_of_each_format_that_has_them_go_on() {
    for format in 2..=LATEST {
        let (mut game, save) = (
            ordinary_game(),
            Save::read_file(fixture(&format!("format-{format}-ordinary.sav"))).unwrap(),
        );
        assert_eq!(game.world.restore(&save).unwrap().warnings().count(), 0);
        game.run(
            r#"world:step(60)
               assert(storage.ticking:cancel() and storage.item.name == "map" and storage.double(4) == 8)
               world:step(120)
               same(world:instantiate(storage.prefab).Mob.hp, 1)
               same(table.concat(storage.log, " "), "once counter11 lefta12 counter22 leftb12 righta12 rightb12 closed")"#,
        );
    }
}

/// A change to the bytes that are written must come with a new format version.
#[test]
fn today_s_saves_have_the_bytes_of_the_latest_fixture() {
    /// The sections of state, without the header and the two sections of hints. The fourth, of the
    /// world's own states, has tokens that differ from world to world, so it is taken as a dump.
    fn state(save: &Save) -> (Vec<&[u8]>, serde_json::Value) {
        let (mut rest, mut sections) = (&save.bytes()[40..], Vec::new());
        while sections.len() < 10 {
            let (len, content) = rest.split_first_chunk().unwrap();
            let section;
            (section, rest) = content.split_at(u32::from_le_bytes(*len) as usize);
            sections.push(section);
        }
        sections.remove(3);
        (
            sections,
            serde_json::to_value(Inspection::of(save).unwrap().dump()).unwrap()["states"].take(),
        )
    }
    let (today, latest) = (
        played_game().world.save().unwrap(),
        Save::read_file(fixture(&format!("format-{LATEST}.sav"))).unwrap(),
    );
    assert_eq!(state(&today), state(&latest));
}

#[test]
#[ignore = "it writes the fixtures of a format that has not been released"]
fn write_fixtures() {
    let Game { mut world, .. } = played_game();
    world.save().unwrap().write_file(fixture(&format!("format-{LATEST}.sav"))).unwrap();
    ordinary_save().write_file(fixture(&format!("format-{LATEST}-ordinary.sav"))).unwrap();
    let prefab = world.save_prefab(world.find("king").unwrap()).unwrap();
    prefab.write_file(fixture(&format!("format-{LATEST}-prefab.sav"))).unwrap();
}
