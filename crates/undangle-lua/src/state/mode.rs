//! Why scripts are running, which says what they may do.

use std::cell::Cell;

use undangle::{Error, Result};

/// What scripts are being run for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Mode {
    #[default]
    Play,
    /// A step of a migration.
    Migration,
    /// The top level, in a reload.
    Reload,
    /// A top level is run again, only to see what it leaves.
    TopLevelReplay,
    /// So is a module that was first required in play. It does not reach the host either.
    ModuleReplay,
    /// A hook is told of a restore. What it does to the game is undone.
    Mirroring,
    /// The host calls a function of a frozen game, as to draw it. What that does is undone too.
    Drawing,
}

impl Mode {
    /// Whether all that scripts do has been done once already.
    pub(crate) fn is_replay(self) -> bool {
        matches!(self, Self::TopLevelReplay | Self::ModuleReplay)
    }

    /// Whether what they do to the game is not to last.
    pub(crate) fn is_undone(self) -> bool {
        !matches!(self, Self::Play | Self::Migration)
    }

    /// Whether a call that cannot be undone, such as deleting a save, is to be carried out. It is not
    /// where scripts only go over what has happened before. It fails while they only look at the game.
    pub(crate) fn permits_lasting_effects(self) -> Result<bool> {
        match self {
            Self::Play | Self::Migration | Self::Reload => Ok(true),
            Self::TopLevelReplay | Self::ModuleReplay | Self::Mirroring => Ok(false),
            Self::Drawing => Err(Error::invalid("it is not allowed inside drawing")),
        }
    }
}

/// Gives a cell a value until it is dropped.
pub(crate) struct Setting<'c, T: Copy>(&'c Cell<T>, T);

impl<'c, T: Copy> Setting<'c, T> {
    #[must_use]
    pub(crate) fn new(cell: &'c Cell<T>, value: T) -> Self {
        Self(cell, cell.replace(value))
    }
}

impl<T: Copy> Drop for Setting<'_, T> {
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}
