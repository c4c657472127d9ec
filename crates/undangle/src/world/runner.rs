//! The two forms in which a schedule holds a system.

use std::any::Any;
use std::sync::Arc;

use undangle_storage::{ChangeMark, Error, Result};

use super::{System, World};
use crate::access::Access;
use crate::lender::Lender;
use crate::queues::Reader;

/// What can be added as a system: a [`System`], which has the whole world and runs alone, or a function
/// whose parameters are each a [`Param`](crate::Param). `M` is for the compiler to infer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    note = "a system takes `&mut World` alone, or up to 12 of `Query`, `Res`, `ResMut`, \
        `&mut Commands`, `&mut Rng`, `Time`, `Local`, `EventReader`, `EventWriter` and the other \
        `Param`s; it returns `()` or `undangle::Result<()>`, and is `Send + 'static`"
)]
pub trait IntoSystem<M> {
    #[doc(hidden)]
    fn into_runner(self) -> Result<Runner>;
}

/// Marks the systems that take the whole world.
pub enum WholeWorld {}

#[diagnostic::do_not_recommend]
impl<S: System> IntoSystem<WholeWorld> for S {
    fn into_runner(self) -> Result<Runner> {
        Ok(Runner(Form::Exclusive(Box::new(self))))
    }
}

/// A system of either form.
pub struct Runner(pub(crate) Form);

pub(crate) enum Form {
    Exclusive(Box<dyn System>),
    Typed(Box<dyn TypedSystem>),
}

/// A function with typed parameters. Only [`run`](Self::run) is called on other threads, and no code
/// of a user's has the world between [`take`](Self::take) and [`give_back`](Self::give_back).
pub(crate) trait TypedSystem: Send {
    fn access(&self) -> Arc<Access>;

    /// Has it hear of the events and the removals that it reads, from now on.
    fn subscribe(&self, world: &mut World, reader: &Reader);

    /// Takes what its parameters own for one run out of the world.
    fn take(&mut self, world: &mut World, reader: &Reader, output: &mut Output);

    fn run<'a>(&'a mut self, lender: Lender<'a>) -> Result<()>;

    /// Gives back what it has taken, and lists what is left to do. Its changes are stamped `now`.
    fn give_back(&mut self, world: &mut World, now: ChangeMark, output: &mut Output);

    #[cfg(feature = "reflect")]
    fn locals(&mut self) -> Vec<&mut dyn super::SystemState>;
}

/// Something that a typed system has left to be done with the whole world.
pub(crate) type Effect = Box<dyn FnOnce(&mut World) + Send>;

/// What one run of a typed system leaves, in the order in which it is then done.
#[derive(Default)]
pub struct Output {
    pub(crate) errors: Vec<Error>,
    /// Such as events on entities that its commands may despawn.
    pub(crate) before_commands: Vec<Effect>,
    pub(crate) commands: Vec<Effect>,
    /// Such as events on entities that its commands spawn.
    pub(crate) after_commands: Vec<Effect>,
    /// These wait for the end of the schedule.
    pub(crate) deferred: Vec<Effect>,
}

impl Output {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        let Self { errors, before_commands, commands, after_commands, deferred } = self;
        errors.is_empty()
            && [before_commands, commands, after_commands, deferred].iter().all(|it| it.is_empty())
    }

    /// The effects that do not wait for the end of the schedule.
    pub(crate) fn take_prompt_effects(&mut self) -> impl Iterator<Item = Effect> {
        let Self { before_commands, commands, after_commands, .. } = self;
        before_commands.drain(..).chain(commands.drain(..)).chain(after_commands.drain(..))
    }
}

impl Runner {
    pub(super) fn as_any(&mut self) -> Option<&mut dyn Any> {
        match &mut self.0 {
            Form::Exclusive(system) => Some(&mut **system),
            Form::Typed(_) => None,
        }
    }

    /// What of it is part of the game's state.
    #[cfg(feature = "reflect")]
    pub(crate) fn states(&mut self) -> Vec<&mut dyn super::SystemState> {
        match &mut self.0 {
            Form::Exclusive(system) => system.state().into_iter().collect(),
            Form::Typed(system) => system.locals(),
        }
    }
}
