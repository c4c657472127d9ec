//! A fight in a cellar.

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{Error, NewGame, Result, Save};
use undangle_lua::{Scripts, Watcher};

#[derive(Reflect, Serialize, Deserialize)]
struct Health {
    hp: i32,
}

#[derive(Event, Serialize, Deserialize)]
struct Hit {
    by: Entity,
    damage: i32,
}

fn take_hit(world: &mut World, victim: Entity, hit: &Hit) -> Result<()> {
    world.get_mut::<Health>(victim)?.hp -= hit.damage;
    let name = |entity| world.name(entity).map(Option::unwrap_or_default);
    println!("{} hits {} for {}", name(hit.by)?, name(victim)?, hit.damage);
    Ok(())
}

fn bury_the_dead(fighters: Query<(Entity, &Health)>, commands: &mut Commands) {
    for (entity, health) in fighters {
        if health.hp <= 0 {
            commands.despawn(entity);
        }
    }
}

#[derive(Event, Serialize, Deserialize)]
struct Attack(String);

fn obey(world: &mut World, line: &str) -> Result<()> {
    match line.split_once(' ').unwrap_or((line, "")) {
        ("attack", name) => {
            world.emit(Scope::World, Attack(name.to_owned()))?;
            world.step(1.0)
        }
        ("save", "") => world.save()?.write_file("cellar.sav"),
        ("load", "") => world.restore(&Save::read_file("cellar.sav")?).map(drop),
        _ => Err(Error::other("say attack NAME, attack, save or load")),
    }
}

fn main() -> Result<()> {
    let mut world = World::new();
    world.on_any(take_hit);
    world.add_system("bury the dead", bury_the_dead);

    let mut watcher = Watcher::new("game")?;
    let scripts = Scripts::new(&mut world)?;
    scripts.load(&mut world, "game")?;
    if std::env::args().any(|argument| argument == "--types") {
        return scripts.write_definitions(&mut world, "game").map(drop);
    }
    world.emit(Scope::World, NewGame)?;

    println!("An ogre and a witch bar your way.");
    for line in std::io::stdin().lines().map_while(Result::ok) {
        if watcher.take_change() {
            scripts.reload(&mut world).unwrap_or_else(|error| println!("{error}"));
        }
        obey(&mut world, line.trim()).unwrap_or_else(|error| println!("{error}"));
        if scripts.exit_code().is_some() {
            break;
        }
    }
    Ok(())
}
