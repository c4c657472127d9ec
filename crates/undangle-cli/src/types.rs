//! `undangle types`.

use undangle::Result;

use crate::arguments::TypesArguments;
use crate::game;

/// Writes a game's definitions for an editor, and returns what to tell the user.
pub(crate) fn types(TypesArguments { path, script_arguments }: &TypesArguments) -> Result<String> {
    let mut game = game::define(path, script_arguments)?;
    let written = game.scripts.write_definitions(&mut game.world, game::folder_of(path))?;
    Ok(format!("wrote {}", written.display()))
}
