//! Rows on change detection, against bevy_ecs, which alone has it built in. Each side runs a system.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bevy_ecs::prelude as bevy;
use undangle::{Changed, Query};

use super::loops::looping;
use super::populated;
use crate::components::{Position, Velocity, advance};
use crate::ecs::{Bevy, Ecs, Ours};
use crate::harness::{Contender, Role, Sample, shuffled, timed};

/// Finds the 1% of the rows that have been written.
pub fn changed_few(n: usize) -> Vec<Contender> {
    changed(n, n / 100)
}

pub fn changed_all(n: usize) -> Vec<Contender> {
    changed(n, n)
}

/// The cost is for each row that is looked at.
fn changed(n: usize, written: usize) -> Vec<Contender> {
    let (Ours(mut world), ids) = populated(Ours::new(), n);
    let (ids, found) = (shuffled(ids), Arc::new(AtomicU64::new(0)));
    let total = found.clone();
    world.add_system("find", move |positions: Query<&Position, Changed<Position>>| {
        let mut sum = 0;
        for position in positions {
            sum += u64::from(position.0[0].to_bits());
        }
        total.store(sum, Relaxed);
    });
    world.step(1.0).unwrap();
    let ours = move || {
        ids[..written].iter().for_each(|&id| world.get_mut::<Position>(id).unwrap().0[0] += 1.0);
        let (cost, ()) = timed(n, || world.step(1.0).unwrap());
        Sample::new(cost, found.load(Relaxed) as f64)
    };

    let (Bevy { mut world, .. }, ids) = populated(Bevy::new(), n);
    let ids = shuffled(ids);
    let find = world.register_system(|all: bevy::Query<&Position, bevy::Changed<Position>>| {
        all.iter().map(|position| u64::from(position.0[0].to_bits())).sum::<u64>()
    });
    world.run_system(find).unwrap();
    let bevys = move || {
        ids[..written].iter().for_each(|&id| world.get_mut::<Position>(id).unwrap().0[0] += 1.0);
        let (cost, sum) = timed(n, || world.run_system(find).unwrap());
        Sample::new(cost, sum as f64)
    };
    vec![
        Contender::new(Ours::NAME, Role::Ours, ours),
        Contender::new(Bevy::NAME, Role::Peer, bevys),
    ]
}

/// The loop of `iterate`, marking each row as changed.
pub fn iterate_tracked(n: usize) -> Vec<Contender> {
    let (mut ours, _) = populated(Ours::new(), n);
    ours.0.track_changes::<Position>();

    let on_bevy =
        |pass: fn(&mut bevy::World, &mut bevy::QueryState<(&mut Position, &Velocity)>)| {
            let (mut ecs, _) = populated(Bevy::new(), n);
            let state = (ecs.world.query(), ecs);
            looping(
                state,
                n,
                move |(movers, ecs)| pass(&mut ecs.world, movers),
                |it| it.1.checksum(),
            )
        };
    let by_rows = on_bevy(|world, movers| {
        movers.iter_mut(world).for_each(|(mut p, v)| advance(&mut p, v));
    });
    let by_columns = on_bevy(|world, movers| {
        for (mut ps, vs) in movers.contiguous_iter_mut(world).unwrap() {
            ps.iter_mut().zip(vs).for_each(|(p, v)| advance(p, v));
        }
    });
    vec![
        Contender::new(Ours::NAME, Role::Ours, looping(ours, n, Ours::iterate, Ours::checksum)),
        Contender::new(Bevy::NAME, Role::Peer, by_rows),
        Contender::new("bevy_ecs contiguous", Role::Peer, by_columns),
    ]
}
