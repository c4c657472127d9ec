//! Where scripts come from: a game folder, or a loader of the host's.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fs, io};

use undangle::{Error, ErrorKind, Result};

const MAIN: &str = "main.lua";

/// Reads a file by its path inside the game, with `/` between folders.
pub(crate) type Loader = dyn Fn(&str) -> io::Result<Vec<u8>> + Send;

/// A game on disk.
pub(crate) struct Folder {
    /// Canonical, so that a path can be tested for lying inside it.
    root: PathBuf,
}

impl Folder {
    /// For a script or a folder with `main.lua`: the game folder, the script's name and its bytes.
    pub(crate) fn open(path: &Path) -> Result<(Self, String, Vec<u8>)> {
        let script = if path.is_dir() { find_entry(path, MAIN) } else { path.to_owned() };
        let read = || {
            let bytes = read_file(&script)?;
            let folder = script.parent().filter(|parent| !parent.as_os_str().is_empty());
            Ok((folder.unwrap_or(Path::new(".")).canonicalize()?, bytes))
        };
        let (root, bytes) =
            read().map_err(|error| cannot_read(&script.to_string_lossy(), &error))?;
        let name = script.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok((Self { root }, name, bytes))
    }

    pub(crate) fn path_of(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Where the game's saves go, unless a link of that name would lead them out of the folder.
    pub(crate) fn saves(&self) -> Option<PathBuf> {
        let saves = self.path_of("saves");
        let stays_inside = || saves.canonicalize().is_ok_and(|real| real.starts_with(&self.root));
        (!saves.is_symlink() || stays_inside()).then_some(saves)
    }

    pub(crate) fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let file =
            path.split('/').fold(self.root.clone(), |folder, name| find_entry(&folder, name));
        let file = file.canonicalize()?;
        if !file.starts_with(&self.root) {
            return Err(io::Error::other("it leads out of the game folder"));
        }
        read_file(&file)
    }
}

/// A device or a pipe could be endless.
fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    match fs::metadata(path)?.is_file() {
        true => fs::read(path),
        false => Err(io::Error::other("it is not a file")),
    }
}

/// A game written where letter case does not matter still runs where it does.
fn find_entry(folder: &Path, name: &str) -> PathBuf {
    let exact = folder.join(name);
    if exact.exists() {
        return exact;
    }
    let wanted = name.to_lowercase();
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let alike =
        entries.filter(|entry| entry.file_name().to_string_lossy().to_lowercase() == wanted);
    alike.map(|entry| entry.path()).min().unwrap_or(exact)
}

pub(crate) fn cannot_read(path: &str, error: &io::Error) -> Error {
    Error::new(ErrorKind::Io, error).context(format_args!("cannot read {path}"))
}

/// The path and the bytes of the module that `require(name)` means.
pub(crate) fn find_module(loader: &Loader, name: &str) -> Result<(String, Vec<u8>)> {
    let parts: Vec<&str> = name.split(['.', '/']).collect();
    if parts.iter().any(|part| part.is_empty() || part.contains(['\\', ':', '\0'])) {
        let reason = format_args!("module {name:?} is not a name inside the game folder");
        return Err(Error::new(ErrorKind::Invalid, reason));
    }
    let stem = parts.join("/");
    let paths = [format!("{stem}.lua"), format!("{stem}/init.lua")];
    for path in &paths {
        match loader(path) {
            Ok(bytes) => return Ok((path.clone(), bytes)),
            Err(error) if is_absence(&error) => {}
            Err(error) => return Err(cannot_read(path, &error)),
        }
    }
    let hint = if name.ends_with(".lua") { "; leave out the .lua" } else { "" };
    let reason = format!("module {name:?} not found: there is no {}{hint}", paths.join(" and no "));
    Err(Error::new(ErrorKind::Io, reason))
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Source as an editor saved it, made fit for Lua, with its line numbers intact.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    let mut source = match bytes {
        [0xEF, 0xBB, 0xBF, utf8 @ ..] => Cow::Borrowed(utf8),
        [0xFF, 0xFE, utf16 @ ..] => Cow::Owned(from_utf16(utf16, u16::from_le_bytes)),
        [0xFE, 0xFF, utf16 @ ..] => Cow::Owned(from_utf16(utf16, u16::from_be_bytes)),
        _ => Cow::Borrowed(bytes),
    };
    if source.starts_with(b"#!") {
        source.to_mut()[..2].copy_from_slice(b"--");
    }
    source
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Vec<u8> {
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units).into_bytes()
}
