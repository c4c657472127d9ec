//! The files of one map, as text, and places in them.

use std::fs::{self, File};
use std::io::{self, Read};

use undangle::{Error, ErrorKind, Result};

use crate::errors::invalid;
use crate::limits::{self, Budget, MAX_FILE_BYTES};
use crate::paths;

pub(crate) type Loader<'a> = &'a dyn Fn(&str) -> io::Result<Vec<u8>>;

/// The only way from a reader to a file, so that the loader sees each and the budget counts it.
pub(crate) struct Files<'a> {
    loader: Loader<'a>,
    pub(crate) budget: Budget,
}

/// The text of a file, without its byte order mark.
pub(crate) struct Source {
    pub(crate) path: String,
    pub(crate) text: String,
}

impl<'a> Files<'a> {
    pub(crate) fn new(loader: Loader<'a>) -> Self {
        Self { loader, budget: Budget::default() }
    }

    /// Loads a file and decodes its text.
    pub(crate) fn read(&mut self, path: &str) -> Result<Source> {
        let bytes = (self.loader)(path)
            .map_err(|error| match error.kind() {
                io::ErrorKind::FileTooLarge => limits::files_too_large(),
                _ => Error::new(ErrorKind::Io, error),
            })
            .and_then(|bytes| self.budget.read(bytes.len()).map(|()| bytes))
            .map_err(|error| error.context(format_args!("cannot read {path}")))?;
        // A byte order mark overrides the encoding that is named here.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let source = Source { path: path.to_owned(), text: text.into_owned() };
        if is_malformed {
            let offset = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            let reason = "the text is not UTF-8; save the file in that encoding";
            return Err(invalid(reason).context(source.place(offset)));
        }
        Ok(source)
    }

    /// Gives the loader's path for one that is written in the file `from`.
    pub(crate) fn resolve(&mut self, from: &str, path: &str) -> Result<String> {
        let path = paths::beside(from, path);
        limits::check_length("a path", &path)?;
        self.budget.decode(path.len())?;
        Ok(path)
    }
}

impl Source {
    /// Gives `path:line:column` of the byte at `offset`. It counts from the start, so it is for
    /// errors only.
    pub(crate) fn place(&self, offset: usize) -> String {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
        format!("{}:{line}:{column}", self.path)
    }
}

/// Reads a file for [`Map::open`](crate::Map::open).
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
