//! What a system is, and adding, finding and removing one.

use std::any::{Any, type_name};

use undangle_storage::{Error, ErrorKind, Result, or_panic};

use super::World;
use crate::outcome::Outcome;
use crate::schedule::{Entry, Kind, Order, SystemTiming};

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

    /// What of itself is part of the game's state: saves and snapshots hold it, and a restore or a
    /// rollback replaces it. The [trait](crate::SystemState) has an example.
    #[cfg(feature = "reflect")]
    fn state(&mut self) -> Option<&mut dyn super::SystemState> {
        None
    }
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
        let kind = if self.running_code().is_some() { Kind::Setup } else { Kind::Play };
        self.add_entry(name.into(), order, kind, Box::new(system))
    }

    /// As [`add_system_ordered`](Self::add_system_ordered), for an extension that makes its systems
    /// again from its own state. Saves keep only their order, and whether their `init` has run.
    pub fn add_script_system(
        &mut self,
        name: &str,
        order: Order,
        system: impl System,
    ) -> Result<()> {
        self.add_entry(name.to_owned(), order, Kind::Script, Box::new(system))
    }

    fn add_entry(
        &mut self,
        name: String,
        order: Order,
        kind: Kind,
        system: Box<dyn System>,
    ) -> Result<()> {
        let entry = Entry::new(name, order, self.defining_code(), kind, Some(system));
        self.schedule.add(entry, self.running_code().is_none()).map(drop)
    }

    /// Gives a system another order, and leaves it otherwise as it is. A cycle is an error.
    pub fn reorder_system(&mut self, name: &str, order: Order) -> Result<()> {
        if self.schedule.get_mut(name).is_some_and(|entry| entry.order != order) {
            self.schedule.ensure_no_cycle(name, &order)?;
            self.schedule.changed = true;
            self.schedule.get_mut(name).into_iter().for_each(|entry| entry.order = order.clone());
        }
        Ok(())
    }

    /// Says that a system is no part of the game's state, and says whether there is one of that
    /// name. Saves leave it out, a restore or a rollback leaves it alone, and its filters then see
    /// every component as added.
    pub fn mark_system_transient(&mut self, name: &str) -> bool {
        self.schedule.get_mut(name).map(|entry| entry.kind = Kind::Transient).is_some()
    }

    /// Removes a system at once, and says whether it was there. A system may remove itself.
    pub fn remove_system(&mut self, name: &str) -> bool {
        self.schedule.remove(name, self.running_code().is_none())
    }

    /// Whether there is a system of that name.
    pub fn has_system(&self, name: &str) -> bool {
        self.schedule.contains(name)
    }

    /// Whether the system of that name has come from
    /// [`add_script_system`](Self::add_script_system), or is transient.
    pub fn is_script_system(&self, name: &str) -> bool {
        self.schedule.position(name).is_some_and(|it| {
            matches!(self.schedule.entries[it].kind, Kind::Script | Kind::Transient)
        })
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
