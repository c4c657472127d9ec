//! What the commands that take a game's `PATH` have in common.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use undangle::{Result, Save, World};
use undangle_lua::{Options, Scripts};

use crate::arguments::RunArguments;

/// Returns the folder of a game that is named by its folder or by its script.
pub(crate) fn folder_of(game: &Path) -> &Path {
    let parent = game.parent().filter(|parent| !parent.as_os_str().is_empty());
    if game.is_dir() { game } else { parent.unwrap_or(Path::new(".")) }
}

/// Runs a game's top level as `undangle run` does. It is about to be given `save`, if there is one.
pub(crate) fn load(
    world: &mut World,
    arguments: &RunArguments,
    saves: Option<PathBuf>,
    save: Option<&Save>,
    print: impl Fn(&[u8]) + Send + 'static,
) -> Result<Scripts> {
    let mut options = Options::default();
    options.dt = arguments.dt;
    options.saves = saves;
    options.deterministic = arguments.deterministic;
    options.budget = Some(arguments.budget).filter(|budget| !budget.is_zero());
    options.memory = Some(arguments.memory.saturating_mul(1 << 20)).filter(|&bytes| bytes > 0);

    let scripts = Scripts::with_options(world, &options)?;
    scripts.set_print_handler(print);
    set_arg(&scripts, world, &arguments.path, &arguments.script_arguments)?;
    // A save that cannot be read fails its restore, which names the file.
    _ = save.map(|save| scripts.expect_save(save));
    scripts.load(world, &arguments.path).map(|()| scripts)
}

/// Fills `arg`. As for Lua's own interpreter, `arg[0]` is the script.
pub(crate) fn set_arg(
    scripts: &Scripts,
    world: &World,
    game: &Path,
    rest: &[String],
) -> Result<()> {
    let words = std::iter::once(game.to_string_lossy().into_owned()).chain(rest.iter().cloned());
    scripts.set_global(world, "arg", &words.enumerate().collect::<BTreeMap<_, _>>())
}
