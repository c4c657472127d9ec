//! What is left to do for a restore when the top level that has made it ends.

use undangle::{Result, Save, Token, World};

use super::layers::Baseline;
use super::pristine::Pristine;
use crate::state::Stack;

/// A restore by a top level that is still running.
pub(in crate::api) struct Continued {
    /// The baseline that the save was merged with, which has the layers of its modules.
    pub(in crate::api) baseline: Baseline,
    pub(in crate::api) unmatched: Vec<Unmatched>,
    /// Whether that baseline has had other readings than the save's, in edited scripts.
    pub(in crate::api) lacks_saved_luck: bool,
    /// The save, in that case. Only a top level that has ended can be run again with its readings.
    pub(in crate::api) to_repeat: Option<Save>,
}

/// A callback of the saved game's top level that this one had not made before its restore.
#[derive(Clone)]
pub(in crate::api) struct Unmatched {
    pub(in crate::api) token: Token,
    pub(in crate::api) kind: String,
    pub(in crate::api) handler: Option<String>,
    pub(in crate::api) function: Option<(u64, usize)>,
}

impl Continued {
    /// Restores the save again if it needs that. Otherwise it ends the restored callbacks that the
    /// top level has since made anew, or each start of the game would add one more of those.
    pub(super) fn finish(
        mut self,
        stack: &mut Stack<'_>,
        world: &mut World,
        pristine: &Pristine,
        baseline: &Baseline,
    ) -> Result<()> {
        if let Some(save) = &self.to_repeat {
            return world.with_code(None, |world| world.restore(save)).map(drop);
        }
        for (_, original) in baseline.originals().filter(|(_, it)| pristine.is_later(it.token)) {
            let function = stack.scope(|stack| original.function(stack).map(|it| it.key()));
            let (kind, handler) = (original.copy.kind(), original.copy.handler());
            let position = self.unmatched.iter().position(|it| {
                it.kind == kind && it.handler.as_deref() == handler && it.function == function
            });
            if let Some(position) = position {
                world.discard(self.unmatched.remove(position).token);
            }
        }
        Ok(())
    }
}
