//! The typed parameters of systems, and making a system of a function that takes them.

mod commands;
mod conditions;
mod events;
mod function;
mod game_states;
mod local;
mod queries;
mod resources;
mod time;

use undangle_storage::{ChangeMark, Result};

pub use self::commands::DeferredCommands;
pub use self::events::{EventWriter, Removed};
pub use self::function::ParamFn;
pub use self::game_states::{NextState, State, in_state};
pub use self::local::Local;
pub use self::resources::{Res, ResMut};
pub use self::time::Time;
use crate::access::Declaration;
use crate::lender::Lender;
use crate::queues::Reader;
use crate::world::{Output, World};

/// A parameter of a system. A function that takes up to 12 of them is one.
///
/// ```
/// # use undangle::prelude::*;
/// struct Position(f64);
/// struct Velocity(f64);
/// struct Frozen;
/// struct Wind(f64);
///
/// fn movement(movers: Query<(&mut Position, &Velocity), Without<Frozen>>, wind: Res<Wind>, time: Time) {
///     for (position, velocity) in movers {
///         position.0 += (velocity.0 + wind.0) * time.dt();
///     }
/// }
///
/// let mut world = World::new();
/// let ship = world.spawn((Position(0.0), Velocity(3.0)));
/// world.insert_resource(Wind(1.0));
/// world.add_system("movement", movement);
/// world.step(0.5)?;
/// assert_eq!(world.get::<Position>(ship)?.0, 2.0);
/// # Ok::<(), undangle::Error>(())
/// ```
///
/// | Parameter | Gives |
/// |---|---|
/// | [`Query<Q, F>`](struct@crate::Query) | The entities that match, to loop over or to look up |
/// | [`Res<R>`], [`ResMut<R>`], or an `Option` of either | A resource |
/// | [`&mut Commands`](crate::Commands), [`DeferredCommands`] | Changes to make after the system, or after its schedule |
/// | [`EventReader<E>`](crate::EventReader), [`EventWriter<E>`] | Events |
/// | [`Removed<T>`] | The entities that have lost a `T` |
/// | [`Time`], [`&mut Rng`](crate::Rng) | The clock, and the world's random generator |
/// | [`Local<T>`] | A value of the system's own, which is saved |
/// | [`State<S>`], [`NextState<S>`] | A [game state](crate::GameState) |
/// | [`Entities`](crate::Entities) | Names, parents and links |
/// | A tuple of parameters | Each of them |
///
/// Systems whose parameters do not conflict run at once. The result is always that of running them
/// one by one, in the declared order.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a parameter of a system",
    note = "those are `Query`, `Res`, `ResMut`, `&mut Commands`, `&mut Rng`, `Time`, `Local`, \
        `EventReader`, `EventWriter`, `Removed`, `State`, `NextState` and `Entities`"
)]
pub trait Param: Fetch {}

impl<P: Fetch> Param for P {}

/// A [`Param`] that changes nothing and keeps nothing, so that a [condition](crate::Order::run_if) may
/// take it: a query that only reads, `Res`, `Time`, `State` or `Entities`.
#[diagnostic::on_unimplemented(
    message = "a condition cannot take `{Self}`",
    note = "it may take queries that only read, `Res`, `Time`, `State` and `Entities`"
)]
pub trait ReadOnlyParam: Param {}

/// The sealed half of [`Param`]. Its steps are those of a [`TypedSystem`](crate::world::TypedSystem).
pub trait Fetch {
    /// What it owns, during a run and from one to the next.
    type State: Default + Send + 'static;
    /// The parameter, borrowing for `'a`.
    type Item<'a>;

    /// Says what it reaches, and fails if that conflicts with an earlier parameter.
    fn declare(declaration: &mut Declaration) -> Result<()>;

    fn subscribe(_: &mut World, _: &Reader) {}

    fn take(_: &mut Self::State, _: &mut World, _: &Reader, _: &mut Output) {}

    /// Makes the parameter. An error is the system's, which then does not run.
    fn fetch<'a>(state: &'a mut Self::State, lender: &mut Lender<'a>) -> Result<Self::Item<'a>>;

    fn give_back(_: &mut Self::State, _: &mut World, _: ChangeMark, _: &mut Output) {}

    /// Lists what of its state is saved.
    #[cfg(feature = "reflect")]
    fn list_locals<'a>(_: &'a mut Self::State, _: &mut Vec<&'a mut dyn crate::world::SystemState>) {
    }
}

/// Calls a macro for each number of parameters, with a type name and a variable for each.
macro_rules! for_each_arity {
    ($implement:ident) => {
        for_each_arity!($implement: A a, B b, C c, D d, E e, F f, G g, H h, I i, J j, K k, L l);
    };
    ($implement:ident:) => {
        $implement!();
    };
    ($implement:ident: $First:ident $first:ident $(, $P:ident $p:ident)*) => {
        $implement!($First $first $(, $P $p)*);
        for_each_arity!($implement: $($P $p),*);
    };
}
use for_each_arity;

macro_rules! implement_tuple {
    ($($P:ident $p:ident),*) => {
        impl<$($P: ReadOnlyParam),*> ReadOnlyParam for ($($P,)*) {}

        #[allow(unused_variables, reason = "the empty tuple")]
        impl<$($P: Param),*> Fetch for ($($P,)*) {
            type State = ($($P::State,)*);
            type Item<'a> = ($($P::Item<'a>,)*);

            fn declare(declaration: &mut Declaration) -> Result<()> {
                $($P::declare(declaration)?;)*
                Ok(())
            }

            fn subscribe(world: &mut World, reader: &Reader) {
                $($P::subscribe(world, reader);)*
            }

            fn take(($($p,)*): &mut Self::State, world: &mut World, reader: &Reader, output: &mut Output) {
                $($P::take($p, world, reader, output);)*
            }

            #[inline]
            fn fetch<'a>(($($p,)*): &'a mut Self::State, lender: &mut Lender<'a>) -> Result<Self::Item<'a>> {
                Ok(($($P::fetch($p, lender)?,)*))
            }

            fn give_back(($($p,)*): &mut Self::State, world: &mut World, now: ChangeMark, output: &mut Output) {
                $($P::give_back($p, world, now, output);)*
            }

            #[cfg(feature = "reflect")]
            fn list_locals<'a>(
                ($($p,)*): &'a mut Self::State,
                locals: &mut Vec<&'a mut dyn crate::world::SystemState>,
            ) {
                $($P::list_locals($p, locals);)*
            }
        }
    };
}
for_each_arity!(implement_tuple);
