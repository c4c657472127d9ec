//! Entities' names.

use undangle_storage::{Entity, Result};

use super::{Arrival, Capture, State};
use crate::world::World;

pub(in crate::save) struct Names;

impl State for Names {
    const NAME: &str = "names";
    type Captured = Vec<(Entity, Box<str>)>;

    fn capture(capture: &mut Capture<'_>) -> Result<Self::Captured> {
        let names = &capture.world().meta.names;
        let entities = if names.are_unused() { &[] } else { capture.entities() };
        Ok(entities
            .iter()
            .filter_map(|&entity| Some((entity, names.get(entity)?.into())))
            .collect())
    }

    fn install(world: &mut World, names: Self::Captured, arrival: &mut Arrival) {
        for (entity, name) in names {
            if arrival.brings(world, entity) {
                world.meta.names.set(entity, name);
            }
        }
    }
}
