//! A million entities at 60 frames a second, each with a name and a reference. Every five seconds
//! it prints what the inspector has cost, so open the page and look around.
//!
//! `cargo run --release -p undangle-inspector --example million`

use std::thread::sleep;
use std::time::{Duration, Instant};

use undangle::prelude::*;
use undangle_inspector::Inspector;

const ENTITIES: usize = 1_000_000;
/// One target in this many is despawned, which leaves a stale reference.
const DEATH_RATE: usize = 1000;
const FRAME: Duration = Duration::from_micros(16_667);
const FRAMES_PER_REPORT: usize = 300;

#[derive(Reflect)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Reflect)]
struct Homing {
    target: Entity,
}

fn main() -> undangle::Result<()> {
    let mut world = World::new();
    populate(&mut world)?;
    world.add_system("drift", |world: &mut World| {
        for position in world.query::<&mut Position>() {
            position.x += 0.01;
        }
    });

    let mut inspector = Inspector::listen(0)?;
    println!("{}", inspector.address());

    let mut costs = Vec::new();
    loop {
        let started = Instant::now();
        let may_tick = inspector.serve(&mut world);
        costs.push(started.elapsed());
        if may_tick {
            world.step(FRAME.as_secs_f64())?;
        }
        if costs.len() == FRAMES_PER_REPORT {
            report(std::mem::take(&mut costs));
        }
        sleep(FRAME.saturating_sub(started.elapsed()));
    }
}

fn populate(world: &mut World) -> undangle::Result<()> {
    let missiles: Vec<_> =
        world.spawn_batch((0..ENTITIES).map(|row| (Position { x: 0.0, y: row as f32 },))).collect();
    for (number, &missile) in missiles.iter().enumerate() {
        world.set_name(missile, format!("Missile {number}"))?;
        world.insert_one(missile, Homing { target: missiles[(number + 1) % ENTITIES] })?;
    }
    missiles.iter().step_by(DEATH_RATE).try_for_each(|&missile| world.despawn(missile).map(drop))
}

fn report(mut costs: Vec<Duration>) {
    costs.sort();
    let mean = costs.iter().sum::<Duration>() / costs.len() as u32;
    let [median, high, worst] = [50, 99, 100].map(|rank| costs[(costs.len() - 1) * rank / 100]);
    println!("per frame: mean {mean:.1?}, median {median:.1?}, 99% {high:.1?}, worst {worst:.1?}");
}
