//! `undangle new`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use undangle::{Error, ErrorKind, Result, World};
use undangle_lua::Scripts;

/// The files of a new game. In `starter/` no name begins with a dot, which packaging may leave out.
const STARTER: [(&str, &str); 5] = [
    ("main.lua", include_str!("../starter/main.lua")),
    ("components.lua", include_str!("../starter/components.lua")),
    (".luarc.json", include_str!("../starter/luarc.json")),
    (".luacheckrc", include_str!("../starter/luacheckrc")),
    (".gitignore", include_str!("../starter/gitignore")),
];

/// Makes a small game in a folder, and returns what to tell the user.
pub(crate) fn new(folder: &Path) -> Result<String> {
    let definitions = starter_definitions()?;
    let mut files = STARTER.to_vec();
    files.push((Scripts::DEFINITIONS_FILE, &definitions));

    let mut created = Created::default();
    if let Err(error) = ensure_free(folder, &files).and_then(|()| created.fill(folder, &files)) {
        created.undo();
        let attempt = format!("cannot make a game in {}", folder.display());
        return Err(Error::new(ErrorKind::Io, error).context(attempt));
    }
    Ok(format!("made a game in {}; in that folder, `undangle run .` plays it", folder.display()))
}

fn starter_definitions() -> Result<String> {
    let mut world = World::new();
    let scripts = Scripts::new(&mut world)?;
    scripts.load_with(&mut world, "main.lua", |path| {
        let (_, text) =
            STARTER.iter().find(|(name, _)| *name == path).ok_or(io::ErrorKind::NotFound)?;
        Ok(text.as_bytes().to_vec())
    })?;
    scripts.definitions(&mut world)
}

/// Fails if the folder has any of the files.
///
/// Letter case does not count: a new `main.lua` would run in place of a `Main.lua`.
fn ensure_free(folder: &Path, files: &[(&str, &str)]) -> io::Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    let mut taken = Vec::new();
    for entry in fs::read_dir(folder)? {
        let found = entry?.file_name();
        if files.iter().any(|(name, _)| found.eq_ignore_ascii_case(name)) {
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
    fn fill(&mut self, folder: &Path, files: &[(&str, &str)]) -> io::Result<()> {
        let mut path = PathBuf::new();
        for step in folder.components() {
            path.push(step);
            if !path.exists() {
                fs::create_dir(&path)?;
                self.folders.push(path.clone());
            }
        }
        for (name, text) in files {
            let path = folder.join(name);
            let mut file = File::create_new(&path)?;
            self.files.push(path);
            file.write_all(text.as_bytes())?;
        }
        Ok(())
    }

    /// Removes what has been made. It ignores failures, since the one that led here is reported.
    fn undo(self) {
        self.files.iter().for_each(|file| _ = fs::remove_file(file));
        self.folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
    }
}
