//! Which entities are shared, and who holds them.

use serde::{Deserialize, Serialize};
use undangle_storage::{Entity, Result};

use super::{Arrival, Capture, Edges, Purpose, State};
use crate::side_table::TableBit;
use crate::world::World;

pub(in crate::save) struct Holds;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::save) struct SavedHolds {
    pub(in crate::save) edges: Edges,
    /// Each shared entity, and whether the world holds it.
    pub(in crate::save) shared: Vec<(Entity, bool)>,
}

impl State for Holds {
    const NAME: &str = "holds";
    type Captured = SavedHolds;

    fn capture(capture: &mut Capture<'_>) -> Result<SavedHolds> {
        let holds = &capture.world().holds;
        let members = capture.prefab_members();
        let mut saved = SavedHolds::default();
        capture
            .marked(TableBit::HOLDS)
            .for_each(|it| saved.edges.gather(&holds.graph, it, members.as_ref()));
        if !capture.is_prefab() {
            saved
                .shared
                .extend(holds.shared.iter().map(|(entity, sharing)| (entity, sharing.by_world)));
        }
        if capture.purpose == Purpose::Snapshot && holds.has_strongs() {
            capture.skipped.push("a `Strong`, in place of a hold".to_owned());
        }
        Ok(saved)
    }

    fn install(
        world: &mut World,
        SavedHolds { mut edges, shared }: SavedHolds,
        arrival: &mut Arrival,
    ) {
        for (entity, by_world) in shared {
            if arrival.brings(world, entity) {
                world.marks.set(entity, TableBit::HOLDS);
                world.holds.share(entity).by_world = by_world;
                // A `Strong` that is not here may have been all that kept it.
                world.holds.suspect(entity);
            }
        }
        edges.admit(world, arrival, TableBit::HOLDS);
        for &(holder, target) in &edges.by_source {
            world.holds.share(target);
            world.holds.graph.insert(holder, target);
        }
        edges.reorder(&mut world.holds.graph);
    }
}
