//! `undangle run`.

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use undangle::{Error, ErrorKind, NewGame, Result, Save, Scope, Verifier, World};
use undangle_inspector::Inspector;
use undangle_lua::{Scripts, Watcher};

use crate::arguments::RunArguments;
use crate::console::Console;
use crate::pacer::Pacer;
use crate::summary::Summary;
use crate::{game, twin};

/// Plays a game to its end, and returns the exit code.
pub(crate) fn run(arguments: &RunArguments) -> ExitCode {
    let mut console = Console::open();
    let mut world = arguments.seed.map_or_else(World::new, World::with_seed);
    world.set_strict(arguments.strict);
    world.set_timing(true);
    if arguments.verify.is_some() {
        world.make_repeatable();
    }
    let reporter = console.clone();
    world.set_report_handler(move |error| reporter.error(error));

    let reporter = console.clone();
    world.set_warning_handler(move |warning| reporter.warn(warning));

    let started = Instant::now();
    let (scripts, watch) = match start(&mut world, arguments, &console) {
        Ok(started) => started,
        Err(error) => {
            console.error(error);
            return ExitCode::FAILURE;
        }
    };
    let mut inspector = match arguments.inspect.map(Inspector::listen).transpose() {
        Ok(inspector) => inspector,
        Err(error) => {
            console.error(error);
            return ExitCode::FAILURE;
        }
    };
    if let Some(inspector) = &inspector {
        console.eprint_line(format_args!("inspector: {}", inspector.address()));
    }
    let played = play(&mut world, &scripts, watch, inspector.as_mut(), arguments, &mut console);
    // A game that an error has stopped in mid-tick is not worth an earlier save.
    let played =
        played.and_then(|()| arguments.save.as_deref().map_or(Ok(()), |it| save(&mut world, it)));
    console.end_progress();
    // In strict mode the failure that ended the game has been reported already.
    let stopped_by_report = arguments.strict && !world.reports().is_empty();
    if let Some(error) = played.as_ref().err().filter(|_| !stopped_by_report) {
        show_error(error, &world, &console, inspector.as_mut());
    }
    console.eprint_line(Summary { world: &world, elapsed: started.elapsed() });
    if let Some(inspector) = inspector {
        inspector.close(&mut world);
    }

    let failed = played.is_err() || !world.reports().is_empty() || console.output_failed();
    match scripts.exit_code() {
        Some(code) if code != 0 => ExitCode::from(code),
        _ if failed => ExitCode::FAILURE,
        _ => ExitCode::SUCCESS,
    }
}

/// Runs the game's top level, and restores the save that was asked for.
fn start(
    world: &mut World,
    arguments: &RunArguments,
    console: &Console,
) -> Result<(Scripts, Option<Watcher>)> {
    let save = arguments
        .load
        .as_ref()
        .map(|path| Save::read_file(path).map(|save| (path, save)))
        .transpose()?;
    arguments.save.as_deref().map_or(Ok(()), ensure_can_save)?;
    // It begins before the scripts are read, so that no change is missed.
    let watch = (arguments.watch && arguments.path.exists())
        .then(|| Watcher::new(&arguments.path))
        .transpose()?;

    let console = console.clone();
    let print = move |line: &[u8]| console.print(line);
    let scripts = game::load(
        world,
        arguments,
        arguments.saves.clone(),
        save.as_ref().map(|(_, save)| save),
        print,
    )?;
    if let Some((path, save)) = save {
        let report = world.restore(&save).map_err(|error| error.context(path.display()))?;
        report.warnings().for_each(|warning| world.warn(warning));
    }
    Ok((scripts, watch))
}

/// Fails if a save could not be written to this path, or would replace another kind of file.
///
/// A long game should not find out at its end that it cannot be saved, and a slip of the hand
/// should not cost a script or a map.
fn ensure_can_save(save: &Path) -> Result<()> {
    let has_content = save.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    let folder = save.parent().filter(|folder| !folder.as_os_str().is_empty());
    let fault = match folder {
        _ if save.is_dir() => "it is a folder",
        _ if has_content && Save::read_file(save).is_err() => {
            "it exists and cannot be read as a save; delete it first, or choose another name"
        }
        Some(folder) if !folder.is_dir() => "its folder does not exist",
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Io, fault).context(format_args!("cannot write {}", save.display())))
}

fn save(world: &mut World, path: &Path) -> Result<()> {
    let save = world.save()?;
    save.warnings().for_each(|warning| world.warn(warning));
    save.write_file(path)
}

/// Prints an error that the world has not reported, and lists it on the inspector's page.
fn show_error(error: &Error, world: &World, console: &Console, inspector: Option<&mut Inspector>) {
    console.error(error);
    if let Some(inspector) = inspector {
        inspector.show_error(world, error);
    }
}

/// Starts a new game unless one was loaded or the top level has restored one, and ticks until something stops it.
fn play(
    world: &mut World,
    scripts: &Scripts,
    mut watch: Option<Watcher>,
    mut inspector: Option<&mut Inspector>,
    arguments: &RunArguments,
    console: &mut Console,
) -> Result<()> {
    if arguments.load.is_none() && !scripts.has_restored() {
        world.emit(Scope::World, NewGame)?;
    } else if let Some(report) = world.reports().first().filter(|_| arguments.strict) {
        return Err(report.error.clone());
    }
    let mut pacer = (watch.is_some() || inspector.is_some()).then(|| Pacer::new(arguments.dt));
    let (mut ticks, mut verifier) =
        (0, arguments.verify.map(|period| twin::verifier(period, arguments)));
    while arguments.ticks.is_none_or(|limit| ticks < limit) {
        if scripts.exit_code().is_some() || console.is_interrupted() {
            break;
        }
        // A reload can give an idle game work again, and its world is still worth inspecting.
        if world.is_idle() && pacer.is_none() {
            break;
        }
        if watch.as_mut().is_some_and(Watcher::take_change) {
            verifier.iter_mut().for_each(Verifier::renew);
            match scripts.reload(world) {
                Ok(()) => console.eprint_line("reloaded"),
                Err(error) => show_error(&error, world, console, inspector.as_deref_mut()),
            }
        } else if inspector.as_mut().is_some_and(|inspector| !inspector.serve(world)) {
            Pacer::sleep();
        } else if pacer.as_mut().is_none_or(Pacer::is_tick_due) {
            match &mut verifier {
                Some(verifier) => verifier.step(world, |world| world.step(arguments.dt))?,
                None => world.step(arguments.dt)?,
            }
            ticks += 1;
            console.show_progress(world, ticks, arguments.ticks);
        }
    }
    Ok(())
}
