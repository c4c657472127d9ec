//! Rows for the hierarchy and for timers.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use bevy_ecs::hierarchy::ChildOf;
use undangle::Scope;

use super::{contenders, populated};
use crate::ecs::{Bevy, Ecs, Flecs, Ours};
use crate::harness::{Contender, Role, Sample, shuffled, timed};

const FAMILY: usize = 10;

trait TreeEcs: Ecs {
    fn set_parent(&mut self, child: Self::Id, parent: Self::Id);
}

impl TreeEcs for Ours {
    fn set_parent(&mut self, child: Self::Id, parent: Self::Id) {
        self.0.set_parent(child, parent).unwrap();
    }
}

impl TreeEcs for Bevy {
    fn set_parent(&mut self, child: Self::Id, parent: Self::Id) {
        self.world.entity_mut(child).insert(ChildOf(parent));
    }
}

impl TreeEcs for Flecs {
    fn set_parent(&mut self, child: Self::Id, parent: Self::Id) {
        self.world.entity_from_id(child).child_of(parent);
    }
}

/// Families of one parent and nine children, in shuffled order; the cost is for each entity.
pub fn despawn_tree(n: usize) -> Vec<Contender> {
    fn round<E: TreeEcs>(n: usize) -> impl FnMut() -> Sample {
        move || {
            // One family stays, so that the checksum shows who survived.
            let (mut ecs, ids) = populated(E::new(), n + FAMILY);
            for family in ids.chunks(FAMILY) {
                family[1..].iter().for_each(|&child| ecs.set_parent(child, family[0]));
            }
            let parents = shuffled(ids.into_iter().step_by(FAMILY).collect());
            let (cost, ()) = timed(n, || parents[1..].iter().for_each(|&id| ecs.despawn(id)));
            Sample::new(cost, ecs.checksum())
        }
    }
    contenders!(round(n) for Ours, Bevy, Flecs)
}

const TICKS: usize = 100;

/// Spread evenly over the ticks, in shuffled order.
fn delays(n: usize) -> Vec<f64> {
    shuffled((0..n).map(|number| (number * TICKS) as f64 / n as f64).collect())
}

/// It depends on the order of firing, which must therefore be the same.
#[derive(Default)]
struct Digest(u32);

impl Digest {
    fn add(&mut self, number: usize) {
        self.0 = self.0.wrapping_mul(31).wrapping_add(number as u32);
    }
}

/// What a game without a runtime would write. It cannot cancel, and has no owners.
struct Timer {
    due: f64,
    number: usize,
    action: Box<dyn FnOnce(&mut Digest)>,
}

impl Ord for Timer {
    fn cmp(&self, other: &Self) -> Ordering {
        other.due.total_cmp(&self.due).then(other.number.cmp(&self.number))
    }
}

impl PartialOrd for Timer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Timer {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Timer {}

/// The cost of setting one timer and firing it.
pub fn timers(n: usize) -> Vec<Contender> {
    let (our_delays, their_delays) = (delays(n), delays(n));
    let ours = move || {
        let mut world = undangle::World::new();
        world.insert_resource(Digest::default());
        let (cost, ()) = timed(n, || {
            for (number, &delay) in our_delays.iter().enumerate() {
                let action = move |world: &mut undangle::World| {
                    world.resource_mut::<Digest>().map(|it| it.add(number))
                };
                world.after(Scope::World, delay, action).unwrap();
            }
            (0..TICKS).for_each(|_| world.step(1.0).unwrap());
        });
        Sample::new(cost, world.resource::<Digest>().unwrap().0.into())
    };
    let heap = move || {
        let (mut heap, mut digest) = (BinaryHeap::new(), Digest::default());
        let (cost, ()) = timed(n, || {
            for (number, &due) in their_delays.iter().enumerate() {
                heap.push(Timer {
                    due,
                    number,
                    action: Box::new(move |digest| digest.add(number)),
                });
            }
            for now in 1..=TICKS {
                while heap.peek().is_some_and(|next| next.due <= now as f64) {
                    (heap.pop().unwrap().action)(&mut digest);
                }
            }
        });
        Sample::new(cost, digest.0.into())
    };
    vec![
        Contender::new(Ours::NAME, Role::Ours, ours),
        Contender::new("BinaryHeap", Role::Peer, heap),
    ]
}
