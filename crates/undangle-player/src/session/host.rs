//! What a session needs from the program that it is in.

use undangle::{Error, Result};

use crate::Game;

/// The program around a [`Session`](crate::Session). A closure that makes a game is one.
pub trait Host {
    /// Makes a game that has [begun](Game::begin). If that fails, it is asked again after each edit.
    fn start(&mut self) -> Result<Game>;

    /// Says whether the game's files have been edited since it was last asked.
    fn take_edit(&mut self) -> bool {
        false
    }

    /// Says whether the game may go on. It is asked in each frame, also of a game that has not started,
    /// and before each tick.
    fn pace(&mut self, _game: Option<&mut Game>) -> Pace {
        Pace::Play
    }

    /// Hears of an error that the game's world has not reported. The session shows it too.
    fn show_error(&mut self, _game: Option<&Game>, error: &Error) {
        eprintln!("error: {error}");
    }

    /// Whether the first error is to end the session.
    fn is_strict(&self) -> bool {
        false
    }
}

/// Whether a game may go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// It may.
    Play,
    /// It is drawn, but no tick runs.
    Pause,
    /// The session is to end.
    Quit,
}

impl<F: FnMut() -> Result<Game>> Host for F {
    fn start(&mut self) -> Result<Game> {
        self()
    }
}
