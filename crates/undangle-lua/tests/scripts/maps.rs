use std::fs;

use crate::{Game, assert_fails};

/// The small maps that `undangle-maps` is tested with.
pub(crate) const MAPS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../undangle-maps/tests/reading/maps");

pub(crate) fn game_with_maps() -> Game {
    let mut game = Game::new();
    let lister = |folder: &str| {
        let entries = fs::read_dir(format!("{MAPS}/{folder}"))?;
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    };
    let loader = |path: &str| match path {
        "main.lua" => Ok(Vec::new()),
        _ => fs::read(format!("{MAPS}/{path}")),
    };
    game.scripts.load_with_listing(&mut game.world, "main.lua", loader, lister).unwrap();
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

#[test]
fn a_vast_map_is_refused_unread() {
    let (mut game, folder) = (Game::new(), tempfile::tempdir().unwrap());
    fs::File::create(folder.path().join("vast.tmx")).unwrap().set_len(1 << 36).unwrap();
    fs::write(folder.path().join("main.lua"), "world:open_map('vast.tmx')").unwrap();
    assert_fails(game.scripts.load(&mut game.world, folder.path()), &["vast.tmx", "512 MiB"]);
}
