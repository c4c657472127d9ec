//! A place in source code, kept so that errors can say where something ended.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::Location;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// A file and a line, in Rust or in a script.
// Two words and `Copy`, since every despawn and removal keeps one.
#[derive(Clone, Copy)]
pub struct Site {
    rust: &'static Location<'static>,
    /// Unless zero it counts in place of `rust`: the number of a script, above a line.
    script: u64,
}

impl Site {
    /// The Rust line that made this call, looking through `#[track_caller]` functions.
    #[track_caller]
    #[inline]
    pub fn caller() -> Self {
        Self { rust: Location::caller(), script: 0 }
    }

    /// A line of a script. For another in the same file, [`at_line`](Self::at_line) is faster.
    pub fn script(file: &str, line: u32) -> Self {
        Self::in_script(ScriptNames::lock().number_of(file), line)
    }

    #[inline]
    fn in_script(number: u32, line: u32) -> Self {
        Self { script: u64::from(number) << 32 | u64::from(line), ..Self::caller() }
    }

    #[inline]
    fn script_number(self) -> u32 {
        (self.script >> 32) as u32
    }

    /// Another line of the same file.
    #[inline]
    #[must_use]
    pub fn at_line(self, line: u32) -> Self {
        match self.script_number() {
            0 => Self::script(self.rust.file(), line),
            number => Self::in_script(number, line),
        }
    }

    /// The file's name.
    pub fn file(self) -> &'static str {
        match self.script_number() {
            0 => self.rust.file(),
            number => ScriptNames::lock().names[number as usize - 1],
        }
    }

    /// Whether it is a line of a script, and not of Rust.
    pub fn is_script(self) -> bool {
        self.script != 0
    }

    /// The line, from 1.
    pub fn line(self) -> u32 {
        if self.script == 0 { self.rust.line() } else { self.script as u32 }
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Site({self})")
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file(), self.line())
    }
}

/// The names of scripts, which last as long as the process. Scripts and saves choose them, hence
/// the bounds.
#[derive(Default)]
struct ScriptNames {
    names: Vec<&'static str>,
    /// From 1.
    numbers: BTreeMap<&'static str, u32>,
}

impl ScriptNames {
    const MAX_COUNT: usize = 65_536;
    const MAX_LEN: usize = 256;

    fn lock() -> MutexGuard<'static, Self> {
        static NAMES: LazyLock<Mutex<ScriptNames>> = LazyLock::new(Mutex::default);
        NAMES.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn number_of(&mut self, name: &str) -> u32 {
        let mut name = &name[name.ceil_char_boundary(name.len().saturating_sub(Self::MAX_LEN))..];
        if self.names.len() >= Self::MAX_COUNT && !self.numbers.contains_key(name) {
            name = "(one of too many scripts)";
        }
        self.numbers.get(name).copied().unwrap_or_else(|| {
            let name = &*String::leak(name.to_owned());
            self.names.push(name);
            *self.numbers.entry(name).or_insert(self.names.len() as u32)
        })
    }
}
