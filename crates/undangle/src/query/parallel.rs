//! Loops that share their rows out among rayon's threads.

use rayon::prelude::*;

use super::runs::{Run, Runs};
use super::{Filter, Others, Query, Terms};
use crate::Commands;

/// Several pieces per thread even out rows that take unequal time.
const PIECES_PER_THREAD: usize = 16;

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
        self.pieces().for_each(|piece| piece.fold((), |(), _, item| body(item)));
    }

    /// As [`for_each_with`](Self::for_each_with), in parallel. `others` refuses every type that
    /// the query writes, on any entity.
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
        let others = Others::new::<Q>(self.world, None);
        let world = self.world;
        let record = |mut commands, piece: Run<'w, Q>| {
            piece.fold((), |(), _, item| body(item, &others, &mut commands));
            commands
        };
        let recorded: Vec<Commands> = self.pieces().fold(|| world.commands(), record).collect();
        for part in recorded {
            commands.append(part);
        }
    }

    fn pieces(self) -> impl ParallelIterator<Item = Run<'w, Q>> {
        let runs: Vec<_> = Runs::new(self).collect();
        let rows: usize = runs.iter().map(Run::len).sum();
        let piece_rows = rows.div_ceil(rayon::current_num_threads() * PIECES_PER_THREAD);
        let mut pieces = Vec::with_capacity(runs.len());
        for mut run in runs {
            while run.len() > 0 {
                pieces.push(run.split_off_front(piece_rows));
            }
        }
        pieces.into_par_iter()
    }
}
