//! The file of definitions on disk.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use undangle::{Error, ErrorKind, Result, files};

/// The start of the file. Every release must know the first line, by which it tells its own file
/// from a person's.
pub(super) const OPENING: &str = "\
---@meta _ written by undangle
-- Types for lua-language-server. `undangle types`, or the game's host, writes this file anew, so edits are lost.
-- luacheck: ignore
";

/// Writes the file, unless one that undangle has not written is there.
pub(crate) fn write(path: &Path, text: &str) -> Result<()> {
    let written = match own_file(path) {
        // Writing it again would set off whatever watches the folder.
        Ok(Some(earlier)) if earlier == text.as_bytes() => Ok(()),
        // One that was cut short might not be known for ours later.
        Ok(_) => files::replace(path, |file| file.write_all(text.as_bytes())),
        Err(error) => Err(error),
    };
    written.map_err(|error| {
        Error::new(ErrorKind::Io, error).context(format_args!("cannot write {}", path.display()))
    })
}

/// Reads the bytes that were written there earlier. It fails if anything else is there.
fn own_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let bytes = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(error),
        Ok(found) if found.is_file() => fs::read(path)?,
        Ok(_) => return Err(io::Error::other("it is not a plain file")),
    };
    let mark = OPENING.lines().next().unwrap_or_default();
    match crate::files::decode("", &bytes).is_ok_and(|text| text.starts_with(mark)) {
        true => Ok(Some(bytes)),
        false => Err(io::Error::other("undangle did not write the file that is there; move it")),
    }
}
