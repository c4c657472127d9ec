//! The live page of a world's entities and references.

use std::mem::MaybeUninit;

use undangle_inspector::Inspector;

use crate::arguments::{UndangleText, give};
use crate::handles::UndangleWorld;
use crate::host::{call, call_outside_loops};
use crate::lent;
use crate::status::UndangleStatus;

/// Serves the inspector on `port` of 127.0.0.1, or on any free one if that is 0, until the world is
/// freed. Whoever knows the `address` can read and change the world.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_open_inspector(
    world: UndangleWorld,
    port: u16,
    address: Option<&mut MaybeUninit<UndangleText>>,
) -> UndangleStatus {
    call(world, |_, host| {
        give(address, || {
            let inspector = Inspector::listen(port)?;
            Ok(lent::text(host.inspector.borrow_mut().insert(inspector).address().as_bytes()))
        })
    })
}

/// Answers the inspector's page, if that is open. Call it before each tick, and run that only if it
/// `may_tick`, which is false while the page has paused the game.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_serve_inspector(
    world: UndangleWorld,
    may_tick: Option<&mut MaybeUninit<bool>>,
) -> UndangleStatus {
    call_outside_loops(world, |world, host| {
        give(may_tick, || {
            // It is taken out, since an edit may run a hook that calls back in.
            let Some(mut inspector) = host.inspector.take() else { return Ok(true) };
            let may_tick = inspector.serve(world);
            host.inspector.borrow_mut().get_or_insert(inspector);
            Ok(may_tick)
        })
    })
}
