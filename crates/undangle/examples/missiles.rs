//! A first program: missiles chase a ship, and cope when it is gone.
//!
//! `cargo run -p undangle --example missiles`

use undangle::Result;
use undangle::prelude::*;

struct Position(f32);
struct Speed(f32);
struct Target(Entity);

fn chase(world: &mut World) -> Result<()> {
    let dt = world.dt() as f32;
    let mut commands = world.commands();
    let missiles = world.query::<(Entity, &mut Position, &Speed, &Target)>();
    missiles.for_each_with(|(missile, position, speed, target), others| {
        match others.get::<Position>(target.0) {
            Ok(goal) if goal.0 - position.0 > speed.0 * dt => position.0 += speed.0 * dt,
            Ok(_) => {
                println!("missile {missile} hits");
                commands.despawn(target.0);
                commands.despawn(missile);
            }
            Err(why) => {
                println!("missile {missile} gives up: {}", why.reason());
                commands.despawn(missile);
            }
        }
    });
    world.apply(commands)
}

fn main() -> Result<()> {
    let mut world = World::new();
    let ship = world.spawn((Position(100.0),));
    world.set_name(ship, "Argo")?;
    world.spawn((Position(0.0), Speed(50.0), Target(ship)));
    world.spawn((Position(0.0), Speed(20.0), Target(ship)));

    world.add_system("chase", chase);
    while !world.is_empty() {
        world.step(1.0 / 60.0)?;
    }
    Ok(())
}
