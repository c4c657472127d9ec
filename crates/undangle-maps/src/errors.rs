//! The kinds of error that a map's contents can cause.

use std::fmt;

use undangle::{Error, ErrorKind};

pub(crate) fn invalid(reason: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, reason)
}

pub(crate) fn duplicate(reason: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Duplicate, reason)
}
