//! A folder of saves, for a load menu.

use std::path::PathBuf;
use std::time::SystemTime;
use std::{fs, io};

use undangle_storage::{Error, Result};

use super::Save;
use super::file::io_error;

/// A folder that keeps saves by name. A name is a plain file name, so that one which a player or a
/// script has chosen cannot lead out of the folder.
///
/// ```
/// # use undangle::{prelude::*, SaveFolder};
/// # let mut world = World::new();
/// # let folder = tempfile::tempdir()?;
/// let saves = SaveFolder::new(folder.path().join("saves"));
/// let hero = world.spawn(());
/// saves.write("before the boss", &world.save()?)?;
///
/// world.despawn(hero)?;
/// world.restore(&saves.read("before the boss")?)?;
/// assert!(world.is_alive(hero));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct SaveFolder(PathBuf);

/// One file of a [`SaveFolder`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SaveEntry {
    /// The name that it is read by.
    pub name: String,
    /// The file's length in bytes.
    pub size: u64,
    /// When it was written, where the system records that.
    pub modified: Option<SystemTime>,
}

impl SaveFolder {
    /// Names the folder at `path`, which is made when the first save is written.
    /// [`SaveFolder`] has an example.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Returns the path of the save called `name`. A name that some system would take for anything
    /// but a visible file of this folder is refused on all of them.
    ///
    /// ```
    /// # use undangle::SaveFolder;
    /// let saves = SaveFolder::new("saves");
    /// assert!(saves.path_of("slot 1")?.starts_with("saves"));
    /// assert!(saves.path_of("../settings").is_err());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn path_of(&self, name: &str) -> Result<PathBuf> {
        // Windows would drop such an ending, and so reach another save. Elsewhere there may be one.
        let is_new_alias =
            || name.ends_with(['.', ' ']) && (cfg!(windows) || !self.0.join(name).exists());
        match is_plain(name) && !is_new_alias() {
            true => Ok(self.0.join(name)),
            false => Err(Error::invalid(format_args!(
                "a save's name must be a plain file name, not {name:?}"
            ))),
        }
    }

    /// Writes a save under a name, as [`Save::write_file`] does. [`SaveFolder`] has an example.
    pub fn write(&self, name: &str, save: &Save) -> Result<()> {
        let path = self.path_of(name)?;
        fs::create_dir_all(&self.0).map_err(|error| self.cannot("make", error))?;
        save.write_file(path)
    }

    /// Reads the save called `name`, as [`Save::read_file`] does. [`SaveFolder`] has an example.
    pub fn read(&self, name: &str) -> Result<Save> {
        Save::read_file(self.path_of(name)?)
    }

    /// Deletes a save, and says whether it was there. [`list`](Self::list) has an example.
    pub fn delete(&self, name: &str) -> Result<bool> {
        match fs::remove_file(self.path_of(name)?) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            Err(error) => {
                Err(io_error(error).context(format_args!("cannot delete the save {name:?}")))
            }
        }
    }

    /// Returns the files that have a save's name, sorted by that. None of them is opened, so a
    /// damaged one is listed too, and says what is wrong when it is read.
    ///
    /// ```
    /// # use undangle::{prelude::*, SaveFolder};
    /// # let folder = tempfile::tempdir()?;
    /// # let (saves, save) = (SaveFolder::new(folder.path()), World::new().save()?);
    /// saves.write("quick", &save)?;
    /// saves.write("auto", &save)?;
    /// assert_eq!(Vec::from_iter(saves.list()?.into_iter().map(|it| it.name)), ["auto", "quick"]);
    ///
    /// assert!(saves.delete("quick")?);
    /// assert_eq!(saves.list()?.len(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn list(&self) -> Result<Vec<SaveEntry>> {
        let files = match fs::read_dir(&self.0) {
            Ok(files) => files,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            Err(error) => return Err(self.cannot("list", error)),
        };
        let describe = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok().filter(|name| is_plain(name))?;
            let metadata = fs::metadata(file.path()).ok().filter(fs::Metadata::is_file)?;
            Some(SaveEntry { name, size: metadata.len(), modified: metadata.modified().ok() })
        };
        let mut entries: Vec<SaveEntry> = files.flatten().filter_map(describe).collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn cannot(&self, verb: &str, error: io::Error) -> Error {
        io_error(error).context(format_args!("cannot {verb} the folder {}", self.0.display()))
    }
}

fn is_plain(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let is_windows_device = matches!(
        stem.as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | b"conin$"
            | b"conout$"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    );
    let has_separator = name.contains(|c: char| matches!(c, '/' | '\\' | ':') || c.is_control());
    !(stem.is_empty() || is_windows_device || has_separator)
}
