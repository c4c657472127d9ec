//! The cost of a small system: `n` of them, each looping over 10 entities.

use bevy_ecs::prelude::{DetectChangesMut, Query, Schedule};
use bevy_ecs::schedule::SingleThreadedExecutor;
use flecs_ecs::prelude::SystemAPI;

use super::populated;
use crate::components::{Position, Velocity, advance};
use crate::ecs::{Bevy, Ecs, Flecs, Ours};
use crate::harness::{Contender, Sample, timed};

const ENTITIES: usize = 10;
const TICKS: usize = 20;

fn ticking<E: Ecs>(mut ecs: E, n: usize, mut tick: impl FnMut(&mut E) + 'static) -> Contender {
    Contender::new(E::NAME, super::role::<E>(), move || {
        let (cost, ()) = timed(n * TICKS, || (0..TICKS).for_each(|_| tick(&mut ecs)));
        Sample::new(cost, ecs.checksum())
    })
}

/// Ours take the whole world.
pub fn systems(n: usize) -> Vec<Contender> {
    with_ours(n, |world, name| {
        world.add_system(name, |world: &mut undangle::World| {
            for (p, v) in world.query::<(&mut Position, &Velocity)>() {
                advance(p, v);
            }
        });
    })
}

/// Ours take a query as their parameter.
pub fn typed_systems(n: usize) -> Vec<Contender> {
    with_ours(n, |world, name| {
        world.add_system(name, |movers: undangle::Query<(&mut Position, &Velocity)>| {
            for (p, v) in movers {
                advance(p, v);
            }
        });
    })
}

fn with_ours(n: usize, add_system: fn(&mut undangle::World, String)) -> Vec<Contender> {
    let (mut ours, _) = populated(Ours::new(), ENTITIES);
    let (bevy, _) = populated(Bevy::new(), ENTITIES);
    let (flecs, _) = populated(Flecs::new(), ENTITIES);
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::default());
    for number in 0..n {
        add_system(&mut ours.0, number.to_string());
        schedule.add_systems(|mut movers: Query<(&mut Position, &Velocity)>| {
            movers.iter_mut().for_each(|(mut p, v)| advance(p.bypass_change_detection(), v));
        });
        flecs.world.system::<(&mut Position, &Velocity)>().each(|(p, v)| advance(p, v));
    }
    vec![
        ticking(ours, n, |ours| ours.0.step(1.0).unwrap()),
        ticking(bevy, n, move |bevy| schedule.run(&mut bevy.world)),
        ticking(flecs, n, |flecs| _ = flecs.world.progress_time(1.0)),
    ]
}
