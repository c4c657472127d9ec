//! JSON, with errors that name the place.

use serde::Deserialize;
use undangle::{Error, Result};

use crate::errors::invalid;
use crate::files::Source;

pub(crate) fn parse<'a, T: Deserialize<'a>>(source: &'a Source) -> Result<T> {
    serde_json::from_str(&source.text).map_err(|it| without_place(&it).context(place(source, &it)))
}

/// Gives `path:line:column` of an error of serde_json's.
pub(crate) fn place(source: &Source, error: &serde_json::Error) -> String {
    format!("{}:{}:{}", source.path, error.line(), error.column())
}

/// Converts such an error, without the line and column at the end of its message.
pub(crate) fn without_place(error: &serde_json::Error) -> Error {
    let message = error.to_string();
    invalid(message.rsplit_once(" at line ").map_or(message.as_str(), |(reason, _)| reason))
}
