//! The kinds of error that this crate makes.

use std::fmt::Display;

use undangle::{Error, ErrorKind};

#[cold]
pub(crate) fn invalid(reason: impl Display) -> Error {
    Error::new(ErrorKind::Invalid, reason)
}

#[cold]
pub(crate) fn malformed(reason: impl Display) -> Error {
    invalid(format_args!("a message is malformed: {reason}"))
}

#[cold]
pub(crate) fn over_limit(reason: impl Display) -> Error {
    Error::new(ErrorKind::Limit, reason)
}

#[cold]
pub(crate) fn connection_failed(reason: impl Display) -> Error {
    Error::new(ErrorKind::Io, reason)
}

/// Makes the other side's text fit for a log: short, and with no control characters.
pub(crate) fn printable(text: &str) -> String {
    const LONGEST: usize = 500;
    text.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
