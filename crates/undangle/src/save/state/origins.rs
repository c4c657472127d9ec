//! Which maps the levels were from. It is no part of a checksum, since equal games may have their
//! maps in different places.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use undangle_storage::{Result, Uid};

use super::{Arrival, Capture, State};
use crate::level::{Origins, Plans};
use crate::world::World;

pub(in crate::save) struct LevelOrigins;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::save) struct SavedOrigins {
    pub(in crate::save) levels: Origins,
    /// The unloaded objects whose edit has yet to be announced.
    edited: BTreeSet<Uid>,
}

impl State for LevelOrigins {
    const NAME: &str = "origins";
    type Captured = SavedOrigins;

    fn capture(capture: &mut Capture<'_>) -> Result<SavedOrigins> {
        let plans = capture.world().plans();
        let mut levels = plans.origins();
        levels.extend(plans.undefined.clone());
        Ok(SavedOrigins { levels, edited: plans.edited.clone() })
    }

    fn install(world: &mut World, saved: SavedOrigins, arrival: &mut Arrival) {
        if !arrival.is_prefab() {
            world.feature_mut::<Plans>().edited = saved.edited;
            world.follow_origins(saved.levels, &world.plans().origins());
        }
    }
}
