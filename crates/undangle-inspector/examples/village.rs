//! A small Rust game with the inspector in its loop, which runs several ticks in a frame. Set
//! `Village.is_over` on the page to end it. The page's own test plays this game too.
//!
//! `cargo run -p undangle-inspector --example village`

use std::collections::HashMap;
use std::thread::sleep;
use std::time::{Duration, Instant};

use undangle::prelude::*;
use undangle::{Error, Result};
use undangle_inspector::Inspector;

const TICK: Duration = Duration::from_millis(10);
const FRAME: Duration = Duration::from_millis(40);
/// A game that is paused, or has fallen behind, makes up for no more time than this.
const LONGEST_FRAME: Duration = Duration::from_millis(250);

#[derive(Default, Reflect)]
struct Village {
    is_well_dry: bool,
    is_over: bool,
}

#[derive(Reflect)]
struct Trader {
    age: u8,
    pace: f32,
    savings: f64,
    prices: HashMap<String, u32>,
}

fn main() -> Result<()> {
    let mut world = World::new();
    populate(&mut world)?;
    world.add_system("draw water", |world: &mut World| {
        let is_dry = world.resource::<Village>()?.is_well_dry;
        if is_dry { Err(Error::other("the well is dry")) } else { Ok(()) }
    });

    let mut inspector = Inspector::listen(0)?;
    eprintln!("inspector: {}", inspector.address());

    let (mut last_frame, mut unplayed) = (Instant::now(), Duration::ZERO);
    while !world.resource::<Village>()?.is_over {
        unplayed = (unplayed + last_frame.elapsed()).min(LONGEST_FRAME);
        last_frame = Instant::now();
        while inspector.serve(&mut world) && unplayed >= TICK {
            world.step(TICK.as_secs_f64())?;
            unplayed -= TICK;
        }
        // A real game would show these. The page lists them all the same.
        world.take_reports();
        sleep(FRAME);
    }
    inspector.close(&mut world);
    Ok(())
}

fn populate(world: &mut World) -> Result<()> {
    world.insert_resource(Village::default());
    let prices = (1..=60).map(|number| (format!("ware{number:02}"), number)).collect();
    let trader = world.spawn((Trader { age: 40, pace: 0.1, savings: 1234567.125, prices },));
    world.set_name(trader, "Trader")?;

    // A hermit in an unloaded level keeps a long chain alive.
    let hermit = world.spawn(());
    world.set_name(hermit, "Hermit")?;
    world.set_level(hermit, "cave")?;
    let mut keeper = hermit;
    for number in 1..=40 {
        let bead = world.spawn(());
        world.set_name(bead, format!("Bead {number}"))?;
        world.hold(keeper, bead)?;
        keeper = bead;
    }
    world.unload_level("cave")
}
