//! Which state a game is in, such as a menu or a pause, and which it is to enter next.

use std::any::TypeId;
use std::collections::BTreeMap;

use undangle_storage::{Error, ErrorKind, Result};

/// An enum whose variants are states of the game, of which it is in one at a time. Derive it.
///
/// A game can have several such enums, which change independently. Each begins in its first variant.
///
/// ```
/// # use undangle::prelude::*;
/// #[derive(GameState, Clone, Copy, Debug, PartialEq)]
/// enum Mode { Menu, Playing }
///
/// fn press_start(mut next: NextState<Mode>) {
///     next.set(Mode::Playing);
/// }
///
/// fn spawn_hero(commands: &mut Commands) {
///     commands.spawn(("hero",));
/// }
///
/// let mut world = World::new();
/// world.add_system_ordered("menu", Order::new().run_if(in_state(Mode::Menu)), press_start)?;
/// world.add_system_ordered("set up", Order::new().on_enter(Mode::Playing), spawn_hero)?;
///
/// world.step(0.1)?;
/// assert_eq!((world.game_state::<Mode>()?, world.len()), (Mode::Menu, 0));
/// world.step(0.1)?;
/// assert_eq!((world.game_state::<Mode>()?, world.len()), (Mode::Playing, 1));
/// # Ok::<(), undangle::Error>(())
/// ```
pub trait GameState: Copy + Send + Sync + 'static {
    /// What scripts and saves call the enum.
    const NAME: &'static str;

    /// Every variant. A game begins in the first.
    const ALL: &'static [Self];

    /// What scripts and saves call a variant.
    fn name(self) -> &'static str;
}

/// The states of one machine, as code names them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Definition {
    pub(crate) name: String,
    /// The first is where a game begins.
    pub(crate) states: Vec<String>,
    /// The enum, unless a script has defined it.
    pub(crate) ty: Option<TypeId>,
}

impl Definition {
    pub(crate) fn of<S: GameState>() -> Self {
        let states = S::ALL.iter().map(|state| state.name().to_owned()).collect();
        Self { name: S::NAME.to_owned(), states, ty: Some(TypeId::of::<S>()) }
    }

    /// Fails unless it has a state. The error suggests the nearest.
    fn ensure_has(&self, state: &str) -> Result<()> {
        match self.states.iter().any(|known| known == state) {
            true => Ok(()),
            false => {
                Err(Error::unknown_name(format_args!("{} state", self.name), state, &self.states))
            }
        }
    }
}

/// How far one machine has come.
#[derive(Clone, Default)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Progress {
    /// `None` until it has entered any. It then counts as being in its first state.
    pub(crate) current: Option<String>,
    pub(crate) next: Option<String>,
}

/// The state machines of one world, by name.
#[derive(Default)]
pub(crate) struct GameStates {
    definitions: BTreeMap<String, Definition>,
    /// Only of those that have left the start. This is what saves hold.
    pub(crate) progress: BTreeMap<String, Progress>,
}

impl GameStates {
    /// Defines a machine, or defines a script's again. It fails if the name is another enum's, or if
    /// the game is in a state that would be lost.
    pub(crate) fn define(&mut self, definition: Definition) -> Result<()> {
        let name = &definition.name;
        if self.definitions.get(name).is_some_and(|known| known.ty != definition.ty) {
            let reason =
                format_args!("the game states {name:?} are defined already, by other code");
            return Err(Error::new(ErrorKind::Duplicate, reason));
        }
        if definition.states.is_empty() {
            return Err(Error::invalid(format_args!("{name:?} needs at least one state")));
        }
        if let Some(progress) = self.progress.get(name) {
            progress.states().try_for_each(|state| definition.ensure_has(state))?;
        }
        self.definitions.insert(name.clone(), definition);
        Ok(())
    }

    /// The definition of a machine. The error suggests the nearest name.
    pub(crate) fn definition(&self, machine: &str) -> Result<&Definition> {
        let unknown = || Error::unknown_name("game states", machine, self.definitions.keys());
        self.definitions.get(machine).ok_or_else(unknown)
    }

    /// Fails unless a machine is defined, and has a state.
    pub(crate) fn ensure_has(&self, machine: &str, state: &str) -> Result<()> {
        self.definition(machine)?.ensure_has(state)
    }

    /// Fails if a machine is defined, and lacks a state that a saved game is in or is to enter.
    pub(crate) fn ensure_fits(&self, machine: &str, saved: &Progress) -> Result<()> {
        let Some(definition) = self.definitions.get(machine) else { return Ok(()) };
        saved.states().try_for_each(|state| definition.ensure_has(state))
    }

    /// The state that a machine has entered last.
    pub(crate) fn entered(&self, machine: &str) -> Option<&str> {
        self.progress.get(machine)?.current.as_deref()
    }

    /// The state that a machine is in.
    pub(crate) fn current(&self, machine: &str) -> Result<&str> {
        self.entered(machine).map_or_else(|| Ok(&*self.definition(machine)?.states[0]), Ok)
    }

    /// The same as a variant, of an enum that need not have been defined.
    pub(crate) fn get<S: GameState>(&self) -> Result<S> {
        let entered = self.entered(S::NAME);
        let is_it = |state: &S| entered.is_none_or(|name| name == state.name());
        S::ALL.iter().copied().find(is_it).ok_or_else(|| {
            let known = S::ALL.iter().map(|state| state.name());
            Error::unknown_name(
                format_args!("{} state", S::NAME),
                entered.unwrap_or_default(),
                known,
            )
        })
    }

    /// Asks for a state, in place of any that has been asked for before.
    pub(crate) fn request(&mut self, machine: &str, state: &str) -> Result<()> {
        self.ensure_has(machine, state)?;
        self.progress.entry(machine.to_owned()).or_default().next = Some(state.to_owned());
        Ok(())
    }

    /// Has a machine enter its first state, unless it has entered one or is about to.
    pub(crate) fn start(&mut self, machine: &str) {
        if let Some(definition) = self.definitions.get(machine)
            && !self.progress.contains_key(machine)
        {
            let next = definition.states.first().cloned();
            self.progress.insert(machine.to_owned(), Progress { current: None, next });
        }
    }

    /// Takes each machine's request for a state that it has not entered, in the order of their names.
    pub(crate) fn take_requests(&mut self) -> Vec<(String, String)> {
        let request = |(machine, progress): (&String, &mut Progress)| {
            let next =
                progress.next.take().filter(|next| progress.current.as_ref() != Some(next))?;
            Some((machine.clone(), next))
        };
        self.progress.iter_mut().filter_map(request).collect()
    }

    /// Makes a request that was taken once more, unless another has been made since.
    pub(crate) fn put_back(&mut self, machine: String, state: String) {
        self.progress.entry(machine).or_default().next.get_or_insert(state);
    }

    pub(crate) fn enter(&mut self, machine: &str, state: &str) {
        self.progress.entry(machine.to_owned()).or_default().current = Some(state.to_owned());
    }
}

impl Progress {
    fn states(&self) -> impl Iterator<Item = &str> {
        self.current.iter().chain(&self.next).map(String::as_str)
    }
}
