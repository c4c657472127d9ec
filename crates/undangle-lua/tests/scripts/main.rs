//! Scripts, through the public API. Most of the checking is in the Lua files beside this one.

mod arguments;
mod continuing;
mod definitions;
mod drift;
mod embedding;
mod events;
mod famine;
mod files;
mod format;
mod guards;
mod hostile_saves;
mod inspect;
mod kept_parts;
mod lazy_modules;
mod limits;
mod map_edits;
mod maps;
mod modules;
mod patches;
mod platforms;
mod release;
mod reload;
mod renamed_classes;
mod rollback;
mod schedules;
mod std_types;
mod task_ends;
mod versions;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use undangle::Result;
use undangle::prelude::*;
use undangle_lua::{Options, Scripts};

#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
struct Health {
    hp: u8,
    max: u8,
}

#[derive(Reflect)]
struct Transform {
    pos: glam::Vec2,
    scale: glam::Vec2,
}

impl Default for Transform {
    fn default() -> Self {
        Self { pos: glam::Vec2::ZERO, scale: glam::Vec2::ONE }
    }
}

#[derive(Reflect, Serialize, Deserialize)]
struct Item {
    name: String,
    tags: Vec<String>,
}

#[derive(Reflect, Serialize, Deserialize)]
struct Inventory {
    items: Vec<Item>,
    worn: Option<Item>,
    friends: Vec<Entity>,
}

#[derive(Reflect, Serialize, Deserialize, Default)]
enum Plan {
    #[default]
    Idle,
    Chase(Entity),
    Walk {
        x: i32,
        y: i32,
    },
}

#[derive(Reflect, Serialize, Deserialize)]
struct Brain {
    plan: Plan,
    patient: Option<Ref<Health>>,
}

#[derive(Reflect)]
struct Homing(Entity, f32);

#[derive(Reflect)]
struct Ledger {
    stock: BTreeMap<String, Item>,
    threat: EntityMap<u8>,
    seen: EntitySet,
    home: Option<undangle::Uid>,
    range: Box<(i8, f32)>,
}

struct Game {
    world: World,
    scripts: Scripts,
    _saves: TempDir,
}

impl Game {
    fn new() -> Self {
        Self::with(|_| {})
    }

    fn with(adjust: impl FnOnce(&mut Options)) -> Self {
        let (mut world, mut options) = (World::new(), Options::default());
        // No test may depend on how fast the machine is.
        options.budget = None;
        let saves = tempfile::tempdir().unwrap();
        options.saves = Some(saves.path().into());
        adjust(&mut options);
        world.set_report_handler(|_| {});
        world.set_warning_handler(|_| {});
        let scripts = Scripts::with_options(&mut world, &options).unwrap();
        let mut game = Self { world, scripts, _saves: saves };
        game.scripts.run(&mut game.world, "expect.lua", include_str!("expect.lua")).unwrap();
        game
    }

    fn try_run(&mut self, source: &str) -> Result<()> {
        let result = self.scripts.run(&mut self.world, "test.lua", source);
        self.world.check_invariants();
        result
    }

    #[track_caller]
    fn run(&mut self, source: &str) {
        self.try_run(source).unwrap();
    }
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, pieces: &[&str]) {
    let Err(error) = result else { panic!("it did not fail") };
    for piece in pieces {
        assert!(error.to_string().contains(piece), "{error:?} lacks {piece:?}");
    }
}

/// One test for each Lua file, which must raise nothing and leave nothing reported.
macro_rules! lua_tests {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            let (mut game, file) = (Game::new(), concat!(stringify!($name), ".lua"));
            let source = include_str!(concat!(stringify!($name), ".lua"));
            game.scripts.run(&mut game.world, file, source).unwrap();
            game.world.check_invariants();
            assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
        }
    )*};
}
lua_tests!(
    handles,
    script_components,
    rust_components,
    rust_maps,
    kept_parts_in_scripts,
    given_tables,
    ids,
    saves,
    state,
    queries,
    loops,
    updates,
    systems,
    lifetimes,
    tasks,
    library,
    wrong_arguments,
    random_changes
);
