//! Heavy systems that do not conflict, on all cores: eight of them, each over `n` entities.

use bevy_ecs::component::Component;
use bevy_ecs::prelude::{self as bevy, DetectChangesMut};
use bevy_ecs::schedule::MultiThreadedExecutor;
use undangle::{Query, World};

use crate::harness::{Contender, Role, Sample, timed};

const SYSTEMS: usize = 8;
const TICKS: usize = 4;

/// What the system with this number writes.
#[derive(Component)]
struct Wave<const SYSTEM: usize>(f32);

/// What every system reads.
#[derive(Component)]
struct Pitch(f32);

fn swing(wave: &mut f32, pitch: &Pitch) {
    *wave = (0..4).fold(*wave, |height, _| (height + pitch.0).sin());
}

fn entity(
    number: usize,
) -> (Pitch, Wave<0>, Wave<1>, Wave<2>, Wave<3>, Wave<4>, Wave<5>, Wave<6>, Wave<7>) {
    let pitch = Pitch((number % 100) as f32 / 100.0);
    (pitch, Wave(0.0), Wave(0.1), Wave(0.2), Wave(0.3), Wave(0.4), Wave(0.5), Wave(0.6), Wave(0.7))
}

fn ours<const SYSTEM: usize>(rows: Query<(&mut Wave<SYSTEM>, &Pitch)>) {
    for (wave, pitch) in rows {
        swing(&mut wave.0, pitch);
    }
}

fn bevys<const SYSTEM: usize>(mut rows: bevy::Query<(&mut Wave<SYSTEM>, &Pitch)>) {
    rows.iter_mut()
        .for_each(|(mut wave, pitch)| swing(&mut wave.bypass_change_detection().0, pitch));
}

pub fn schedule(n: usize) -> Vec<Contender> {
    let (mut world, mut bevy_world) = (World::new(), bevy::World::new());
    world.spawn_batch((0..n).map(entity));
    bevy_world.spawn_batch((0..n).map(entity));
    let mut schedule = bevy::Schedule::default();
    schedule.set_executor(MultiThreadedExecutor::default());
    macro_rules! add_systems {
        ($($system:literal)*) => {$(
            world.add_system(stringify!($system), ours::<$system>);
            schedule.add_systems(bevys::<$system>);
        )*};
    }
    add_systems!(0 1 2 3 4 5 6 7);

    let operations = n * SYSTEMS * TICKS;
    let height = |(first, last): (&Wave<0>, &Wave<7>)| f64::from(first.0 + last.0);
    let our_round = move || {
        let (cost, ()) = timed(operations, || (0..TICKS).for_each(|_| world.step(1.0).unwrap()));
        Sample::new(cost, world.query::<(&Wave<0>, &Wave<7>)>().into_iter().map(height).sum())
    };
    let bevy_round = move || {
        let (cost, ()) =
            timed(operations, || (0..TICKS).for_each(|_| schedule.run(&mut bevy_world)));
        let mut waves = bevy_world.query::<(&Wave<0>, &Wave<7>)>();
        Sample::new(cost, waves.iter(&bevy_world).map(height).sum())
    };
    vec![
        Contender::new("undangle", Role::Ours, our_round),
        Contender::new("bevy_ecs", Role::Peer, bevy_round),
    ]
}
