//! Roots and refused cycles against plain walks, in trees that are deep enough for shortcuts.

use proptest::collection::vec;
use proptest::prelude::*;
use undangle::{Entity, World};

const ENTITIES: usize = 120;

/// Each move gives an entity another parent or none, or with `true` replaces its subtree.
pub fn any_moves() -> impl Strategy<Value = Vec<(usize, Option<usize>, bool)>> {
    let parent = proptest::option::weighted(0.8, 0..ENTITIES);
    vec((0..ENTITIES, parent, proptest::bool::weighted(0.1)), 1..30)
}

pub fn run(moves: &[(usize, Option<usize>, bool)]) {
    let mut world = World::new();
    let mut entities: Vec<Entity> = world.spawn_batch((0..ENTITIES).map(|_| ())).collect();
    entities.windows(2).for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
    for &(child, parent, replaces) in moves {
        for &entity in entities.iter().rev() {
            let top = world.ancestors(entity).unwrap().last().unwrap_or(entity);
            assert_eq!(world.root(entity).unwrap(), top);
        }
        if replaces {
            world.despawn(entities[child]).unwrap();
            entities = entities
                .iter()
                .map(|&it| if world.is_alive(it) { it } else { world.spawn(()) })
                .collect();
        }
        let (child, parent) = (entities[child], parent.map(|parent| entities[parent]));
        let is_cycle = parent.is_some_and(|parent| {
            parent == child || world.ancestors(parent).unwrap().any(|above| above == child)
        });
        assert_eq!(world.set_parent(child, parent).is_err(), is_cycle);
    }
}
