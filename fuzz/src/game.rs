//! The game that inputs are thrown at: a little of everything, in Rust and in `game.lua`.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{NewGame, Result, Uid};
use undangle_lua::{Options, Scripts};

use crate::maps;

#[derive(Reflect, Serialize, Deserialize, Clone, Default)]
pub struct Health {
    hp: u8,
    max: i64,
}

#[derive(Reflect, Serialize, Deserialize, Clone)]
struct Item {
    name: String,
    tags: Vec<String>,
}

#[derive(Reflect, Serialize, Deserialize, Clone)]
struct Inventory {
    items: Vec<Item>,
    worn: Option<Item>,
    stock: BTreeMap<String, Item>,
    range: Box<(i8, f32)>,
    corners: [f64; 2],
}

#[derive(Reflect, Serialize, Deserialize, Clone, Default)]
enum Plan {
    #[default]
    Idle,
    Chase(Entity),
    Later(Box<Plan>),
    Walk {
        x: i32,
        y: i32,
    },
}

#[derive(Reflect, Serialize, Deserialize, Clone)]
struct Brain {
    plan: Plan,
    patient: Option<Ref<Health>>,
    threat: EntityMap<u8>,
    seen: EntitySet,
    home: Option<Uid>,
    notes: Value,
}

#[derive(Reflect, Serialize, Deserialize, Clone)]
struct Weather {
    wind: f32,
    omen: Option<Option<bool>>,
}

/// A world whose failures are not printed.
pub fn quiet_world() -> World {
    let mut world = World::with_seed(1);
    world.set_report_handler(|_| {});
    world.set_warning_handler(|_| {});
    world
}

/// A quiet world that knows the game's Rust types.
pub fn typed_world() -> World {
    let mut world = quiet_world();
    world.register_cloned::<Health>();
    world.register_cloned::<Brain>();
    world
}

/// Also makes sure that the world can go on: it ticks, and is saved and restored as it is.
pub fn check_sound(world: &mut World) {
    world.check_invariants();
    _ = world.step(1.0);
    world.check_invariants();

    let (save, checksum) = (world.save().unwrap(), world.checksum().unwrap());
    world.restore(&save).unwrap();
    world.check_invariants();
    assert_eq!(world.checksum().unwrap(), checksum, "a world differs from its own save");
}

pub struct Game {
    pub world: World,
    pub scripts: Scripts,
}

impl Game {
    /// With its definitions, and no entities. It has no budget, whose thread is slow to start.
    pub fn defined() -> Self {
        let mut options = Options::default();
        options.budget = None;
        Self::defined_with(&options).unwrap()
    }

    /// The same with its entities, a tick after they were spawned.
    pub fn running() -> Self {
        Self::defined().begun().unwrap()
    }

    pub fn defined_with(options: &Options) -> Result<Self> {
        let mut world = typed_world();
        let scripts = Scripts::with_options(&mut world, options)?;
        scripts.load_with(&mut world, "game.lua", read_file)?;
        Ok(Self { world, scripts })
    }

    pub fn begun(mut self) -> Result<Self> {
        self.world.insert_resource(Weather { wind: 0.25, omen: Some(None) });
        self.world.emit(Scope::World, NewGame)?;
        self.world.step(0.25)?;
        self.world.take_reports().pop().map_or(Ok(self), |report| Err(report.error))
    }

    pub fn run(&mut self, source: &str) {
        self.scripts.run(&mut self.world, "harness.lua", source).unwrap();
    }
}

fn read_file(path: &str) -> io::Result<Vec<u8>> {
    match path {
        "game.lua" => Ok(include_bytes!("game.lua").into()),
        "old.ldtk" => Ok(maps::OLD_PROJECT.into()),
        _ => Err(io::ErrorKind::NotFound.into()),
    }
}
