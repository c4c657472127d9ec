//! What a system is, and adding, finding and removing one.

use std::any::{Any, type_name};

use undangle_storage::{Error, ErrorKind, Result, or_panic};

use super::runner::Form;
use super::{IntoSystem, Runner, World};
use crate::outcome::Outcome;
use crate::queues::Reader;
use crate::schedule::{Entry, Kind, Order, RunCondition, SystemTiming};

/// Code that runs every tick with the whole world, and so alone: a closure over `&mut World`, or a
/// type with state of its own. A function with [typed parameters](crate::Param) can run beside others.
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
    /// Adds a [`System`] or a function with [typed parameters](crate::Param), to run from the next
    /// tick on, after those added earlier. One of the same name is replaced, and the new one takes
    /// its place in the order.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    /// struct Poisoned;
    ///
    /// fn poison(victims: Query<&mut Health, With<Poisoned>>) {
    ///     victims.for_each(|health| health.0 -= 1);
    /// }
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn((Health(10), Poisoned));
    /// world.add_system("poison", poison);
    /// world.step(1.0 / 60.0)?;
    /// assert_eq!(world.get::<Health>(orc)?.0, 9);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// # Panics
    /// If two of its parameters conflict. [`add_system_ordered`](Self::add_system_ordered) returns
    /// that as an error.
    #[track_caller]
    pub fn add_system<M>(&mut self, name: impl Into<String>, system: impl IntoSystem<M>) {
        or_panic(self.add_system_ordered(name, Order::new(), system));
    }

    /// Adds a system at a chosen place in the order, and otherwise as
    /// [`add_system`](Self::add_system) does. A cycle is an error that names it. A name that is
    /// still unknown at the next tick is [reported](Self::report).
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Log(Vec<&'static str>);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Log(Vec::new()));
    /// let logs = |word| move |mut log: ResMut<Log>| log.0.push(word);
    /// world.add_system("draw", logs("draw"));
    /// world.add_system_ordered("move", Order::new().after("input").before("draw"), logs("move"))?;
    /// world.add_system("input", logs("input"));
    /// world.step(0.1)?;
    /// assert_eq!(world.resource::<Log>()?.0, ["input", "move", "draw"]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn add_system_ordered<M>(
        &mut self,
        name: impl Into<String>,
        order: Order,
        system: impl IntoSystem<M>,
    ) -> Result<()> {
        let kind = if self.running_code().is_some() { Kind::Setup } else { Kind::Play };
        let name = name.into();
        let runner = system.into_runner().map_err(|error| cannot_add(&name, error))?;
        self.add_entry(name, order, kind, runner)
    }

    /// As [`add_system_ordered`](Self::add_system_ordered), for an extension that makes its systems
    /// again from its own state. Saves keep only their order, and whether their `init` has run.
    pub fn add_script_system(
        &mut self,
        name: &str,
        order: Order,
        system: impl System,
    ) -> Result<()> {
        self.add_entry(
            name.to_owned(),
            order,
            Kind::Script,
            Runner(Form::Exclusive(Box::new(system))),
        )
    }

    fn add_entry(&mut self, name: String, order: Order, kind: Kind, runner: Runner) -> Result<()> {
        self.schedule.ensure_may_order(&name, &order)?;
        self.define_states_of(&order).map_err(|error| cannot_add(&name, error))?;
        let mut access = None;
        if let Form::Typed(system) = &runner.0 {
            for definition in &access.insert(system.access()).game_states {
                self.meta
                    .game_states
                    .define(definition.clone())
                    .map_err(|error| cannot_add(&name, error))?;
            }
        }
        // A typed system reads all that it has subscribed to, and no more.
        if access.is_some() || self.schedule.get_mut(&name).is_some_and(|it| it.access.is_some()) {
            self.queues.retain_systems(|other| other != name);
        }
        if let Form::Typed(system) = &runner.0 {
            system.subscribe(self, &Reader::System(name.clone()));
        }
        let entry = Entry::new(name, order, self.defining_code(), kind, runner, access);
        self.schedule.add(entry, self.running_code().is_none());
        Ok(())
    }

    /// Gives a system another order, and leaves it otherwise as it is. A cycle is an error.
    ///
    /// ```
    /// # use undangle::{prelude::*, ErrorKind};
    /// # let mut world = World::new();
    /// world.add_system("camera", || {});
    /// world.add_system("move", || {});
    /// world.reorder_system("camera", Order::new().after("move"))?;
    ///
    /// let error = world.reorder_system("move", Order::new().after("camera")).unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Cycle);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn reorder_system(&mut self, name: &str, order: Order) -> Result<()> {
        if self.schedule.get_mut(name).is_some_and(|entry| entry.order != order) {
            self.schedule.ensure_may_order(name, &order)?;
            self.define_states_of(&order)?;
            self.schedule.changed = true;
            if let Some(entry) = self.schedule.get_mut(name) {
                entry.order = order.clone();
            }
        }
        Ok(())
    }

    /// Gives every system of a [set](Order::in_set) an order, conditions or a schedule, in place of
    /// those that the set had. Its conditions are asked before each of its systems.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Paused(bool);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Paused(true));
    /// let unless_paused = Order::new().run_if(|paused: Res<Paused>| !paused.0);
    /// world.configure_set("physics", unless_paused.before("draw"))?;
    ///
    /// world.add_system("draw", || {});
    /// world.add_system_ordered("fall", Order::new().in_set("physics"), |world: &mut World| {
    ///     world.spawn(());
    /// })?;
    /// world.step(0.1)?;
    /// assert!(world.is_empty());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// It fails for a cycle, and inside a tick or a callback, since saves do not hold sets.
    pub fn configure_set(&mut self, name: impl Into<String>, order: Order) -> Result<()> {
        let name = name.into();
        let cannot =
            |error: Error| error.context(format_args!("cannot configure the set {name:?}"));
        let in_play = || Error::invalid("that is allowed only while the game is being set up");
        let code = self.running_code().ok_or_else(in_play).map_err(cannot)?;
        self.define_states_of(&order).map_err(cannot)?;
        self.schedule.configure_set(name.clone(), order, code).map_err(cannot)
    }

    /// As [`configure_set`](Self::configure_set), at any time, for an extension that configures its
    /// sets again from its own state. `None` leaves the set with no order.
    pub fn configure_script_set(&mut self, name: &str, order: Option<Order>) -> Result<()> {
        let Some(order) = order else {
            self.schedule.reset_set(name);
            return Ok(());
        };
        self.define_states_of(&order)?;
        self.schedule.configure_set(name.to_owned(), order, self.defining_code())
    }

    /// Defines the enums of states that an order names, and checks those that it names as text.
    fn define_states_of(&mut self, order: &Order) -> Result<()> {
        let states = &mut self.meta.game_states;
        let of_conditions = order.conditions.iter().filter_map(RunCondition::access);
        for definition in of_conditions.flat_map(|it| &it.game_states).chain(&order.game_states) {
            states.define(definition.clone())?;
        }
        order.named_states.iter().try_for_each(|(machine, state)| states.ensure_has(machine, state))
    }

    /// Says that a system is no part of the game's state, and says whether there is one of that
    /// name. Saves leave it out, a restore or a rollback leaves it alone, and its filters then see
    /// every component as added.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// world.add_system("count frames", |mut frames: Local<u32>, commands: &mut Commands| {
    ///     *frames += 1;
    ///     commands.insert_resource(*frames);
    /// });
    /// world.mark_system_transient("count frames");
    /// let save = world.save()?;
    /// world.step(0.1)?;
    /// world.restore(&save)?;
    /// world.step(0.1)?;
    /// assert_eq!(*world.resource::<u32>()?, 2); // Its count has not gone back.
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn mark_system_transient(&mut self, name: &str) -> bool {
        self.schedule.get_mut(name).map(|entry| entry.kind = Kind::Transient).is_some()
    }

    /// Removes a system at once, and says whether it was there. A system may remove itself.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// world.add_system("tutorial", |world: &mut World| {
    ///     if world.time() >= 60.0 {
    ///         world.remove_system("tutorial");
    ///     }
    /// });
    /// assert!(world.has_system("tutorial"));
    /// world.step(60.0)?;
    /// assert!(!world.has_system("tutorial"));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn remove_system(&mut self, name: &str) -> bool {
        self.queues.retain_systems(|other| other != name);
        self.schedule.remove(name, self.running_code().is_none())
    }

    /// Says whether there is a system of that name.
    /// [`remove_system`](Self::remove_system) has an example.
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

    /// Returns the first system of type `S`. One system can fetch another, but not itself.
    /// [`System`] has an example.
    pub fn system_mut<S: System>(&mut self) -> Result<&mut S> {
        let mut systems = self.schedule.entries.iter_mut().filter_map(|e| e.system().as_mut());
        systems.find_map(|system| system.as_any()?.downcast_mut()).ok_or_else(|| {
            let name = type_name::<S>();
            let reason = format_args!("no system is a {name}, or it is the one running");
            Error::new(ErrorKind::Missing, reason)
        })
    }

    /// Turns the timing of systems on or off. It is off at first, since it reads the clock twice
    /// for each system.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// world.add_system("pathfinding", || {});
    /// world.set_timing(true);
    /// world.step(0.1)?;
    ///
    /// let slowest = world.system_timings().into_iter().max_by_key(|it| it.total).unwrap();
    /// assert_eq!((slowest.name.as_str(), slowest.ticks), ("pathfinding", 1));
    /// assert!(world.is_timing());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn set_timing(&mut self, timing: bool) {
        self.schedule.timing = timing;
    }

    /// Says whether systems are being timed. [`set_timing`](Self::set_timing) has an example.
    pub fn is_timing(&self) -> bool {
        self.schedule.timing
    }

    /// Returns the time of each system, in the running order, and what it last ran beside.
    /// [`set_timing`](Self::set_timing) has an example.
    pub fn system_timings(&self) -> Vec<SystemTiming> {
        self.schedule.timings()
    }

    /// Returns the number of ticks that this world has begun. Unlike [`tick`](Self::tick), it is
    /// not changed by a restore or a rollback.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let start = world.snapshot()?;
    /// world.step(0.1)?;
    /// world.roll_back(&start)?;
    /// assert_eq!((world.tick(), world.ticks_run()), (0, 1));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn ticks_run(&self) -> u64 {
        self.schedule.ticks_run
    }
}

fn cannot_add(system: &str, error: Error) -> Error {
    error.context(format_args!("cannot add the system {system:?}"))
}
