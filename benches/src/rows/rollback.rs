//! A snapshot and the return to it, against the least that could do the job.

use super::populated;
use crate::components::{Health, Position, Rotation, Velocity, advance, body};
use crate::ecs::{Ecs, Ours};
use crate::harness::{Contender, Role, Sample, timed};

#[derive(Clone)]
#[allow(dead_code, reason = "two are only cloned")]
struct Columns(Vec<Position>, Vec<Velocity>, Vec<Rotation>, Vec<Health>);

/// Between the two halves, which alone are timed, everything moves and 1% of the entities are replaced.
pub fn rollback(n: usize) -> Vec<Contender> {
    let (mut ecs, entities) = populated(Ours::new(), n);
    let ours = move || {
        let world = &mut ecs.0;
        let (taking, snapshot) = timed(n, || world.snapshot().unwrap());
        world.query::<(&mut Position, &Velocity)>().for_each(|(p, v)| advance(p, v));
        for &entity in entities.iter().step_by(100) {
            world.despawn(entity).unwrap();
            world.spawn(body(0));
        }
        let (returning, ()) = timed(n, || world.roll_back(&snapshot).unwrap());
        Sample::new(taking + returning, ecs.checksum())
    };

    let (positions, velocities, rotations, healths) = (0..n).map(body).collect();
    let mut columns = Columns(positions, velocities, rotations, healths);
    let vectors = move || {
        let (taking, snapshot) = timed(n, || columns.clone());
        columns.0.iter_mut().zip(&columns.1).for_each(|(p, v)| advance(p, v));
        let (returning, ()) = timed(n, || columns = snapshot.clone());
        Sample::new(taking + returning, columns.0.iter().map(Position::sum).sum())
    };
    vec![
        Contender::new(Ours::NAME, Role::Ours, ours),
        Contender::new("plain vectors", Role::Peer, vectors),
    ]
}
