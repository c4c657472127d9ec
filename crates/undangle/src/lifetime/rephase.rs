//! What a restore does to the timers that it keeps, which are those that are code.

use super::Token;
use super::records::{Kind, Record};
use super::timers::{Action, TOLERANCE, Timer};
use crate::World;
use crate::unwind::HeldPanic;

impl World {
    /// Fits the timers that a restore has kept to the time that it has brought. A repeating one keeps
    /// its phase, and a task's wait what was left of it. One whose moment the saved game had passed
    /// ends.
    pub(super) fn rephase_timers(&mut self, earlier_time: f64, panic: &mut HeldPanic) {
        let timers = &mut self.lifetimes.timers;
        timers.fresh.extend(timers.queue.drain());
        self.rephase_fresh(earlier_time, |_, _| true, panic);
    }

    /// The same for those that `init` makes, as if it had run at `earlier_time`, before a restore.
    pub(crate) fn backdating<R>(
        &mut self,
        earlier_time: f64,
        init: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let first_serial = self.lifetimes.records.slab.next_serial();
        let result = init(self);
        let (lead, mut panic) = (self.time() - earlier_time, HeldPanic::default());
        let backdate = |token: Token, timer: &mut Timer| {
            let is_new = token.serial >= first_serial && !matches!(timer.action, Action::Wake(..));
            if is_new {
                timer.due -= lead;
                if let Some(repeat) = &mut timer.repeat {
                    repeat.start = earlier_time;
                }
            }
            is_new
        };
        self.rephase_fresh(earlier_time, backdate, &mut panic);
        panic.resume();
        result
    }

    fn rephase_fresh(
        &mut self,
        earlier_time: f64,
        mut choose: impl FnMut(Token, &mut Timer) -> bool,
        panic: &mut HeldPanic,
    ) {
        let (now, mut passed) = (self.time(), Vec::new());
        for entry in self.lifetimes.timers.fresh.iter_mut().filter(|_| now != earlier_time) {
            let record = self.lifetimes.records.slab.get_mut(entry.token);
            let Some(Record { code: Some(_), kind: Kind::Timer(timer), .. }) = record else {
                continue;
            };
            if !choose(entry.token, timer) {
                continue;
            }
            match (&mut timer.repeat, &timer.action) {
                (Some(repeat), _) => {
                    repeat.periods =
                        ((now + TOLERANCE - repeat.start) / repeat.period).floor() + 1.0;
                    timer.due = repeat.start + repeat.periods * repeat.period;
                }
                (None, Action::Wake(..)) => timer.due += now - earlier_time,
                (None, _) if timer.due <= now + TOLERANCE && now > earlier_time => {
                    passed.push(entry.token)
                }
                (None, _) => {}
            }
            timer.due = timer.due.max(0.0);
            entry.time = timer.due;
        }
        for token in passed {
            panic.catch(|| self.cancel(token));
        }
    }
}
