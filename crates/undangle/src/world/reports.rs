//! Reporting failures and warnings, and choosing where they go.

use undangle_storage::Error;

use super::World;
use crate::reports::Report;

/// # Reports
impl World {
    /// Records a failure and goes on. The first of its kind is printed to stderr, unless
    /// [`set_report_handler`](Self::set_report_handler) says otherwise; repeats are only counted.
    ///
    /// ```
    /// # use undangle::{prelude::*, Error};
    /// # let mut world = World::new();
    /// # world.set_report_handler(|_| {});
    /// for _ in 0..3 {
    ///     world.report(Error::other("no path to the gate"));
    /// }
    /// assert_eq!((world.reports().len(), world.reports()[0].count), (1, 3));
    ///
    /// world.take_reports();
    /// assert_eq!((world.reports().len(), world.report_history().len()), (0, 1));
    /// ```
    #[cold]
    pub fn report(&mut self, error: Error) {
        self.reports.add(error, self.tick());
    }

    /// Returns the failures since the last [`take_reports`](Self::take_reports), oldest first.
    /// [`report`](Self::report) has an example.
    pub fn reports(&self) -> &[Report] {
        &self.reports.kept
    }

    /// Returns the latest 1,000 different failures, oldest first, whether or not they have been
    /// taken. [`report`](Self::report) has an example.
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
    ///
    /// ```
    /// # use undangle::{prelude::*, Error};
    /// # let mut world = World::new();
    /// let (console, lines) = std::sync::mpsc::channel();
    /// world.set_report_handler(move |error| _ = console.send(error.reason()));
    /// world.add_system("radar", || Err(Error::other("no power")));
    /// world.step(0.1)?;
    /// world.step(0.1)?;
    /// assert_eq!(Vec::from_iter(lines.try_iter()), ["no power"]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn set_report_handler(&mut self, announce: impl Fn(&Error) + Send + Sync + 'static) {
        self.reports.announce = Box::new(announce);
    }

    /// Says something that is no failure, once: on stderr, unless
    /// [`set_warning_handler`](Self::set_warning_handler) says otherwise.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let (console, lines) = std::sync::mpsc::channel();
    /// world.set_warning_handler(move |warning| _ = console.send(warning.to_owned()));
    /// world.warn("the orc has no sprite");
    /// world.warn("the orc has no sprite");
    /// assert_eq!(Vec::from_iter(lines.try_iter()), ["the orc has no sprite"]);
    /// ```
    pub fn warn(&mut self, warning: impl Into<String>) {
        self.reports.warn(warning.into());
    }

    /// Sends each new warning to `announce` in place of stderr.
    /// [`warn`](Self::warn) has an example.
    pub fn set_warning_handler(&mut self, announce: impl Fn(&str) + Send + Sync + 'static) {
        self.reports.announce_warning = Box::new(announce);
    }

    /// Turns strict mode on or off. In that mode a reported failure is also returned: it ends
    /// [`step`](Self::step) at once, and fails [`apply`](Self::apply).
    ///
    /// ```
    /// # use undangle::{prelude::*, Error};
    /// # let mut world = World::new();
    /// # world.set_report_handler(|_| {});
    /// world.add_system("radar", || Err(Error::other("no power")));
    /// assert!(!world.is_strict() && world.step(0.1).is_ok());
    /// world.set_strict(true);
    /// assert_eq!(world.step(0.1).unwrap_err().reason(), "no power");
    /// ```
    pub fn set_strict(&mut self, strict: bool) {
        self.reports.strict = strict;
        self.reports.unreturned = None;
    }

    /// Says whether [`set_strict`](Self::set_strict) is on.
    /// [`set_strict`](Self::set_strict) has an example.
    pub fn is_strict(&self) -> bool {
        self.reports.strict
    }
}
