//! A player's game, driven as the window drives it.

use std::path::Path;

use tactics::control::{self, Input, Notice};
use tactics::rules::health::Health;
use tactics::rules::log::Log;
use tactics::rules::turn::{self, Turn};
use tactics::rules::{Cell, Scene, Team};
use tactics::{Game, Player, TICK};
use tempfile::TempDir;
use undangle::{Entity, SaveFolder, World};

pub fn click(x: i32, y: i32) -> Input {
    Input::Click(Cell { x, y })
}

/// Any script's error, and any warning, fails the test.
pub fn load(folder: impl AsRef<Path>, seed: u64, player: Player) -> Game {
    let mut game = Game::load(folder, seed, player).unwrap();
    game.world.set_strict(true);
    game.world.set_warning_handler(|warning| panic!("{warning}"));
    game
}

/// Fails if ten minutes of the game go by first.
#[track_caller]
pub fn step_until(world: &mut World, is_done: impl Fn(&World) -> bool) {
    for _ in 0..36_000 {
        world.step(TICK).unwrap();
        if is_done(world) {
            return;
        }
    }
    panic!("the game is stuck");
}

pub struct Session {
    pub game: Game,
    pub saves: TempDir,
}

impl Session {
    /// At the first order of a new game.
    pub fn new() -> Self {
        Self::of(tactics::FOLDER)
    }

    pub fn of(folder: impl AsRef<Path>) -> Self {
        let saves = tempfile::tempdir().unwrap();
        let mut game = load(folder, 1, Player::Human(SaveFolder::new(saves.path())));
        game.begin().unwrap();
        let mut session = Self { game, saves };
        session.read_cutscene();
        session
    }

    pub fn world(&mut self) -> &mut World {
        &mut self.game.world
    }

    /// One input, and the tick that takes it.
    pub fn send(&mut self, input: Input) {
        control::send(self.world(), input).unwrap();
        self.world().step(TICK).unwrap();
    }

    /// After each input, waits until the game needs the player again.
    pub fn play(&mut self, inputs: &[Input]) {
        for &input in inputs {
            self.send(input);
            self.settle();
        }
    }

    pub fn settle(&mut self) {
        step_until(self.world(), |world| {
            let is_ours = world.resource::<Turn>().unwrap().team == Team::Heroes;
            let is_over = world.resource::<Scene>().unwrap().verdict.is_some();
            is_over || is_ours && !turn::is_in_motion(world)
        });
    }

    pub fn read_cutscene(&mut self) {
        assert!(self.scene().speech.is_some());
        while self.scene().speech.is_some() {
            self.send(click(0, 0));
        }
    }

    /// To set a scene that would take long to play into.
    pub fn run(&mut self, source: &str) {
        self.game.scripts.run(&mut self.game.world, "test.lua", source).unwrap();
    }

    pub fn find(&self, name: &str) -> Option<Entity> {
        let world = &self.game.world;
        world.query_ref::<Entity>().into_iter().find(|&it| world.name(it).unwrap() == Some(name))
    }

    pub fn place(&mut self, name: &str, x: i32, y: i32) -> Entity {
        let unit = self.find(name).unwrap();
        self.world().insert_one(unit, Cell { x, y }).unwrap();
        unit
    }

    pub fn cell(&self, unit: Entity) -> (i32, i32) {
        self.game.world.get::<Cell>(unit).map(|cell| (cell.x, cell.y)).unwrap()
    }

    pub fn hp(&self, unit: Entity) -> u32 {
        self.game.world.get::<Health>(unit).unwrap().hp
    }

    pub fn scene(&self) -> &Scene {
        self.game.world.resource().unwrap()
    }

    pub fn log(&self) -> Vec<&str> {
        self.game.world.resource::<Log>().unwrap().lines.iter().map(|it| it.text.as_str()).collect()
    }

    pub fn notices(&mut self) -> Vec<String> {
        self.world().drain_events().unwrap().into_iter().map(|(_, Notice(text))| text).collect()
    }
}
