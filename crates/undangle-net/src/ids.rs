//! Names for things that have none in the game.

use std::hash::{BuildHasher, RandomState};

use undangle::{Entity, Result, Uid, World};

pub(crate) fn random_number() -> u64 {
    RandomState::new().hash_one(())
}

/// Makes a chosen id that nothing else has, in this process or in a save.
pub(crate) fn private_uid() -> Uid {
    Uid::named(&format!("{:x} {:x}", random_number(), random_number()))
}

/// Makes a handle that is dead for good. No listener hears of it, and it takes no birth number.
pub(crate) fn dead_handle(world: &mut World) -> Result<Entity> {
    let uid = private_uid();
    let handle = world.refer(uid)?;
    world.forget(uid).map(|_| handle)
}
