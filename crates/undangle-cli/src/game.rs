//! What the commands that take a game's `PATH` have in common.

use std::collections::BTreeMap;
use std::path::Path;

use undangle::{Result, World};
use undangle_lua::Scripts;

/// Returns the folder of a game that is named by its folder or by its script.
pub(crate) fn folder_of(game: &Path) -> &Path {
    let parent = game.parent().filter(|parent| !parent.as_os_str().is_empty());
    if game.is_dir() { game } else { parent.unwrap_or(Path::new(".")) }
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
