//! Functions for timers and listeners, and the names that they can have.

use std::fmt;
use std::sync::Arc;

use undangle_storage::{Result, Site};

use super::script::script_of;
use super::{Payload, Runs};
use crate::outcome::Outcome;
use crate::scope::Scope;
use crate::world::World;

pub(crate) type Function = dyn Fn(&mut World, Call<'_>) -> Result<()> + Send + Sync;

/// What a timer or a listener is called with.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Call<'a> {
    /// The callback's owner; for a listener on any entity, that entity.
    pub subject: Scope,
    /// What the event was emitted on, for a listener with an owner.
    pub source: Option<Scope>,
    /// The event's data, or the timer's.
    pub data: &'a dyn Payload,
}

/// A function for a timer or a listener, or the name of one.
///
/// A name is looked up at each call, so [`World::define_handler`] changes what existing timers and
/// listeners run. A Rust closure cannot be saved.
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
    pub(crate) target: Target,
    pub(crate) site: Site,
}

/// What a callback runs.
#[derive(Clone)]
pub(crate) enum Target {
    Function(Arc<Function>),
    Handler(Arc<str>),
    Script(Arc<dyn Payload>),
}

impl Callback {
    /// Makes a callback that runs `function`.
    ///
    /// ```
    /// # use undangle::{prelude::*, Callback};
    /// # let mut world = World::new();
    /// let bubble = world.spawn(());
    /// let pop = Callback::new(|world, call| world.despawn(call.subject.entity().unwrap()));
    /// world.after_callback(bubble, 1.0, pop, ())?;
    /// world.step(1.0)?;
    /// assert!(!world.is_alive(bubble));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn new<O: Outcome>(
        function: impl Fn(&mut World, Call<'_>) -> O + Send + Sync + 'static,
    ) -> Self {
        Self { target: Target::Function(share(function)), site: Site::caller() }
    }

    /// Makes a callback that runs the handler of that name, which must exist by the time it is
    /// given. [`Callback`] has an example.
    #[track_caller]
    pub fn named(handler: &str) -> Self {
        Self { target: Target::Handler(handler.into()), site: Site::caller() }
    }

    /// A callback that runs an extension's [`Script`](super::Script), and is saved with it.
    #[inline]
    pub fn script(script: impl Payload, site: Site) -> Self {
        Self { target: Target::Script(Arc::new(script)), site }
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
    #[inline]
    pub(super) fn kind(&self) -> Runs {
        match self {
            Self::Function(_) => Runs::Closure,
            Self::Handler(_) => Runs::Handler,
            Self::Script(_) => Runs::Script,
        }
    }

    /// Fails for a name that no handler has.
    pub(super) fn ensure_known(&self, world: &World) -> Result<()> {
        match self {
            Self::Function(_) | Self::Script(_) => Ok(()),
            Self::Handler(name) => world.definitions.handlers.get(name).map(drop),
        }
    }

    pub(crate) fn call(&self, world: &mut World, call: Call<'_>) -> Result<()> {
        match self {
            Self::Function(function) => function(world, call),
            Self::Handler(name) => world.definitions.handlers.get(name)?(world, call),
            Self::Script(script) => script_of(&**script)?.call(world, call),
        }
    }
}

/// # Handlers
impl World {
    /// Gives a function a name for [`Callback::named`], or replaces the one that had it. Scripts
    /// can use the name too. [`Callback`] has an example.
    pub fn define_handler<O: Outcome>(
        &mut self,
        name: &str,
        function: impl Fn(&mut Self, Call<'_>) -> O + Send + Sync + 'static,
    ) {
        let code = self.defining_code();
        self.definitions.handlers.insert(name, code, share(function));
    }

    /// Takes a name away from its handler and from its kind of task. Their callbacks fail when they
    /// are called.
    ///
    /// ```
    /// # use undangle::{prelude::*, Callback};
    /// # let mut world = World::new();
    /// world.define_handler("explode", |_, _| {});
    /// world.remove_handler("explode");
    /// assert!(world.after_callback(Scope::World, 1.0, Callback::named("explode"), ()).is_err());
    /// ```
    pub fn remove_handler(&mut self, name: &str) {
        self.definitions.handlers.remove(name);
        self.definitions.starters.remove(name);
    }
}
