//! Running code that is only to look at the game, and undoing what it changes all the same.

use undangle_storage::{HeldPanic, Result};

use super::rehearse::Traces;
use super::scripts::ScriptSnapshots;
use crate::phase::{Act, Phase};
use crate::rng::Rng;
use crate::world::World;

/// What code can change while entities may not, as it was at one moment.
pub(super) struct Checkpoint {
    scripts: Option<Result<ScriptSnapshots>>,
    next_callback: u64,
    traces: Traces,
}

/// The scripts' part of the last checkpoint for drawing. While it is kept, the next copies only what
/// has changed since.
#[derive(Default)]
struct LastDrawn(Option<ScriptSnapshots>);

/// # Drawing
impl World {
    /// Runs `draw`, which leaves no trace in the game however often it is called. Entities may not change
    /// meanwhile. What scripts write is undone afterwards, and so are random draws, which differ from
    /// tick to tick. Rust's own writes to components and resources are its own affair.
    ///
    /// It costs about as much as the scripts' part of a [snapshot](Self::snapshot) and a rollback,
    /// and fails inside a tick or a callback.
    ///
    /// ```
    /// # let mut world = undangle::World::new();
    /// let before = world.checksum()?;
    /// let shake = world.while_drawing(|world| Ok(world.rng().bits()))?;
    /// assert_eq!(world.checksum()?, before);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn while_drawing<R>(&mut self, draw: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        self.ensure_at_rest("draw")?;
        let checkpoint = self.checkpoint(true);
        self.rng = Rng::new(Rng::new(self.tick()).bits() ^ self.rng.state);
        let mut panic = HeldPanic::default();
        let drawn = panic.catch(|| self.during(Phase::Drawing, draw));
        let undone = self.during(Phase::Drawing, |world| world.undo_since(checkpoint, &mut panic));
        panic.resume();
        self.feature_mut::<LastDrawn>().0 =
            undone.map_err(|it| it.context("cannot undo drawing"))?;
        drawn.expect("a panic has gone on")
    }

    /// Says whether the game may only be looked at: while it is drawn, restored, migrated or
    /// reloaded. A host's function that changes saved state should then do nothing.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// assert!(!world.is_frozen());
    /// assert!(world.while_drawing(|world| Ok(world.is_frozen()))?);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn is_frozen(&self) -> bool {
        !self.phases.allows(Act::ChangeEntities)
    }

    pub(super) fn checkpoint(&mut self, with_scripts: bool) -> Checkpoint {
        let records = self.callbacks.records.iter().map(|(_, record)| record);
        let payloads = records.filter(|it| it.code.is_none()).flat_map(|it| it.action.payloads());
        let scripts = with_scripts.then(|| ScriptSnapshots::take(self, payloads.collect(), false));
        let next_callback = self.callbacks.records.next_serial();
        Checkpoint { scripts, next_callback, traces: self.traces() }
    }

    /// Goes back to a checkpoint, and returns its copy of the scripts.
    pub(super) fn undo_since(
        &mut self,
        checkpoint: Checkpoint,
        panic: &mut HeldPanic,
    ) -> Result<Option<ScriptSnapshots>> {
        let Checkpoint { scripts, next_callback, traces } = checkpoint;
        let records = self.callbacks.records.iter();
        let made = records.filter(|(token, it)| token.serial >= next_callback && it.code.is_none());
        for token in made.map(|(token, _)| token).collect::<Vec<_>>() {
            panic.catch(|| self.discard(token));
        }
        self.undo_traces(traces);
        let Some(scripts) = scripts.transpose()? else { return Ok(None) };
        let mut prepared = scripts.prepare(self)?;
        prepared.commit(self, panic);
        prepared.settle(self, panic);
        Ok(Some(scripts))
    }
}
