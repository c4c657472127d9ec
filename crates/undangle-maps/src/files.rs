//! The files of one map, as text, and places in them.

use std::io;

use undangle::{Error, ErrorKind, Result};

use crate::errors::invalid;
use crate::limits::{self, Budget};
use crate::{Folder, Property, paths};

/// The only way from a reader to a file, so that the budget counts each.
pub(crate) struct Files<'a> {
    folder: &'a dyn Folder,
    pub(crate) budget: Budget,
    /// What the designer should put right in them.
    pub(crate) warnings: Vec<String>,
}

/// The text of a file, without its byte order mark, and with `\n` at the end of each line.
pub(crate) struct Source {
    pub(crate) path: String,
    pub(crate) text: String,
}

impl<'a> Files<'a> {
    pub(crate) fn new(folder: &'a dyn Folder) -> Self {
        Self { folder, budget: Budget::default(), warnings: Vec::new() }
    }

    pub(crate) fn bytes(&mut self, path: &str) -> Result<Vec<u8>> {
        let bytes = self.folder.read(path, self.budget.unread() as u64);
        let bytes = bytes.map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => limits::files_too_large(),
            _ => Error::new(ErrorKind::Io, error),
        });
        bytes
            .and_then(|bytes| self.budget.read(bytes.len()).map(|()| bytes))
            .map_err(|error| error.context(format_args!("cannot read {path}")))
    }

    /// Loads a file and decodes its text.
    pub(crate) fn read(&mut self, path: &str) -> Result<Source> {
        let bytes = self.bytes(path)?;
        // A byte order mark overrides the encoding that is named here.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = match text.contains('\r') {
            true => text.replace("\r\n", "\n").replace('\r', "\n"),
            false => text.into_owned(),
        };
        let source = Source { path: path.to_owned(), text };
        // No map begins with a zero, but one in UTF-16 without its mark would seem to.
        if is_malformed || source.text.bytes().take(2).any(|byte| byte == 0) {
            let offset = source.text.find([char::REPLACEMENT_CHARACTER, '\0']).unwrap_or(0);
            let reason = "the text is not UTF-8; save the file in that encoding";
            return Err(invalid(reason).context(source.place(offset)));
        }
        Ok(source)
    }

    /// Lists the names of the files in a folder, sorted.
    pub(crate) fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut names = self.folder.list(folder).map_err(|error| {
            Error::new(ErrorKind::Io, error).context("cannot list the files of its folder")
        })?;
        names.sort_unstable();
        Ok(names)
    }

    /// Gives the folder's path for one that is written in the file `from`.
    pub(crate) fn resolve(&mut self, from: &str, path: &str) -> Result<String> {
        let path = paths::beside(from, path);
        limits::check_length("a path", &path)?;
        self.budget.decode(path.len())?;
        Ok(path)
    }

    /// Gives the value of a field that names a file. An empty one stays so, and so does a URL.
    pub(crate) fn file_field(&mut self, from: &str, path: &str) -> Result<Property> {
        if path.is_empty() || path.contains("://") {
            return Ok(Property::Text(path.to_owned()));
        }
        let path = self.resolve(from, path)?;
        Ok(Property::Text(if path.is_empty() { ".".to_owned() } else { path }))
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
