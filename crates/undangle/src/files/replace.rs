//! Writing a file so that a failure leaves the earlier one whole.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use tempfile::TempPath;

use super::not_a_file;

/// A save is written under this name and some random letters, and then renamed. With its dot, one that
/// a crash leaves behind is not listed as a save.
const UNFINISHED: &str = ".saving-";
const RANDOM_LETTERS: usize = 6;

/// Has `write` fill a new file beside `path`, and then syncs and renames that. So a full disk or a
/// crash leaves an earlier file of that name whole.
///
/// ```
/// # use std::io::Write;
/// # let folder = tempfile::tempdir()?;
/// let settings = folder.path().join("settings.toml");
/// undangle::files::replace(&settings, |file| file.write_all(b"volume = 7"))?;
/// assert_eq!(std::fs::read(&settings)?, b"volume = 7");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let earlier = fs::metadata(path).ok();
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return Err(not_a_file());
    }
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut temporary = tempfile::Builder::new()
        .prefix(UNFINISHED)
        .rand_bytes(RANDOM_LETTERS)
        .make_in(folder, |path| File::create_new(path))?;
    if let Some(earlier) = earlier {
        // Some file systems have no permissions to keep.
        _ = temporary.as_file().set_permissions(earlier.permissions());
    }
    write(temporary.as_file_mut())?;
    sync(temporary.as_file())?;
    rename(temporary.into_temp_path(), path)?;
    // This makes the rename itself last. Not every system lets a folder be synced.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    remove_leftovers(folder);
    Ok(())
}

/// Waits until a file is on its disk.
fn sync(file: &File) -> io::Result<()> {
    let synced = file.sync_all();
    // That asks the drive to empty its own cache too, which a network share or a memory card may refuse.
    #[cfg(target_vendor = "apple")]
    let synced = synced.or_else(|_| Ok(rustix::fs::fsync(file)?));
    synced
}

/// Renames a file over another. Windows refuses while either is open, as it often is for a moment in a
/// virus scanner, so there this keeps trying for two seconds.
fn rename(mut file: TempPath, path: &Path) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    let is_in_use = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied
            || error.raw_os_error() == Some(SHARING_VIOLATION)
    };
    let mut waits = (0..11).map(|attempt| Duration::from_millis(1 << attempt));
    loop {
        let Err(failure) = file.persist(path) else { return Ok(()) };
        match waits.next().filter(|_| cfg!(windows) && is_in_use(&failure.error)) {
            Some(wait) => std::thread::sleep(wait),
            None => return Err(failure.error),
        }
        file = failure.path;
    }
}

/// Removes the files of saves that a crash has cut short. One that has been written to lately may be
/// another program's save in progress, and stays. Any failure only leaves a file for the next time.
fn remove_leftovers(folder: &Path) {
    const LATELY: Duration = Duration::from_secs(60);
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_old = || file.metadata().ok()?.modified().ok()?.elapsed().ok().map(|it| it > LATELY);
        let suffix =
            file.file_name().to_str().and_then(|it| it.strip_prefix(UNFINISHED).map(str::len));
        if suffix == Some(RANDOM_LETTERS) && is_old() == Some(true) {
            _ = fs::remove_file(file.path());
        }
    }
}
