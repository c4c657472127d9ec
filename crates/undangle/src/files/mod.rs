//! Reading and writing files as saves are read and written, for the other files of a game.

mod replace;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

pub use self::replace::replace;

/// Opens a plain file. It refuses a device or a pipe, which could be endless, or never open.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let error = undangle::files::open(folder.path()).unwrap_err();
/// assert_eq!(error.to_string(), "it is not a file");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn open(path: &Path) -> io::Result<File> {
    if fs::metadata(path)?.is_file() { File::open(path) } else { Err(not_a_file()) }
}

/// Reads a plain file whole. One of more than `most` bytes is refused unread, as
/// [too large](io::ErrorKind::FileTooLarge).
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let intro = folder.path().join("intro.txt");
/// std::fs::write(&intro, "Once")?;
/// assert_eq!(undangle::files::read(&intro, 1 << 20)?, b"Once");
/// assert!(undangle::files::read(&intro, 3).is_err());
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn read(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let file = open(path)?;
    let len = file.metadata()?.len();
    if len > most {
        let reason = format!("it is over the limit of {} MiB", most as f64 / f64::from(1 << 20));
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, reason));
    }
    let mut bytes = Vec::with_capacity(len as usize);
    file.take(len).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn not_a_file() -> io::Error {
    io::Error::other("it is not a file")
}
