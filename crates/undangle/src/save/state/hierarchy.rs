//! Parents and children.

use rustc_hash::FxHashMap;
use undangle_reflect::encoding::damaged;
use undangle_storage::{Entity, Result};

use super::{Arrival, Capture, State};
use crate::side_table::TableBit;
use crate::world::World;

pub(in crate::save) struct Hierarchy;

impl State for Hierarchy {
    const NAME: &str = "hierarchy";
    /// A parent and a child, in each parent's order.
    type Captured = Vec<(Entity, Entity)>;

    fn capture(capture: &mut Capture<'_>) -> Result<Self::Captured> {
        let hierarchy = &capture.world().meta.hierarchy;
        let pairs = |parent| hierarchy.children(parent).map(move |child| (parent, child));
        Ok(capture.marked(TableBit::HIERARCHY).flat_map(pairs).collect())
    }

    /// Fails if a child has two parents, or is its own ancestor.
    fn prepare(pairs: &Self::Captured) -> Result<()> {
        let mut parents: FxHashMap<_, _> =
            pairs.iter().map(|&(parent, child)| (child, (parent, None))).collect();
        if parents.len() < pairs.len() {
            return Err(damaged("an entity has two parents"));
        }
        // Each walk goes up until it meets one that was made before. Meeting itself is a cycle.
        for (walk, &(_, mut current)) in pairs.iter().enumerate() {
            while let Some((parent, walked_by)) = parents.get_mut(&current) {
                match *walked_by {
                    None => (*walked_by, current) = (Some(walk), *parent),
                    Some(earlier) if earlier < walk => break,
                    Some(_) => return Err(damaged("an entity is its own ancestor")),
                }
            }
        }
        Ok(())
    }

    fn install(world: &mut World, pairs: Self::Captured, arrival: &mut Arrival) {
        for (parent, child) in pairs {
            if arrival.brings(world, parent) && arrival.brings(world, child) {
                world.attach(child, parent);
            }
        }
    }
}
