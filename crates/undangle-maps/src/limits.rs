//! How much a map may ask for. The crate's front page lists these, and must change with them.

use std::fmt;

use undangle::{Error, ErrorKind, Result};

const MAX_FILE_BYTES: usize = 512 << 20;
const MAX_DECODED_BYTES: usize = 512 << 20;
const MAX_NESTING: usize = 32;
/// Each level of groups, classes and lists is at most two of a file's own.
const MAX_FILE_NESTING: usize = 4 * MAX_NESTING - 8;
/// Paths and level names are hashed or copied for each of many objects.
const MAX_NAME_BYTES: usize = 4096;
/// The tilesets are searched one by one for each tile object.
const MAX_TILESETS: usize = 1024;
/// An element's attributes are searched one by one too.
const MAX_ATTRIBUTES: usize = 256;
/// A world's maps may all have to be compared, to find those that touch.
const MAX_WORLD_MAPS: usize = 16_384;
/// Each is tried on every file of the world's folder.
const MAX_WORLD_PATTERNS: usize = 256;

/// What one map has used so far.
#[derive(Default)]
pub(crate) struct Budget {
    read: usize,
    decoded: usize,
}

impl Budget {
    /// How many bytes of files may still be read.
    pub(crate) fn unread(&self) -> usize {
        MAX_FILE_BYTES.saturating_sub(self.read)
    }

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
    nested(depth < MAX_NESTING).map(|()| depth + 1)
}

/// The same for the elements of XML, and the arrays and objects of JSON.
pub(crate) fn deeper_in_file(depth: usize) -> Result<usize> {
    nested(depth < MAX_FILE_NESTING).map(|()| depth + 1)
}

fn nested(within: bool) -> Result<()> {
    require(within, format_args!("nesting is over the limit of {MAX_NESTING}"))
}

pub(crate) fn check_length(what: &str, name: &str) -> Result<()> {
    let reason = format_args!("{what} is over the limit of {MAX_NAME_BYTES} bytes");
    require(name.len() <= MAX_NAME_BYTES, reason)
}

pub(crate) fn check_tilesets(count: usize) -> Result<()> {
    check_count("tilesets", count, MAX_TILESETS)
}

pub(crate) fn check_attributes(count: usize) -> Result<()> {
    check_count("attributes", count, MAX_ATTRIBUTES)
}

pub(crate) fn check_world_maps(count: usize) -> Result<()> {
    check_count("maps", count, MAX_WORLD_MAPS)
}

pub(crate) fn check_world_patterns(count: usize) -> Result<()> {
    check_count("patterns", count, MAX_WORLD_PATTERNS)
}

fn check_count(what: &str, count: usize, most: usize) -> Result<()> {
    require(count <= most, format_args!("the number of {what} is over the limit of {most}"))
}

fn require(within: bool, reason: fmt::Arguments) -> Result<()> {
    if within { Ok(()) } else { Err(Error::new(ErrorKind::Limit, reason)) }
}
