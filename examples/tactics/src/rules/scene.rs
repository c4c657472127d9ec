//! Where the story stands.

use serde::{Deserialize, Serialize};
use undangle::prelude::*;

/// The resource through which the scenario's script tells the rules and the window what is going on.
#[derive(Reflect, Serialize, Deserialize, Default)]
pub struct Scene {
    /// The level that is being played.
    pub level: String,
    /// What the heroes should do next.
    pub objective: String,
    /// The battle waits while there is one.
    pub speech: Option<Speech>,
    /// The game is over once there is one.
    pub verdict: Option<Verdict>,
}

/// One line of a cutscene.
#[derive(Reflect, Serialize, Deserialize)]
pub struct Speech {
    /// Who says it.
    pub speaker: Entity,
    /// What they say.
    pub text: String,
}

/// Emitted on the world when the player has read a [`Speech`].
#[derive(Event, Serialize, Deserialize)]
pub struct Proceed;

/// How the game has ended.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The heroes have won.
    Victory,
    /// The heroes have lost.
    Defeat,
}
