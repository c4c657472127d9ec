//! The twin of `--verify`: the same game once more, which prints nothing and has saves of its own.

use std::path::Path;

use tempfile::TempDir;
use undangle::{Result, SaveFolder, Verifier, World};
use undangle_player::Game;

use crate::arguments::RunArguments;
use crate::game;

/// Makes a verifier that starts a new twin of `game` every `period` ticks.
pub(crate) fn verifier(period: u64, game: &Game, arguments: &RunArguments) -> Verifier<'static> {
    let (games_saves, words) = (game.saves().ok().map(Path::to_owned), game.arguments().to_vec());
    let (path, mut options) = (arguments.path.clone(), game::options(arguments, None));
    let mut twins_saves = None;
    Verifier::new(period, move |save| {
        options.saves =
            Some(twins_saves.insert(copy_of(games_saves.as_deref())?).path().to_owned());
        let mut twin = Game::new(World::new(), &path, &options)?;
        twin.world.make_repeatable();
        twin.scripts.set_print_handler(|_| {});
        twin.load(&words, Some(save)).map(|()| twin.world)
    })
}

/// Copies the saves that can be read to a folder that is deleted when it is dropped.
fn copy_of(folder: Option<&Path>) -> Result<TempDir> {
    let copy = game::temporary_folder()?;
    let Some(from) = folder.map(SaveFolder::new) else { return Ok(copy) };
    let to = SaveFolder::new(copy.path());
    for entry in from.list()? {
        from.read(&entry.name).into_iter().try_for_each(|save| to.write(&entry.name, &save))?;
    }
    Ok(copy)
}
