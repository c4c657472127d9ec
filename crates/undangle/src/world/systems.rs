//! What a system is, and adding, finding and removing one.

use std::any::{Any, type_name};

use undangle_storage::{Error, ErrorKind, Result, or_panic};

use super::World;
use crate::outcome::Outcome;
use crate::schedule::{Order, SystemTiming};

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

/// # Systems
impl World {
    /// Adds a [`System`], to run from the next tick on, after those added earlier. One of the same
    /// name is replaced, and the new one takes its place in the order.
    pub fn add_system(&mut self, name: impl Into<String>, system: impl System) {
        // Only a constraint can close a cycle.
        or_panic(self.add_system_ordered(name, Order::new(), system));
    }

    /// As [`add_system`](Self::add_system), at a chosen place. A cycle is an error that names it.
    /// A name that is still unknown at the next tick is [reported](Self::report).
    pub fn add_system_ordered(
        &mut self,
        name: impl Into<String>,
        order: Order,
        system: impl System,
    ) -> Result<()> {
        let code = self.defining_code();
        self.schedule.add(name.into(), order, code, Box::new(system)).map(drop)
    }

    /// Removes a system at once, and says whether it was there. A system may remove itself.
    pub fn remove_system(&mut self, name: &str) -> bool {
        self.schedule.remove(name).map(|entry| *entry.system() = None).is_some()
    }

    /// Whether there is a system of that name.
    pub fn has_system(&self, name: &str) -> bool {
        self.schedule.contains(name)
    }

    /// The first system of type `S`. One system can fetch another, but not itself.
    pub fn system_mut<S: System>(&mut self) -> Result<&mut S> {
        let mut systems =
            self.schedule.entries.iter_mut().filter_map(|e| e.system().as_deref_mut());
        systems.find_map(|system| (system as &mut dyn Any).downcast_mut()).ok_or_else(|| {
            let name = type_name::<S>();
            let reason = format_args!("no system is a {name}, or it is the one running");
            Error::new(ErrorKind::Missing, reason)
        })
    }

    /// Turns the timing of systems on or off. It is off at first, since it reads the clock twice
    /// for each system.
    pub fn set_timing(&mut self, timing: bool) {
        self.schedule.timing = timing;
    }

    /// Whether systems are being timed.
    pub fn is_timing(&self) -> bool {
        self.schedule.timing
    }

    /// The time of each system, in the order of the last tick.
    pub fn system_timings(&self) -> Vec<SystemTiming> {
        self.schedule.timings()
    }

    /// The number of ticks that this world has begun. Unlike [`tick`](Self::tick), it is not
    /// changed by a restore or a rollback.
    pub fn ticks_run(&self) -> u64 {
        self.schedule.ticks_run
    }
}
