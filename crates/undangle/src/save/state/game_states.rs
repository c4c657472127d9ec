//! Which states the game is in.

use std::collections::BTreeMap;

use undangle_storage::Result;

use super::{Arrival, Capture, State};
use crate::game_states::Progress;
use crate::world::World;

pub(in crate::save) struct GameStates;

impl State for GameStates {
    const NAME: &str = "game_states";
    type Captured = BTreeMap<String, Progress>;

    fn capture(capture: &mut Capture<'_>) -> Result<Self::Captured> {
        let progress = &capture.world().meta.game_states.progress;
        Ok(if capture.is_prefab() { BTreeMap::new() } else { progress.clone() })
    }

    fn install(world: &mut World, saved: Self::Captured, arrival: &mut Arrival) {
        if !arrival.is_prefab() {
            world.meta.game_states.progress = saved;
        }
    }
}
