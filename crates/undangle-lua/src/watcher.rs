//! Noticing that a script or a map has been saved.

use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};
use std::{fmt, fs};

use notify::event::ModifyKind;
use notify::{Config, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use undangle::{Error, ErrorKind, Result};

use crate::files::GameFolder;

/// How long the folder must be still before a change counts, since an editor saves in several steps.
const SETTLING: Duration = Duration::from_millis(100);

/// Tells a game loop when to [reload](crate::Scripts::reload). It needs the feature `watch`.
///
/// It relies on the system's notices. Those may never come for a network drive, or under WSL for a
/// Windows drive, and they end if the game's folder itself is replaced.
///
/// ```
/// # use undangle::prelude::*;
/// # use undangle_lua::{Scripts, Watcher};
/// # let mut world = World::new();
/// # let scripts = Scripts::new(&mut world)?;
/// # let folder = tempfile::tempdir()?;
/// # let game = folder.path();
/// # std::fs::write(game.join("main.lua"), "speed = 1")?;
/// let mut watcher = Watcher::new(game)?;
/// scripts.load(&mut world, game)?;
///
/// std::fs::write(game.join("main.lua"), "speed = 2")?; // As an editor does.
/// while scripts.global::<u32>(&world, "speed")? == 1 {
///     if watcher.take_change() && let Err(error) = scripts.reload(&mut world) {
///         eprintln!("{error}"); // The old code goes on.
///     }
///     world.step(1.0 / 60.0)?;
/// #     std::thread::sleep(std::time::Duration::from_millis(10));
/// #     assert!(world.tick() < 3000, "no notice has come");
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Watcher {
    _watcher: RecommendedWatcher,
    changes: Receiver<Instant>,
    last_change: Option<Instant>,
}

impl Watcher {
    /// Watches every script and map in a game's folder. `game` is the path that
    /// [`load`](crate::Scripts::load) is given; call this first, so that no change is missed.
    /// [`Watcher`] has an example.
    pub fn new(game: impl AsRef<Path>) -> Result<Self> {
        Self::with_assets(game, |_| false)
    }

    /// Watches what [`new`](Self::new) does, and also the files for which `is_asset` is true.
    ///
    /// ```
    /// # use undangle_lua::Watcher;
    /// # let folder = tempfile::tempdir()?;
    /// # let game = folder.path();
    /// let mut watcher = Watcher::with_assets(game, |path| path.extension() == Some("png".as_ref()))?;
    /// std::fs::write(game.join("orc.png"), b"a new sprite")?;
    /// # let start = std::time::Instant::now();
    /// while !watcher.take_change() {
    ///     std::thread::sleep(std::time::Duration::from_millis(10));
    /// #     assert!(start.elapsed().as_secs() < 30, "no notice has come");
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_assets(game: impl AsRef<Path>, is_asset: fn(&Path) -> bool) -> Result<Self> {
        let game = game.as_ref();
        let folder = GameFolder::locate(game);
        let main = game.file_name().filter(|_| !game.is_dir()).map(ToOwned::to_owned);
        let is_main = move |path: &Path| main.is_some() && path.file_name() == main.as_deref();

        let (sender, changes) = channel();
        let handle = move |event: notify::Result<notify::Event>| {
            // A reload reads the scripts, which must not set off the next.
            let Some(event) = event.ok().filter(|it| !matches!(it.kind, EventKind::Access(_)))
            else {
                return;
            };
            // Nothing is said of the files in a folder that is moved into place.
            let is_move = matches!(event.kind, EventKind::Modify(ModifyKind::Name(_)));
            let is_watched = |path: &Path| !is_hidden(path) && (is_source(path) || is_asset(path));
            let matters = |path: &Path| {
                is_watched(path) || is_main(path) || is_move && has_any(path, &is_watched)
            };
            if event.need_rescan() || event.paths.iter().any(|path| matters(path)) {
                _ = sender.send(Instant::now());
            }
        };
        let cannot = |error: &dyn fmt::Display| {
            Error::new(ErrorKind::Io, error)
                .context(format_args!("cannot watch {}", game.display()))
        };
        // A misspelt folder would otherwise pass for a script, and its parent would be watched.
        game.metadata().map_err(|error| cannot(&error))?;
        // `require` follows no link out of the folder, and one could lead to a whole disk.
        let config = Config::default().with_follow_symlinks(false);
        let mut watcher =
            RecommendedWatcher::new(handle, config).map_err(|error| cannot(&error))?;
        // The folder, not its files: many editors save by renaming a new file over the old one.
        watcher.watch(folder, RecursiveMode::Recursive).map_err(|error| cannot(&error))?;
        Ok(Self { _watcher: watcher, changes, last_change: None })
    }

    /// Returns true once after any have changed, when they have been still for 100 ms. It never
    /// waits, so it can be asked in every frame. [`Watcher`] has an example.
    pub fn take_change(&mut self) -> bool {
        self.last_change = self.changes.try_iter().last().or(self.last_change);
        self.last_change.take_if(|change| change.elapsed() >= SETTLING).is_some()
    }
}

/// Whether a file is hidden, as an editor's own are.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Whether a file is a script, or may be a part of a map.
fn is_source(path: &Path) -> bool {
    #[cfg(feature = "maps")]
    if undangle_maps::is_map_file(path) {
        return true;
    }
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("lua"))
}

/// Whether a folder has a file that is watched at any depth, but not through links.
fn has_any(folder: &Path, is_watched: &impl Fn(&Path) -> bool) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_folder { has_any(&entry.path(), is_watched) } else { is_watched(&entry.path()) }
    })
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher").finish_non_exhaustive()
    }
}
