//! Failures that have no caller to return to: a system's, a callback's, a skipped command's.

use std::collections::hash_map::Entry;
use std::io::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Error, ErrorKind, Result, World};

/// The most different failures kept. Any further ones are counted under one more entry.
const MOST_KEPT: usize = 1000;

/// A failure, with its repeats folded in.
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

pub(crate) struct Reports {
    kept: Vec<Report>,
    positions: FxHashMap<String, usize>,
    /// The latest failures, taken or not, each with its fingerprint.
    history: Vec<(String, Report)>,
    announce: Box<dyn Fn(&Error) + Send + Sync>,
    warned: FxHashSet<String>,
    announce_warning: Box<dyn Fn(&str) + Send + Sync>,
    strict: bool,
    /// In strict mode, the first failure that no call has returned yet.
    unreturned: Option<Error>,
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
    fn add_to_history(&mut self, error: &Error, tick: u64) {
        let fingerprint = error.fingerprint();
        if let Some((_, report)) = self.history.iter_mut().find(|(it, _)| *it == fingerprint) {
            report.count += 1;
            return;
        }
        if self.history.len() == MOST_KEPT {
            self.history.remove(0);
        }
        self.history.push((fingerprint, Report { error: error.clone(), tick, count: 1 }));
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

/// # Reports
impl World {
    /// Records a failure and goes on. The first of its kind is printed to stderr, unless
    /// [`set_report_handler`](Self::set_report_handler) says otherwise; repeats are only counted.
    #[cold]
    pub fn report(&mut self, mut error: Error) {
        let tick = self.tick();
        let reports = &mut self.reports;
        reports.add_to_history(&error, tick);
        if reports.strict && reports.unreturned.is_none() {
            reports.unreturned = Some(error.clone());
        }
        if reports.kept.len() >= MOST_KEPT && !reports.positions.contains_key(&error.fingerprint())
        {
            let reason =
                format_args!("more than {MOST_KEPT} different failures; the rest are counted");
            error = Error::new(ErrorKind::Limit, reason);
        }
        match reports.positions.entry(error.fingerprint()) {
            Entry::Occupied(position) => reports.kept[*position.get()].count += 1,
            Entry::Vacant(position) => {
                position.insert(reports.kept.len());
                reports.kept.push(Report { error: error.clone(), tick, count: 1 });
                (reports.announce)(&error);
            }
        }
    }

    /// The failures since the last [`take_reports`](Self::take_reports), oldest first.
    pub fn reports(&self) -> &[Report] {
        &self.reports.kept
    }

    /// The latest 1,000 different failures, oldest first, whether or not they have been taken.
    pub fn report_history(&self) -> impl ExactSizeIterator<Item = &Report> {
        self.reports.history.iter().map(|(_, report)| report)
    }

    /// Collects the failures so far. A repeat of one then counts as new.
    ///
    /// ```
    /// # use undangle::{prelude::*, Error};
    /// let mut world = World::new();
    /// world.set_report_handler(|_| {});
    /// world.add_system("radar", |_: &mut World| Err(Error::other("no power")));
    /// world.step(0.1)?;
    /// world.step(0.1)?;
    ///
    /// let reports = world.take_reports();
    /// assert_eq!(reports[0].error.to_string(), r#"system "radar" failed: no power"#);
    /// assert_eq!(reports[0].count, 2);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn take_reports(&mut self) -> Vec<Report> {
        self.reports.positions.clear();
        std::mem::take(&mut self.reports.kept)
    }

    /// Sends each new failure to `announce` in place of stderr.
    pub fn set_report_handler(&mut self, announce: impl Fn(&Error) + Send + Sync + 'static) {
        self.reports.announce = Box::new(announce);
    }

    /// Says something that is no failure, once: on stderr, unless
    /// [`set_warning_handler`](Self::set_warning_handler) says otherwise.
    pub fn warn(&mut self, warning: impl Into<String>) {
        let (warning, reports) = (warning.into(), &mut self.reports);
        if reports.warned.len() < MOST_KEPT && reports.warned.insert(warning.clone()) {
            (reports.announce_warning)(&warning);
            if reports.warned.len() == MOST_KEPT {
                (reports.announce_warning)("further warnings are left out");
            }
        }
    }

    /// Sends each new warning to `announce` in place of stderr.
    pub fn set_warning_handler(&mut self, announce: impl Fn(&str) + Send + Sync + 'static) {
        self.reports.announce_warning = Box::new(announce);
    }

    /// In strict mode a reported failure is also returned: it ends [`step`](Self::step) at once,
    /// and fails [`apply`](Self::apply).
    pub fn set_strict(&mut self, strict: bool) {
        self.reports.strict = strict;
        self.reports.unreturned = None;
    }

    /// Whether [`set_strict`](Self::set_strict) is on.
    pub fn is_strict(&self) -> bool {
        self.reports.strict
    }
}
