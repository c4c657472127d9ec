//! Rows that change which entities and components there are.

use std::hint::black_box;

use super::{contenders, populated};
use crate::ecs::{Ecs, SparseEcs, TableEcs};
use crate::harness::{Contender, Sample, shuffled, timed};
use crate::heap;

/// Into a new world, so that growing is part of the cost.
fn filling<E: Ecs>(n: usize, fill: impl Fn(&mut E)) -> impl FnMut() -> Sample {
    move || {
        let mut ecs = E::new();
        let (cost, ()) = timed(n, || fill(&mut ecs));
        Sample::new(cost, ecs.checksum())
    }
}

fn spawn_each<E: Ecs>(ecs: &mut E, n: usize) {
    for number in 0..n {
        black_box(ecs.spawn(number));
    }
}

pub fn spawn(n: usize) -> Vec<Contender> {
    fn round<E: Ecs>(n: usize) -> impl FnMut() -> Sample {
        filling(n, move |ecs: &mut E| spawn_each(ecs, n))
    }
    contenders!(round(n) for Ours, Hecs, Bevy, Flecs, Sparsey)
}

pub fn spawn_batch(n: usize) -> Vec<Contender> {
    fn round<E: Ecs>(n: usize) -> impl FnMut() -> Sample {
        filling(n, move |ecs: &mut E| ecs.spawn_batch(n))
    }
    contenders!(round(n) for Ours, Hecs, Bevy, Flecs, Sparsey)
}

/// As `spawn_batch`, into memory that the system has yet to map.
pub fn spawn_batch_cold(n: usize) -> Vec<Contender> {
    fn round<E: Ecs>(n: usize) -> impl FnMut() -> Sample {
        let mut fill = filling(n, move |ecs: &mut E| ecs.spawn_batch(n));
        move || {
            heap::release_freed_memory();
            fill()
        }
    }
    contenders!(round(n) for Ours, Hecs, Bevy, Flecs, Sparsey)
}

pub fn despawn(n: usize) -> Vec<Contender> {
    fn round<E: Ecs>(n: usize) -> impl FnMut() -> Sample {
        move || {
            // One entity stays, so that the checksum shows who survived.
            let (mut ecs, ids) = populated(E::new(), n + 1);
            let ids = shuffled(ids);
            let (cost, ()) = timed(n, || ids[1..].iter().for_each(|&id| ecs.despawn(id)));
            Sample::new(cost, ecs.checksum())
        }
    }
    contenders!(round(n) for Ours, Hecs, Bevy, Flecs, Sparsey)
}

/// The cost of one addition and one removal: to all entities, then from all, in shuffled order.
pub fn add_remove(n: usize) -> Vec<Contender> {
    fn round<E: TableEcs>(n: usize) -> impl FnMut() -> Sample {
        let (mut ecs, ids) = populated(E::new(), n);
        let ids = shuffled(ids);
        move || {
            let (adding, ()) = timed(n, || ids.iter().for_each(|&id| ecs.add(id)));
            let with = ecs.checksum();
            let (removing, ()) = timed(n, || ids.iter().for_each(|&id| ecs.remove(id)));
            Sample::new(adding + removing, 2.0 * with + ecs.checksum())
        }
    }
    contenders!(round(n) for Ours, Hecs, Bevy, Flecs)
}

pub fn add_remove_sparse(n: usize) -> Vec<Contender> {
    fn round<E: SparseEcs>(n: usize) -> impl FnMut() -> Sample {
        let (mut ecs, ids) = populated(E::new(), n);
        ecs.prepare_sparse();
        let ids = shuffled(ids);
        move || {
            let (cost, removed) = timed(n, || {
                ids.iter().for_each(|&id| ecs.add_sparse(id));
                ids.iter().map(|&id| ecs.remove_sparse(id) as usize).sum::<usize>()
            });
            Sample::new(cost, removed as f64 + ecs.checksum())
        }
    }
    contenders!(round(n) for Ours, Bevy, Sparsey)
}

/// flecs allocates through C, which the counter cannot see.
pub fn memory(n: usize) -> Vec<Contender> {
    fn round<E: Ecs>(n: usize) -> impl FnMut() -> Sample {
        move || {
            let (mut ecs, bytes) = heap::held_by(|| {
                let mut ecs = E::new();
                spawn_each(&mut ecs, n);
                ecs
            });
            Sample::new(bytes as f64 / n as f64, ecs.checksum())
        }
    }
    contenders!(round(n) for Ours, Hecs, Bevy, Sparsey)
}
