//! Calling a function with typed parameters: in each tick as a system, or once.

use std::marker::PhantomData;
use std::sync::Arc;

use undangle_storage::{ChangeMark, Result, finally};

use super::{Fetch, Param, for_each_arity};
use crate::access::{Access, Declaration};
use crate::lender::Lender;
use crate::outcome::Outcome;
use crate::outcome::sealed::IntoResult;
use crate::queues::Reader;
use crate::world::{Form, IntoSystem, Output, Runner, TypedSystem, World};

/// A function or a closure whose parameters are each a [`Param`]. `M` is for the compiler to infer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a function of typed parameters",
    note = "write out the type of each parameter; it takes up to 12 of `Query`, `Res`, `ResMut`, \
        `&mut Commands`, `&mut Rng`, `Time` and the other `Param`s"
)]
pub trait ParamFn<M> {
    /// The function's parameters, as a tuple.
    type Params: Param;
    /// What it returns.
    type Output;

    #[doc(hidden)]
    fn declare(declaration: &mut Declaration) -> Result<()>;

    #[doc(hidden)]
    fn call(&mut self, arguments: <Self::Params as Fetch>::Item<'_>) -> Self::Output;
}

macro_rules! implement_function {
    ($($P:ident $p:ident),*) => {
        // The first bound tells the compiler the parameters' types, and the second lets them borrow.
        #[diagnostic::do_not_recommend]
        #[allow(unused_variables, reason = "the function without parameters")]
        impl<Function, Out, $($P: Param),*> ParamFn<fn($($P),*) -> Out> for Function
        where
            for<'f> &'f mut Function: FnMut($($P),*) -> Out + FnMut($($P::Item<'_>),*) -> Out,
        {
            type Params = ($($P,)*);
            type Output = Out;

            fn declare(declaration: &mut Declaration) -> Result<()> {
                $(
                    declaration.begin::<$P>();
                    $P::declare(declaration)?;
                )*
                Ok(())
            }

            #[inline]
            fn call(&mut self, arguments: <Self::Params as Fetch>::Item<'_>) -> Out {
                /// Picks the bound that fits the arguments.
                fn call<Out, $($P),*>(mut function: impl FnMut($($P),*) -> Out, ($($p,)*): ($($P,)*)) -> Out {
                    function($($p),*)
                }
                call(self, arguments)
            }
        }
    };
}
for_each_arity!(implement_function);

/// What the parameters of a function reach. It fails if two of them conflict.
pub(super) fn access_of<M, F: ParamFn<M>>() -> Result<Access> {
    let mut declaration = Declaration::default();
    F::declare(&mut declaration).map(|()| declaration.finish())
}

pub(super) type StateOf<M, F> = <<F as ParamFn<M>>::Params as Fetch>::State;

/// A function as a system.
struct FunctionSystem<M, F: ParamFn<M>> {
    function: F,
    state: StateOf<M, F>,
    access: Arc<Access>,
    marker: PhantomData<fn() -> M>,
}

/// Marks the systems that are functions of typed parameters.
pub struct Typed<M>(PhantomData<M>);

#[diagnostic::do_not_recommend]
impl<M: 'static, F: ParamFn<M, Output: Outcome> + Send + 'static> IntoSystem<Typed<M>> for F {
    fn into_runner(self) -> Result<Runner> {
        let (state, access) = (StateOf::<M, F>::default(), Arc::new(access_of::<M, F>()?));
        let system = FunctionSystem { function: self, state, access, marker: PhantomData };
        Ok(Runner(Form::Typed(Box::new(system))))
    }
}

impl<M, F: ParamFn<M, Output: Outcome> + Send> TypedSystem for FunctionSystem<M, F> {
    fn access(&self) -> Arc<Access> {
        self.access.clone()
    }

    fn subscribe(&self, world: &mut World, reader: &Reader) {
        F::Params::subscribe(world, reader);
    }

    fn take(&mut self, world: &mut World, reader: &Reader, output: &mut Output) {
        F::Params::take(&mut self.state, world, reader, output);
    }

    fn run<'a>(&'a mut self, mut lender: Lender<'a>) -> Result<()> {
        self.function.call(F::Params::fetch(&mut self.state, &mut lender)?).into_result()
    }

    fn give_back(&mut self, world: &mut World, now: ChangeMark, output: &mut Output) {
        F::Params::give_back(&mut self.state, world, now, output);
    }

    #[cfg(feature = "reflect")]
    fn locals(&mut self) -> Vec<&mut dyn crate::world::SystemState> {
        let mut locals = Vec::new();
        F::Params::list_locals(&mut self.state, &mut locals);
        locals
    }
}

/// # Borrowing several things at once
impl World {
    /// Calls a function with [typed parameters](Param) once, now, and returns what it does. This is how
    /// any code borrows two queries that do not overlap, or resources and the random generator beside
    /// a query that writes.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(i64);
    /// struct Missile { target: Entity }
    /// struct Hits(u32);
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn((Health(20),));
    /// world.spawn((Missile { target: ship },));
    /// world.insert_resource(Hits(0));
    ///
    /// world.run(|missiles: Query<&Missile>, mut ships: Query<&mut Health>, mut hits: ResMut<Hits>, rng: &mut Rng| {
    ///     for missile in missiles {
    ///         if let Some(hull) = ships.try_get_mut(missile.target) {
    ///             hull.0 -= rng.range(1..=6);
    ///             hits.0 += 1;
    ///         }
    ///     }
    /// })?;
    /// assert!(world.get::<Health>(ship)?.0 < 20 && world.resource::<Hits>()?.0 == 1);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// Its commands and its events are carried out before this returns. It sees the changes and the
    /// events that the calling code would, and a `Local` begins anew. It fails if two parameters
    /// conflict or a resource is missing.
    pub fn run<M, F: ParamFn<M>>(&mut self, mut function: F) -> Result<F::Output> {
        let access = access_of::<M, F>()?;
        self.storage.track_watched(&access.claims);
        let (reader, since, now) = (self.running_reader(), self.changes_since, self.storage.now());
        let (mut state, mut output) = (StateOf::<M, F>::default(), Output::default());
        let returned = finally(
            &mut (&mut *self, &mut state, &mut output),
            |(world, state, output)| {
                F::Params::take(state, world, &reader, output);
                let lease = world.storage.lease(&access.claims);
                let mut lender =
                    Lender { lease, meta: &world.meta, clock: &world.clock, since, now };
                F::Params::fetch(state, &mut lender).map(|arguments| function.call(arguments))
            },
            |(world, state, output)| F::Params::give_back(state, world, now, output),
        );
        output.errors.drain(..).for_each(|error| self.report(error));
        output.take_prompt_effects().for_each(|effect| effect(self));
        output.deferred.into_iter().for_each(|effect| effect(self));
        returned
    }
}
