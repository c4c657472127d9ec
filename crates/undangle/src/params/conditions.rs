//! Functions that say whether a system is to run.

use std::sync::Arc;

use undangle_storage::or_panic;

use super::function::{StateOf, access_of};
use super::{Fetch, ParamFn, ReadOnlyParam};
use crate::exclusive::Exclusive;
use crate::lender::Lender;
use crate::schedule::{ConditionFunction, Order, RunCondition};

impl Order {
    /// Runs only if `condition` holds when the system's turn comes. That is a function whose
    /// [parameters only read](ReadOnlyParam). With several, all must hold.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Enemy;
    ///
    /// let mut world = World::new();
    /// let when_clear = Order::new().run_if(|enemies: Query<&Enemy>| enemies.is_empty());
    /// world.add_system_ordered("next wave", when_clear, |commands: &mut Commands| {
    ///     commands.spawn((Enemy,));
    /// })?;
    /// world.step(0.1)?;
    /// world.step(0.1)?;
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[must_use]
    pub fn run_if<M, F>(mut self, condition: F) -> Self
    where
        F: ParamFn<M, Params: ReadOnlyParam, Output = bool> + Send + 'static,
    {
        // Parameters that only read cannot conflict.
        let (access, condition) = (or_panic(access_of::<M, F>()), Exclusive::new(condition));
        let test = Box::new(move |lender: Lender<'_>| {
            let (mut state, mut lender) = (StateOf::<M, F>::default(), lender);
            let arguments = F::Params::fetch(&mut state, &mut lender)?;
            Ok(condition.look(|condition| condition.call(arguments)) == Some(true))
        });
        self.conditions.push(RunCondition::Function(Arc::new(ConditionFunction { access, test })));
        self
    }
}
