//! How much a map may ask for. The crate's front page lists these, and must change with them.

use std::fmt;

use undangle::{Error, ErrorKind, Result};

pub(crate) const MAX_FILE_BYTES: usize = 512 << 20;
const MAX_DECODED_BYTES: usize = 512 << 20;
const MAX_NESTING: usize = 32;
/// Paths and level names are hashed or copied for each of many objects.
const MAX_NAME_BYTES: usize = 4096;
/// The tilesets are searched one by one for each tile object.
const MAX_TILESETS: usize = 1024;
/// An element's attributes are searched one by one too.
const MAX_ATTRIBUTES: usize = 256;

/// What one map has used so far.
#[derive(Default)]
pub(crate) struct Budget {
    read: usize,
    decoded: usize,
}

impl Budget {
    pub(crate) fn read(&mut self, bytes: usize) -> Result<()> {
        self.read = self.read.saturating_add(bytes);
        if self.read > MAX_FILE_BYTES { Err(files_too_large()) } else { Ok(()) }
    }

    /// Counts bytes towards the decoded size. Call this before allocating anything that a few bytes
    /// of a file can make large.
    pub(crate) fn decode(&mut self, bytes: usize) -> Result<()> {
        self.decoded = self.decoded.saturating_add(bytes);
        let mib = MAX_DECODED_BYTES >> 20;
        let reason = format_args!("the map's decoded size is over the limit of {mib} MiB");
        require(self.decoded <= MAX_DECODED_BYTES, reason)
    }
}

pub(crate) fn files_too_large() -> Error {
    let mib = MAX_FILE_BYTES >> 20;
    Error::new(ErrorKind::Limit, format_args!("the map's files are over the limit of {mib} MiB"))
}

/// Returns the depth inside a list, record or group that lies at `depth`.
pub(crate) fn deeper(depth: usize) -> Result<usize> {
    let reason = format_args!("nesting is over the limit of {MAX_NESTING}");
    require(depth < MAX_NESTING, reason).map(|()| depth + 1)
}

pub(crate) fn check_length(what: &str, name: &str) -> Result<()> {
    let reason = format_args!("{what} is over the limit of {MAX_NAME_BYTES} bytes");
    require(name.len() <= MAX_NAME_BYTES, reason)
}

pub(crate) fn check_tilesets(count: usize) -> Result<()> {
    let reason = format_args!("the number of tilesets is over the limit of {MAX_TILESETS}");
    require(count <= MAX_TILESETS, reason)
}

pub(crate) fn check_attributes(count: usize) -> Result<()> {
    let reason = format_args!("the number of attributes is over the limit of {MAX_ATTRIBUTES}");
    require(count <= MAX_ATTRIBUTES, reason)
}

fn require(within: bool, reason: fmt::Arguments) -> Result<()> {
    if within { Ok(()) } else { Err(Error::new(ErrorKind::Limit, reason)) }
}
