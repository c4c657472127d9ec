//! What a VM needs to know of the program that embeds it.

use std::any::TypeId;

use undangle_storage::Result;

/// The embedder's own state, which every native function can reach. It moves between threads with
/// the VM, so it may hold `Rc`s but must not share them with a thread-local.
pub trait Host: 'static {
    /// What is lent to a script for the length of a call.
    type World;

    /// The types of objects that keep no [attached](crate::Stack::attach) value. That makes them
    /// smaller and quicker to collect, which matters for those that come by the thousand.
    const WITHOUT_ATTACHMENT: &[TypeId];

    /// Fails unless this VM's scripts may run in `world`.
    fn ensure_own(&self, world: &Self::World) -> Result<()>;

    /// The bytes that `world` counts as against the memory limit.
    fn nominal_size(world: &Self::World) -> usize;
}
