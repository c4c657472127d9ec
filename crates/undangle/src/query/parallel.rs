//! Loops that share their rows out among rayon's threads.

use rayon::prelude::*;
use undangle_storage::{Filter, Run, Terms};

use super::{Others, Query};
use crate::commands::Commands;

/// How many pieces a loop is cut into. Several for each thread even out rows that take unequal time.
fn piece_count() -> usize {
    16 * rayon::current_num_threads()
}

impl<'w, Q: Terms, F: Filter<Q>> Query<'w, Q, F> {
    /// Calls `body` for each match, on all of rayon's threads. Filters run first, on this thread.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_batch((0..1000_u32).map(|n| (n,)));
    /// world.query::<&mut u32>().par_for_each(|n| *n *= 2);
    /// assert_eq!(world.query::<&u32>().into_iter().sum::<u32>(), 999_000);
    /// ```
    pub fn par_for_each(self, body: impl Fn(Q::Item<'w>) + Sync) {
        let (pieces, _) = self.selection.split(piece_count());
        pieces.into_par_iter().for_each(|piece| piece.for_each(&body));
    }

    /// Works like [`for_each_with`](Self::for_each_with), in parallel. `others` refuses every type
    /// that the query writes, on any entity.
    ///
    /// What the calls record goes to `commands` in the order of the rows, whichever thread ran them.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Fuse(u32);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch((1..=100).map(|ticks| (Fuse(ticks),)));
    ///
    /// let mut commands = world.commands();
    /// world.query::<(Entity, &mut Fuse)>().par_for_each_with(&mut commands, |(bomb, fuse), _, commands| {
    ///     fuse.0 -= 1;
    ///     if fuse.0 == 0 {
    ///         commands.despawn(bomb);
    ///     }
    /// });
    /// world.apply(commands)?;
    /// assert_eq!(world.len(), 99);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn par_for_each_with(
        self,
        commands: &mut Commands,
        body: impl Fn(Q::Item<'w>, &Others<'w>, &mut Commands) + Sync,
    ) {
        let (pieces, unlent) = self.selection.split(piece_count());
        let reserver = unlent.directory().slots().reserver();
        let others = Others::new(unlent, self.meta);
        let record = |mut commands, piece: Run<'w, Q>| {
            piece.for_each(|item| body(item, &others, &mut commands));
            commands
        };
        let recorded: Vec<Commands> =
            pieces.into_par_iter().fold(|| Commands::new(reserver), record).collect();
        for part in recorded {
            commands.append(part);
        }
    }
}
