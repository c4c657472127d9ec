//! Tells an editor about a host's types, globals and methods, and about the game that it runs.
//!
//! `cargo run -p undangle-lua --example editor_types -- GAME_FOLDER`

use std::collections::BTreeMap;

use glam::Vec2;
use undangle::prelude::*;
use undangle::{Error, Result};
use undangle_lua::Scripts;

#[derive(Reflect)]
struct Body {
    at: Vec2,
    path: Vec<Vec2>,
}

#[derive(Reflect)]
enum Team {
    Red,
    Blue,
}

#[derive(Reflect)]
enum Plan {
    Idle,
    Chase(Entity),
    Walk { x: i32, y: i32 },
}

#[derive(Reflect)]
struct Brain {
    plan: Plan,
    foe: Team,
    leader: Option<Entity>,
    steered: Option<Ref<Body>>,
    seen: EntitySet,
    moods: BTreeMap<String, (f32, bool)>,
}

fn main() -> Result<()> {
    let game = std::env::args_os().nth(1).ok_or_else(|| Error::other("name a game's folder"))?;
    let mut world = World::new();
    let scripts = Scripts::new(&mut world)?;

    scripts.set_global(&world, "screen.width", &640)?;
    scripts.add_function("math.length", |_, (x, y): (f64, f64)| Ok(x.hypot(y)))?;
    scripts.add_function("audio.play", |_, (sound, volume): (String, Option<f32>)| {
        println!("{sound} plays at {}", volume.unwrap_or(1.0));
        Ok(())
    })?;
    scripts
        .add_entity_method("leader", |world, entity, ()| Ok(world.get::<Brain>(entity)?.leader))?;
    scripts.add_method("steps_left", |body: &Body, ()| Ok(body.path.len()));

    scripts.load(&mut world, &game)?;
    println!("wrote {}", scripts.write_definitions(&mut world, &game)?.display());
    Ok(())
}
