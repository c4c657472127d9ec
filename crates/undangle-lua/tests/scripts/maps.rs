use std::fs;

use crate::{Game, assert_fails};

/// The small maps that `undangle-maps` is tested with.
const MAPS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../undangle-maps/tests/reading/maps");

pub(crate) fn game_with_maps() -> Game {
    let mut game = Game::new();
    let loader = |path: &str| match path {
        "main.lua" => Ok(Vec::new()),
        _ => fs::read(format!("{MAPS}/{path}")),
    };
    game.scripts.load_with(&mut game.world, "main.lua", loader).unwrap();
    game
}

#[test]
fn maps() {
    let mut game = game_with_maps();
    game.scripts.run(&mut game.world, "maps.lua", include_str!("maps.lua")).unwrap();
    game.world.check_invariants();
    assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
}

#[test]
fn no_path_leaves_the_game_folder_whoever_names_it() {
    let mut game = game_with_maps();
    for path in [
        "../maps/yard.tmx",
        "/etc/yard.tmx",
        "kit/../../maps/yard.tmx",
        "C:/yard.tmx",
        "..\\\\maps\\\\yard.tmx",
    ] {
        assert_fails(
            game.try_run(&format!("world:open_map('{path}')")),
            &["out of the game folder"],
        );
    }

    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("game")).unwrap();
    fs::copy(format!("{MAPS}/kit/props.tsx"), folder.path().join("props.tsx")).unwrap();
    let map = r#"<map orientation="orthogonal" width="1" height="1" tilewidth="8" tileheight="8">
                   <tileset firstgid="1" source="../props.tsx"/></map>"#;
    fs::write(folder.path().join("game/Sly.TMX"), map).unwrap();
    fs::write(folder.path().join("game/main.lua"), "world:open_map('sly.tmx')").unwrap();
    let loaded = game.scripts.load(&mut game.world, folder.path().join("game"));
    assert_fails(loaded, &["props.tsx", "out of the game folder"]);
}
