//! Rows that loop over many entities.

use super::{contenders, populated};
use crate::components::{Position, Velocity, body};
use crate::ecs::{Ecs, Ours};
use crate::harness::{Contender, Role, Sample, timed};

/// Times the last of a few passes, so that a small world is back in the cache.
pub(super) fn looping<S>(
    mut state: S,
    rows: usize,
    pass: impl Fn(&mut S),
    checksum: impl Fn(&mut S) -> f64,
) -> impl FnMut() -> Sample {
    move || {
        pass(&mut state);
        pass(&mut state);
        let (cost, ()) = timed(rows, || pass(&mut state));
        Sample::new(cost, checksum(&mut state))
    }
}

fn in_32_archetypes<E: Ecs>(n: usize) -> E {
    let (mut ecs, ids) = populated(E::for_iteration(), n);
    ids.into_iter().enumerate().for_each(|(number, id)| ecs.mark(id, number));
    ecs
}

pub fn iterate(n: usize) -> Vec<Contender> {
    fn round<E: Ecs>(n: usize) -> impl FnMut() -> Sample {
        looping(populated(E::for_iteration(), n).0, n, E::iterate, E::checksum)
    }
    contenders!(round(n) for Ours, Hecs, Bevy, Flecs, Sparsey)
}

pub fn fragmented(n: usize) -> Vec<Contender> {
    fn round<E: Ecs>(n: usize) -> impl FnMut() -> Sample {
        looping(in_32_archetypes(n), n, E::iterate, E::checksum)
    }
    contenders!(round(n) for Ours, Hecs, Bevy, Flecs, Sparsey)
}

/// A quarter of the entities match; the cost is for each match.
pub fn filtered(n: usize) -> Vec<Contender> {
    fn round<E: Ecs>(n: usize) -> impl FnMut() -> Sample {
        looping(in_32_archetypes(n), n / 4, E::iterate_filtered, E::checksum)
    }
    contenders!(round(n) for Ours, Hecs, Bevy, Flecs, Sparsey)
}

/// Columns of arrays can be viewed as flat slices, over which the loop is vectorised.
pub fn slices(n: usize) -> Vec<Contender> {
    fn add<V: Copy + Into<f32>>(positions: &mut [f32], velocities: &[V]) {
        positions
            .iter_mut()
            .zip(velocities)
            .for_each(|(position, &velocity)| *position += velocity.into());
    }

    /// It makes velocities a type of their own.
    #[derive(Clone, Copy)]
    struct Speed(f32);

    impl From<Speed> for f32 {
        fn from(speed: Speed) -> Self {
            speed.0
        }
    }

    let mut world = undangle::World::new();
    world.spawn_batch((0..n).map(body).map(|(p, v, r, h)| (p.0, v.0.map(Speed), r, h)));
    let pass = |world: &mut undangle::World| {
        for (positions, velocities) in world.query::<(&mut [f32; 3], &[Speed; 3])>().slices() {
            add(positions.as_flattened_mut(), velocities.as_flattened());
        }
    };
    let sum = |world: &mut undangle::World| {
        world.query::<&[f32; 3]>().into_iter().map(|&p| Position(p).sum()).sum()
    };
    let ours = looping(world, n, pass, sum);

    let flat = |column: fn(usize) -> [f32; 3]| (0..n).flat_map(column).collect::<Vec<f32>>();
    let vectors = (flat(|number| body(number).0.0), flat(|number| body(number).1.0));
    let sum = |(positions, _): &mut (Vec<f32>, _)| positions.iter().copied().map(f64::from).sum();
    let plain =
        looping(vectors, n, |(positions, velocities)| add::<f32>(positions, velocities), sum);
    vec![
        Contender::new(Ours::NAME, Role::Ours, ours),
        Contender::new("flat vectors", Role::Peer, plain),
    ]
}

pub fn parallel(n: usize) -> Vec<Contender> {
    fn heavy((position, velocity): (&mut Position, &Velocity)) {
        let settled = (0..20).fold(position.0[0], |x, _| (x * x + velocity.0[0]).sqrt());
        position.0[1] = settled.round();
    }

    let round = |pass: fn(&mut Ours)| looping(populated(Ours::new(), n).0, n, pass, Ours::checksum);
    let on_all = round(|ours| ours.0.query::<(&mut Position, &Velocity)>().par_for_each(heavy));
    let on_one = round(|ours| ours.0.query::<(&mut Position, &Velocity)>().for_each(heavy));
    vec![
        Contender::new(Ours::NAME, Role::Ours, on_all),
        Contender::new("one thread", Role::Peer, on_one),
    ]
}
