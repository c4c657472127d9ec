//! The definitions that are written for an editor. What lua-language-server makes of them is
//! checked by `.ci/lua`.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use undangle::prelude::*;
use undangle_lua::Scripts;

use crate::{Game, Health, assert_fails};

fn definitions(game: &mut Game) -> String {
    game.scripts.definitions(&mut game.world).unwrap()
}

/// Each piece must be whole lines.
#[track_caller]
fn assert_declares(game: &mut Game, pieces: &[&str]) {
    let text = definitions(game);
    for piece in pieces {
        assert!(text.contains(&format!("\n{piece}\n")), "{text} lacks {piece:?}");
    }
}

#[test]
fn rust_types_are_declared_as_scripts_see_them() {
    assert_declares(
        &mut Game::new(),
        &[
            "---@field items Item[]\n---@field worn Item?\n---@field friends Entity[]",
            "---@field items (Item.given|Item)[]?",
            "---@field plan Plan.value\n---@field patient Health?",
            "---@field Chase Entity?\n---@field Walk { x: integer, y: integer }?",
            "---@alias Plan.value \"Idle\"|Plan",
            "---@class Homing.members\n---@field [1] Entity\n---@field [2] number",
            "---@class Vec2.members\n---@field x number\n---@field y number",
            "---@field stock table<string, Item>\n---@field threat table<Entity, integer>",
            "---@field seen table<Entity, boolean>\n---@field home string?",
            "---@field range { [1]: integer, [2]: number }",
            "---@field Ledger Ledger",
        ],
    );
}

#[test]
fn types_may_contain_themselves_or_share_a_name() {
    #[derive(Reflect)]
    struct Twig {
        next: Option<Box<Self>>,
        small: Pair<u8>,
        large: Pair<String>,
        nest: Nest<bool>,
        #[reflect(skip)]
        _hidden: u8,
    }
    #[derive(Reflect)]
    struct Pair<T>(T, T);
    #[derive(Reflect)]
    #[reflect(transparent)]
    struct Nest<T>(Vec<(T, Nest<T>)>);

    let twig = "---@class Twig.members\n---@field next Twig?\n---@field small Pair\n\
                ---@field large Pair_1\n---@field nest { [1]: boolean, [2]: any }[]\n";
    let pairs = [
        "---@class Pair.members\n---@field [1] integer",
        "---@class Pair_1.members\n---@field [1] string",
    ];
    assert_declares(&mut Game::new(), &[twig, pairs[0], pairs[1]]);
}

#[test]
fn a_scripts_fields_take_the_types_of_their_defaults() {
    let mut game = Game::new();
    game.run(
        r#"local loop, wide = {}, {}
           loop.loop = loop
           for i = 1, 20000 do wide[i] = wide end
           world:component("Bag", { a = 1, b = "", c = false, d = world.none, e = { 1, 2 }, f = { 1, "" },
                                    g = { x = 1 }, h = loop, i = wide, j = world:spawn() }, { open = print })"#,
    );
    let members = "---@class Bag.members\n---@field a number\n---@field b string\n\
        ---@field c boolean\n---@field d any\n---@field e number[]\n---@field f table\n\
        ---@field g { x?: number, [any]: any }\n\
        ---@field h { loop?: { loop?: table, [any]: any }, [any]: any }\n\
        ---@field i table\n---@field j Entity\n---@field open fun(self: Bag, ...: any): ...";
    assert_declares(&mut game, &[members, "---@field Bag Bag"]);
}

#[test]
fn the_hosts_globals_and_methods_are_declared() {
    #[derive(serde::Deserialize)]
    struct Vec<T>(#[allow(dead_code, reason = "only its name matters")] T);

    let mut game = Game::new();
    let Game { scripts, world, .. } = &game;
    type Arguments = (Entity, [f32; 2], BTreeMap<String, (u8, bool)>, Vec<u8>, Option<String>);
    scripts.add_function("fx.sound.play", |_, _: Arguments| Ok(())).unwrap();
    scripts.add_entity_method("near", |_, _, (_,): (f64,)| Ok(HashSet::<Entity>::new())).unwrap();
    scripts.add_method("label", |_: &Health, ()| Ok(Some("hurt")));
    scripts.set_global(world, "title", "Arena").unwrap();
    scripts.set_global(world, "storage.score", &1).unwrap();

    let play = "fx = {}\n\nfx.sound = {}\n\n---@type fun(arg1: Entity, arg2: number[], \
        arg3: table<string, { [1]: integer, [2]: boolean }>, arg4?: any, arg5?: string)\n\
        fx.sound.play = nil";
    let near = "---@class Entity\n---@field near fun(self: Entity, arg1: number): Entity[]";
    let label = "---@field max integer\n---@field label fun(self: Health): string?";
    assert_declares(&mut game, &[play, near, label, "---@type string\ntitle = nil"]);
    assert!(!definitions(&mut game).contains("score"));
}

#[test]
fn odd_names_stay_text() {
    const ODD: [&str; 8] = [
        "end",
        "private",
        "größe",
        "a\"b'c\\",
        "x\nhacked()",
        "x\rhacked()",
        "]] hacked() --[[",
        "",
    ];
    let mut game = Game::new();
    game.run(
        "function define(name)
           world:component('X' .. name, { [name] = { [name] = 1 } }, { [name .. '!'] = print })
         end",
    );
    let lines = |game: &mut Game| definitions(game).split(['\n', '\r']).count();
    let mut growth = HashSet::new();
    for name in ["plain"].into_iter().chain(ODD) {
        let before = lines(&mut game);
        game.scripts.call::<()>(&mut game.world, "define", (name,)).unwrap();
        game.scripts.add_entity_method(name, |_, _, ()| Ok(())).unwrap();
        game.scripts.add_function(name, |_, ()| Ok(())).unwrap();
        growth.extend((name != "plain").then_some(lines(&mut game) - before));
    }
    assert_eq!(growth.len(), 1, "a name has broken a line");
    assert_declares(
        &mut game,
        &[
            r#"---@field ["end"] { ["end"]?: number, [any]: any }"#,
            r#"---@field ["Xgröße"] Xgröße"#,
            r#"---@field ["Xx\u{a}hacked\u{28}\u{29}"] Xx_hacked___1"#,
        ],
    );

    // As code it is valid, and assigns to exactly the names that were given.
    let text = definitions(&mut game);
    game.run(
        "function assigned(source)
           local names = {}
           local globals = setmetatable({}, { __newindex = function(_, name) names[#names + 1] = name end })
           assert(load(source, 'definitions', 't', { _G = globals }))()
           return names
         end",
    );
    let names: HashSet<String> = game.scripts.call(&mut game.world, "assigned", (text,)).unwrap();
    assert_eq!(names, ODD.map(String::from).into());
}

#[test]
fn a_component_never_takes_the_name_of_another_class() {
    let mut game = Game::new();
    game.run(
        "for _, name in ipairs { 'Entity', 'Hp', 'Hp.given', 'Tile' } do world:component(name) end",
    );
    let fields = "---@field Entity Entity_1\n---@field Hp Hp\n\
                  ---@field [\"Hp\\u{2e}given\"] Hp.given_1\n---@field Tile Tile";
    assert_declares(&mut game, &[fields]);
}

#[test]
fn only_a_file_of_its_own_is_replaced() {
    let (mut game, folder) = (Game::new(), tempfile::tempdir().unwrap());
    let path = folder.path().join(Scripts::DEFINITIONS_FILE);
    let write = |game: &mut Game| game.scripts.write_definitions(&mut game.world, &folder);
    assert_eq!(write(&mut game).unwrap(), path);

    let resaved = format!("\u{feff}{}", fs::read_to_string(&path).unwrap().replace('\n', "\r\n"));
    fs::write(&path, resaved).unwrap();
    game.run("world:component('Late')");
    write(&mut game).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), definitions(&mut game));

    fs::write(&path, "---@meta\n").unwrap();
    assert_fails(write(&mut game), &["undangle.d.lua", "did not write"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), "---@meta\n");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    fs::remove_file(&path).and_then(|()| fs::create_dir(&path)).unwrap();
    assert_fails(write(&mut game), &["not a plain file"]);
    let nowhere = folder.path().join("nowhere");
    assert_fails(game.scripts.write_definitions(&mut game.world, nowhere), &["nowhere"]);
}
