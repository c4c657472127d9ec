//! Failures that have no caller to return to: a system's, a callback's, a skipped command's.

use std::collections::hash_map::Entry;
use std::io::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use undangle_storage::{Error, ErrorKind, Result};

/// The most different failures kept. Any further ones are counted under one more entry.
const MOST_KEPT: usize = 1000;

/// A failure, with its repeats folded in. [`World::report`](crate::World::report) has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The first occurrence.
    pub error: Error,
    /// The tick of the first occurrence.
    pub tick: u64,
    /// How often it has happened.
    pub count: u64,
}

/// The failures and the warnings of one world.
pub(crate) struct Reports {
    pub(crate) kept: Vec<Report>,
    pub(crate) positions: FxHashMap<String, usize>,
    /// The latest failures, taken or not, each with its fingerprint.
    pub(crate) history: Vec<(String, Report)>,
    pub(crate) announce: Box<dyn Fn(&Error) + Send + Sync>,
    warned: FxHashSet<String>,
    pub(crate) announce_warning: Box<dyn Fn(&str) + Send + Sync>,
    pub(crate) strict: bool,
    /// In strict mode, the first failure that no call has returned yet.
    pub(crate) unreturned: Option<Error>,
}

impl Default for Reports {
    fn default() -> Self {
        Self {
            kept: Vec::new(),
            positions: FxHashMap::default(),
            history: Vec::new(),
            // A closed stderr is no reason to stop the game, and the report is kept anyway.
            announce: Box::new(|error| _ = writeln!(std::io::stderr(), "error: {error}")),
            warned: FxHashSet::default(),
            announce_warning: Box::new(|text| _ = writeln!(std::io::stderr(), "warning: {text}")),
            strict: false,
            unreturned: None,
        }
    }
}

impl Reports {
    /// Records a failure, and announces it if it is the first of its kind.
    pub(crate) fn add(&mut self, mut error: Error, tick: u64) {
        let mut fingerprint = error.fingerprint();
        self.add_to_history(&fingerprint, &error, tick);
        if self.strict && self.unreturned.is_none() {
            self.unreturned = Some(error.clone());
        }
        if self.kept.len() >= MOST_KEPT && !self.positions.contains_key(&fingerprint) {
            let reason =
                format_args!("more than {MOST_KEPT} different failures; the rest are counted");
            error = Error::new(ErrorKind::Limit, reason);
            fingerprint = error.fingerprint();
        }
        match self.positions.entry(fingerprint) {
            Entry::Occupied(position) => self.kept[*position.get()].count += 1,
            Entry::Vacant(position) => {
                position.insert(self.kept.len());
                self.kept.push(Report { error: error.clone(), tick, count: 1 });
                (self.announce)(&error);
            }
        }
    }

    fn add_to_history(&mut self, fingerprint: &str, error: &Error, tick: u64) {
        if let Some((_, report)) = self.history.iter_mut().find(|(it, _)| it == fingerprint) {
            report.count += 1;
            return;
        }
        if self.history.len() == MOST_KEPT {
            self.history.remove(0);
        }
        self.history
            .push((fingerprint.to_owned(), Report { error: error.clone(), tick, count: 1 }));
    }

    /// Announces a warning, unless that has been done before.
    pub(crate) fn warn(&mut self, warning: String) {
        if self.warned.len() < MOST_KEPT && self.warned.insert(warning.clone()) {
            (self.announce_warning)(&warning);
            if self.warned.len() == MOST_KEPT {
                (self.announce_warning)("further warnings are left out");
            }
        }
    }

    /// Fails in strict mode if something has been reported since the last such failure.
    #[inline]
    pub(crate) fn stop_if_strict(&mut self) -> Result<()> {
        match self.unreturned {
            None => Ok(()),
            Some(_) => self.unreturned.take().map_or(Ok(()), Err),
        }
    }
}
