//! Where a map's files come from.

use std::{fs, io};

/// The files that [`Map::read_from`](crate::Map::read_from) reads, such as those of an archive.
///
/// It is given [normalised](crate::normalise_path) paths, with `/` between folders. To confine a
/// map to it, refuse those that are absolute or begin with `..`.
///
/// ```
/// # use undangle_maps::{Folder, Map};
/// # use std::{collections::BTreeMap, io};
/// # let file = r#"
/// #     <map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
/// #     </map>"#;
/// struct Archive(BTreeMap<&'static str, &'static str>);
///
/// impl Folder for Archive {
///     fn read(&self, path: &str, _most: u64) -> io::Result<Vec<u8>> {
///         self.0.get(path).map(|&text| text.into()).ok_or(io::ErrorKind::NotFound.into())
///     }
///
///     fn list(&self, _folder: &str) -> io::Result<Vec<String>> {
///         Ok(self.0.keys().map(|&name| name.into()).collect()) // It has only one.
///     }
/// }
///
/// let archive = Archive([("cellar.tmx", file)].into());
/// assert_eq!(Map::read_from("cellar.tmx", "", &archive)?.name(), "cellar");
/// # Ok::<(), undangle::Error>(())
/// ```
pub trait Folder {
    /// Reads a file. One of more than `most` bytes is of no use, so it may be left unread, with the
    /// error [`FileTooLarge`](io::ErrorKind::FileTooLarge).
    fn read(&self, path: &str, most: u64) -> io::Result<Vec<u8>>;

    /// Lists the names of the files in a folder, in any order. The path of the top one is empty.
    /// This is how a Tiled project is found, and the maps that a world's patterns stand for.
    fn list(&self, path: &str) -> io::Result<Vec<String>>;
}

/// The file system.
pub(crate) struct Disk;

impl Folder for Disk {
    fn read(&self, path: &str, most: u64) -> io::Result<Vec<u8>> {
        undangle::files::read(path.as_ref(), most)
    }

    fn list(&self, path: &str) -> io::Result<Vec<String>> {
        let entries = fs::read_dir(if path.is_empty() { "." } else { path })?.flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|it| !it.is_dir()));
        Ok(files.filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }
}

/// A function that reads files, and cannot list them.
pub(crate) struct Loader<'a>(pub(crate) &'a dyn Fn(&str) -> io::Result<Vec<u8>>);

impl Folder for Loader<'_> {
    fn read(&self, path: &str, _: u64) -> io::Result<Vec<u8>> {
        (self.0)(path)
    }

    fn list(&self, _: &str) -> io::Result<Vec<String>> {
        Err(io::Error::other("a loader cannot list files; use Map::read_from"))
    }
}
