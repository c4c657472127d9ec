//! Setting a game up as the command line says.

use std::path::{Path, PathBuf};

use undangle::{Error, ErrorKind, Result, Save, World};
use undangle_lua::Options;
use undangle_player::{Game, Online, Recording};

use crate::arguments::RunArguments;
use crate::console::Console;

/// Gives the options of the scripts, with this folder for their saves.
pub(crate) fn options(arguments: &RunArguments, saves: Option<PathBuf>) -> Options {
    let mut options = Options::default();
    options.dt = arguments.dt;
    options.saves = saves;
    options.deterministic = arguments.deterministic;
    options.budget = Some(arguments.budget).filter(|budget| !budget.is_zero());
    options.memory = Some(arguments.memory.saturating_mul(1 << 20)).filter(|&bytes| bytes > 0);
    options
}

/// Runs the game's top level, and restores the save or the start of the recording that was asked for.
pub(crate) fn load(
    arguments: &RunArguments,
    online: Option<Online>,
    console: &Console,
) -> Result<Game> {
    let save = arguments.load.as_ref().map(Save::read_file).transpose()?;
    let recording = arguments.replay.as_ref().map(Recording::read_file).transpose()?;
    ensure_can_write(arguments.save.as_deref(), "a save", |it| Save::read_file(it).is_ok())?;
    ensure_can_write(arguments.record.as_deref(), "a recording", |it| {
        Recording::read_file(it).is_ok()
    })?;
    ensure_can_write(arguments.screenshot.as_deref(), "a PNG", |it| {
        it.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
    })?;

    let (world, options) =
        (new_world(arguments, console), options(arguments, arguments.saves.clone()));
    let mut game = match recording {
        Some(recording) => Game::replaying(world, &arguments.path, &options, recording)?,
        None => Game::new(world, &arguments.path, &options)?,
    };
    online.map(|online| game.go_online(online)).transpose()?;
    let console = console.clone();
    game.scripts.set_print_handler(move |line| console.print(line));
    game.load(&arguments.script_arguments, save.as_ref())?;
    if let Some(path) = arguments.load.as_ref().or(arguments.replay.as_ref()) {
        game.begin(save.as_ref()).map_err(|error| error.context(path.display()))?;
    }
    Ok(game)
}

/// Runs a game's top level for what it defines. It prints nothing, and touches none of its saves.
pub(crate) fn define(path: &Path, script_arguments: &[String]) -> Result<Game> {
    let saves = temporary_folder()?;
    let mut options = Options::default();
    options.saves = Some(saves.path().to_owned());
    let mut game = Game::new(World::new(), path, &options)?;
    game.scripts.set_print_handler(|_| {});
    game.load(script_arguments, None).map(|()| game)
}

/// Makes a folder that is deleted when it is dropped.
pub(crate) fn temporary_folder() -> Result<tempfile::TempDir> {
    let cannot = |error| Error::new(ErrorKind::Io, error).context("cannot make a temporary folder");
    tempfile::tempdir().map_err(cannot)
}

fn new_world(arguments: &RunArguments, console: &Console) -> World {
    let mut world = arguments.seed.map_or_else(World::new, World::with_seed);
    world.set_strict(arguments.strict);
    world.set_timing(true);
    if arguments.verify.is_some() {
        world.make_repeatable();
    }
    let (reporter, warner) = (console.clone(), console.clone());
    world.set_report_handler(move |error| reporter.error(error));
    world.set_warning_handler(move |warning| warner.warn(warning));
    world
}

/// Fails if a file could not be written to this path, or would replace one of another kind.
///
/// A long game should not find out at its end that it cannot be saved, and a slip of the hand
/// should not cost a script or a map.
fn ensure_can_write(path: Option<&Path>, kind: &str, is_of_kind: fn(&Path) -> bool) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let has_content = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let fault = match folder {
        _ if path.is_dir() => "it is a folder".to_owned(),
        _ if has_content && !is_of_kind(path) => {
            format!(
                "it exists and cannot be read as {kind}; delete it first, or choose another name"
            )
        }
        Some(folder) if !folder.is_dir() => "its folder does not exist".to_owned(),
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Io, fault).context(format_args!("cannot write {}", path.display())))
}
