//! The reader of all that scripts can reach: closures, coroutines, the API's objects, and the notes by
//! which a save is matched to edited scripts. An input is a byte of [flags](flag), and then a save of
//! the game in `main.lua`, whose length and hash need not be right.

mod changes;
mod prefabs;
mod tree;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tempfile::TempDir;
use undangle::prelude::*;
use undangle::save::Inspection;
use undangle::{NewGame, Result, Save, SaveFolder};
use undangle_lua::{Options, Scripts};

use self::tree::Tree;
use crate::game::typed_world;
use crate::mutation::Mutator;
use crate::tally::attempt;
use crate::{Target, maps, save};

pub const TARGET: Target = Target {
    name: "script_save",
    seeds,
    depths: || {
        let stages = [
            "restore into the same scripts",
            "restore into edited scripts",
            "restore with a migration",
            "restore into renamed scripts",
            "restore by the top level",
            "instantiate",
            "ticks without a report",
            "roll back",
            "restore of the next save",
            "reload",
        ];
        stages.map(String::from).into()
    },
    mutate,
    check,
};

/// How the game is that is given the save.
mod flag {
    /// Its scripts have the [`EDITS`](super::EDITS).
    pub const EDITED: u8 = 1;
    /// It has a step of migration, in Lua.
    pub const MIGRATES: u8 = 2;
    /// It has been played for a while.
    pub const PLAYED: u8 = 4;
    /// Its collector is generational, and runs often.
    pub const GENERATIONAL: u8 = 8;
    /// Its scripts are edited and reloaded afterwards.
    pub const RELOADS: u8 = 16;
    /// Its scripts have the [`RENAMES`](super::RENAMES).
    pub const RENAMED: u8 = 32;
    /// Its top level restores the save.
    pub const CONTINUES: u8 = 64;

    pub const COUNT: usize = 7;
}

/// Pieces of `main.lua`, each with what a later release has there.
const EDITS: [(&str, &str); 7] = [
    ("local SPEED = 2", "local ARMOUR = 1\nlocal SPEED = 3"),
    (r#"{ name = "axe" }, { name = "bow" }"#, r#"{ name = "bow" }, {}, { name = "axe" }"#),
    ("self.steps + SPEED", "self.steps + SPEED + ARMOUR"),
    ("count = count + step", "count = step + count + ARMOUR"),
    ("1, 9 do kept.chunk()", "1, 8 do kept.chunk()"),
    (r#"note("after")"#, r#"note("after", ARMOUR)"#),
    ("-- It starts over.", "note(ARMOUR)"),
];

/// The same for a release that renames a class and moves a module.
const RENAMES: [(&str, &str); 3] = [
    ("Unit", "Actor"),
    (r#"require "late""#, r#"require "game.late""#),
    (
        r#"require "migration""#,
        r#"require "migration"
        world:migrate(2, function(save)
          save:rename_function("main.lua:Unit.new", "main.lua:Actor.new")
        end)"#,
    ),
];

const DT: f64 = 0.25;

struct Game {
    world: World,
    scripts: Scripts,
    is_edited: Arc<AtomicBool>,
}

impl Game {
    /// Starts the game, whose top level restores `continued` if that is given. Without it, this
    /// fails only where the machine is so busy that the budget runs out.
    fn new(flags: u8, continued: Option<&Save>) -> Result<Self> {
        // A changed save may well hold a game that never ends a tick.
        let (mut world, mut options) = (typed_world(), Options::default());
        options.budget = Some(Duration::from_millis(500));
        options.memory = Some(16 << 20);
        options.deterministic = true;
        let saves = continued.map(|_| TempDir::new().unwrap());
        if let Some((folder, save)) = saves.as_ref().zip(continued) {
            SaveFolder::new(folder.path()).write("auto", save).unwrap();
            options.saves = Some(folder.path().into());
        }
        let scripts = Scripts::with_options(&mut world, &options)?;
        scripts.set_print_handler(|_| {});

        let is_edited = Arc::new(AtomicBool::new(flags & flag::EDITED != 0));
        let shared = is_edited.clone();
        scripts.load_with(&mut world, "main.lua", move |path: &str| {
            read_file(path, flags, shared.load(Ordering::Relaxed))
        })?;
        let mut game = Self { world, scripts, is_edited };
        if flags & flag::PLAYED != 0 && continued.is_none() {
            game.world.emit(Scope::World, NewGame)?;
            game.world.step(DT)?;
        }
        Ok(game)
    }

    fn play(&mut self, ticks: usize) {
        for _ in 0..ticks {
            _ = self.world.step(DT);
        }
        self.world.check_invariants();
    }

    /// Fails with the first error that has been reported since the last call.
    fn reports(&mut self) -> Result<()> {
        self.world.take_reports().into_iter().next().map_or(Ok(()), |report| Err(report.error))
    }
}

fn read_file(path: &str, flags: u8, is_edited: bool) -> io::Result<Vec<u8>> {
    Ok(match path {
        "main.lua" => main_text(flags, is_edited).into(),
        "waits.lua" => include_str!("waits.lua").into(),
        "late.lua" if flags & flag::RENAMED == 0 => include_str!("late.lua").into(),
        "game/late.lua" => include_str!("late.lua").into(),
        "migration.lua" if flags & flag::MIGRATES != 0 => include_str!("migration.lua").into(),
        "migration.lua" => Vec::new(),
        "old.ldtk" => maps::OLD_PROJECT.into(),
        _ => return Err(io::ErrorKind::NotFound.into()),
    })
}

fn main_text(flags: u8, is_edited: bool) -> String {
    let mut text = include_str!("main.lua").to_owned();
    if is_edited {
        text = edited(text, &EDITS);
    }
    if flags & flag::RENAMED != 0 {
        text = edited(text, &RENAMES);
    }
    if flags & flag::CONTINUES != 0 {
        text += r#"world:restore("auto")"#;
    }
    text
}

fn edited(text: String, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text, |text, (old, new)| {
        assert!(text.contains(old), "main.lua lacks {old:?}");
        text.replace(old, new)
    })
}

fn seeds() -> Vec<Vec<u8>> {
    let mut game = Game::new(flag::PLAYED, None).unwrap();
    let mut saves = vec![game.world.save()];
    game.play(3);
    game.reports().unwrap();
    let king = game.world.find("king").unwrap();
    saves.extend([game.world.save(), game.world.save_prefab(king)]);
    // Tasks go on with their old code after a reload.
    game.is_edited.store(true, Ordering::Relaxed);
    game.scripts.reload(&mut game.world).unwrap();
    saves.push(game.world.save());

    let mut seeds = Vec::new();
    for save in saves.into_iter().map(Result::unwrap) {
        Tree::read(save.bytes()).unwrap();
        let all_flags = [
            0,
            flag::EDITED,
            flag::MIGRATES | flag::EDITED,
            flag::PLAYED | flag::GENERATIONAL | flag::RELOADS,
            flag::RENAMED,
            flag::CONTINUES,
            flag::CONTINUES | flag::RENAMED | flag::EDITED | flag::RELOADS,
        ];
        seeds.extend(all_flags.map(|flags| [&[flags], save.bytes()].concat()));
    }
    seeds
}

/// Mostly changes values, and now and then a flag or bytes.
fn mutate(mutator: &mut Mutator, input: &mut Vec<u8>) {
    prefabs::swap_in_now_and_then(mutator, input);
    let Some((flags, bytes)) = input.split_first() else { return input.push(0) };
    let (mut flags, mut bytes) = (*flags, bytes.to_vec());
    if mutator.below(4) == 0 {
        flags ^= 1 << mutator.below(flag::COUNT);
    }
    match Tree::read(&bytes) {
        Ok(mut tree) if mutator.below(16) > 0 => {
            for _ in 0..=mutator.below(4) {
                changes::change(mutator, &mut tree);
            }
            bytes = tree.write();
        }
        _ => save::mutate(mutator, &mut bytes),
    }
    *input = [vec![flags], bytes].concat();
}

fn check(input: &[u8]) -> bool {
    let Some((&flags, bytes)) = input.split_first() else { return false };
    let Ok(save) = Save::from_bytes(save::resealed(bytes.to_vec())) else { return false };
    let Some(inspection) = attempt("inspect", Inspection::of(&save)) else { return false };
    let flags = if inspection.is_prefab() { flags & !flag::CONTINUES } else { flags };
    if flags & flag::CONTINUES != 0 {
        let game = attempt("restore by the top level", Game::new(flags, Some(&save)));
        return game.map(|mut game| go_on(&mut game, flags)).is_some();
    }
    let Some(mut game) = attempt("start", Game::new(flags, None)) else { return false };
    if flags & flag::GENERATIONAL != 0 {
        _ = game.scripts.call::<String>(&mut game.world, "collectgarbage", ("generational", 1));
    }

    let before = game.world.checksum().ok();
    let (stage, outcome) = if inspection.is_prefab() {
        ("instantiate", game.world.instantiate(&save).map(drop))
    } else {
        (stage_of_restore(flags), game.world.restore(&save).map(drop))
    };
    if attempt(stage, outcome).is_none() {
        game.world.check_invariants();
        assert_eq!(game.world.checksum().ok(), before, "a refused save has changed the world");
        game.play(1);
        return false;
    }
    go_on(&mut game, flags);
    if inspection.is_prefab() {
        prefabs::keep(input);
    }
    true
}

fn stage_of_restore(flags: u8) -> &'static str {
    if flags & flag::RENAMED != 0 {
        "restore into renamed scripts"
    } else if flags & flag::MIGRATES != 0 {
        "restore with a migration"
    } else if flags & flag::EDITED != 0 {
        "restore into edited scripts"
    } else {
        "restore into the same scripts"
    }
}

/// Does all that a game does with its state. Any of it may fail, since the state may be nonsense.
fn go_on(game: &mut Game, flags: u8) {
    let snapshot = attempt("snapshot", game.world.snapshot());
    game.play(3);
    attempt("ticks without a report", game.reports());
    if let Some(snapshot) = snapshot {
        attempt("roll back", game.world.roll_back(&snapshot));
    }
    _ = game.scripts.call::<f64>(&mut game.world, "collectgarbage", ());

    if flags & flag::RELOADS != 0 {
        game.is_edited.fetch_not(Ordering::Relaxed);
        attempt("reload", game.scripts.reload(&mut game.world));
    } else if let Some(save) = attempt("next save", game.world.save()) {
        attempt("restore of the next save", game.world.restore(&save));
    }
    game.play(1);
}
