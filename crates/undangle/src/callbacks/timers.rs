//! When each timer is due.

use std::hint::black_box;

use undangle_storage::{Error, ErrorKind, Result};

use super::due_queue::{Due, DueQueue};
use super::slab::Slab;
use super::{Callbacks, Origin, Record, Token, Trigger};
use crate::clock::non_negative;
use crate::scope::Scope;

/// A timer due this little after a tick's time fires in it, so that rounding costs no tick.
pub(crate) const TOLERANCE: f64 = 1e-6;
const SHORTEST_PERIOD: f64 = 1e-4;
/// The most periods that a timer makes up in one tick, so that a vast tick cannot hang the game.
const MAX_CATCH_UP: f64 = 1e6;

/// When one timer fires.
pub(crate) struct Timer {
    pub(crate) due: f64,
    is_queued: bool,
    pub(crate) repeat: Option<Box<Repeat>>,
}

/// The periods of a repeating timer. Each due time is worked out from the start, so that errors do
/// not add up.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Repeat {
    pub(crate) start: f64,
    pub(crate) period: f64,
    pub(crate) periods: f64,
}

impl Repeat {
    /// The first period from `start` on, or an error if it is too short.
    pub(crate) fn new(start: f64, period: f64) -> Result<Self> {
        if non_negative("a period", period)? < SHORTEST_PERIOD {
            let reason =
                format_args!("a period must be at least {SHORTEST_PERIOD}, but is {period}");
            return Err(Error::invalid(reason));
        }
        Ok(Self { start, period, periods: 1.0 })
    }

    /// Whether it could have come from [`new`](Self::new), so that it always moves on.
    pub(crate) fn is_sound(self) -> bool {
        const COUNTABLE: f64 = (1_u64 << 52) as f64;
        self.start.is_finite()
            && (SHORTEST_PERIOD..=f64::MAX).contains(&self.period)
            && self.periods.abs() < COUNTABLE
    }

    /// Passes over the periods up to `now`, and returns the next due time.
    pub(crate) fn skip_to(&mut self, now: f64) -> f64 {
        self.periods = ((now + TOLERANCE - self.start) / self.period).floor() + 1.0;
        if !self.is_sound() {
            // There are too many to count on from.
            (self.start, self.periods) = (now, 1.0);
        }
        self.start + self.periods * self.period
    }

    /// The due time after the one that has come.
    fn advance(&mut self, now: f64) -> Result<f64> {
        let due = |periods: f64| self.start + periods * self.period;
        if !self.is_sound() || due(self.periods + MAX_CATCH_UP) <= now {
            let reason = format_args!("a timer may fall at most {MAX_CATCH_UP} periods behind");
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        self.periods += 1.0;
        Ok(due(self.periods))
    }
}

/// The timers of one world.
///
/// Invariant: each active timer has one entry here, in `queue` or in `fresh`, for a time no later than
/// its own. Only one whose entry came up while it was paused has none. Entries of ended timers stay
/// until they outnumber the rest.
#[derive(Default)]
pub(crate) struct Timers {
    queue: DueQueue,
    /// Made since timers last began to fire, and so not to fire before the next tick.
    fresh: Vec<Due>,
    active: usize,
}

impl Timers {
    #[inline]
    pub(crate) fn note_ended<T>(&mut self, slab: &Slab<T>) {
        const SLACK: usize = 64;
        self.active -= 1;
        let limit = 2 * self.active + SLACK;
        if self.queue.len() + self.fresh.len() > limit {
            self.shed_ended(slab);
        }
        if self.queue.capacity() + self.fresh.capacity() > 8 * limit {
            self.shrink(limit);
        }
    }

    #[cold]
    fn shed_ended<T>(&mut self, slab: &Slab<T>) {
        self.queue.retain(|due| slab.contains(due.token));
        self.fresh.retain(|due| slab.contains(due.token));
    }

    #[cold]
    fn shrink(&mut self, spare: usize) {
        self.queue.shrink_to_fit();
        self.fresh.shrink_to(spare);
    }

    /// Moves a timer that has been paused for so many seconds.
    pub(crate) fn resume(&mut self, token: Token, timer: &mut Timer, seconds: f64) {
        timer.due += seconds;
        if let Some(repeat) = &mut timer.repeat {
            repeat.start += seconds;
        }
        if !std::mem::replace(&mut timer.is_queued, true) {
            self.fresh.push(Due { time: timer.due, token });
        }
    }

    /// Panics unless each timer has its one entry.
    #[cfg(feature = "_testing")]
    pub(super) fn check<A>(&self, records: &Slab<Record<A>>) {
        let mut count = 0;
        for (token, record) in records.iter() {
            let Trigger::Timer(timer) = &record.trigger else { continue };
            let entries =
                self.queue.iter().chain(&self.fresh).filter(|due| due.token == token).count();
            assert!(entries == usize::from(timer.is_queued) && (entries == 1 || record.is_paused));
            count += 1;
        }
        assert_eq!(count, self.active);
    }
}

/// What it means that a timer has come up.
pub(crate) enum Firing {
    /// The timer fires this once. The caller ends it.
    Once,
    /// The timer fires, and has been queued again.
    Again,
    /// The timer has fallen too far behind. The caller ends it.
    Failed(Error),
}

impl<A> Callbacks<A> {
    /// Adds a timer, whose owner the caller has marked.
    #[inline(always)]
    pub(crate) fn add_timer(
        &mut self,
        origin: Origin,
        due: f64,
        repeat: Option<Repeat>,
        action: impl FnOnce() -> A,
    ) -> Token {
        let timer = Timer { due, is_queued: true, repeat: repeat.map(Box::new) };
        let token = self.add(origin, Trigger::Timer(timer), action);
        self.timers.fresh.push(Due { time: due, token });
        self.timers.active += 1;
        token
    }

    /// Lets the timers that have been made since the last call come up.
    #[inline]
    pub(crate) fn admit_fresh_timers(&mut self) {
        if !self.timers.fresh.is_empty() {
            self.timers.queue.append(&mut self.timers.fresh);
        }
    }

    /// The next timer that is due at `now`. An idle timer costs nothing here: only the next is looked at.
    #[inline]
    pub(crate) fn next_due(&mut self, now: f64) -> Option<(Token, Firing)> {
        loop {
            let Due { time, token } = self.timers.queue.pop_until(now + TOLERANCE)?;
            self.prefetch_next_records();
            let Some(Record { is_paused, trigger: Trigger::Timer(timer), .. }) =
                self.records.get_mut(token)
            else {
                continue;
            };
            if *is_paused {
                timer.is_queued = false;
            } else if timer.due > time {
                self.timers.queue.push(Due { time: timer.due, token });
            } else {
                let firing = match timer.repeat.as_mut().map(|repeat| repeat.advance(now)) {
                    None => Firing::Once,
                    Some(Err(error)) => Firing::Failed(error),
                    Some(Ok(time)) => {
                        timer.due = time;
                        self.timers.queue.push(Due { time, token });
                        Firing::Again
                    }
                };
                return Some((token, firing));
            }
        }
    }

    /// Reads the records of the timers that come next. Records lie in the order made, and fetching
    /// several at once overlaps the cache misses.
    #[inline]
    fn prefetch_next_records(&mut self) {
        for next in self.timers.queue.next_batch() {
            if let Some(Record { is_paused, trigger: Trigger::Timer(timer), .. }) =
                self.records.get(next.token)
            {
                black_box((*is_paused, timer.due));
            }
        }
    }

    /// Fits the timers that are code to a jump of the clock from `earlier` to `now`. One for which
    /// `keeps_delay` is true has as long to wait as before the jump.
    pub(crate) fn follow_clock_jump(
        &mut self,
        earlier: f64,
        now: f64,
        keeps_delay: impl Fn(&Record<A>) -> bool,
    ) {
        self.timers.fresh.extend(self.timers.queue.drain());
        self.move_fresh_timers(earlier, now, |_, record| {
            record
                .code
                .map(|_| if keeps_delay(record) { Move::KeepDelay } else { Move::KeepMoment })
        });
    }

    /// Has the world's timers, from this serial on, count from `earlier` and not from `now`. Those
    /// for which `keeps_delay` is true stay as they are.
    pub(crate) fn backdate(
        &mut self,
        earlier: f64,
        now: f64,
        first_serial: u64,
        keeps_delay: impl Fn(&Record<A>) -> bool,
    ) {
        self.move_fresh_timers(earlier, now, |token, record| {
            (token.serial >= first_serial && record.owner == Scope::World && !keeps_delay(record))
                .then_some(Move::Backdate)
        });
    }

    /// Has the timers from this serial on, which have been set at `earlier`, wait as long from `now`.
    pub(crate) fn put_off(&mut self, earlier: f64, now: f64, first_serial: u64) {
        self.move_fresh_timers(earlier, now, |token, _| {
            (token.serial >= first_serial).then_some(Move::KeepDelay)
        });
    }

    /// Moves the timers that are chosen among those that are not queued yet. A repeating one keeps
    /// its phase. Any other ends if the jump has passed its moment.
    fn move_fresh_timers(
        &mut self,
        earlier: f64,
        now: f64,
        choose: impl Fn(Token, &Record<A>) -> Option<Move>,
    ) {
        if now == earlier {
            return;
        }
        let mut passed = Vec::new();
        for entry in &mut self.timers.fresh {
            let record = self.records.get_mut(entry.token);
            let how = record.as_deref().and_then(|it| choose(entry.token, it));
            let (Some(how), Some(Record { trigger: Trigger::Timer(timer), .. })) = (how, record)
            else {
                continue;
            };
            if how == Move::Backdate {
                timer.due -= now - earlier;
                if let Some(repeat) = &mut timer.repeat {
                    repeat.start = earlier;
                }
            }
            match &mut timer.repeat {
                Some(repeat) => timer.due = repeat.skip_to(now),
                None if how == Move::KeepDelay => timer.due += now - earlier,
                None if timer.due <= now + TOLERANCE && now > earlier => passed.push(entry.token),
                None => {}
            }
            timer.due = timer.due.max(0.0);
            entry.time = timer.due;
        }
        passed.into_iter().for_each(|token| self.end_later(token));
    }
}

/// What a jump of the clock does to one timer.
#[derive(Clone, Copy, PartialEq)]
enum Move {
    /// The timer is due at the same time as before.
    KeepMoment,
    /// The timer is due after the same wait as before.
    KeepDelay,
    /// The timer was made after the jump, and counts as made before.
    Backdate,
}
