//! Definitions that go by name, and what a reload does to them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::callback::Function;
use super::relations::Claims;
use super::tasks::Starter;
use super::{Lifetimes, Token};
use crate::schedule::Code;
use crate::unwind::HeldPanic;
use crate::{Error, Result, World};

/// Functions by name, each with the code that defined it.
pub(super) struct Named<F: ?Sized>(FxHashMap<Box<str>, (Code, Arc<F>)>);

impl<F: ?Sized> Named<F> {
    pub(super) fn get(&self, name: &str) -> Result<Arc<F>> {
        let function = self.0.get(name).map(|(_, function)| function.clone());
        function.ok_or_else(|| Error::unknown_name("handler", name, self.0.keys()))
    }

    pub(super) fn insert(&mut self, name: &str, code: Code, function: Arc<F>) {
        self.0.insert(name.into(), (code, function));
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

/// What there was before a reload began.
pub(crate) struct Definitions {
    handlers: Named<Function>,
    starters: Named<Starter>,
    relations: Claims,
}

impl Lifetimes {
    /// Frees the names that `code` has defined, for its next version.
    pub(crate) fn withdraw(&mut self, code: Code) -> Definitions {
        Definitions {
            handlers: self.calls.handlers.withdraw(code),
            starters: self.calls.starters.withdraw(code),
            relations: self.relations.withdraw(code),
        }
    }

    pub(crate) fn reinstate(&mut self, definitions: Definitions) {
        self.calls.handlers = definitions.handlers;
        self.calls.starters = definitions.starters;
        self.relations.reinstate(definitions.relations);
    }
}

impl World {
    /// Ends the timers, listeners, hooks and tasks of one version of some code.
    pub(crate) fn cancel_code(&mut self, code: Code, panic: &mut HeldPanic) {
        let records = self.lifetimes.records.slab.iter();
        let tokens: Vec<Token> =
            records.filter(|(_, it)| it.code == Some(code)).map(|(token, _)| token).collect();
        for token in tokens {
            panic.catch(|| self.cancel(token));
        }
    }
}
