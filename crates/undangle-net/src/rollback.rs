//! Serving ggrs's requests from a world's snapshots.

use std::sync::Arc;

use ggrs::{Config, Frame, GameStateCell, GgrsRequest, InputStatus};
use undangle::{Result, Snapshot, World};

use crate::errors::invalid;

/// Saves and loads a world for a ggrs session whose `State` is an `Arc<Snapshot>`.
///
/// ```
/// # use std::sync::Arc;
/// # use undangle::{prelude::*, Snapshot};
/// # use undangle_net::{ggrs, Rollback};
/// struct Game;
///
/// impl ggrs::Config for Game {
///     type Input = u8;
///     type InputPredictor = ggrs::PredictRepeatLast;
///     type State = Arc<Snapshot>;
///     type Address = std::net::SocketAddr;
/// }
///
/// let mut world = World::new();
/// let mut session = ggrs::SessionBuilder::<Game>::new().start_synctest_session()?;
/// for _ in 0..10 {
///     session.add_local_input(0, 1)?;
///     session.add_local_input(1, 0)?;
///     Rollback::default().serve(&mut world, session.advance_frame()?, |world, _inputs| {
///         world.step(1.0 / 60.0)
///     })?;
/// }
/// assert_eq!(world.tick(), 10);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Rollback {
    /// Gives ggrs each saved frame's [`World::checksum`], which its sync test and its detection of
    /// desyncs, once that is turned on, compare. That costs about as much as a save. On by default.
    pub checksums: bool,
    /// Makes what [`Snapshot::skipped`] lists, such as a Rust task, a
    /// [warning](World::warn). By default it is an error, since peers would drift apart.
    ///
    /// What [`World::snapshot`] itself refuses is an error all the same.
    pub allow_skipped: bool,
}

impl Default for Rollback {
    fn default() -> Self {
        Self { checksums: true, allow_skipped: false }
    }
}

impl Rollback {
    /// Carries out a session's requests in order, up to the first that fails. `advance` applies the
    /// players' inputs and steps the world once.
    ///
    /// It makes the world [repeatable](World::make_repeatable).
    ///
    /// The session takes them all for done, so after an error it cannot go on.
    pub fn serve<C: Config<State = Arc<Snapshot>>>(
        &self,
        world: &mut World,
        requests: Vec<GgrsRequest<C>>,
        mut advance: impl FnMut(&mut World, &[(C::Input, InputStatus)]) -> Result<()>,
    ) -> Result<()> {
        // Peers must give one entity one id, and so must a frame that is simulated again.
        world.make_repeatable();
        requests.into_iter().try_for_each(|request| match request {
            GgrsRequest::SaveGameState { cell, frame } => self
                .save(world, &cell, frame)
                .map_err(|error| error.context(format_args!("cannot save frame {frame}"))),
            GgrsRequest::LoadGameState { cell, frame } => load(world, &cell)
                .map_err(|error| error.context(format_args!("cannot load frame {frame}"))),
            GgrsRequest::AdvanceFrame { inputs } => advance(world, &inputs),
        })
    }

    fn save(
        &self,
        world: &mut World,
        cell: &GameStateCell<Arc<Snapshot>>,
        frame: Frame,
    ) -> Result<()> {
        let snapshot = world.snapshot()?;
        let skipped = snapshot.skipped();
        if !skipped.is_empty() && !self.allow_skipped {
            let skipped = skipped.join("; ");
            return Err(invalid(format_args!("a rollback would not bring back {skipped}")));
        }
        skipped.iter().for_each(|it| world.warn(format!("a rollback does not bring back {it}")));
        let checksum = self.checksums.then(|| world.checksum()).transpose()?;
        cell.save(frame, Some(Arc::new(snapshot)), checksum);
        Ok(())
    }
}

fn load(world: &mut World, cell: &GameStateCell<Arc<Snapshot>>) -> Result<()> {
    let snapshot = cell.load().ok_or_else(|| invalid("it was never saved"))?;
    world.roll_back(&snapshot)
}
