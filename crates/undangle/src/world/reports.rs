//! Reporting failures and warnings, and choosing where they go.

use undangle_storage::Error;

use super::World;
use crate::reports::Report;

/// # Reports
impl World {
    /// Records a failure and goes on. The first of its kind is printed to stderr, unless
    /// [`set_report_handler`](Self::set_report_handler) says otherwise; repeats are only counted.
    #[cold]
    pub fn report(&mut self, error: Error) {
        self.reports.add(error, self.tick());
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
        self.reports.warn(warning.into());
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
