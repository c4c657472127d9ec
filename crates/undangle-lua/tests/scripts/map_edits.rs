//! Maps that are edited under a running game, or between a save and its restore.

use std::fs;

use tempfile::TempDir;
use undangle::{NewGame, Result, Save, Scope};

use crate::maps::MAPS;
use crate::{Game, assert_fails};

const FILES: [&str; 7] = [
    "keep.ldtk",
    "split/crypt.ldtkl",
    "old.ldtk",
    "yard.tmx",
    "kit/props.tsx",
    "kit/barrel.tx",
    "garden.tmx",
];

/// A game folder with a copy of the maps.
struct Folder(TempDir);

impl Folder {
    fn new(main: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for file in FILES {
            let copy = folder.path().join(file);
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(format!("{MAPS}/{file}"), copy).unwrap();
        }
        fs::write(folder.path().join("main.lua"), main).unwrap();
        Self(folder)
    }

    #[track_caller]
    fn edit(&self, file: &str, old: &str, new: &str) {
        let path = self.0.path().join(file);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(old), "{file} has no {old}");
        fs::write(path, text.replacen(old, new, 1)).unwrap();
    }

    fn load(&self) -> Game {
        let mut game = Game::new();
        game.world.set_warning_handler(|_| {});
        game.scripts.load(&mut game.world, self.0.path()).unwrap();
        game
    }

    fn start(&self) -> Game {
        let mut game = self.load();
        game.world.emit(Scope::World, NewGame).unwrap();
        game.world.step(0.1).unwrap();
        game
    }
}

fn reload(game: &mut Game) -> Result<()> {
    let reloaded = game.scripts.reload(&mut game.world);
    game.world.check_invariants();
    assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
    reloaded
}

const KEEP: &str = r#"
    local map = world:open_map("keep.ldtk")
    local hall = map:level(map:levels()[1])
    width, trim = hall.width, hall.layers.Trim
    world:component("Marked")
    world:on_any("object_placed", function(e) e:add("Marked") end)
    world:on("new_game", function()
      map:load("Hall")
      storage.lever, storage.walls = world:query("Placed"):first(), hall.layers.Walls
      storage.coin = world:spawn { level = "Hall" }
    end)"#;

/// The Hall becomes the Crypt, which becomes the Cellar. It gets wider, and other walls.
fn rebuild_keep(folder: &Folder) {
    for (old, new) in [
        (r#""Crypt""#, r#""Cellar""#),
        (r#""Hall""#, r#""Crypt""#),
        (r#""pxWid": 48"#, r#""pxWid": 64"#),
        ("[1, 0, 0,", "[7, 0, 0,"),
    ] {
        folder.edit("keep.ldtk", old, new);
    }
}

const FOLLOWS_KEEP: &str = r#"
    assert(width == 64 and storage.walls:get(0, 0) == 7 and storage.lever:has("Marked"))
    assert(storage.coin.level == "Crypt" and storage.lever.Placed.level == "Crypt")
    assert(table.concat(world:open_map("keep.ldtk"):loaded()) == "Crypt")"#;

#[test]
fn what_scripts_keep_follows_an_edited_map_through_a_reload_or_a_restore() {
    let folder = Folder::new(KEEP);
    let mut running = folder.start();
    let save = running.world.save().unwrap();
    rebuild_keep(&folder);

    reload(&mut running).unwrap();
    running.try_run(FOLLOWS_KEEP).unwrap();
    for mut game in [folder.load(), running] {
        game.world.restore(&save).unwrap();
        game.try_run(FOLLOWS_KEEP).unwrap();
    }
}

#[test]
fn a_reload_that_fails_leaves_the_maps_as_they_were() {
    let folder = Folder::new(KEEP);
    let mut game = folder.start();
    let checksum = game.world.checksum().unwrap();
    rebuild_keep(&folder);
    for (file, sound, broken, message) in [
        ("main.lua", "world:component", "error('no') world:component", "main.lua:5"),
        ("split/crypt.ldtkl", "[0, 0]", "[0 0]", "crypt.ldtkl:9"),
    ] {
        folder.edit(file, sound, broken);
        assert_fails(reload(&mut game), &["cannot reload", message]);
        assert_eq!(game.world.checksum().unwrap(), checksum);
        folder.edit(file, broken, sound);
    }
    reload(&mut game).unwrap();
    game.try_run(FOLLOWS_KEEP).unwrap();
}

#[test]
fn a_layer_that_has_been_deleted_says_so() {
    let folder = Folder::new(KEEP);
    let mut game = folder.start();
    folder.edit("keep.ldtk", r#""Trim""#, r#""Moss""#);
    folder.edit("keep.ldtk", r#""Walls""#, r#""Fence""#);
    reload(&mut game).unwrap();
    game.try_run("assert(trim == nil)").unwrap();
    assert_fails(
        game.try_run("return storage.walls:get(0, 0)"),
        &["no longer has the layer \"Walls\""],
    );
}

#[test]
fn an_edit_of_a_template_reaches_a_map_that_was_opened_in_play() {
    let folder =
        Folder::new("world:on('new_game', function() world:open_map('yard.tmx'):load('yard') end)");
    let mut game = folder.start();
    folder.edit("kit/barrel.tx", r#"value="40""#, r#"value="41""#);
    reload(&mut game).unwrap();
    game.try_run("assert(world:query('Fields'):where(function(_, it) return it.weight == 41 end):count() == 2)")
        .unwrap();
}

#[test]
fn a_top_level_that_loads_a_level_can_be_reloaded() {
    let folder = Folder::new("world:open_map('yard.tmx'):load('yard')");
    let mut game = folder.start();
    folder.edit("yard.tmx", "</objectgroup>", r#"<object id="9"/></objectgroup>"#);
    reload(&mut game).unwrap();
    assert_eq!(game.world.len(), 6);
    game.world.unload_level("yard").unwrap();
    reload(&mut game).unwrap();
    assert!(game.world.is_empty());
}

/// Restores the save of format 1, and resets its levels, so that each object is its map's again.
fn restore_format_1(edit: fn(&Folder)) -> Game {
    let folder = Folder::new(include_str!("../fixtures/maps.lua"));
    edit(&folder);
    let mut game = folder.load();
    let save = Save::from_bytes(include_bytes!("../fixtures/format-1-maps.sav").to_vec()).unwrap();
    game.world.restore(&save).unwrap();
    let check = r#"
        world:load_level("A")
        restored = world:query("Placed"):count()
        for e, placed in world:each("Placed") do assert(placed.visible and e.valid) end
        for _, level in ipairs { "Hall", "Crypt", "A", "yard", "garden" } do world:reset_level(level) end
        found = 0
        for _, saved in ipairs(storage.objects) do
          if saved.e.valid then
            assert(saved.e.Placed.kind == saved.kind and math.abs(saved.e.Placed.x - saved.x) < 1e-6)
            found = found + 1
          end
        end"#;
    game.try_run(check).unwrap();
    game
}

#[test]
fn a_save_of_format_1_finds_its_objects_with_or_without_ids() {
    restore_format_1(|_| {}).try_run("assert(restored == 11 and found == 12)").unwrap();
}

#[test]
fn a_save_of_format_1_finds_its_living_objects_after_an_insertion() {
    let insert =
        |it: &Folder| it.edit("garden.tmx", "<object ", r#"<object type="Rose" x="9"/><object "#);
    restore_format_1(insert).try_run("assert(found == 11)").unwrap();
}
