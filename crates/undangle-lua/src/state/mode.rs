//! Why scripts are running, which says what they may do.

use std::cell::Cell;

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
