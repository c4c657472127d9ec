//! Scripts that are edited while the game runs.

use std::fs;

use tactics::control::Input::{EndTurn, NewGame, QuickLoad, QuickSave};
use tactics::rules::action::{Weapon, abilities_of};
use tactics::rules::turn::Turn;
use tempfile::TempDir;

use crate::session::Session;

fn copy_of_the_game() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(tactics::FOLDER).unwrap().map(Result::unwrap) {
        if file.path().is_file() {
            fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
        }
    }
    folder
}

#[test]
fn an_edit_changes_the_running_game_and_a_broken_one_does_not() {
    let folder = copy_of_the_game();
    let mut session = Session::of(&folder);
    let aldric = session.find("Aldric").unwrap();
    let edit = |session: &mut Session, old: &str, new: &str| {
        let path = folder.path().join("templates.lua");
        fs::write(&path, fs::read_to_string(&path).unwrap().replacen(old, new, 1)).unwrap();
        session.game.scripts.reload(&mut session.game.world)
    };

    edit(&mut session, "damage = 4", "damage = 40").unwrap();
    edit(&mut session, r#""War Banner", "Whirlwind""#, r#""Mend""#).unwrap();
    let error = edit(&mut session, "damage = 40", "damage = = 5").unwrap_err();
    assert!(error.to_string().contains("templates.lua:"), "{error}");

    let world = session.world();
    assert_eq!(world.get::<Weapon>(aldric).unwrap().damage, 40);
    let abilities = abilities_of(world, aldric).unwrap();
    assert_eq!(Vec::from_iter(abilities.iter().map(|&it| world.name(it).unwrap())), [Some("Mend")]);
    session.play(&[EndTurn]);
    assert_eq!(session.world().resource::<Turn>().unwrap().round, 2);
}

#[test]
fn a_saved_cutscene_goes_on_with_its_edited_lines() {
    let folder = copy_of_the_game();
    let mut session = Session::of(&folder);
    session.play(&[NewGame, QuickSave]);

    let path = folder.path().join("scenario.lua");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("Knock all", "Ring all")).unwrap();
    session.game.scripts.reload(&mut session.game.world).unwrap();
    session.play(&[QuickLoad, EndTurn]);

    assert_eq!(session.notices(), ["Saved.", "Loaded."]);
    let line = &session.scene().speech.as_ref().unwrap().text;
    assert!(line.starts_with("Ring all you like."), "{line}");
}
