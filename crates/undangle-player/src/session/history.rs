//! The recent past of a game, for rewinding.

use std::collections::VecDeque;
use std::time::Instant;

use undangle::Result;

use crate::{Game, Mark};

/// The ticks from one mark to the next, while saves are quick. Rewinding is that much faster than playing,
/// so it shows a new picture in each tick's time.
const SPACING: f64 = 2.0;
/// The most of the game's time that goes into marks. A large game gets them further apart.
const SHARE: f64 = 0.2;

pub(super) struct History {
    /// The oldest first, each with the value of `now` when it was made.
    marks: VecDeque<(f64, Mark)>,
    bytes: usize,
    max_bytes: usize,
    /// The ticks that have been played and not rewound.
    now: f64,
    next_mark: f64,
    /// Whether the game is at the last mark.
    is_at_mark: bool,
}

impl History {
    pub(super) fn new(max_bytes: usize) -> Self {
        let marks = VecDeque::new();
        Self { marks, bytes: 0, max_bytes, now: 0.0, next_mark: 0.0, is_at_mark: false }
    }

    pub(super) fn clear(&mut self) {
        *self = Self::new(self.max_bytes);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// Has the next tick begin with a mark, since the game has jumped.
    pub(super) fn note_jump(&mut self) {
        self.next_mark = self.now;
    }

    /// Counts the tick that is about to run, and marks the game first if it is time.
    pub(super) fn before_tick(&mut self, game: &mut Game) -> Result<()> {
        let (now, started) = (self.now, Instant::now());
        (self.now, self.is_at_mark) = (now + 1.0, false);
        if now < self.next_mark {
            return Ok(());
        }
        let mark = game.mark();
        self.next_mark = now + SPACING.max(started.elapsed().as_secs_f64() / SHARE / game.dt());
        let mark = mark?;
        self.bytes += mark.size();
        self.marks.push_back((now, mark));
        // The last stays whatever its size, for going on after an error.
        while self.bytes > self.max_bytes && self.marks.len() > 1 {
            self.bytes -= self.marks.pop_front().map_or(0, |(_, mark)| mark.size());
        }
        Ok(())
    }

    /// Rewinds for the length of so many ticks, to the last mark before where that leads.
    pub(super) fn rewind(&mut self, game: &mut Game, ticks: f64) -> Result<()> {
        self.now -= ticks * SPACING;
        while self.marks.len() > 1 && self.marks.back().is_some_and(|&(made, _)| made > self.now) {
            self.bytes -= self.marks.pop_back().map_or(0, |(_, mark)| mark.size());
            self.is_at_mark = false;
        }
        let Some((made, mark)) = self.marks.back() else { return Ok(()) };
        self.now = self.now.max(*made);
        self.next_mark = self.now + SPACING;
        if !self.is_at_mark {
            game.go_back(mark)?;
            self.is_at_mark = true;
        }
        Ok(())
    }
}
