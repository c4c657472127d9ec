//! From a path to a [`Map`]: which reader a file gets.

use std::io;
use std::path::Path;

use undangle::Result;

use crate::errors::invalid;
use crate::files::{self, Files};
use crate::naming::Naming;
use crate::{Map, ldtk, paths, tmx};

impl Map {
    /// Reads an LDtk project (`.ldtk`) or a Tiled map (`.tmx`) from disk, with the level files,
    /// tilesets and templates that it names, wherever they lie. Images are never opened.
    ///
    /// # Errors
    ///
    /// If a file is missing or malformed, two objects share an id, or a [limit](crate#limits) is
    /// passed. The message names the file and the place. A [broken link](Self::broken_links) is
    /// not an error.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with_prefix(path, "")
    }

    /// Reads a map as [`open`](Self::open) does, with `prefix` in front of each level's name. Ids
    /// that are derived from that name differ too; LDtk's `iid`s stay as they are.
    pub fn open_with_prefix(path: impl AsRef<Path>, prefix: &str) -> Result<Self> {
        let path = path.as_ref();
        let text = path.to_str().ok_or_else(|| {
            invalid("the path is not Unicode").context(format!("cannot read {}", path.display()))
        })?;
        Self::read(text, prefix, &files::read_from_disk)
    }

    /// Reads a map as [`open_with_prefix`](Self::open_with_prefix) does, with every file coming
    /// from `loader`.
    ///
    /// The loader is given [normalised](crate::normalise_path) paths, with `/` between folders. To
    /// confine a map to a folder, refuse those that are absolute or begin with `..`.
    pub fn read(
        path: &str,
        prefix: &str,
        loader: &dyn Fn(&str) -> io::Result<Vec<u8>>,
    ) -> Result<Self> {
        let path = paths::normalise(path);
        let (name, extension) = paths::stem_and_extension(&path);
        let naming = Naming { map: name, prefix };
        let files = &mut Files::new(loader);
        let levels = match extension.to_ascii_lowercase().as_str() {
            "ldtk" => ldtk::read(&path, naming, files)?,
            "tmx" => vec![tmx::read(&path, naming, files)?],
            other => return Err(other_format(other).context(format_args!("cannot read {path}"))),
        };
        Self::new(name, levels).map_err(|error| error.context(&path))
    }
}

fn other_format(extension: &str) -> undangle::Error {
    let hint = match extension {
        "ldtkl" => "; open the project that this level belongs to",
        "tsx" | "tx" | "world" => "; open a map that belongs with this file",
        "tmj" => "; in Tiled, save it as .tmx",
        "json" => "; save it from its editor as one of these",
        _ => "",
    };
    invalid(format_args!("only LDtk projects (.ldtk) and Tiled maps (.tmx) are read{hint}"))
}
