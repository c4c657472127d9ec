//! `undangle types`.

use undangle::Result;
use undangle_lua::GameFolder;

use crate::arguments::TypesArguments;
use crate::game;

/// Writes a game's definitions for an editor, and returns what to tell the user.
pub(crate) fn types(TypesArguments { path, script_arguments }: &TypesArguments) -> Result<String> {
    let mut game = game::define(path, script_arguments)?;
    let written = game.scripts.write_definitions(&mut game.world, GameFolder::locate(path))?;
    Ok(format!("wrote {}", written.display()))
}
