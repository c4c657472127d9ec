//! Making a world, running it, and hearing what goes wrong in it.

use std::mem::MaybeUninit;

use undangle::{Error, Order, Result, System, World};

use crate::arguments::{UndangleString, UndangleText, give, offer};
use crate::callback::{Closure, Occasion, UndangleCallback};
use crate::handles::UndangleWorld;
use crate::host::{self, call, call_outside_loops};
use crate::lent;
use crate::status::{UndangleStatus, guard};
use crate::types::Visit;

/// Makes an empty world. With a `seed` it is repeatable: the same inputs give the same game and the
/// same ids. That may be null.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_new_world(
    seed: Option<&u64>,
    world: Option<&mut MaybeUninit<UndangleWorld>>,
) -> UndangleStatus {
    guard(|| give(world, || host::add(seed.copied().map_or_else(World::new, World::with_seed))))
}

/// Frees a world, and destroys its components. No hook and no listener runs.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_free_world(world: UndangleWorld) -> UndangleStatus {
    guard(|| {
        let _visit = Visit::begin(world);
        let (mut world, host) = host::remove(world)?;
        host.inspector.take().into_iter().for_each(|inspector| inspector.close(&mut world));
        Ok(())
    })
}

/// Runs one tick of `dt` seconds: the timers that are due, then each system, also those of scripts.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_step(world: UndangleWorld, dt: f64) -> UndangleStatus {
    call_outside_loops(world, |world, _| world.step(dt))
}

/// A world's clock.
#[repr(C)]
pub struct UndangleTime {
    /// The number of ticks begun.
    tick: u64,
    /// Game time in seconds.
    seconds: f64,
    /// The game time that the current or last tick has added.
    dt: f64,
}

/// Reads the world's clock.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_time(
    world: UndangleWorld,
    time: Option<&mut MaybeUninit<UndangleTime>>,
) -> UndangleStatus {
    call(world, |world, _| {
        give(time, || {
            Ok(UndangleTime { tick: world.tick(), seconds: world.time(), dt: world.dt() })
        })
    })
}

/// Draws a number from 0 up to but not including 1. Scripts share the generator, and saves hold it.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_random(
    world: UndangleWorld,
    number: Option<&mut MaybeUninit<f64>>,
) -> UndangleStatus {
    call(world, |world, _| give(number, || Ok(world.rng().float())))
}

/// A system. Only `name` and `run` must be given.
#[repr(C)]
pub struct UndangleSystem {
    name: UndangleString,
    /// Runs each tick.
    run: UndangleCallback,
    /// Runs once, just before the first tick after the system was added.
    init: UndangleCallback,
    /// The name of a system that is to run before it.
    after: UndangleString,
    /// The name of one that is to run after it.
    before: UndangleString,
}

struct HostSystem {
    run: Closure,
    init: Closure,
}

impl System for HostSystem {
    fn init(&mut self, world: &mut World) -> Result<()> {
        self.init.call(world, Occasion::default()).map(drop)
    }

    fn run(&mut self, world: &mut World) -> Result<()> {
        self.run.call(world, Occasion::default()).map(drop)
    }
}

/// Adds a system, which runs after those added earlier. One of the same name is replaced.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_add_system(
    world: UndangleWorld,
    system: UndangleSystem,
) -> UndangleStatus {
    let UndangleSystem { name, run, init, after, before } = system;
    let (run, init) = (Closure::new(world, run), Closure::new(world, init));
    call(world, |world, _| {
        let order = after.optional("a system's name")?.into_iter().fold(Order::new(), Order::after);
        let order = before.optional("a system's name")?.into_iter().fold(order, Order::before);
        let system = HostSystem { run: run.checked()?, init };
        world.add_system_ordered(name.read("the system's name")?, order, system)
    })
}

/// Removes a system at once. `was_there` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_remove_system(
    world: UndangleWorld,
    name: UndangleString,
    was_there: Option<&mut MaybeUninit<bool>>,
) -> UndangleStatus {
    call(world, |world, _| {
        name.read("the system's name").map(|name| offer(was_there, world.remove_system(name)))
    })
}

/// In strict mode a failure that is reported also ends `undangle_step`, which returns it.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_set_strict(world: UndangleWorld, is_strict: bool) -> UndangleStatus {
    call(world, |world, _| {
        world.set_strict(is_strict);
        Ok(())
    })
}

/// Takes the oldest failure of a system, a callback or a script. Its `data` is null if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_take_report(
    world: UndangleWorld,
    report: Option<&mut MaybeUninit<UndangleText>>,
) -> UndangleStatus {
    call(world, |world, host| {
        give(report, || {
            let mut reports = host.reports.borrow_mut();
            reports.extend(world.take_reports().iter().map(|it| it.error.to_string()));
            Ok(reports.pop_front().map_or(UndangleText::NONE, |it| lent::text(it.as_bytes())))
        })
    })
}

/// What a log is given.
pub type UndangleChannel = u32;
/// The first of each kind of failure that is reported. It goes to stderr at first.
pub const UNDANGLE_REPORTS: UndangleChannel = 0;
/// Warnings, which go to stderr at first.
pub const UNDANGLE_WARNINGS: UndangleChannel = 1;
/// What scripts print, with its newlines. It goes to stdout at first.
pub const UNDANGLE_PRINTS: UndangleChannel = 2;

/// Sends a channel to a callback, as its `text`. That may not use the world.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_set_log(
    world: UndangleWorld,
    channel: UndangleChannel,
    log: UndangleCallback,
) -> UndangleStatus {
    let log = Closure::new(world, log);
    call_outside_loops(world, |world, host| {
        let log = log.checked()?;
        match channel {
            UNDANGLE_REPORTS => {
                world.set_report_handler(move |it| log.log(it.to_string().as_bytes()))
            }
            UNDANGLE_WARNINGS => world.set_warning_handler(move |it| log.log(it.as_bytes())),
            UNDANGLE_PRINTS => host.scripts(world)?.set_print_handler(move |it| log.log(it)),
            _ => return Err(Error::invalid(format_args!("there is no channel {channel}"))),
        }
        Ok(())
    })
}
