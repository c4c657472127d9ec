//! Reading a map from the game's files, and noticing that those have changed.

use std::cell::RefCell;
use std::io;

use undangle::Result;
use undangle_maps::{Folder, Map};

use crate::state::Game;
use crate::{files, hash};

/// All that a map has asked of the game's files, each with a hash of the answer unless that was an
/// error.
#[derive(Default)]
pub(super) struct Inputs(Vec<(Request, Option<u64>)>);

enum Request {
    File(String),
    Listing(String),
}

impl Inputs {
    /// Hashes the content of the files.
    pub(super) fn content(&self) -> u64 {
        let files = self.0.iter().filter(|(request, _)| matches!(request, Request::File(_)));
        files.filter_map(|&(_, answer)| answer).fold(0, hash::of_number)
    }

    /// Whether a map would now be given anything else. It is quicker than reading that again.
    pub(super) fn have_changed(&self, game: &Game) -> bool {
        let folder = GameFolder { game, inputs: RefCell::default() };
        self.0.iter().any(|(request, answer)| {
            match request {
                Request::File(path) => {
                    let _ = folder.read(path, u64::MAX);
                }
                Request::Listing(path) => {
                    let _ = folder.list(path);
                }
            }
            folder.inputs.borrow_mut().0.pop().is_none_or(|(_, now)| now != *answer)
        })
    }
}

/// Reads a map, none of whose files may lie outside the game.
pub(super) fn read(game: &Game, path: &str, prefix: &str) -> Result<(Map, Inputs)> {
    let folder = GameFolder { game, inputs: RefCell::default() };
    Map::read_from(path, prefix, &folder).map(|map| (map, folder.inputs.into_inner()))
}

struct GameFolder<'g> {
    game: &'g Game,
    inputs: RefCell<Inputs>,
}

impl Folder for GameFolder<'_> {
    fn read(&self, path: &str, _: u64) -> io::Result<Vec<u8>> {
        let bytes = files::ensure_inside(path).and_then(|()| (self.game.loader)(path));
        let answer = bytes.as_ref().ok().map(|bytes| hash::of_bytes(0, bytes));
        self.inputs.borrow_mut().0.push((Request::File(path.to_owned()), answer));
        bytes
    }

    fn list(&self, path: &str) -> io::Result<Vec<String>> {
        let inside = if path.is_empty() { Ok(()) } else { files::ensure_inside(path) };
        let mut names = inside.and_then(|()| (self.game.lister)(path));
        if let Ok(names) = &mut names {
            names.retain(|name| undangle_maps::is_map_file(name));
            names.sort_unstable();
        }
        let answer = names.as_ref().ok().map(|names| hash::of_bytes(0, names.join("/").as_bytes()));
        self.inputs.borrow_mut().0.push((Request::Listing(path.to_owned()), answer));
        names
    }
}
