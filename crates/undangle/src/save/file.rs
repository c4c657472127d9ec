//! A save as a whole: its header, and getting it to and from a disk.

use std::fmt;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use twox_hash::XxHash3_128;
use undangle_reflect::encoding::{Input, damaged};
use undangle_storage::{Error, ErrorKind, Result};

use crate::files;

/// The high bit and the line endings show up a transfer that has treated the file as text.
const MAGIC: &[u8; 8] = b"\x89UDL\r\n\x1a\n";
/// The format that is written. Each earlier one is read too.
const FORMAT: u32 = 2;
/// The hash covers everything from here on.
const HASHED_FROM: usize = 28;
pub(crate) const HEADER_LEN: usize = 40;
const MAX_BODY_LEN: usize = (2 << 30) - HEADER_LEN;

/// Why an entity that is referred to is not in the save.
pub(super) mod absence {
    pub(in crate::save) const DEAD: u8 = 0;
    pub(in crate::save) const UNLOADED: u8 = 1;
    pub(in crate::save) const DEAD_CHOSEN: u8 = 2;
    pub(in crate::save) const OUTSIDE: u8 = 3;
}

/// A saved world or a prefab: bytes whose header and hash have been checked. It is cheap to clone.
///
/// ```
/// # use undangle::{prelude::*, Save};
/// let bytes = World::new().save()?.bytes().to_vec();
/// assert!(Save::from_bytes(&bytes[..50]).is_err());
/// World::new().restore(&Save::from_bytes(bytes)?)?;
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a save is only in memory until it is written"]
pub struct Save {
    bytes: Arc<Vec<u8>>,
    version: u32,
    skipped: Arc<[String]>,
}

struct Header {
    hash: u128,
    body_len: usize,
    version: u32,
}

impl Header {
    fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.is_empty() {
            return Err(Error::new(ErrorKind::Damaged, "the save is empty"));
        }
        if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
            return Err(Error::new(ErrorKind::Damaged, "it is not a save"));
        }
        let header = bytes.get(MAGIC.len()..HEADER_LEN);
        let mut input = Input(header.ok_or_else(|| cut_short(bytes.len(), HEADER_LEN))?);
        match u32::from_le_bytes(input.array()?) {
            1..=FORMAT => {}
            0 => return Err(damaged("there is no format 0")),
            newer => {
                return Err(Error::new(
                    ErrorKind::TooNew,
                    format_args!(
                        "the save has format {newer}, from a newer undangle; this one reads up to {FORMAT}"
                    ),
                ));
            }
        }
        let hash = u128::from_le_bytes(input.array()?);
        let body_len = allowed_len(u64::from_le_bytes(input.array()?))?;
        Ok(Self { hash, body_len, version: u32::from_le_bytes(input.array()?) })
    }
}

fn allowed_len(body_len: u64) -> Result<usize> {
    usize::try_from(body_len).ok().filter(|&len| len <= MAX_BODY_LEN).ok_or_else(|| {
        let reason =
            format_args!("a save takes at most 2 GiB, and this one claims {body_len} bytes");
        Error::new(ErrorKind::Limit, reason)
    })
}

fn cut_short(len: usize, expected: usize) -> Error {
    Error::new(
        ErrorKind::Damaged,
        format_args!("the save is truncated: it has {len} bytes of at least {expected}"),
    )
}

impl Save {
    /// Fills in the header, for which `bytes` begins with room.
    pub(crate) fn seal(mut bytes: Vec<u8>, version: u32, skipped: Vec<String>) -> Result<Self> {
        let body_len = allowed_len((bytes.len() - HEADER_LEN) as u64)? as u64;
        let hashed = [&body_len.to_le_bytes()[..], &version.to_le_bytes()].concat();
        bytes[HASHED_FROM..HEADER_LEN].copy_from_slice(&hashed);
        let hash = XxHash3_128::oneshot(&bytes[HASHED_FROM..]);
        let start = [MAGIC, &FORMAT.to_le_bytes()[..], &hash.to_le_bytes()].concat();
        bytes[..HASHED_FROM].copy_from_slice(&start);
        bytes.shrink_to_fit();
        Ok(Self { bytes: Arc::new(bytes), version, skipped: skipped.into() })
    }

    /// Checks that `bytes` are a whole save, in a format that this release reads.
    /// [`Save`] has an example.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let bytes = bytes.into();
        let Header { hash, body_len, version } = Header::parse(&bytes)?;
        match bytes.len() - HEADER_LEN {
            len if len < body_len => Err(cut_short(bytes.len(), HEADER_LEN + body_len)),
            len if len > body_len => Err(damaged("it goes on past its end")),
            _ if XxHash3_128::oneshot(&bytes[HASHED_FROM..]) != hash => {
                Err(damaged("its checksum does not match"))
            }
            _ => Ok(Self { bytes: Arc::new(bytes), version, skipped: Arc::default() }),
        }
    }

    /// Returns the bytes of the file. [`Save`] has an example.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The version of its format.
    pub(crate) fn format(&self) -> u8 {
        self.bytes[MAGIC.len()]
    }

    /// Returns the game's own version when it saved; see
    /// [`World::add_migration`](crate::World::add_migration), which has an example.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Lists what the world had that this save lacks: data that an earlier restore has kept as
    /// unknown, under a name that the game has since given a value of its own. Scripts' timers,
    /// listeners and tasks are saved, named or not. The list is not part of the bytes.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Stash<T>(Vec<T>);
    ///
    /// # let mut earlier = World::new();
    /// # earlier.register_saved::<Stash<u32>>("Coins")?;
    /// # earlier.insert_resource(Stash(vec![5_u32]));
    /// # let old_save = earlier.save()?;
    /// let mut world = World::new();
    /// world.restore(&old_save)?; // It has "Coins", which this world does not know yet.
    /// world.register_saved::<Stash<u32>>("Coins")?;
    /// world.insert_resource(Stash::<u32>(Vec::new()));
    ///
    /// let save = world.save()?;
    /// assert!(save.skipped()[0].contains("Coins"));
    /// save.warnings().for_each(|warning| world.warn(warning));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }

    /// Returns what has been [skipped](Self::skipped) as sentences, for
    /// [`World::warn`](crate::World::warn). [`skipped`](Self::skipped) has an example.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.skipped.iter().map(|skipped| format!("not saved: {skipped}"))
    }

    /// Reads a save from a file. Anything else is refused after its first bytes.
    /// [`write_file`](Self::write_file) has an example.
    pub fn read_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let (file, mut bytes) = (files::open(path).map_err(io_error)?, Vec::new());
            (&file).take(HEADER_LEN as u64).read_to_end(&mut bytes).map_err(io_error)?;
            let one_too_many = Header::parse(&bytes)?.body_len as u64 + 1;
            file.take(one_too_many).read_to_end(&mut bytes).map_err(io_error)?;
            Self::from_bytes(bytes)
        };
        read().map_err(|error| error.context(format_args!("cannot read {}", path.display())))
    }

    /// Writes the bytes, and flushes them.
    ///
    /// ```
    /// # use undangle::{prelude::*, Save};
    /// # let mut world = World::new();
    /// let mut upload = Vec::new();
    /// world.save()?.write_to(&mut upload)?;
    /// assert!(Save::from_bytes(upload).is_ok());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn write_to(&self, mut writer: impl Write) -> Result<()> {
        let written = writer.write_all(self.bytes()).and_then(|()| writer.flush());
        written.map_err(|error| io_error(error).context("cannot write the save"))
    }

    /// Writes a file beside `path`, syncs it, and then renames it. So a full disk or a crash leaves
    /// an earlier save of that name whole. A symbolic link is replaced, not followed. What crashed
    /// saves have left in the folder is removed.
    ///
    /// ```
    /// # use undangle::{prelude::*, Save};
    /// # let mut world = World::new();
    /// # let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("quick.sav");
    /// let hero = world.spawn(());
    /// world.save()?.write_file(&path)?;
    ///
    /// world.despawn(hero)?;
    /// world.restore(&Save::read_file(&path)?)?;
    /// assert!(world.is_alive(hero));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_file(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let cannot =
            |error| io_error(error).context(format_args!("cannot write {}", path.display()));
        files::replace(path, |file| file.write_all(self.bytes())).map_err(cannot)
    }
}

pub(crate) fn io_error(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, error)
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut summary = f.debug_struct("Save");
        summary
            .field("len", &self.bytes.len())
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}
