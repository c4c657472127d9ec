//! Every example runs. Rust's are doctests of this crate, and Lua's are played here.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::sync::mpsc;

use undangle::{Result, World};
use undangle_player::{Game, Input};

use crate::page::{Page, root};

const TICKS: usize = 600;

/// It writes the save that the example of a migration restores.
const EARLIER_GAME: &str = r#"
    world:component("Purse", { coins = 0 })
    world:spawn { Purse = { coins = 250 } }
    storage.hard = true
    world:save("old")
"#;

/// The tutorial's blocks are the parts of one program, which `examples/tutorial` tests.
fn pages() -> impl Iterator<Item = Page> {
    Page::all().into_iter().filter(|page| !page.path.ends_with("tutorial.md"))
}

/// Returns the lines that it prints or warns, and last that of an error which stops it.
fn play(folder: &Path, code: &str) -> Vec<String> {
    fs::write(folder.join("main.lua"), code).unwrap();
    let (output, lines) = mpsc::channel();
    let (printed, warned) = (output.clone(), output.clone());

    let mut world = World::new();
    world.set_strict(true);
    world.set_warning_handler(move |warning| warned.send(format!("warning: {warning}")).unwrap());
    let mut game = Game::new(world, folder, &Default::default()).unwrap();
    game.scripts
        .set_print_handler(move |line| printed.send(String::from_utf8_lossy(line).into()).unwrap());

    let mut run = || -> Result<()> {
        game.load(&[], None)?;
        game.begin(None)?;
        (0..TICKS).try_for_each(|_| game.step(Input::default()))?;
        game.draw(0.0).map(drop)
    };
    if let Err(error) = run() {
        output.send(error.to_string()).unwrap();
    }
    lines.try_iter().map(|text| as_on_a_page(&text)).collect()
}

/// A page shows no traceback, and two spaces for a tab. Its handles have the serial 1, as in the
/// first world of a process.
fn as_on_a_page(text: &str) -> String {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let pieces = text.lines().next().unwrap_or_default().split_inclusive(['(', ')']);
    let shown =
        pieces.map(|piece| match piece.strip_suffix(')').and_then(|it| it.split_once('v')) {
            Some((slot, serial)) if is_number(slot) && is_number(serial) => format!("{slot}v1)"),
            _ => piece.replace('\t', "  "),
        });
    shown.collect()
}

#[test]
fn each_lua_example_prints_what_its_comments_say() {
    let blocks = pages().flat_map(|page| page.blocks).filter(|block| block.language == "lua");
    let blocks = Vec::from_iter(blocks);
    assert!(!blocks.is_empty());

    for block in blocks {
        let folder = tempfile::tempdir().unwrap();
        let map = root().join("examples/tactics/game/keep.ldtk");
        fs::copy(map, folder.path().join("keep.ldtk")).unwrap();
        assert_eq!(play(folder.path(), EARLIER_GAME), [""; 0]);

        let promised = block.code.lines().filter_map(|line| Some(line.split_once("--> ")?.1));
        let promised = Vec::from_iter(promised);
        assert!(!promised.is_empty(), "{} shows no output with `-->`", block.place);
        assert_eq!(play(folder.path(), &block.code), promised, "{}", block.place);
    }
}

#[test]
fn no_example_escapes_the_tests() {
    let doctests = include_str!("../../src/lib.rs");
    for page in pages() {
        let name = page.path.file_name().and_then(OsStr::to_str).unwrap();
        for block in &page.blocks {
            match block.language.as_str() {
                "rust" => assert!(doctests.contains(&format!("/{name}")), "lib.rs lacks {name}"),
                // `.ci/bindings` builds those of these pages.
                "c" | "cpp" | "csharp" | "cmake" => {
                    assert!(["c.md", "cpp.md", "csharp.md"].contains(&name), "{}", block.place)
                }
                "lua" | "sh" | "text" | "toml" => {}
                other => panic!("{} has the unknown language {other:?}", block.place),
            }
        }
    }
}
