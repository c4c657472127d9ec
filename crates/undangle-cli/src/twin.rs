//! The twin of `undangle run --verify`: the same game once more, which prints nothing and has saves
//! of its own.

use std::path::Path;

use tempfile::TempDir;
use undangle::{Error, ErrorKind, Result, SaveFolder, Verifier, World};

use crate::arguments::RunArguments;
use crate::game;

/// Makes a verifier that starts a new twin every `period` ticks.
pub(crate) fn verifier(period: u64, arguments: &RunArguments) -> Verifier<'_> {
    let games_saves =
        arguments.saves.clone().unwrap_or_else(|| game::folder_of(&arguments.path).join("saves"));
    let mut twins_saves = None;
    Verifier::new(period, move |save| {
        let folder = twins_saves.insert(copy_of(&games_saves)?).path().to_owned();
        let mut twin = World::new();
        twin.make_repeatable();
        game::load(&mut twin, arguments, Some(folder), Some(save), |_| {}).map(|_| twin)
    })
}

/// Copies the saves that can be read to a folder that is deleted when it is dropped.
fn copy_of(folder: &Path) -> Result<TempDir> {
    let copy = TempDir::new().map_err(|error| {
        Error::new(ErrorKind::Io, error).context("cannot make a folder for the twin's saves")
    })?;
    let (from, to) = (SaveFolder::new(folder), SaveFolder::new(copy.path()));
    for entry in from.list()? {
        from.read(&entry.name).into_iter().try_for_each(|save| to.write(&entry.name, &save))?;
    }
    Ok(copy)
}
