//! Rows that reach single entities, in shuffled order.

use std::hint::black_box;

use super::{contenders, populated};
use crate::components::Position;
use crate::ecs::{Bevy, Ecs, Hecs, Ours};
use crate::harness::{Contender, Role, Sample, shuffled, timed};

/// Passes per round. The first brings a small world back into the cache after the others' turns.
const PASSES: usize = 2;

/// `black_box` keeps the compiler from hoisting part of a lookup out of the loop, which it could
/// not do for scattered lookups in a game.
fn looking_up<S, K: Copy>(
    mut state: S,
    keys: Vec<K>,
    look_up: impl Fn(&mut S, K) -> u32,
) -> impl FnMut() -> Sample {
    let keys = shuffled(keys);
    move || {
        let mut pass =
            || keys.iter().map(|&key| u64::from(look_up(black_box(&mut state), key))).sum();
        let passes = [(); PASSES].map(|()| timed::<u64>(keys.len(), &mut pass));
        let (cost, sum) = passes[PASSES - 1];
        Sample::new(cost, sum as f64)
    }
}

fn getting<E: Ecs>(n: usize) -> impl FnMut() -> Sample {
    let (ecs, ids) = populated(E::new(), n);
    looking_up(ecs, ids, |ecs, id| ecs.get(id).to_bits())
}

pub fn get(n: usize) -> Vec<Contender> {
    contenders!(getting(n) for Ours, Hecs, Bevy, Flecs, Sparsey)
}

/// A view resolves the type once and then holds the world, for many lookups in a row.
pub fn get_view(n: usize) -> Vec<Contender> {
    fn viewing<E: Ecs>(n: usize, sum: fn(&mut E, &[E::Id]) -> u64) -> Contender {
        let (mut ecs, ids) = populated(E::new(), n);
        let ids = shuffled(ids);
        Contender::new(E::NAME, super::role::<E>(), move || {
            let [.., (cost, sum)] = [(); PASSES].map(|()| timed(n, || sum(&mut ecs, &ids)));
            Sample::new(cost, sum as f64)
        })
    }
    fn x(position: &Position) -> u64 {
        u64::from(position.0[0].to_bits())
    }
    vec![
        viewing(n, |Ours(world), ids| {
            let positions = world.query::<&Position>();
            ids.iter().map(|&id| x(positions.get(id).unwrap())).sum()
        }),
        viewing(n, |Hecs(world), ids| {
            let positions = world.view_mut::<&Position>();
            ids.iter().map(|&id| x(positions.get(id).unwrap())).sum()
        }),
        viewing(n, |Bevy { world, .. }, ids| {
            let mut state = world.query::<&Position>();
            let positions = state.query(world);
            ids.iter().map(|&id| x(positions.get(id).unwrap())).sum()
        }),
    ]
}

pub fn resolve(n: usize) -> Vec<Contender> {
    let (Ours(mut world), ids) = populated(Ours::new(), n);
    // A type that has never been removed has no epochs to check, which would flatter this row.
    let position = world.remove_one::<Position>(ids[n - 1]).unwrap();
    world.insert_one(ids[n - 1], position).unwrap();
    let references = ids.iter().map(|&id| world.reference::<Position>(id).unwrap()).collect();
    let resolving = looking_up(world, references, |world, position| world[position].0[0].to_bits());

    let mut all = contenders!(getting(n) for Hecs, Bevy, Flecs, Sparsey);
    all.push(Contender::new(Ours::NAME, Role::Ours, resolving));
    all
}

/// Half the handles are stale, and their slots have been taken again.
pub fn is_alive(n: usize) -> Vec<Contender> {
    fn round<E: Ecs>(n: usize) -> impl FnMut() -> Sample {
        let (mut ecs, ids) = populated(E::new(), n);
        ids.iter().step_by(2).for_each(|&id| ecs.despawn(id));
        let (ecs, _) = populated(ecs, n / 2);
        looking_up(ecs, ids, |ecs, id| ecs.is_alive(id).into())
    }
    let mut slots = slotmap::SlotMap::new();
    let keys: Vec<_> = (0..n).map(|_| slots.insert(())).collect();
    keys.iter().step_by(2).for_each(|&key| _ = slots.remove(key));
    (0..n / 2).for_each(|_| _ = slots.insert(()));

    // These two keep no location beside the serial, so they are the floor.
    let mut all = contenders!(round(n) for Ours, Hecs, Bevy, Flecs);
    all.push(Contender::new("sparsey", Role::Reference, round::<crate::ecs::Sparsey>(n)));
    let containing = looking_up(slots, keys, |slots, key| slots.contains_key(key).into());
    all.push(Contender::new("slotmap", Role::Reference, containing));
    all
}
