//! Telling a game's code from its state, and replacing the code.
//!
//! Systems, handlers, hooks and migrations are code. So are the timers, listeners and tasks that
//! the world is given while code is being loaded. Code is not saved, and stays through a restore.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::unwind::{HeldPanic, finally};
use crate::{Result, World};

/// Names one version of a body of code, such as a game's scripts; see [`World::with_code`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Code(NonZeroU32);

impl Code {
    /// What the program defines by itself, which no reload replaces.
    pub(crate) const HOST: Self = Self(NonZeroU32::MIN);

    /// A name that no other code has.
    pub fn unique() -> Self {
        static MADE: AtomicU32 = AtomicU32::new(1);
        Self(NonZeroU32::MIN.saturating_add(MADE.fetch_add(1, Ordering::Relaxed)))
    }
}

/// Whose code is running. It does not extend to the callbacks which that code sets off.
#[derive(Clone, Copy)]
pub(crate) struct Author {
    code: Option<Code>,
    depth: usize,
}

impl Author {
    pub(crate) const HOST: Self = Self { code: Some(Code::HOST), depth: 0 };
}

/// # Code and reloading
impl World {
    /// Runs `work`. What it defines belongs to `code`, and so do the timers, listeners and tasks
    /// that it gives to the world. With `None` those are state, as they are when a system makes them.
    pub fn with_code<R>(&mut self, code: Option<Code>, work: impl FnOnce(&mut Self) -> R) -> R {
        let author = Author { code, depth: self.callback_depth() };
        let outer = std::mem::replace(&mut self.author, author);
        finally(self, work, |world| world.author = outer)
    }

    /// The code that a timer given to the world now would belong to; `None` if it would be state.
    #[inline]
    pub fn running_code(&self) -> Option<Code> {
        self.author.code.filter(|_| self.author.depth == self.callback_depth())
    }

    /// The code that a definition made now belongs to.
    pub(crate) fn defining_code(&self) -> Code {
        self.running_code().unwrap_or(Code::HOST)
    }

    /// Replaces all that belongs to `old` with what `define` defines, and returns the new code's
    /// name. If `define` fails, or tries to change an entity, `old` goes on as it was.
    ///
    /// ```
    /// # use undangle::{prelude::*, dynamic::Code};
    /// let (mut world, first) = (World::new(), Code::unique());
    /// world.with_code(Some(first), |world| world.add_system("walk", |_: &mut World| {}));
    /// world.reload_code(first, |world| Ok(world.add_system("fly", |_: &mut World| {})))?;
    /// assert!(world.has_system("fly") && !world.has_system("walk"));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn reload_code(
        &mut self,
        old: Code,
        define: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Code> {
        self.ensure_at_rest("reload")?;
        let new = Code::unique();
        let mut systems = std::mem::take(&mut self.schedule);
        let definitions = self.lifetimes.withdraw(old);
        let migrations = self.saves.migrations.withdraw(old);
        let (rng, clock, deferred) = (self.rng().clone(), self.clock, self.deferred.len());

        let mut panic = HeldPanic::default();
        let defined =
            panic.catch(|| self.frozen("a reload", |world| world.with_code(Some(new), define)));
        let outcome = defined.map(|(outcome, refusal)| {
            outcome?;
            refusal.map_or(Ok(()), Err)?;
            systems.replace_code(old, &mut self.schedule)
        });
        let discarded = std::mem::replace(&mut self.schedule, systems);
        *self.rng() = rng;
        if matches!(outcome, Some(Ok(()))) {
            self.cancel_code(old, &mut panic);
        } else {
            self.cancel_code(new, &mut panic);
            self.lifetimes.reinstate(definitions);
            self.saves.migrations = migrations;
            self.clock = clock;
            self.deferred.truncate(deferred);
        }
        drop(discarded);
        panic.resume();
        outcome.unwrap_or(Ok(())).map(|()| new)
    }
}
