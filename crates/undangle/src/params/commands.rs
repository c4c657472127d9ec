//! Commands as parameters.

use std::ops::{Deref, DerefMut};

use undangle_storage::{ChangeMark, Result};

use super::Fetch;
use crate::access::Declaration;
use crate::commands::Commands;
use crate::lender::Lender;
use crate::world::{Effect, Output, World};

/// A system's [parameter](super::Param) whose [`Commands`] are applied once its whole schedule has run,
/// in the order of the systems.
///
/// Every later system waits for one that takes `&mut Commands`, since it is to see those changes.
/// Nothing waits for these.
///
/// ```
/// # use undangle::prelude::*;
/// struct Spark;
///
/// let mut world = World::new();
/// world.add_system("sparks", |mut commands: DeferredCommands| _ = commands.spawn((Spark,)));
/// world.add_system("check", |sparks: Query<&Spark>| assert!(sparks.is_empty()));
/// world.step(0.1)?;
/// assert_eq!(world.len(), 1);
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Debug)]
pub struct DeferredCommands<'s>(&'s mut Commands);

impl Deref for DeferredCommands<'_> {
    type Target = Commands;

    fn deref(&self) -> &Commands {
        self.0
    }
}

impl DerefMut for DeferredCommands<'_> {
    fn deref_mut(&mut self) -> &mut Commands {
        self.0
    }
}

/// Takes the commands that a system has recorded, if it has.
fn take_effect(commands: &mut Option<Commands>) -> Option<Effect> {
    let commands = commands.take().filter(|commands| !commands.is_empty())?;
    Some(Box::new(|world| world.carry_out(commands).unwrap_or_else(|error| world.report(error))))
}

impl Fetch for &mut Commands {
    type State = Option<Commands>;
    type Item<'a> = &'a mut Commands;

    fn declare(declaration: &mut Declaration) -> Result<()> {
        declaration.commands();
        declaration.own::<&'static mut Commands>("the system's commands")
    }

    fn fetch<'a>(commands: &'a mut Self::State, lender: &mut Lender<'a>) -> Result<Self::Item<'a>> {
        Ok(commands.insert(Commands::new(lender.lease.directory().slots().reserver())))
    }

    fn give_back(commands: &mut Self::State, _: &mut World, _: ChangeMark, output: &mut Output) {
        output.commands.extend(take_effect(commands));
    }
}

impl Fetch for DeferredCommands<'_> {
    type State = Option<Commands>;
    type Item<'a> = DeferredCommands<'a>;

    fn declare(declaration: &mut Declaration) -> Result<()> {
        declaration.own::<DeferredCommands<'static>>("the system's deferred commands")
    }

    fn fetch<'a>(commands: &'a mut Self::State, lender: &mut Lender<'a>) -> Result<Self::Item<'a>> {
        <&mut Commands>::fetch(commands, lender).map(DeferredCommands)
    }

    fn give_back(commands: &mut Self::State, _: &mut World, _: ChangeMark, output: &mut Output) {
        output.deferred.extend(take_effect(commands));
    }
}
