//! `undangle types`.

use undangle::{Error, ErrorKind, Result, World};
use undangle_lua::{Options, Scripts};

use crate::arguments::TypesArguments;
use crate::game;

/// Writes a game's definitions for an editor, and returns what to tell the user.
///
/// It runs the game's top level, which is what defines its components.
pub(crate) fn types(arguments: &TypesArguments) -> Result<String> {
    let TypesArguments { path, script_arguments } = arguments;
    // A top level may write or delete saves, and those must not be the player's.
    let saves = tempfile::tempdir().map_err(|error| {
        Error::new(ErrorKind::Io, error).context("cannot make a temporary folder")
    })?;
    let (mut world, mut options) = (World::new(), Options::default());
    options.saves = Some(saves.path().to_owned());

    let scripts = Scripts::with_options(&mut world, &options)?;
    scripts.set_print_handler(|_| {});
    game::set_arg(&scripts, &world, path, script_arguments)?;
    scripts.load(&mut world, path)?;
    let written = scripts.write_definitions(&mut world, game::folder_of(path))?;
    Ok(format!("wrote {}", written.display()))
}
