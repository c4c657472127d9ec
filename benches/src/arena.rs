//! The ticks of a whole Lua game: `examples/arena`.

use std::error::Error;

use undangle::{NewGame, Scope, World};
use undangle_lua::Scripts;

use crate::harness::timed;

pub fn play(soldiers: usize) -> Result<String, Box<dyn Error>> {
    let mut world = World::new();
    world.set_strict(true);
    let scripts = Scripts::new(&mut world)?;
    scripts.set_print_handler(|_| {});
    scripts.set_global(&world, "arg", &[soldiers.to_string()])?;
    scripts.load(&mut world, concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/arena"))?;
    world.emit(Scope::World, NewGame)?;

    let (mut ticks, mut most_entities, mut most_bytes) = (Vec::new(), 0, 0);
    while scripts.exit_code().is_none() {
        let (nanoseconds, outcome) = timed(1, || world.step(1.0 / 60.0));
        outcome?;
        ticks.push((nanoseconds / 1e6, world.tick()));
        most_entities = most_entities.max(world.len());
        most_bytes = most_bytes.max(scripts.memory_used());
    }
    let mean = ticks.iter().map(|(milliseconds, _)| milliseconds).sum::<f64>() / ticks.len() as f64;
    ticks.sort_by(|a, b| b.0.total_cmp(&a.0));
    let worst = ticks
        .iter()
        .take(3)
        .map(|(milliseconds, tick)| format!("{milliseconds:.0} ms (tick {tick})"));
    Ok(format!(
        "{} ticks, with up to {most_entities} entities and {} MiB of Lua heap: mean {mean:.1} ms; worst {}",
        ticks.len(),
        most_bytes >> 20,
        worst.collect::<Vec<_>>().join(", "),
    ))
}
