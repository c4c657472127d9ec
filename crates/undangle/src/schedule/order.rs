//! Where and when a system runs.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use undangle_storage::Result;

use crate::access::Access;
use crate::game_states::{Definition, GameState};
use crate::lender::Lender;

/// Where a system runs among the others, and when. Names are those of systems or of
/// [sets](Self::in_set), which may be added later.
///
/// ```
/// # use undangle::prelude::*;
/// # let mut world = World::new();
/// let order = Order::new().after("input").before("draw");
/// world.add_system_ordered("move", order, |_: &mut World| {})?;
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Order {
    pub(super) before: Vec<String>,
    pub(super) after: Vec<String>,
    pub(super) sets: Vec<String>,
    pub(crate) conditions: Vec<RunCondition>,
    pub(crate) label: Label,
    /// The enums that it names, which are defined with it.
    pub(crate) game_states: Vec<Definition>,
    /// The states that it names as text, each with its machine, which must be defined before it.
    pub(crate) named_states: Vec<(String, String)>,
}

impl Order {
    /// Makes an order with no constraint: the system runs in each tick, after those added earlier.
    /// [`World::add_system_ordered`](crate::World::add_system_ordered) has an example.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs before the system called `name`, or before every system of that set.
    /// [`World::add_system_ordered`](crate::World::add_system_ordered) has an example.
    #[must_use]
    pub fn before(mut self, name: impl Into<String>) -> Self {
        self.before.push(name.into());
        self
    }

    /// Runs after the system called `name`, or after every system of that set.
    /// [`World::add_system_ordered`](crate::World::add_system_ordered) has an example.
    #[must_use]
    pub fn after(mut self, name: impl Into<String>) -> Self {
        self.after.push(name.into());
        self
    }

    /// Joins a set, and so has the order, the conditions and the schedule that
    /// [`configure_set`](crate::World::configure_set) gives that. A set needs no definition.
    /// [`World::configure_set`](crate::World::configure_set) has an example.
    #[must_use]
    pub fn in_set(mut self, name: impl Into<String>) -> Self {
        self.sets.push(name.into());
        self
    }

    /// Runs in each [`run_schedule`](crate::World::run_schedule) of that name, and not in ticks.
    /// [`World::run_schedule`](crate::World::run_schedule) has an example.
    #[must_use]
    pub fn in_schedule(self, name: impl Into<String>) -> Self {
        Self { label: Label::Named(name.into()), ..self }
    }

    /// Runs once whenever the game enters a [state](GameState), and not in other ticks.
    /// [`GameState`] has an example.
    #[must_use]
    pub fn on_enter<S: GameState>(mut self, state: S) -> Self {
        self.game_states.push(Definition::of::<S>());
        self.on_enter_named(S::NAME, state.name())
    }

    /// Runs once whenever the game leaves a state, before it enters the next.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(GameState, Clone, Copy)]
    /// enum Screen { Menu, Game }
    ///
    /// let mut world = World::new();
    /// let button = world.spawn(());
    /// let close = move |commands: &mut Commands| commands.despawn(button);
    /// world.add_system_ordered("close menu", Order::new().on_exit(Screen::Menu), close)?;
    /// world.step(0.1)?;
    /// world.set_game_state(Screen::Game)?;
    /// world.step(0.1)?;
    /// assert!(!world.is_alive(button));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[must_use]
    pub fn on_exit<S: GameState>(mut self, state: S) -> Self {
        self.game_states.push(Definition::of::<S>());
        self.on_exit_named(S::NAME, state.name())
    }

    /// Works like [`on_enter`](Self::on_enter), for a state by its name.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// world.define_game_states_named("Weather", vec!["Clear".into(), "Storm".into()])?;
    /// let spawns = |what: &'static str| move |commands: &mut Commands| _ = commands.spawn((what,));
    /// let order = Order::new;
    /// world.add_system_ordered("a", order().on_exit_named("Weather", "Clear"), spawns("cloud"))?;
    /// world.add_system_ordered("b", order().on_enter_named("Weather", "Storm"), spawns("bolt"))?;
    /// world.add_system_ordered("c", order().in_state_named("Weather", "Storm"), spawns("rain"))?;
    /// world.step(0.1)?;
    /// world.set_game_state_named("Weather", "Storm")?;
    /// world.step(0.1)?;
    /// assert_eq!(Vec::from_iter(world.query::<&&str>()), [&"cloud", &"bolt", &"rain"]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[must_use]
    pub fn on_enter_named(mut self, machine: &str, state: &str) -> Self {
        self.named_states.push((machine.to_owned(), state.to_owned()));
        Self { label: Label::Enter(machine.to_owned(), state.to_owned()), ..self }
    }

    /// Works like [`on_exit`](Self::on_exit), for a state by its name.
    /// [`on_enter_named`](Self::on_enter_named) has an example.
    #[must_use]
    pub fn on_exit_named(mut self, machine: &str, state: &str) -> Self {
        self.named_states.push((machine.to_owned(), state.to_owned()));
        Self { label: Label::Exit(machine.to_owned(), state.to_owned()), ..self }
    }

    /// Runs only while the game is in a state, by its name; see [`in_state`](crate::in_state).
    /// [`on_enter_named`](Self::on_enter_named) has an example.
    #[must_use]
    pub fn in_state_named(mut self, machine: &str, state: &str) -> Self {
        self.named_states.push((machine.to_owned(), state.to_owned()));
        self.conditions.push(RunCondition::InState(machine.into(), state.into()));
        self
    }

    /// The systems and the sets that it is before or after.
    pub(super) fn neighbours(&self) -> impl Iterator<Item = &str> {
        self.before.iter().chain(&self.after).map(String::as_str)
    }

    /// Whether it could close a cycle.
    pub(super) fn constrains(&self) -> bool {
        self.neighbours().next().is_some() || !self.sets.is_empty()
    }
}

/// The schedule that a system is in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Label {
    #[default]
    Tick,
    Named(String),
    /// The schedule that runs as a machine enters a state.
    Enter(String, String),
    Exit(String, String),
}

impl Label {
    /// The state machine whose changes run it.
    pub(crate) fn machine(&self) -> Option<&str> {
        match self {
            Self::Enter(machine, _) | Self::Exit(machine, _) => Some(machine),
            Self::Tick | Self::Named(_) => None,
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tick => f.write_str("tick"),
            Self::Named(name) => f.write_str(name),
            Self::Enter(machine, state) => write!(f, "on entering {machine}.{state}"),
            Self::Exit(machine, state) => write!(f, "on leaving {machine}.{state}"),
        }
    }
}

/// A test that is asked just before a system would run.
#[derive(Clone)]
pub(crate) enum RunCondition {
    /// A machine is in a state.
    InState(Arc<str>, Arc<str>),
    Function(Arc<ConditionFunction>),
    /// A test that takes the whole world, in a form that only that knows.
    Exclusive(Arc<dyn Any + Send + Sync>),
}

/// A function whose parameters only read.
pub(crate) struct ConditionFunction {
    pub(crate) access: Access,
    pub(crate) test: Box<Test>,
}

type Test = dyn Fn(Lender<'_>) -> Result<bool> + Send + Sync;

impl RunCondition {
    pub(crate) fn access(&self) -> Option<&Access> {
        match self {
            Self::InState(..) | Self::Exclusive(_) => None,
            Self::Function(function) => Some(&function.access),
        }
    }
}

impl PartialEq for RunCondition {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::InState(machine, state), Self::InState(its_machine, its_state)) => {
                (machine, state) == (its_machine, its_state)
            }
            (Self::Function(own), Self::Function(its)) => Arc::ptr_eq(own, its),
            (Self::Exclusive(own), Self::Exclusive(its)) => Arc::ptr_eq(own, its),
            _ => false,
        }
    }
}

impl Eq for RunCondition {}

impl fmt::Debug for RunCondition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InState(machine, state) => write!(f, "InState({machine}.{state})"),
            Self::Function(_) | Self::Exclusive(_) => f.write_str("Function"),
        }
    }
}
