//! A component whose `Drop`, `Clone` and serde implementations make calls.

use std::cell::RefCell;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use undangle::{Commands, Reflect, Strong, World};

use super::calls::WITHOUT_WORLD;
use super::{Meddle, Scene};
use crate::tracked::Tracked;

/// When users' code runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    AddHook,
    RemoveHook,
    DespawnListener,
    /// Of a restore's or a level's event.
    Listener,
    Drop,
    Clone,
    Serialize,
    Deserialize,
}

impl Moment {
    pub const ALL: [Self; 8] = {
        use Moment::*;
        [AddHook, RemoveHook, DespawnListener, Listener, Drop, Clone, Serialize, Deserialize]
    };

    pub fn has_world(self) -> bool {
        matches!(self, Self::AddHook | Self::RemoveHook | Self::DespawnListener | Self::Listener)
    }
}

/// All that leads to a world without borrowing it.
pub struct Outside {
    pub scene: Arc<Scene>,
    pub commands: Commands,
    pub strongs: Vec<Strong>,
    pending: Vec<Meddle>,
}

thread_local! {
    static OUTSIDE: RefCell<Option<Outside>> = const { RefCell::new(None) };
}

pub fn arm(world: &mut World, scene: &Arc<Scene>, meddles: &[Meddle]) {
    let strongs = vec![world.share(*scene.entities.last().unwrap()).unwrap()];
    let (scene, commands, pending) = (scene.clone(), world.commands(), meddles.to_vec());
    OUTSIDE.set(Some(Outside { scene, commands, strongs, pending }));
}

/// Stops the calls, and returns the commands that they have recorded.
pub fn disarm() -> Commands {
    OUTSIDE.take().unwrap().commands
}

/// Makes the next call for this moment, unless one is being made.
fn meddle(moment: Moment) {
    OUTSIDE.with(|outside| {
        if let Ok(mut outside) = outside.try_borrow_mut()
            && let Some(outside) = &mut *outside
            && let Some(next) = outside.pending.iter().position(|it| it.0 == moment)
        {
            WITHOUT_WORLD[outside.pending.remove(next).1](outside);
        }
    });
}

#[derive(Reflect)]
pub struct Probe(pub Tracked);

impl Drop for Probe {
    fn drop(&mut self) {
        meddle(Moment::Drop);
    }
}

impl Clone for Probe {
    fn clone(&self) -> Self {
        meddle(Moment::Clone);
        Self(self.0.clone())
    }
}

impl Serialize for Probe {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        meddle(Moment::Serialize);
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Probe {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        meddle(Moment::Deserialize);
        Tracked::deserialize(deserializer).map(Self)
    }
}
