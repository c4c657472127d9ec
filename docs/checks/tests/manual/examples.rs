//! Every example runs. Lua's are played here, and the others are seen to be tested elsewhere.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::sync::mpsc;

use undangle::{Result, World};
use undangle_player::{Game, Input};

use crate::page::{Block, Page, as_on_a_page, root};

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

/// A Lua block that a `console` block follows is run by the command's tests, as that says.
fn games_without_a_transcript(page: Page) -> Vec<Block> {
    let (mut games, mut blocks) = (Vec::new(), page.blocks.into_iter().peekable());
    while let Some(block) = blocks.next() {
        if block.language == "lua" && blocks.peek().is_none_or(|next| next.language != "console") {
            games.push(block);
        }
    }
    games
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

#[test]
fn each_lua_example_prints_what_its_comments_say() {
    let blocks = Vec::from_iter(pages().flat_map(games_without_a_transcript));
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
    let rust = [include_str!("../../src/lib.rs"), include_str!("../../build.rs")].concat();
    let transcripts = include_str!("../../../../crates/undangle-cli/tests/command/manual.rs");
    for page in pages() {
        let name = page.path.file_name().and_then(OsStr::to_str).unwrap();
        for block in &page.blocks {
            match block.language.as_str() {
                "rust" => assert!(rust.contains(&format!("/{name}")), "{}", block.place),
                "console" => assert!(transcripts.contains(&format!("/{name}")), "{}", block.place),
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
