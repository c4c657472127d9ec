//! A place in source code, kept so that errors can say where something ended.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

/// A file and a line, in Rust or in a script.
#[derive(Clone, Debug)]
pub struct Site(Origin);

#[derive(Clone, Debug)]
enum Origin {
    Rust(&'static Location<'static>),
    Script { file: Arc<str>, line: u32 },
}

impl Site {
    /// The Rust line that made this call, looking through `#[track_caller]` functions.
    #[track_caller]
    #[inline]
    pub fn caller() -> Self {
        Self(Origin::Rust(Location::caller()))
    }

    /// A line of a script.
    pub fn script(file: Arc<str>, line: u32) -> Self {
        Self(Origin::Script { file, line })
    }

    pub(crate) fn file_and_line(&self) -> (&str, u32) {
        match &self.0 {
            Origin::Rust(location) => (location.file(), location.line()),
            Origin::Script { file, line } => (file, *line),
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, line) = self.file_and_line();
        write!(f, "{file}:{line}")
    }
}
