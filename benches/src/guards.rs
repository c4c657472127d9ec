//! What the time budget and the memory limit cost while they do not trip.

use std::error::Error;
use std::fmt::Write;

use undangle::World;
use undangle_lua::{Options, Scripts};

use crate::harness::{self, Contender, Role, Sample, timed};
use crate::output::three_digits;

/// Each defines `round()`, which does `N` operations.
const JOBS: [(&str, &str); 7] = [
    ("Arithmetic", "function round() local x = 0 for i = 1, N do x = x + i % 7 end end"),
    ("Make a table", "function round() for i = 1, N do local _ = { i } end end"),
    (
        "Append to a list and remove the last",
        "local list = {}
        function round() for i = 1, N do table.insert(list, i) table.remove(list) end end",
    ),
    (
        "Append to a list of eight and remove the first",
        "local list = { 1, 2, 3, 4, 5, 6, 7, 8 }
        function round() for i = 1, N do table.insert(list, i) table.remove(list, 1) end end",
    ),
    (
        "Spawn and despawn",
        "world:component('Bag', { size = 1 })
        function round() for _ = 1, N do world:spawn { Bag = {} }:despawn() end end",
    ),
    (
        "An event",
        "world:on('ping', function() end)
        function round() for _ = 1, N do world:emit('ping') end end",
    ),
    (
        "An empty system, called by the host",
        "for i = 1, N do world:system('idle ' .. i, function() end) end function round() end",
    ),
];

pub fn table(n: usize) -> Result<String, Box<dyn Error>> {
    let mut unguarded = Options::default();
    (unguarded.budget, unguarded.memory) = (None, None);
    let mut table = "| Nanoseconds | Guards on | Off | Cost |\n|---|--:|--:|--:|\n".to_owned();
    for (job, source) in JOBS {
        let both =
            vec![contender(&Options::default(), n, source)?, contender(&unguarded, n, source)?];
        let figures = harness::measure(both, n, false)?;
        let (on, off) = (figures[0].cost, figures[1].cost);
        let cost = 100.0 * (on / off - 1.0);
        writeln!(table, "| {job} | {} | {} | {cost:+.1}% |", three_digits(on), three_digits(off))?;
    }
    Ok(table)
}

/// A round is a call of `round` and a tick.
fn contender(options: &Options, n: usize, source: &str) -> undangle::Result<Contender> {
    let mut world = World::new();
    world.set_strict(true);
    let scripts = Scripts::with_options(&mut world, options)?;
    scripts.set_global(&world, "N", &n)?;
    scripts.run(&mut world, "job.lua", source)?;
    Ok(Contender::new("undangle", Role::Ours, move || {
        let (cost, ()) = timed(n, || {
            scripts.call::<()>(&mut world, "round", ()).and_then(|()| world.step(1.0)).unwrap();
        });
        Sample::new(cost, world.tick() as f64)
    }))
}
