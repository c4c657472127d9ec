//! `undangle run`.

use std::process::ExitCode;
use std::time::Instant;

use undangle::{NewGame, Result, Scope, World};
use undangle_lua::{Options, Scripts};

use crate::arguments::RunArguments;
use crate::console::Console;
use crate::summary::Summary;

pub(crate) fn run(arguments: &RunArguments) -> ExitCode {
    let mut console = Console::open();
    let mut world = World::with_seed(arguments.seed);
    world.set_strict(arguments.strict);
    world.set_timing(true);
    let reporter = console.clone();
    world.on_report(move |error| reporter.error(error));

    let started = Instant::now();
    let scripts = match start(&mut world, arguments, &console) {
        Ok(scripts) => scripts,
        Err(error) => {
            console.error(error);
            return ExitCode::FAILURE;
        }
    };
    let played = play(&mut world, &scripts, arguments, &mut console);
    console.end_progress();
    // In strict mode the failure that ended the game has been reported already.
    let stopped_by_report = arguments.strict && !world.reports().is_empty();
    if let Some(error) = played.as_ref().err().filter(|_| !stopped_by_report) {
        console.error(error);
    }
    console.say(Summary { world: &world, elapsed: started.elapsed() });

    let failed = played.is_err() || !world.reports().is_empty() || console.output_failed();
    match scripts.exit_code() {
        Some(code) if code != 0 => ExitCode::from(code),
        _ if failed => ExitCode::FAILURE,
        _ => ExitCode::SUCCESS,
    }
}

/// Runs the game's top level.
fn start(world: &mut World, arguments: &RunArguments, console: &Console) -> Result<Scripts> {
    let mut options = Options::default();
    options.dt = arguments.dt;
    options.budget = Some(arguments.budget).filter(|budget| !budget.is_zero());
    options.memory = Some(arguments.memory.saturating_mul(1 << 20)).filter(|&bytes| bytes > 0);
    let scripts = Scripts::with_options(world, &options)?;

    let console = console.clone();
    scripts.on_print(move |line| console.print(line));
    // As for Lua's own interpreter, `arg[0]` is the script.
    let words = std::iter::once(arguments.path.to_string_lossy().into_owned())
        .chain(arguments.script_arguments.iter().cloned());
    let numbered: std::collections::BTreeMap<usize, String> = words.enumerate().collect();
    scripts.set_global(world, "arg", &numbered)?;

    scripts.load(world, &arguments.path)?;
    Ok(scripts)
}

fn play(
    world: &mut World,
    scripts: &Scripts,
    arguments: &RunArguments,
    console: &mut Console,
) -> Result<()> {
    world.emit(Scope::World, NewGame)?;
    for _ in 0..arguments.ticks.unwrap_or(u64::MAX) {
        if scripts.exit_code().is_some() || world.is_idle() || console.is_interrupted() {
            break;
        }
        world.step(arguments.dt)?;
        console.show_progress(world, arguments.ticks);
    }
    Ok(())
}
