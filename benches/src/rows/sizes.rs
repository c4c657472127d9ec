//! The loop of `iterate` over components of other sizes: `N` floats each.

use bevy_ecs::component::Component;
use bevy_ecs::prelude::{self as bevy, DetectChangesMut};

use super::loops::looping;
use crate::harness::{Contender, Role};

#[derive(Component)]
struct Place<const N: usize>([f32; N]);

#[derive(Component)]
struct Speed<const N: usize>([f32; N]);

#[inline]
fn advance<const N: usize>(place: &mut Place<N>, speed: &Speed<N>) {
    for axis in 0..N {
        place.0[axis] += speed.0[axis];
    }
}

fn sum<'a, const N: usize>(places: impl IntoIterator<Item = &'a Place<N>>) -> f64 {
    places.into_iter().flat_map(|place| place.0).map(f64::from).sum()
}

fn movers<const N: usize>(n: usize) -> impl ExactSizeIterator<Item = (Place<N>, Speed<N>)> {
    (0..n).map(|number| (Place([(number % 1024) as f32; N]), Speed([1.0; N])))
}

pub fn iterate<const N: usize>(n: usize) -> Vec<Contender> {
    with_peers::<N>(n, |world| {
        for (place, speed) in world.query::<(&mut Place<N>, &Speed<N>)>() {
            advance(place, speed);
        }
    })
}

pub fn for_each<const N: usize>(n: usize) -> Vec<Contender> {
    with_peers::<N>(n, |world| {
        world
            .query::<(&mut Place<N>, &Speed<N>)>()
            .for_each(|(place, speed)| advance(place, speed));
    })
}

fn with_peers<const N: usize>(n: usize, our_pass: fn(&mut undangle::World)) -> Vec<Contender> {
    let by_rows = on_bevy::<N>("bevy_ecs", n, |world, movers| {
        movers.iter_mut(world).for_each(|(mut p, v)| advance(p.bypass_change_detection(), v));
    });
    let by_columns = on_bevy::<N>("bevy_ecs contiguous", n, |world, movers| {
        for (mut ps, vs) in movers.contiguous_iter_mut(world).unwrap() {
            ps.bypass_change_detection().iter_mut().zip(vs).for_each(|(p, v)| advance(p, v));
        }
    });
    vec![ours::<N>(n, our_pass), on_hecs::<N>(n), by_rows, by_columns]
}

fn ours<const N: usize>(n: usize, pass: fn(&mut undangle::World)) -> Contender {
    let mut world = undangle::World::new();
    world.spawn_batch(movers::<N>(n));
    let round = looping(world, n, pass, |world| sum(world.query::<&Place<N>>()));
    Contender::new("undangle", Role::Ours, round)
}

fn on_hecs<const N: usize>(n: usize) -> Contender {
    let mut world = hecs::World::new();
    world.spawn_batch(movers::<N>(n));
    let pass = |world: &mut hecs::World| {
        for (place, speed) in world.query_mut::<(&mut Place<N>, &Speed<N>)>() {
            advance(place, speed);
        }
    };
    let round = looping(world, n, pass, |world| sum(world.query_mut::<&Place<N>>()));
    Contender::new("hecs", Role::Peer, round)
}

type Movers<const N: usize> = bevy::QueryState<(&'static mut Place<N>, &'static Speed<N>)>;

fn on_bevy<const N: usize>(
    name: &'static str,
    n: usize,
    pass: fn(&mut bevy::World, &mut Movers<N>),
) -> Contender {
    let mut world = bevy::World::new();
    world.spawn_batch(movers::<N>(n));
    let round = looping(
        (world.query(), world),
        n,
        move |(movers, world)| pass(world, movers),
        |(_, world)| sum(world.query::<&Place<N>>().iter(world)),
    );
    Contender::new(name, Role::Peer, round)
}
