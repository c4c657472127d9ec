//! Putting a game together.

use std::path::Path;

use undangle::{NewGame, Result, SaveFolder, Scope, World};
use undangle_lua::Scripts;

use crate::{control, rules, scripting};

/// The folder of the scripts and the map.
pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/game");

/// The seconds of a tick. It is fixed, so that a seed and the same input give the same game.
pub const TICK: f64 = 1.0 / 60.0;

/// Who commands the heroes.
pub enum Player {
    /// Someone who sends [`Input`](control::Input), and whose saves go into this folder.
    Human(SaveFolder),
    /// The script that commands the foes.
    Autopilot,
}

/// A world and its scripts. Everything that a save must hold is in the world.
pub struct Game {
    /// The state, and the systems of both languages.
    pub world: World,
    /// For reloading.
    pub scripts: Scripts,
}

impl Game {
    /// Defines a game from the scripts in `folder`. It is empty until it is
    /// [begun](Self::begin), or a save is restored.
    pub fn load(folder: impl AsRef<Path>, seed: u64, player: Player) -> Result<Self> {
        let mut world = World::with_seed(seed);
        let scripts = Scripts::new(&mut world)?;
        rules::install(&mut world)?;
        scripting::install(&scripts)?;
        scripts.set_global(&world, "battle.autopilot", &matches!(player, Player::Autopilot))?;
        scripts.load(&mut world, folder)?;
        if let Player::Human(saves) = player {
            control::install(&mut world, saves)?;
        }
        Ok(Self { world, scripts })
    }

    /// Has the scripts set the opening scene.
    pub fn begin(&mut self) -> Result<()> {
        self.world.emit(Scope::World, NewGame)
    }
}
