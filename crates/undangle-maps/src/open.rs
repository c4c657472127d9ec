//! From a path to a [`Map`]: which reader a file gets.

use std::path::Path;
use std::{env, io};

use serde::Deserialize;
use serde::de::IgnoredAny;
use undangle::Result;

use crate::errors::invalid;
use crate::files::{Files, Source};
use crate::folder::{Disk, Loader};
use crate::naming::Naming;
use crate::{Folder, Map, json, ldtk, paths, tiled};

/// The extensions of the files that are only read on behalf of a map.
const PARTS: &[&str] = &["ldtkl", "tsx", "tsj", "tx", "tj", tiled::PROJECT_EXTENSION];

enum Format {
    Ldtk,
    TiledMap,
    TiledWorld,
}

impl Map {
    /// Reads an LDtk project (`.ldtk`), a Tiled map (`.tmx`, `.tmj`) or a Tiled world (`.world`) from
    /// disk, with the files that it names, wherever they lie. Each may also end in `.json`. An image
    /// is opened only if its size is needed and the map does not give it.
    ///
    /// Saves know a Tiled map by this path, without the folder of the running program.
    ///
    /// ```
    /// # use undangle_maps::Map;
    /// # let file = r#"
    /// #     <map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
    /// #     </map>"#;
    /// # let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("cellar.tmx");
    /// # std::fs::write(&path, file)?;
    /// assert_eq!(Map::open(&path)?.levels()[0].name, "cellar");
    /// assert_eq!(Map::open_with_prefix(&path, "inn/")?.levels()[0].name, "inn/cellar");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a file is missing or malformed, two of LDtk's objects share an id, or a
    /// [limit](crate#limits) is passed. The message names the file and the place. A
    /// [broken link](Self::broken_links) is not an error.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with_prefix(path, "")
    }

    /// Reads a map as [`open`](Self::open) does, with `prefix` in front of each level's name. Ids
    /// that are derived from that name differ too; LDtk's `iid`s stay as they are.
    /// [`open`](Self::open) has an example.
    pub fn open_with_prefix(path: impl AsRef<Path>, prefix: &str) -> Result<Self> {
        let path = path.as_ref();
        let text = path.to_str().ok_or_else(|| {
            invalid("the path is not Unicode").context(format!("cannot read {}", path.display()))
        })?;
        let program = paths::normalise(&env::current_exe().unwrap_or_default().to_string_lossy());
        let root = paths::parent(&program).unwrap_or_default();
        read(text, Naming { prefix, root }, &Disk)
    }

    /// Reads a map as [`open_with_prefix`](Self::open_with_prefix) does, with every file coming
    /// from `folder`. [`Folder`] has an example.
    pub fn read_from(path: &str, prefix: &str, folder: &dyn Folder) -> Result<Self> {
        read(path, Naming { prefix, root: "" }, folder)
    }

    /// Reads a map as [`read_from`](Self::read_from) does, from a [`Folder`] that can only read. So
    /// no Tiled project is found, and a world with patterns is an error.
    ///
    /// ```
    /// # use undangle_maps::Map;
    /// let file = r#"
    ///     <map orientation="orthogonal" width="4" height="3" tilewidth="8" tileheight="8"/>"#;
    /// let map = Map::read("maps/cellar.tmx", "", &|_path| Ok(file.into()))?;
    /// assert_eq!((map.name(), map.levels().len(), map.position("cellar")), ("cellar", 1, Some(0)));
    /// assert_eq!(map.level("cellar").unwrap().width, 32.0);
    /// assert!(map.warnings().is_empty());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn read(
        path: &str,
        prefix: &str,
        loader: &dyn Fn(&str) -> io::Result<Vec<u8>>,
    ) -> Result<Self> {
        Self::read_from(path, prefix, &Loader(loader))
    }
}

/// Says by its extension whether a file may be a map, or one that a map reads, such as a tileset.
///
/// ```
/// assert!(undangle_maps::is_map_file("maps/cellar.tmx"));
/// assert!(!undangle_maps::is_map_file("main.lua"));
/// ```
pub fn is_map_file(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref().to_string_lossy();
    [&["ldtk", "world"], tiled::MAP_EXTENSIONS, PARTS]
        .iter()
        .any(|it| paths::has_extension(&path, it))
}

fn read(path: &str, naming: Naming, folder: &dyn Folder) -> Result<Map> {
    let path = paths::normalise(path);
    let format = Format::by_extension(&path)?;
    let mut files = Files::new(folder);
    let source = files.read(&path)?;
    let mut levels = match format.map_or_else(|| Format::of_json(&source), Ok)? {
        Format::Ldtk => ldtk::read(&source, naming, &mut files)?,
        Format::TiledMap => vec![tiled::read_map(&source, naming, &mut files)?],
        Format::TiledWorld => tiled::read_world(&source, naming, &mut files)?,
    };
    for level in &mut levels {
        naming.shorten(&path).clone_into(&mut level.identity.origin.map);
    }
    Map::new(&path, levels, files.warnings).map_err(|error| error.context(&path))
}

impl Format {
    /// Gives `None` for a `.json`, which can be any.
    fn by_extension(path: &str) -> Result<Option<Self>> {
        let hint = match paths::stem_and_extension(path).1.to_ascii_lowercase().as_str() {
            "json" => return Ok(None),
            "ldtk" => return Ok(Some(Self::Ldtk)),
            "world" => return Ok(Some(Self::TiledWorld)),
            it if tiled::MAP_EXTENSIONS.contains(&it) => return Ok(Some(Self::TiledMap)),
            it if PARTS.contains(&it) => "; open the map or the project that uses this file",
            _ => "",
        };
        let read = "only LDtk projects (.ldtk) and Tiled's maps (.tmx, .tmj) and worlds (.world)";
        Err(invalid(format_args!("cannot read {path}: {read} are read{hint}")))
    }

    fn of_json(source: &Source) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(expecting = "a map")]
        struct Keys {
            levels: Option<IgnoredAny>,
            worlds: Option<IgnoredAny>,
            maps: Option<IgnoredAny>,
            patterns: Option<IgnoredAny>,
        }

        let keys: Keys = json::parse(source)?;
        Ok(match (keys.levels.or(keys.worlds), keys.maps.or(keys.patterns)) {
            (Some(_), _) => Self::Ldtk,
            (None, Some(_)) => Self::TiledWorld,
            (None, None) => Self::TiledMap,
        })
    }
}
