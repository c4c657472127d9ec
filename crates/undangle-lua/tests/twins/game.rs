//! Runs scripts from memory, and collects what they print.

use std::io;
use std::mem;
use std::sync::{Arc, Mutex};

use undangle::{NewGame, Save, Scope, World};
use undangle_lua::{Options, Scripts};

use crate::program::Sources;

const DT: f64 = 0.1;

pub struct Game {
    pub world: World,
    pub scripts: Scripts,
    sources: Arc<Mutex<Sources>>,
    output: Arc<Mutex<Vec<u8>>>,
}

impl Game {
    /// Runs the top level, which must print nothing.
    pub fn load(sources: &Sources, seed: u64) -> Self {
        let (mut world, mut options) = (World::with_seed(seed), Options::default());
        // No test may depend on how fast the machine is.
        options.budget = None;
        world.set_report_handler(|_| {});
        let scripts = Scripts::with_options(&mut world, &options).unwrap();
        let sources = Arc::new(Mutex::new(sources.clone()));
        let mut game = Self { world, scripts, sources, output: Arc::default() };

        let (sources, output) = (game.sources.clone(), game.output.clone());
        game.scripts.set_print_handler(move |line| output.lock().unwrap().extend(line));
        let loader = move |path: &str| match sources.lock().unwrap().get(path) {
            Some(text) => Ok(text.clone().into_bytes()),
            None => Err(io::ErrorKind::NotFound.into()),
        };
        game.scripts.load_with(&mut game.world, "main.lua", loader).unwrap();
        game.assert_silent("the top level");
        game
    }

    /// Begins a new game, and returns what that prints.
    pub fn start(&mut self) -> String {
        self.world.emit(Scope::World, NewGame).unwrap();
        self.take_output()
    }

    /// Runs a tick, and returns what it prints.
    pub fn step(&mut self) -> String {
        self.world.step(DT).unwrap();
        self.take_output()
    }

    pub fn tick(&self) -> usize {
        self.world.tick() as usize
    }

    pub fn checksum(&mut self) -> u128 {
        self.world.checksum().unwrap()
    }

    /// Returns a save that has nothing but its bytes, as one from a file has.
    pub fn save(&mut self) -> Save {
        let save = self.world.save().unwrap();
        assert_eq!(save.warnings().collect::<Vec<_>>(), [""; 0]);
        self.assert_silent("a save");
        Save::from_bytes(save.bytes()).unwrap()
    }

    /// Restores a save, which must go without a word.
    pub fn restore(&mut self, save: &Save) {
        let report = self.world.restore(save).unwrap();
        assert_eq!(report.warnings().collect::<Vec<_>>(), [""; 0]);
        self.assert_silent("a restore");
    }

    pub fn reload(&mut self, sources: &Sources) {
        self.sources.lock().unwrap().clone_from(sources);
        self.scripts.reload(&mut self.world).unwrap();
        self.assert_silent("a reload");
    }

    #[track_caller]
    pub fn assert_silent(&mut self, what: &str) {
        assert_eq!(self.take_output(), "", "{what} has printed");
    }

    /// Returns what has been printed since the last call. Nothing may have been reported.
    pub fn take_output(&mut self) -> String {
        if let Some(report) = self.world.reports().first() {
            panic!("reported on tick {}: {}", report.tick, report.error);
        }
        String::from_utf8(mem::take(&mut self.output.lock().unwrap())).unwrap()
    }
}
