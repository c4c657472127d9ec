//! A game's images, fonts and sounds, which are named by their paths.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use undangle::{Error, ErrorKind, Result};
use undangle_lua::GameFolder;

/// The files of a game, each decoded when it is first asked for. It is a resource of the game's world,
/// and is cheap to clone.
#[derive(Clone)]
pub struct Assets {
    folder: GameFolder,
    decoded: Arc<Mutex<HashMap<TypeId, ByPath>>>,
}

type ByPath = HashMap<String, Arc<dyn Any + Send + Sync>>;

impl Assets {
    pub(crate) fn new(folder: GameFolder) -> Self {
        Self { folder, decoded: Arc::default() }
    }

    /// Gives what `decode` makes of a file. An error says `what` it was to be, and names the path.
    pub(crate) fn get<T: Any + Send + Sync, E: Display>(
        &self,
        what: &str,
        path: &str,
        decode: impl FnOnce(Vec<u8>) -> Result<T, E>,
    ) -> Result<Arc<T>> {
        let mut decoded = self.decoded.lock();
        let by_path = decoded.entry(TypeId::of::<T>()).or_default();
        if let Some(known) = by_path.get(path).and_then(|it| it.clone().downcast().ok()) {
            return Ok(known);
        }
        // The decoders are others' work, and one overflows on a forged header when that is checked for.
        let decode = |bytes| match catch_unwind(AssertUnwindSafe(|| decode(bytes))) {
            Ok(decoded) => decoded.map_err(|error| Error::new(ErrorKind::Damaged, error)),
            Err(_) => Err(Error::new(ErrorKind::Damaged, "it is damaged")),
        };
        let bytes = self.folder.read(path.trim_start_matches("./"));
        let asset = bytes
            .map_err(|error| Error::new(ErrorKind::Io, error))
            .and_then(decode)
            .map_err(|error| error.context(format_args!("cannot read the {what} {path}")))?;
        let asset = Arc::new(asset);
        by_path.insert(path.to_owned(), asset.clone());
        Ok(asset)
    }

    /// Has every file be read again when it is next needed.
    pub(crate) fn forget(&self) {
        self.decoded.lock().clear();
    }
}

impl fmt::Debug for Assets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assets").field("folder", &self.folder).finish_non_exhaustive()
    }
}

/// Whether a file has the extension of an image, a font or a sound that a game can use.
pub fn is_asset_file(path: &Path) -> bool {
    const EXTENSIONS: [&str; 8] = ["jpeg", "jpg", "mp3", "ogg", "otf", "png", "ttf", "wav"];
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|it| found.eq_ignore_ascii_case(it)))
}
