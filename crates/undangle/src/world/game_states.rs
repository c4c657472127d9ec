//! Asking for game states, and entering them at the start of a tick.

use undangle_storage::Result;

use super::World;
use crate::game_states::{Definition, GameState};
use crate::schedule::Label;

/// # Game states
impl World {
    /// Returns the [state](GameState) that the game is in. It fails if a save has brought one that
    /// `S` lacks.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(GameState, Clone, Copy, Debug, PartialEq)]
    /// enum Mode { Playing, Paused }
    ///
    /// let mut world = World::new();
    /// world.step(0.1)?;
    /// world.set_game_state(Mode::Paused)?;
    /// assert_eq!(world.game_state::<Mode>()?, Mode::Playing);
    /// world.step(0.1)?;
    /// assert_eq!(world.game_state::<Mode>()?, Mode::Paused);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn game_state<S: GameState>(&self) -> Result<S> {
        self.meta.game_states.get()
    }

    /// Has the next tick begin by leaving the game's state and entering this one, unless they are the
    /// same. Before the first tick, this chooses where the game begins.
    /// [`game_state`](Self::game_state) has an example.
    pub fn set_game_state<S: GameState>(&mut self, state: S) -> Result<()> {
        self.define_game_state::<S>()?;
        self.set_game_state_named(S::NAME, state.name())
    }

    /// Makes an enum of states known to scripts. A system that names it does so too.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(GameState, Clone, Copy)]
    /// enum Season { Summer, Winter }
    ///
    /// let mut world = World::new();
    /// world.define_game_state::<Season>()?;
    /// assert_eq!(world.game_state_named("Season")?, "Summer");
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn define_game_state<S: GameState>(&mut self) -> Result<()> {
        self.meta.game_states.define(Definition::of::<S>())
    }

    /// Defines states that have no Rust type, or defines them anew. The game begins in the first.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// world.define_game_states_named("Weather", vec!["Clear".into(), "Storm".into()])?;
    /// assert_eq!(world.game_state_named("Weather")?, "Clear");
    /// world.set_game_state_named("Weather", "Storm")?;
    /// world.step(0.1)?;
    /// assert_eq!(world.game_state_named("Weather")?, "Storm");
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn define_game_states_named(&mut self, machine: &str, states: Vec<String>) -> Result<()> {
        self.meta.game_states.define(Definition { name: machine.to_owned(), states, ty: None })
    }

    /// Works like [`game_state`](Self::game_state), by name.
    /// [`define_game_states_named`](Self::define_game_states_named) has an example.
    pub fn game_state_named(&self, machine: &str) -> Result<&str> {
        self.meta.game_states.current(machine)
    }

    /// Works like [`set_game_state`](Self::set_game_state), by name.
    /// [`define_game_states_named`](Self::define_game_states_named) has an example.
    pub fn set_game_state_named(&mut self, machine: &str, state: &str) -> Result<()> {
        self.meta.game_states.request(machine, state)
    }

    /// Makes the changes of state that have been asked for. One that their systems ask for waits for
    /// the next tick, so that this always ends.
    pub(super) fn change_game_states(&mut self) -> Result<()> {
        let mut idle = Vec::new();
        for (label, steps) in self.schedule.plans.others() {
            if let Some(machine) = label.machine() {
                self.meta.game_states.start(machine);
                idle.extend(steps.iter().map(|step| step.position));
            }
        }
        let mut requests = self.meta.game_states.take_requests().into_iter();
        let outcome =
            requests.try_for_each(|(machine, next)| self.change_game_state(machine, next));
        // In strict mode a failure has ended the tick, and the other machines change in the next.
        requests.for_each(|(machine, next)| self.meta.game_states.put_back(machine, next));
        outcome?;
        // Each of them has had its turn, or else it would keep its events until it next runs.
        idle.into_iter().for_each(|position| self.skip_unread(position));
        Ok(())
    }

    fn change_game_state(&mut self, machine: String, next: String) -> Result<()> {
        let exited = match self.meta.game_states.entered(&machine) {
            Some(left) => self.run_label(&Label::Exit(machine.clone(), left.to_owned())),
            None => Ok(()),
        };
        self.meta.game_states.enter(&machine, &next);
        exited?;
        self.run_label(&Label::Enter(machine, next))
    }
}
