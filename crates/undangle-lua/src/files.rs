//! Where scripts come from: a game folder, or a loader of the host's.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fs, io};

use undangle::{Error, ErrorKind, Result, files};

const MAIN: &str = "main.lua";
/// A file is read whole, so a larger one is refused unread.
const MAX_FILE_BYTES: u64 = 512 << 20;

/// Reads a file by its path inside the game, with `/` between folders.
pub(crate) type Loader = dyn Fn(&str) -> io::Result<Vec<u8>> + Send;

/// Lists the names of the files in a folder of the game. The path of the game's own is empty.
pub(crate) type Lister = dyn Fn(&str) -> io::Result<Vec<String>> + Send;

/// A game's folder, for a host that reads the files which scripts name. No path leads out of it.
///
/// ```
/// # use undangle_lua::GameFolder;
/// # let folder = tempfile::tempdir()?;
/// # std::fs::create_dir(folder.path().join("text"))?;
/// # std::fs::write(folder.path().join("text/intro.txt"), "Once upon a time")?;
/// let game = GameFolder::open(folder.path())?;
/// assert_eq!(game.read("Text/Intro.txt")?, b"Once upon a time");
/// assert!(game.read("../settings.toml").is_err());
/// assert!(game.saves().is_some_and(|saves| saves.ends_with("saves")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct GameFolder {
    /// Canonical, so that a path can be tested for lying inside it.
    root: PathBuf,
}

impl GameFolder {
    /// Opens a folder, or the one that a script is in. [`GameFolder`] has an example.
    pub fn open(game: impl AsRef<Path>) -> Result<Self> {
        let game = game.as_ref();
        let root = game.metadata().and_then(|_| Self::locate(game).canonicalize());
        Ok(Self { root: root.map_err(|error| cannot_read(&game.to_string_lossy(), &error))? })
    }

    /// Gives the path of a game's folder, for that of the folder or of a script in it.
    ///
    /// ```
    /// # use {std::path::Path, undangle_lua::GameFolder};
    /// assert_eq!(GameFolder::locate(Path::new("pong/main.lua")), "pong");
    /// ```
    pub fn locate(game: &Path) -> &Path {
        let parent = game.parent().filter(|parent| !parent.as_os_str().is_empty());
        if game.is_dir() { game } else { parent.unwrap_or(Path::new(".")) }
    }

    /// Opens a script, or a folder with `main.lua`. Gives the game folder, the script's name and its
    /// bytes.
    pub(crate) fn with_script(path: &Path) -> Result<(Self, String, Vec<u8>)> {
        let script = if path.is_dir() { find_entry(path, MAIN) } else { path.to_owned() };
        let bytes = files::read(&script, MAX_FILE_BYTES)
            .map_err(|error| cannot_read(&script.to_string_lossy(), &error))?;
        let name = script.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok((Self::open(&script)?, name, bytes))
    }

    pub(crate) fn path_of(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Gives the folder of the game's saves, unless a link of that name leads out of the game's.
    /// [`GameFolder`] has an example.
    pub fn saves(&self) -> Option<PathBuf> {
        let saves = self.path_of("saves");
        (!saves.is_symlink() || self.follow_links(&saves).is_ok()).then_some(saves)
    }

    /// Reads a file by its path inside the game, with `/` between folders, in any letter case.
    /// [`GameFolder`] has an example.
    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        ensure_inside(path)?;
        files::read(&self.find(path)?, MAX_FILE_BYTES)
    }

    /// Lists the files of a folder by its path inside the game.
    pub(crate) fn list(&self, path: &str) -> io::Result<Vec<String>> {
        let entries = fs::read_dir(self.find(path)?)?.flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|it| !it.is_dir()));
        Ok(files.filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }

    fn find(&self, path: &str) -> io::Result<PathBuf> {
        self.follow_links(
            &path.split('/').fold(self.root.clone(), |it, name| find_entry(&it, name)),
        )
    }

    /// Gives the real place of a file, and fails if that is not inside the game folder.
    fn follow_links(&self, path: &Path) -> io::Result<PathBuf> {
        let real = path.canonicalize()?;
        if real.starts_with(&self.root) { Ok(real) } else { Err(outside()) }
    }
}

/// Fails for a path that could lead a [`Loader`] out of the game, on any system.
///
/// Every path that a script or a map names must pass this, since a host's loader may trust it. Only
/// a [`GameFolder`] has links as well, and follows those itself.
pub(crate) fn ensure_inside(path: &str) -> io::Result<()> {
    let is_name = |part: &str| !matches!(part, "" | "..") && !part.contains(['\\', ':', '\0']);
    if path.split('/').all(is_name) { Ok(()) } else { Err(outside()) }
}

fn outside() -> io::Error {
    io::Error::other("it leads out of the game folder")
}

/// Finds a name in a folder, in another letter case if need be. So a game that was written where
/// letter case does not matter still runs where it does.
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

/// Finds the module that `require(name)` means, and gives its path and its bytes. `patterns` are
/// those of `package.path`.
pub(crate) fn find_module(
    loader: &Loader,
    name: &str,
    patterns: &str,
) -> Result<(String, Vec<u8>)> {
    let stem = name.replace('.', "/");
    if ensure_inside(&stem).is_err() {
        let reason = format_args!("module {name:?} is not a name inside the game folder");
        return Err(Error::new(ErrorKind::Invalid, reason));
    }

    let paths =
        patterns.split(';').map(|pattern| pattern.trim_start_matches("./").replace('?', &stem));
    let paths: Vec<String> = paths.filter(|path| ensure_inside(path).is_ok()).collect();
    for path in &paths {
        match loader(path) {
            Ok(bytes) => return Ok((path.clone(), bytes)),
            Err(error) if is_absence(&error) => {}
            Err(error) => return Err(cannot_read(path, &error)),
        }
    }
    let hint = if name.ends_with(".lua") { "; leave out the .lua" } else { "" };
    let missing =
        if paths.is_empty() { "path in package.path".to_owned() } else { paths.join(" and no ") };
    Err(Error::new(
        ErrorKind::UnknownName,
        format_args!("module {name:?} not found: there is no {missing}{hint}"),
    ))
}

/// Whether `require(name)` can mean the file with a path, under some `package.path`.
pub(crate) fn is_file_of_module(path: &str, name: &str) -> bool {
    let (path, stem) = (path.strip_suffix(".lua").unwrap_or(path), name.replace('.', "/"));
    let folders =
        [path, path.strip_suffix("/init").unwrap_or(path)].map(|it| it.strip_suffix(&stem));
    folders.into_iter().flatten().any(|folder| folder.is_empty() || folder.ends_with('/'))
}

/// Whether an error says only that there is no such file.
pub(crate) fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Turns the file `name`, as an editor saved it, into source for Lua with its line numbers intact.
pub(crate) fn decode<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    // A byte order mark overrides the encoding that is named here.
    let (mut text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        let reason =
            format_args!("{name}:{line}: the text is not UTF-8; save the file in that encoding");
        return Err(Error::new(ErrorKind::Script, reason));
    }
    if text.starts_with("#!") {
        text.to_mut().replace_range(..2, "--");
    }
    Ok(text)
}
