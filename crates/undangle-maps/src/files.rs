//! The files of one map, as text, and places in them.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};

use undangle::{Error, ErrorKind, Result};

use crate::limits::{self, Budget, MAX_FILE_BYTES};
use crate::paths;

pub(crate) type Loader<'a> = &'a dyn Fn(&str) -> io::Result<Vec<u8>>;

/// The only way from a reader to a file, so that the loader sees each and the budget counts it.
pub(crate) struct Files<'a> {
    loader: Loader<'a>,
    pub(crate) budget: Budget,
}

/// A file in UTF-8, with `\n` between lines and no byte order mark.
pub(crate) struct Source {
    pub(crate) path: String,
    pub(crate) text: String,
}

impl<'a> Files<'a> {
    pub(crate) fn new(loader: Loader<'a>) -> Self {
        Self { loader, budget: Budget::default() }
    }

    pub(crate) fn read(&mut self, path: &str) -> Result<Source> {
        let bytes = (self.loader)(path)
            .map_err(|error| match error.kind() {
                io::ErrorKind::FileTooLarge => limits::files_too_large(),
                _ => Error::new(ErrorKind::Io, error),
            })
            .and_then(|bytes| self.budget.read(bytes.len()).map(|()| bytes))
            .map_err(|error| error.context(format_args!("cannot read {path}")))?;
        let text = String::from_utf8(to_utf8(bytes)).map_err(|error| {
            let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            invalid("the text is not UTF-8").context(place_after(path, before))
        })?;
        let text = if text.contains('\r') { text.replace("\r\n", "\n") } else { text };
        Ok(Source { path: path.to_owned(), text })
    }

    /// The loader's path for one that is written in the file `from`.
    pub(crate) fn resolve(&mut self, from: &str, path: &str) -> Result<String> {
        let path = paths::beside(from, path);
        limits::check_length("a path", &path)?;
        self.budget.decode(path.len())?;
        Ok(path)
    }
}

impl Source {
    /// `path:line:column` of the byte at `offset`. It counts from the start: for errors only.
    pub(crate) fn place(&self, offset: usize) -> String {
        place_after(&self.path, &self.text.as_bytes()[..offset.min(self.text.len())])
    }
}

fn place_after(path: &str, before: &[u8]) -> String {
    let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
    let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
    format!("{path}:{line}:{column}")
}

fn to_utf8(mut bytes: Vec<u8>) -> Vec<u8> {
    let unit = match bytes[..] {
        [0xEF, 0xBB, 0xBF, ..] => return bytes.split_off(3),
        [0xFF, 0xFE, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] => u16::from_be_bytes,
        _ => return bytes,
    };
    let units: Vec<u16> = bytes[2..].as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units).into_bytes()
}

/// The loader of [`Map::open`](crate::Map::open).
pub(crate) fn read_from_disk(path: &str) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    // A device or a pipe could be endless.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    if metadata.len() > MAX_FILE_BYTES as u64 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn invalid(reason: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, reason)
}

pub(crate) fn duplicate(reason: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Duplicate, reason)
}
