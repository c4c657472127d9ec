//! A loop that follows one reference from each row.
//!
//! Whether a target is alive is a branch that a processor cannot guess, and a wrong guess costs more
//! than the lookup. So the rows are first sorted by the answer, which takes no branch.

use super::runs::Runs;
use super::{Filter, Others, Query, Terms};
use crate::{Component, Entity, Ref};

/// What can lead to a `T`: an [`Entity`], a [`Ref<T>`], or an `Option` of either.
pub trait LeadsTo<T>: Parts {}

/// The sealed half of [`LeadsTo`].
pub trait Parts: Copy {
    /// The entity, and the epoch if only one instance will do.
    fn parts(self) -> Option<(Entity, Option<u32>)>;
}

impl<T> LeadsTo<T> for Entity {}
impl Parts for Entity {
    #[inline(always)]
    fn parts(self) -> Option<(Entity, Option<u32>)> {
        Some((self, None))
    }
}

impl<T> LeadsTo<T> for Ref<T> {}
impl<T> Parts for Ref<T> {
    #[inline(always)]
    fn parts(self) -> Option<(Entity, Option<u32>)> {
        Some((self.entity, Some(self.epoch)))
    }
}

impl<T, R: LeadsTo<T>> LeadsTo<T> for Option<R> {}
impl<R: Parts> Parts for Option<R> {
    #[inline(always)]
    fn parts(self) -> Option<(Entity, Option<u32>)> {
        self?.parts()
    }
}

impl<Q: Terms, F: Filter<Q>> Query<'_, Q, F> {
    /// Calls `body` with each match and the `T` that its `target` leads to. That is `None` if the
    /// target is gone, has no `T`, or is the very component that the row has borrowed mutably.
    ///
    /// Where many targets are dead, it is faster than [`for_each_with`](Self::for_each_with),
    /// because it groups neighbouring rows by that. So its order is the same in every run, but is
    /// not that of the other loops, except with [`among`](Self::among). `target` may be called more
    /// than once for a row.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Position(f32);
    /// struct Prey(Entity);
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn((Position(10.0),));
    /// let missile = world.spawn((Position(0.0), Prey(ship)));
    ///
    /// world.query::<(&mut Position, &Prey)>().for_each_following(
    ///     |(_, prey)| prey.0,
    ///     |(position, _), goal: Option<&Position>| position.0 = goal.map_or(0.0, |it| it.0 / 2.0),
    /// );
    /// assert_eq!(world.get::<Position>(missile)?.0, 5.0);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline(always)]
    pub fn for_each_following<T: Component, R: LeadsTo<T>>(
        self,
        target: impl Fn(&Q::Item<'_>) -> R,
        mut body: impl FnMut(Q::Item<'_>, Option<&T>),
    ) {
        // `body` must take any lifetime, so neither its item nor its target outlives one call.
        let world = self.world;
        for run in Runs::new(self) {
            run.partition(
                |item| target(item).parts().is_some_and(|(entity, _)| world.is_alive(entity)),
                #[inline(always)]
                |row, item, is_alive| {
                    let others = Others::new::<Q>(world, Some(row));
                    let living = if is_alive { target(&item).parts() } else { None };
                    body(item, living.and_then(|(entity, epoch)| others.instance(entity, epoch)));
                },
            );
        }
    }
}
