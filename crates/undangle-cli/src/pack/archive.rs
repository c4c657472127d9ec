//! A game's files as one tar archive.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use undangle_lua::Scripts;
use walkdir::{DirEntry, WalkDir};

use super::{OUTPUT_FOLDER, executable, web};

/// An archive is made and unpacked in memory.
const MAX_BYTES: u64 = 2 << 30;

/// Returns the archive of a game's folder, and how many files it has.
pub(super) fn of_game(folder: &Path) -> io::Result<(Vec<u8>, u64)> {
    let (mut archive, mut files) = (tar::Builder::new(Vec::new()), 0);
    // It tells nothing of who has packed it, or when.
    archive.mode(tar::HeaderMode::Deterministic);
    archive.sparse(false);
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_for_players) {
        let entry = match entry {
            // The filter is not asked about a link that leads nowhere, such as Emacs's lock file.
            Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => continue,
            entry => entry?,
        };
        let name = entry.path().strip_prefix(folder).map_err(io::Error::other)?;
        let refuse = |why| Err(io::Error::other(format!("{} {why}", name.display())));
        if !fs::canonicalize(entry.path())?.starts_with(folder) {
            return refuse("leads out of the game folder");
        }
        if entry.file_type().is_file() {
            if archive.get_ref().len() as u64 + entry.metadata()?.len() > MAX_BYTES {
                return refuse("takes the game past the limit of 2 GiB");
            }
            archive.append_file(name, &mut File::open(entry.path())?)?;
            files += 1;
        }
    }
    Ok((archive.into_inner()?, files))
}

/// Leaves out what is hidden, such as `.git` and `.env`; the author's saves; and what was packed before.
fn is_for_players(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    let is_authors =
        ["saves", OUTPUT_FOLDER, Scripts::DEFINITIONS_FILE].iter().any(|it| name == *it);
    !(is_hidden(entry.path())
        || entry.depth() == 1 && is_authors
        || executable::is_packed(entry.path())
        || executable::is_saves_folder(entry.path())
        || web::is_packed(entry.path()))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
