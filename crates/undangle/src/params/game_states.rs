//! Game states as parameters, and as a condition.

use std::ops::Deref;

use undangle_storage::{ChangeMark, Result};

use super::{Fetch, ReadOnlyParam};
use crate::access::Declaration;
use crate::game_states::GameState;
use crate::lender::Lender;
use crate::world::{Output, World};

/// A system's [parameter](super::Param) with the [state](GameState) that the game is in.
///
/// ```
/// # use undangle::prelude::*;
/// #[derive(GameState, Clone, Copy, Debug, PartialEq)]
/// enum Sky { Day, Night }
///
/// fn turn(sky: State<Sky>, mut next: NextState<Sky>) {
///     next.set(if sky.get() == Sky::Day { Sky::Night } else { Sky::Day });
/// }
///
/// let mut world = World::new();
/// world.add_system("turn", turn);
/// world.step(0.1)?;
/// world.step(0.1)?;
/// assert_eq!(world.game_state::<Sky>()?, Sky::Night);
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct State<S>(S);

impl<S: GameState> State<S> {
    /// Returns the state. [`State`] has an example.
    pub fn get(self) -> S {
        self.0
    }
}

impl<S> Deref for State<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0
    }
}

/// A system's [parameter](super::Param) that asks for another [state](GameState).
/// [`GameState`] has an example.
#[derive(Debug)]
pub struct NextState<'s, S>(&'s mut Option<S>);

impl<S> NextState<'_, S> {
    /// Asks for a state, as [`World::set_game_state`] does. Of several requests in one tick, the
    /// last counts. [`GameState`] has an example.
    pub fn set(&mut self, state: S) {
        *self.0 = Some(state);
    }
}

/// A [condition](crate::Order::run_if) that holds while the game is in a state. [`GameState`] has an
/// example.
pub fn in_state<S: GameState>(state: S) -> impl Fn(State<S>) -> bool + Clone {
    move |current| current.name() == state.name()
}

impl<S: GameState> ReadOnlyParam for State<S> {}

impl<S: GameState> Fetch for State<S> {
    type State = ();
    type Item<'a> = Self;

    fn declare(declaration: &mut Declaration) -> Result<()> {
        declaration.game_state::<S>();
        Ok(())
    }

    fn fetch<'a>((): &'a mut (), lender: &mut Lender<'a>) -> Result<Self> {
        lender.meta.game_states.get().map(Self)
    }
}

impl<S: GameState> Fetch for NextState<'_, S> {
    type State = Option<S>;
    type Item<'a> = NextState<'a, S>;

    fn declare(declaration: &mut Declaration) -> Result<()> {
        declaration.game_state::<S>();
        declaration.own::<NextState<'static, S>>(format_args!("the next {}", S::NAME))
    }

    fn fetch<'a>(next: &'a mut Option<S>, _: &mut Lender<'a>) -> Result<NextState<'a, S>> {
        Ok(NextState(next))
    }

    fn give_back(next: &mut Option<S>, _: &mut World, _: ChangeMark, output: &mut Output) {
        if let Some(state) = next.take() {
            output.before_commands.push(Box::new(move |world| {
                world.set_game_state(state).unwrap_or_else(|error| world.report(error));
            }));
        }
    }
}
