//! `undangle pack`.

mod archive;
mod executable;
mod web;

use std::fs;
use std::path::Path;

use undangle::{Error, ErrorKind, Result};

pub(crate) use executable::PackedGame;

use crate::arguments::PackArguments;
use crate::game;
use crate::text::counted;

/// Where results go unless another place is named.
const OUTPUT_FOLDER: &str = "dist";

/// Packs a game for this platform or for the browser, and returns what to tell the user.
pub(crate) fn pack(PackArguments { path, output, web }: &PackArguments) -> Result<String> {
    let cannot = |error| {
        Error::new(ErrorKind::Io, error).context(format_args!("cannot pack {}", path.display()))
    };
    if path.is_file() {
        return Err(cannot(std::io::Error::other(
            "name a folder with main.lua, since all of it is packed",
        )));
    }
    // A game that cannot start is better found here than by a friend.
    game::define(path, &[])?;
    let write = || {
        let folder = path.canonicalize()?;
        let mut name = folder.file_name().unwrap_or("game".as_ref()).to_owned();
        name.push(if *web { "-web" } else { std::env::consts::EXE_SUFFIX });
        let output = output.clone().unwrap_or_else(|| Path::new(OUTPUT_FOLDER).join(name));
        let (archive, files) = archive::of_game(&folder)?;
        output.parent().map_or(Ok(()), fs::create_dir_all)?;
        if *web { web::write(&output, &archive) } else { executable::write(&output, &archive) }?;
        Ok(format!("packed {} into {}", counted(files, "file", "files"), output.display()))
    };
    write().map_err(cannot)
}
