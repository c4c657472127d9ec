//! What belongs to which code, and replacing that at a reload.

use std::any::Any;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use undangle_storage::{Component, Error, HeldPanic, Result, finally};

use super::World;
use super::callbacks::{Function, Starter};
use crate::code::Code;
use crate::phase::Phase;
use crate::schedule::Schedule;

/// Functions by name, each with the code that defined it.
pub(super) struct Named<F: ?Sized>(FxHashMap<Box<str>, (Code, Arc<F>)>);

impl<F: ?Sized> Named<F> {
    pub(crate) fn get(&self, name: &str) -> Result<Arc<F>> {
        let function = self.0.get(name).map(|(_, function)| function.clone());
        function.ok_or_else(|| Error::unknown_name("handler", name, self.0.keys()))
    }

    pub(crate) fn insert(&mut self, name: &str, code: Code, function: Arc<F>) {
        self.0.insert(name.into(), (code, function));
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// Removes those of `code`, and returns all that there were.
    fn withdraw(&mut self, code: Code) -> Self {
        let before = Self(self.0.clone());
        self.0.retain(|_, (owner, _)| *owner != code);
        before
    }
}

impl<F: ?Sized> Default for Named<F> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

/// What has been defined, and by whose code.
#[derive(Default)]
pub(super) struct Definitions {
    pub(super) handlers: Named<Function>,
    pub(super) starters: Named<Starter>,
    /// What features have defined, such as migrations.
    others: Vec<(Code, Arc<dyn Any + Send + Sync>)>,
    author: Author,
}

impl Definitions {
    /// Removes those of `code`, and returns all that there were.
    fn withdraw(&mut self, code: Code) -> Self {
        let others = self.others.clone();
        self.others.retain(|(owner, _)| *owner != code);
        Self {
            handlers: self.handlers.withdraw(code),
            starters: self.starters.withdraw(code),
            others,
            author: self.author,
        }
    }
}

/// Whose code is running. It does not extend to the callbacks which that code sets off.
#[derive(Clone, Copy)]
struct Author {
    code: Option<Code>,
    depth: usize,
}

impl Default for Author {
    fn default() -> Self {
        Self { code: Some(Code::HOST), depth: 0 }
    }
}

/// # Code and reloading
impl World {
    /// Runs `work`. What it defines belongs to `code`, and so do the closures that it gives to the
    /// world as timers, listeners and tasks. With `None` those are state, as they are when a system
    /// makes them. [`reload_code`](Self::reload_code) has an example.
    pub fn with_code<R>(&mut self, code: Option<Code>, work: impl FnOnce(&mut Self) -> R) -> R {
        let author = Author { code, depth: self.calls.depth };
        let outer = std::mem::replace(&mut self.definitions.author, author);
        finally(self, work, |world| world.definitions.author = outer)
    }

    /// The code that a timer given to the world now would belong to; `None` if it would be state.
    #[inline]
    pub fn running_code(&self) -> Option<Code> {
        self.definitions.author.code.filter(|_| self.definitions.author.depth == self.calls.depth)
    }

    /// The code that a definition made now belongs to.
    pub(crate) fn defining_code(&self) -> Code {
        self.running_code().unwrap_or(Code::HOST)
    }

    /// Keeps a feature's definition, until a reload replaces the code that is running now.
    pub(crate) fn define(&mut self, definition: impl Component) {
        self.definitions.others.push((self.defining_code(), Arc::new(definition)));
    }

    /// The definitions of one type, in the order made.
    pub(crate) fn defined<T: Component>(&self) -> impl Iterator<Item = Arc<T>> {
        self.definitions.others.iter().filter_map(|(_, it)| it.clone().downcast().ok())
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
        let mut systems = std::mem::replace(&mut self.schedule, Schedule::new());
        let definitions = self.definitions.withdraw(old);
        let relations = self.meta.links.withdraw(old);
        let (rng, clock, deferred) = (self.rng.clone(), self.clock, self.deferred_count());

        let mut panic = HeldPanic::default();
        let defined = panic.catch(|| {
            self.strictly_during(Phase::Reload, |world| world.with_code(Some(new), define))
        });
        let outcome =
            defined.map(|it| it.and_then(|()| systems.replace_code(old, &mut self.schedule)));
        let discarded = std::mem::replace(&mut self.schedule, systems);
        self.rng = rng;
        if matches!(outcome, Some(Ok(()))) {
            self.cancel_code(old, &mut panic);
        } else {
            self.cancel_code(new, &mut panic);
            self.meta.links.reinstate(relations);
            (self.definitions, self.clock) = (definitions, clock);
            self.drop_deferred_from(deferred);
        }
        drop(discarded);
        panic.resume();
        outcome.unwrap_or(Ok(())).map(|()| new)
    }

    /// Ends the timers, listeners, hooks and tasks of one version of some code.
    pub(crate) fn cancel_code(&mut self, code: Code, panic: &mut HeldPanic) {
        let own = self.callbacks.records.iter().filter(|(_, record)| record.code == Some(code));
        for token in own.map(|(token, _)| token).collect::<Vec<_>>() {
            self.callbacks.end_later(token);
        }
        self.drop_ended_callbacks(panic);
    }
}
