//! What a system is.

use std::any::Any;

use crate::{Outcome, Result, World};

/// Code that runs every tick: a closure over `&mut World`, or a type with state of its own.
///
/// An error that it returns is [reported](World::report), and the other systems still run.
///
/// ```
/// # use undangle::{prelude::*, Result};
/// struct Census { most: usize }
///
/// impl System for Census {
///     fn run(&mut self, world: &mut World) -> Result<()> {
///         self.most = self.most.max(world.len());
///         Ok(())
///     }
/// }
///
/// let mut world = World::new();
/// world.add_system("breed", |world: &mut World| { world.spawn(()); });
/// world.add_system("census", Census { most: 0 });
/// world.step(1.0 / 60.0)?;
/// assert_eq!(world.system_mut::<Census>()?.most, 1);
/// # Ok::<(), undangle::Error>(())
/// ```
pub trait System: Any + Send {
    /// Runs once, just before the first tick after the system was added.
    fn init(&mut self, _world: &mut World) -> Result<()> {
        Ok(())
    }

    /// Runs once each tick.
    fn run(&mut self, world: &mut World) -> Result<()>;
}

impl<F, O> System for F
where
    F: FnMut(&mut World) -> O + Send + 'static,
    O: Outcome,
{
    #[inline]
    fn run(&mut self, world: &mut World) -> Result<()> {
        self(world).into_result()
    }
}
