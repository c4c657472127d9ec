//! The clock and the random generator.

use serde::{Deserialize, Serialize};
use undangle_reflect::encoding::damaged;
use undangle_storage::Result;

use super::{Arrival, Capture, State};
use crate::clock::Clock;
use crate::rng::Rng;
use crate::world::World;

pub(in crate::save) struct Time;

/// A world's clock and its random generator at one moment; see [`World::rehearse`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedTime {
    pub(in crate::save) clock: Clock,
    pub(in crate::save) random: u64,
}

impl State for Time {
    const NAME: &str = "time";
    type Captured = SavedTime;

    fn capture(capture: &mut Capture<'_>) -> Result<SavedTime> {
        // Whoever is given a prefab must not learn the game's dice from it.
        let random = if capture.is_prefab() { 0 } else { capture.world().rng.state };
        Ok(SavedTime { clock: capture.world().clock, random })
    }

    fn prepare(saved: &SavedTime) -> Result<()> {
        if saved.clock.is_sound() { Ok(()) } else { Err(damaged("its clock is impossible")) }
    }

    fn install(world: &mut World, saved: SavedTime, arrival: &mut Arrival) {
        if !arrival.is_prefab() {
            (world.clock, world.rng) = (saved.clock, Rng::new(saved.random));
        }
    }
}
