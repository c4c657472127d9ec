//! The names of levels and the ids of objects.

use std::fmt;

use undangle::{Result, Uid};

use crate::limits;

/// Makes the names and ids that saves keep, so its output must never change.
#[derive(Clone, Copy)]
pub(crate) struct Naming<'a> {
    pub(crate) map: &'a str,
    pub(crate) prefix: &'a str,
}

impl Naming<'_> {
    /// Puts the prefix before a level's name.
    pub(crate) fn level(self, name: &str) -> Result<String> {
        let name = format!("{}{name}", self.prefix);
        limits::check_length("a level's name", &name)?;
        Ok(name)
    }

    /// Derives the id of an object that has no UUID. `level` has the prefix already.
    pub(crate) fn uid(self, level: &str, number: impl fmt::Display) -> Uid {
        Uid::named(&format!("{}/{level}/{number}", self.map))
    }
}
