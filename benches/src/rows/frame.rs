//! Missiles that follow references to ships: that loop alone, and a whole frame in which 1% of both die
//! and are replaced.

use bevy_ecs::prelude::{self as bevy, DetectChangesMut, With, Without};
use undangle::Rng;

use super::loops::looping;
use super::{contenders, populated};
use crate::components::{Body, Position, Velocity, body};
use crate::ecs::{Bevy, Ecs, Hecs, Ours};
use crate::harness::{Contender, Sample, timed};

const MISSILES_FOR_A_SHIP: usize = 10;
const TICKS: usize = 5;

#[derive(bevy::Component)]
struct Target<Id: Send + Sync + 'static>(Id);

/// Moves by whole numbers, which keeps the checksum exact. Without a goal it flies straight on.
#[inline]
fn fly(position: &mut Position, velocity: &mut Velocity, goal: Option<&Position>) {
    for axis in 0..3 {
        if let Some(goal) = goal {
            velocity.0[axis] = 1.0_f32.copysign(goal.0[axis] - position.0[axis]);
        }
        position.0[axis] += velocity.0[axis];
    }
}

trait FrameEcs: Ecs {
    fn launch(&mut self, body: Body, target: Self::Id) -> Self::Id;
    /// The system that flies every missile.
    fn guidance(&mut self) -> impl FnMut(&mut Self) + use<Self>;
}

impl FrameEcs for Ours {
    #[inline]
    fn launch(&mut self, (position, velocity, ..): Body, target: Self::Id) -> Self::Id {
        self.0.spawn((position, velocity, Target(target)))
    }

    fn guidance(&mut self) -> impl FnMut(&mut Self) + use<> {
        |Self(world)| {
            let missiles = world.query::<(&mut Position, &mut Velocity, &Target<Self::Id>)>();
            missiles.for_each_with(|(p, v, target), others| fly(p, v, others.try_get(target.0)));
        }
    }
}

impl FrameEcs for Hecs {
    #[inline]
    fn launch(&mut self, (position, velocity, ..): Body, target: Self::Id) -> Self::Id {
        self.0.spawn((position, velocity, Target(target)))
    }

    fn guidance(&mut self) -> impl FnMut(&mut Self) + use<> {
        |Self(world)| {
            let ships = world.view::<hecs::Without<&Position, &Target<Self::Id>>>();
            for (p, v, target) in
                &mut world.query::<(&mut Position, &mut Velocity, &Target<Self::Id>)>()
            {
                fly(p, v, ships.get(target.0));
            }
        }
    }
}

impl FrameEcs for Bevy {
    #[inline]
    fn launch(&mut self, (position, velocity, ..): Body, target: Self::Id) -> Self::Id {
        self.world.spawn((position, velocity, Target(target))).id()
    }

    fn guidance(&mut self) -> impl FnMut(&mut Self) + use<> {
        type Aim = Target<bevy::Entity>;
        type Missiles<'w, 's> = bevy::Query<
            'w,
            's,
            (&'static mut Position, &'static mut Velocity, &'static Aim),
            With<Aim>,
        >;
        let system = self.world.register_system(
            |mut missiles: Missiles, ships: bevy::Query<&Position, Without<Aim>>| {
                missiles.iter_mut().for_each(|(mut p, mut v, target)| {
                    fly(
                        p.bypass_change_detection(),
                        v.bypass_change_detection(),
                        ships.get(target.0).ok(),
                    );
                });
            },
        );
        move |ecs| ecs.world.run_system(system).unwrap()
    }
}

pub fn follow(n: usize) -> Vec<Contender> {
    contenders!(following(n, false) for Ours, Hecs, Bevy)
}

pub fn follow_half_dead(n: usize) -> Vec<Contender> {
    contenders!(following(n, true) for Ours, Hecs, Bevy)
}

/// The slots of dead ships have been taken again.
fn following<E: FrameEcs>(n: usize, is_half_dead: bool) -> impl FnMut() -> Sample {
    let (mut ecs, ships) = populated(E::new(), n / MISSILES_FOR_A_SHIP);
    let mut rng = Rng::new(1);
    for at in 0..n {
        ecs.launch(body(at), ships[rng.range(0..=ships.len() as i64 - 1) as usize]);
    }
    for &ship in ships.iter().step_by(2).filter(|_| is_half_dead) {
        ecs.despawn(ship);
        ecs.spawn(0);
    }
    looping((ecs.guidance(), ecs), n, |(guide, ecs)| guide(ecs), |(_, ecs)| ecs.checksum())
}

/// The cost is for each missile in each tick.
pub fn frame(n: usize) -> Vec<Contender> {
    fn round<E: FrameEcs>(n: usize) -> impl FnMut() -> Sample {
        let (mut ecs, mut ships) = populated(E::new(), n / MISSILES_FOR_A_SHIP);
        let mut rng = Rng::new(1);
        let mut below = move |count: usize| rng.range(0..=count as i64 - 1) as usize;
        let mut missiles: Vec<_> =
            (0..n).map(|at| ecs.launch(body(at), ships[below(ships.len())])).collect();
        let mut guide = ecs.guidance();
        let mut tick = move |ecs: &mut E| {
            guide(ecs);
            for _ in 0..ships.len().div_ceil(100) {
                let at = below(ships.len());
                ecs.despawn(ships[at]);
                ships[at] = ecs.spawn(at);
            }
            for _ in 0..n / 100 {
                let at = below(n);
                ecs.despawn(missiles[at]);
                missiles[at] = ecs.launch(body(at), ships[below(ships.len())]);
            }
        };
        // By then the share of missiles whose ship has died, a half, no longer grows.
        (0..300).for_each(|_| tick(&mut ecs));
        move || {
            let (cost, ()) = timed(n * TICKS, || (0..TICKS).for_each(|_| tick(&mut ecs)));
            Sample::new(cost, ecs.checksum())
        }
    }

    contenders!(round(n) for Ours, Hecs, Bevy)
}
