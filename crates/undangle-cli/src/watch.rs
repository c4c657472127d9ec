//! Noticing that a script has been saved.

use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use undangle::{Error, ErrorKind, Result};

/// An editor saves in several steps, so a reload waits until the folder has been still this long.
const SETTLING: Duration = Duration::from_millis(100);

pub(crate) struct Watch {
    _watcher: RecommendedWatcher,
    changes: Receiver<Instant>,
    last_change: Option<Instant>,
}

impl Watch {
    /// It watches the game's folder, not its files: many editors save by renaming a new file over
    /// the old one.
    pub(crate) fn start(game: &Path) -> Result<Self> {
        let folder = crate::game::folder_of(game);
        let main = game.file_name().filter(|_| !game.is_dir()).map(ToOwned::to_owned);
        let is_script = move |path: &Path| {
            let is_hidden =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let is_lua =
                path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("lua"));
            is_lua && !is_hidden || path.file_name() == main.as_deref()
        };

        let (sender, changes) = channel();
        let handle = move |event: notify::Result<notify::Event>| {
            // A reload reads the scripts, which must not set off the next.
            let Some(event) = event.ok().filter(|it| !matches!(it.kind, EventKind::Access(_)))
            else {
                return;
            };
            if event.need_rescan() || event.paths.iter().any(|path| is_script(path)) {
                _ = sender.send(Instant::now());
            }
        };
        let watcher = notify::recommended_watcher(handle).and_then(|mut watcher| {
            watcher.watch(folder, RecursiveMode::Recursive).map(|()| watcher)
        });
        let watcher = watcher.map_err(|error| {
            Error::new(ErrorKind::Io, error)
                .context(format_args!("cannot watch {}", folder.display()))
        })?;
        Ok(Self { _watcher: watcher, changes, last_change: None })
    }

    /// True once for each burst of changes.
    pub(crate) fn is_reload_due(&mut self) -> bool {
        self.last_change = self.changes.try_iter().last().or(self.last_change);
        self.last_change.take_if(|change| change.elapsed() >= SETTLING).is_some()
    }
}
