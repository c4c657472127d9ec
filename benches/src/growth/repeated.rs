//! Things that a game does N times, at N and at ten times that. One that looked at all the earlier ones
//! would cost ten times as much there.

use std::error::Error;
use std::fmt::Write;

use undangle::World;
use undangle_lua::{Options, Scripts};

use crate::harness::timed;
use crate::heap;
use crate::output::{short_count, three_digits};

const SETUP: &str = "
    world:component('Unit', { hp = 1 })
    units, all = {}, world:query('Unit')
    function populate() for i = 1, N do units[i] = world:spawn { Unit = {} } end end";

/// Each case's name, what comes before it, and what is measured.
const CASES: [(&str, &str, &str); 9] = [
    ("Leave a loop at once", "populate()", "for _ = 1, N do for _ in all:each() do break end end"),
    (
        "Despawn the first that a predicate passes",
        "populate()",
        "local healthy = all:where(function(_, unit) return unit.hp > 0 end)
         for _ = 1, N do healthy:first():despawn() end",
    ),
    (
        "Spawn, and start a task that waits inside a loop",
        "populate()",
        "for _ = 1, N do
           world:spawn { Unit = {} }:task(function() for _ in all:each() do world:wait(1) end end)
         end",
    ),
    (
        "Spawn under a new chosen id, and restore",
        "",
        "for i = 1, N do world:spawn { uid = 'u' .. i } restore() end",
    ),
    (
        "Read the level of each link of a chain",
        "units[0] = world:spawn { level = 'deep' }
         for i = 1, N do units[i] = world:spawn { parent = units[i - 1] } end",
        "for i = N, 1, -1 do assert(units[i].level) end",
    ),
    (
        "Attach a pair below the last",
        "",
        "local last = world:spawn {}
         for _ = 1, N do
           local upper = world:spawn {}
           upper.parent, last = last, world:spawn { parent = upper }
         end",
    ),
    (
        "Add a system after the last",
        "world:system('0', function() end)",
        "for i = 1, N do world:system(tostring(i), function() end, { after = tostring(i - 1) }) end",
    ),
    (
        "Release one of N held entities, and collect cycles",
        "populate() for i = 1, N do world:hold(units[i]) end world:collect()",
        "for i = 1, N do world:release(units[i]) world:collect() end",
    ),
    (
        "Fill a new level, empty it and unload it",
        "",
        "for i = 1, N do world:spawn { level = 'chunk ' .. i }:despawn() world:unload_level('chunk ' .. i) end",
    ),
];

/// The nanoseconds of each repetition, and the bytes that it leaves in use.
fn measure(n: usize, before: &str, case: &str) -> undangle::Result<(f64, f64)> {
    let (mut world, mut options) = (World::new(), Options::default());
    options.budget = None;
    let scripts = Scripts::with_options(&mut world, &options)?;
    let empty = world.save()?;
    scripts
        .add_function("restore", move |world: &mut World, ()| world.restore(&empty).map(drop))?;
    scripts.set_global(&world, "N", &n)?;
    scripts.run(&mut world, "setup.lua", format!("{SETUP} {before} collectgarbage()"))?;
    let source = format!("{case} collectgarbage()");
    let ((cost, outcome), bytes) =
        heap::held_by(|| timed(n, || scripts.run(&mut world, "case.lua", source)));
    outcome.map(|()| (cost, bytes as f64 / n as f64))
}

pub fn table(n: usize) -> Result<String, Box<dyn Error>> {
    let (few, many) = (short_count(n), short_count(10 * n));
    let mut table = format!(
        "| For each time | ns at {few} | ns at {many} | Bytes at {few} | Bytes at {many} |\n"
    );
    table += "|---|--:|--:|--:|--:|\n";
    for (name, before, case) in CASES {
        let (few, many) = (measure(n, before, case)?, measure(10 * n, before, case)?);
        let cells = [few.0, many.0, few.1, many.1].map(three_digits);
        writeln!(table, "| {name} | {} |", cells.join(" | "))?;
    }
    Ok(table)
}
