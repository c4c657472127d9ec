//! `undangle new`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use undangle::{Error, ErrorKind, Result};
use undangle_lua::Scripts;

use crate::game;

/// The files of a new game. In `starter/` no name begins with a dot, which packaging may leave out.
const STARTER: [(&str, &[u8]); 9] = [
    ("main.lua", include_bytes!("../starter/main.lua")),
    ("glade.tmx", include_bytes!("../starter/glade.tmx")),
    ("sprites.png", include_bytes!("../starter/sprites.png")),
    ("zap.wav", include_bytes!("../starter/zap.wav")),
    ("pop.wav", include_bytes!("../starter/pop.wav")),
    ("chime.wav", include_bytes!("../starter/chime.wav")),
    (".luarc.json", include_bytes!("../starter/luarc.json")),
    (".luacheckrc", include_bytes!("../starter/luacheckrc")),
    (".gitignore", include_bytes!("../starter/gitignore")),
];

/// Makes a small game in a folder, and returns what to tell the user.
pub(crate) fn new(folder: &Path) -> Result<String> {
    let mut created = Created::default();
    let made = make(folder, &mut created).inspect_err(|_| created.undo());
    made.map_err(|error| {
        error.context(format_args!("cannot make a game in {}", folder.display()))
    })?;
    Ok(format!("made a game in {}; in that folder, `undangle play .` plays it", folder.display()))
}

fn make(folder: &Path, created: &mut Created) -> Result<()> {
    let failed = |error| Error::new(ErrorKind::Io, error);
    ensure_free(folder).and_then(|()| created.fill(folder, &STARTER)).map_err(failed)?;
    let mut game = game::define(folder, &[])?;
    let definitions = game.scripts.definitions(&mut game.world)?;
    created.fill(folder, &[(Scripts::DEFINITIONS_FILE, definitions.as_bytes())]).map_err(failed)
}

/// Fails if the folder has any of the game's files.
///
/// Letter case does not count: a new `main.lua` would run in place of a `Main.lua`.
fn ensure_free(folder: &Path) -> io::Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    let mut taken = Vec::new();
    for entry in fs::read_dir(folder)? {
        let found = entry?.file_name();
        let mut names = STARTER.iter().map(|&(name, _)| name).chain([Scripts::DEFINITIONS_FILE]);
        if names.any(|name| found.eq_ignore_ascii_case(name)) {
            taken.push(found.to_string_lossy().into_owned());
        }
    }
    taken.sort();
    match taken.is_empty() {
        true => Ok(()),
        false => Err(io::Error::other(format!("that would overwrite {}", taken.join(", ")))),
    }
}

/// What has been made so far, so that a failure can take back that and nothing else.
#[derive(Default)]
struct Created {
    /// The outermost first.
    folders: Vec<PathBuf>,
    files: Vec<PathBuf>,
}

impl Created {
    fn fill(&mut self, folder: &Path, files: &[(&str, &[u8])]) -> io::Result<()> {
        let mut path = PathBuf::new();
        for step in folder.components() {
            path.push(step);
            if !path.exists() {
                fs::create_dir(&path)?;
                self.folders.push(path.clone());
            }
        }
        for (name, bytes) in files {
            let path = folder.join(name);
            let mut file = File::create_new(&path)?;
            self.files.push(path);
            file.write_all(bytes)?;
        }
        Ok(())
    }

    /// Removes what has been made. It ignores failures, since the one that led here is reported.
    fn undo(&self) {
        self.files.iter().for_each(|file| _ = fs::remove_file(file));
        self.folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
    }
}
