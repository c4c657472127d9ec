//! Callbacks, the names that they can have, and the one way that the world calls them.

use std::fmt;
use std::sync::Arc;

use super::named::Named;
use super::tasks::Starter;
use super::{Payload, Scope};
use crate::site::Site;
use crate::unwind::HeldPanic;
use crate::{Error, ErrorKind, Outcome, Result, World};

/// How deeply events, hooks and tasks may set one another off.
const MAX_NESTING: usize = 64;

pub(super) type Function = dyn Fn(&mut World, Call<'_>) -> Result<()> + Send + Sync;

/// What a timer or a listener is called with.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Call<'a> {
    /// Its owner; for a listener on any entity, that entity.
    pub subject: Scope,
    /// What the event was emitted on, for a listener with an owner.
    pub source: Option<Scope>,
    /// The event's data, or the timer's.
    pub data: &'a dyn Payload,
}

/// A function for a timer or a listener, or the name of one.
///
/// A name is looked up at each call, so [`World::define_handler`] changes what existing timers and
/// listeners run. Only named ones are saved.
///
/// ```
/// # use undangle::{prelude::*, reflect::Value, Call, Callback};
/// let mut world = World::new();
/// world.define_handler("explode", |world, call: Call| {
///     let size: u32 = call.data.read(world)?;
///     world.insert_resource(size);
///     Ok(())
/// });
///
/// let bomb = world.spawn(());
/// world.after_callback(bomb, 1.0, Callback::named("explode"), Value::from_serde(&5)?)?;
/// world.step(1.0)?;
/// assert_eq!(*world.resource::<u32>()?, 5);
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone)]
pub struct Callback {
    pub(super) target: Target,
    pub(super) site: Site,
}

#[derive(Clone)]
pub(super) enum Target {
    Function(Arc<Function>),
    Handler(Arc<str>),
}

impl Callback {
    /// A callback that runs `function`.
    #[track_caller]
    pub fn new<O: Outcome>(
        function: impl Fn(&mut World, Call<'_>) -> O + Send + Sync + 'static,
    ) -> Self {
        Self { target: Target::Function(share(function)), site: Site::caller() }
    }

    /// A callback that runs the handler of that name, which must exist by the time it is given.
    #[track_caller]
    pub fn named(handler: &str) -> Self {
        Self { target: Target::Handler(handler.into()), site: Site::caller() }
    }

    /// Has reports blame another line than the caller's, such as a script's.
    #[must_use]
    pub fn at(self, site: Site) -> Self {
        Self { site, ..self }
    }
}

fn share<O: Outcome>(
    function: impl Fn(&mut World, Call<'_>) -> O + Send + Sync + 'static,
) -> Arc<Function> {
    Arc::new(move |world, call| function(world, call).into_result())
}

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Callback({})", self.site)
    }
}

impl Target {
    pub(super) fn name(&self) -> Option<&Arc<str>> {
        match self {
            Self::Function(_) => None,
            Self::Handler(name) => Some(name),
        }
    }

    pub(super) fn call(&self, world: &mut World, call: Call<'_>) -> Result<()> {
        match self {
            Self::Function(function) => function(world, call),
            Self::Handler(name) => world.lifetimes.calls.handlers.get(name)?(world, call),
        }
    }
}

#[derive(Default)]
pub(super) struct Calls {
    pub(super) handlers: Named<Function>,
    pub(super) starters: Named<Starter>,
    depth: usize,
    /// Set at the limit, until the outermost call returns. Otherwise a listener that emits twice
    /// would meet the limit 2^64 times.
    has_run_away: bool,
}

impl Calls {
    pub(super) fn ensure_known(&self, target: &Target) -> Result<()> {
        match target {
            Target::Function(_) => Ok(()),
            Target::Handler(name) => self.handlers.get(name).map(drop),
        }
    }

    #[inline]
    pub(super) fn ensure_room(&mut self) -> Result<()> {
        self.has_run_away |= self.depth >= MAX_NESTING;
        if !self.has_run_away {
            return Ok(());
        }
        let reason = format_args!("events, hooks and tasks may nest at most {MAX_NESTING} deep");
        Err(Error::new(ErrorKind::Limit, reason))
    }
}

/// # Handlers
impl World {
    /// Gives a function a name for [`Callback::named`], or replaces the one that had it. Scripts
    /// can use the name too.
    pub fn define_handler<O: Outcome>(
        &mut self,
        name: &str,
        function: impl Fn(&mut Self, Call<'_>) -> O + Send + Sync + 'static,
    ) {
        let code = self.defining_code();
        self.lifetimes.calls.handlers.insert(name, code, share(function));
    }

    /// Runs a callback. Its error is reported, and returned in strict mode; its panic is held.
    #[inline]
    pub(super) fn run_callback(
        &mut self,
        what: impl fmt::Display,
        site: Site,
        panic: &mut HeldPanic,
        callback: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let outcome = self.lifetimes.calls.ensure_room().and_then(|()| {
            self.lifetimes.calls.depth += 1;
            let outcome = panic.catch(|| callback(self));
            let calls = &mut self.lifetimes.calls;
            // The callback may have put another world in this one's place.
            calls.depth = calls.depth.saturating_sub(1);
            calls.has_run_away &= calls.depth > 0;
            outcome.unwrap_or(Ok(()))
        });
        let Err(error) = outcome else { return Ok(()) };
        let error = error.context(format_args!("the {what} from {site} failed"));
        self.report(error.clone());
        if self.is_strict() { Err(error) } else { Ok(()) }
    }

    /// Fails if callbacks nest so deeply that no further one could run.
    pub(crate) fn ensure_room_for_callbacks(&mut self) -> Result<()> {
        self.lifetimes.calls.ensure_room()
    }

    #[inline]
    pub(crate) fn callback_depth(&self) -> usize {
        self.lifetimes.calls.depth
    }

    pub(crate) fn is_in_callback(&self) -> bool {
        self.lifetimes.calls.depth > 0
    }
}
