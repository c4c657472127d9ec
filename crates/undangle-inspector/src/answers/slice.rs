//! As much of a list as one frame has time for.

use serde::Serialize;

use crate::question::{Cursor, Window};

/// The most rows in one answer, whatever is asked for.
pub(super) const MOST_ROWS: usize = 100;

#[derive(Serialize)]
pub(super) struct Slice<Row> {
    /// The matches within the window.
    rows: Vec<Row>,
    /// All the matches that were passed.
    matches: usize,
    /// `None` at the end of the list.
    next: Option<Cursor>,
    /// From 0 to 1.
    progress: f64,
    /// What was too long to read to its end.
    cut_short: Vec<String>,
    #[serde(skip)]
    window: Window,
}

impl<Row> Slice<Row> {
    pub(super) fn new(window: Window) -> Self {
        let window = Window { take: window.take.min(MOST_ROWS), ..window };
        let (rows, cut_short) = (Vec::new(), Vec::new());
        Self { rows, matches: 0, next: None, progress: 1.0, cut_short, window }
    }

    /// Counts a match, and builds its row only if that is wanted.
    pub(super) fn offer(&mut self, row: impl FnOnce() -> Row) {
        if self.matches >= self.window.skip && self.rows.len() < self.window.take {
            self.rows.push(row());
        }
        self.matches += 1;
    }

    /// Notes that time ran out before `next`, in a world of `slots` slots.
    pub(super) fn stop_before(&mut self, next: Cursor, slots: usize) {
        self.next = Some(next);
        self.progress = match next {
            Cursor::Slot(slot) => slot as f64 / slots as f64,
            Cursor::Scripts | Cursor::Global(_) | Cursor::Callback(_) => 0.0,
        };
    }

    pub(super) fn cut_short(&mut self, what: String) {
        if self.cut_short.len() < MOST_ROWS {
            self.cut_short.push(what);
        }
    }
}
