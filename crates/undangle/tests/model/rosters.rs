//! Rosters against plain lists, in worlds that are large enough for trees of every height.

use proptest::collection::vec;
use proptest::prelude::*;
use undangle::dynamic::{DynamicQuery, Roster};
use undangle::{Entity, World};

struct Marked;

#[derive(Clone, Debug)]
pub enum Step {
    Spawn(usize),
    /// So many, from a place in the order of a loop on.
    Despawn(usize, usize),
    Mark(usize),
    Begin,
    /// Takes so many entities from one of the rosters.
    Advance(usize, usize),
}

pub fn any_steps() -> impl Strategy<Value = Vec<Step>> {
    let count = || prop_oneof![6 => 1..3_usize, 2 => 120..140_usize, 1 => 4000..4200_usize];
    let step = prop_oneof![
        2 => count().prop_map(Step::Spawn),
        2 => (any::<usize>(), count()).prop_map(|(place, count)| Step::Despawn(place, count)),
        1 => any::<usize>().prop_map(Step::Mark),
        3 => Just(Step::Begin),
        1 => (any::<usize>(), count()).prop_map(|(which, count)| Step::Advance(which, count)),
    ];
    vec(step, 1..40)
}

pub fn run(steps: &[Step]) {
    let mut world = World::new();
    let query = DynamicQuery::new().with(world.component_id::<u8>());
    let mut open: Vec<(Roster, std::vec::IntoIter<Entity>)> = Vec::new();
    for step in steps {
        let all: Vec<Entity> = query.entities(&world).collect();
        let from = |place: usize| all.iter().copied().skip(place % all.len().max(1));
        match *step {
            Step::Spawn(count) => _ = world.spawn_batch((0..count).map(|_| (0_u8,))),
            Step::Despawn(place, count) => {
                from(place).take(count).for_each(|entity| world.despawn(entity).unwrap());
            }
            Step::Mark(place) => {
                from(place).take(1).for_each(|entity| world.insert_one(entity, Marked).unwrap());
            }
            Step::Begin => open.push((query.roster(&mut world), all.into_iter())),
            Step::Advance(which, count) => {
                let which = which % open.len().max(1);
                if let Some((roster, list)) = open.get_mut(which) {
                    assert!(roster.take(count).eq(list.take(count)));
                }
            }
        }
    }
    for (roster, list) in open {
        assert!(roster.eq(list));
    }
}
