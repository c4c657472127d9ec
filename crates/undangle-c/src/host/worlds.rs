//! The table from handles to worlds, and the one way into each.
//!
//! A call *takes* its world out of the slot, and a callback is *lent* it there again. So a destructor
//! or an accessor, which runs in the middle of the world's own work, finds the slot empty and is refused.
//!
//! The header asks that one thread at a time uses a world. The atomics only let others be made and
//! freed meanwhile.

use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Mutex, PoisonError};

use undangle::{Error, ErrorKind, Result, World};

use super::Host;
use crate::arguments::null;
use crate::handles::UndangleWorld;
use crate::status::{UndangleStatus, guard};
use crate::types::Visit;

const MAX_WORLDS: usize = 1 << 14;

/// One world, or none.
// Invariant: while `handle` is not 0, `host` is that world's. `world` is null, or else the one way to it.
struct Slot {
    handle: AtomicU64,
    world: AtomicPtr<World>,
    host: AtomicPtr<Host>,
}

static SLOTS: [Slot; MAX_WORLDS] = [const {
    Slot {
        handle: AtomicU64::new(0),
        world: AtomicPtr::new(ptr::null_mut()),
        host: AtomicPtr::new(ptr::null_mut()),
    }
}; MAX_WORLDS];

/// The last handle given. Each is higher, and its slot is its remainder.
static LAST_HANDLE: Mutex<u64> = Mutex::new(0);

#[inline(always)]
fn slot_of(bits: u64) -> &'static Slot {
    &SLOTS[(bits % MAX_WORLDS as u64) as usize]
}

/// Gives a world a handle.
pub(crate) fn add(world: World) -> Result<UndangleWorld> {
    let mut last = LAST_HANDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let mut candidates = (*last + 1..).take(MAX_WORLDS);
    let Some(bits) = candidates.find(|&it| slot_of(it).handle.load(Acquire) == 0) else {
        let reason = format_args!("a process has at most {MAX_WORLDS} worlds at a time");
        return Err(Error::new(ErrorKind::Limit, reason));
    };
    let (slot, handle) = (slot_of(bits), UndangleWorld { bits });
    slot.world.store(Box::into_raw(Box::new(world)), Relaxed);
    slot.host.store(Box::into_raw(Box::new(Host::new(handle))), Relaxed);
    slot.handle.store(bits, Release);
    *last = bits;
    Ok(handle)
}

/// Ends a handle, and returns its world. It fails inside one of that world's callbacks.
pub(crate) fn remove(handle: UndangleWorld) -> Result<(Box<World>, Box<Host>)> {
    let (slot, world, host) = find(handle).ok_or_else(|| explain_absence(handle))?;
    // SAFETY: the slot's invariant.
    if !unsafe { host.as_ref() }.frames.borrow().is_empty() {
        return Err(Error::invalid("a world cannot be freed inside its own callback"));
    }
    slot.world.store(ptr::null_mut(), Relaxed);
    slot.handle.store(0, Release);
    // SAFETY: no call has the world and no callback is lent it, so these are the pointers that `add`
    // has made, and the last of them.
    Ok(unsafe { (Box::from_raw(world.as_ptr()), Box::from_raw(host.as_ptr())) })
}

#[inline(always)]
fn find(handle: UndangleWorld) -> Option<(&'static Slot, NonNull<World>, NonNull<Host>)> {
    // The null handle matches a free slot, which has no world.
    let slot = Some(slot_of(handle.bits)).filter(|it| it.handle.load(Acquire) == handle.bits)?;
    let world = NonNull::new(slot.world.load(Relaxed)).filter(|_| handle.bits != 0)?;
    Some((slot, world, NonNull::new(slot.host.load(Relaxed))?))
}

#[cold]
fn explain_absence(handle: UndangleWorld) -> Error {
    match handle.bits {
        0 => null("the world"),
        bits if slot_of(bits).handle.load(Acquire) == bits => {
            Error::invalid("the world is busy: a destructor, an accessor or a log may not use it")
        }
        _ => Error::new(ErrorKind::Dead, "the world has been freed"),
    }
}

/// Puts a pointer into a slot, and the earlier one back when it is dropped.
struct Swap(&'static Slot, *mut World);

impl Swap {
    #[inline(always)]
    fn new(slot: &'static Slot, world: *mut World) -> Self {
        let earlier = slot.world.load(Relaxed);
        slot.world.store(world, Relaxed);
        Self(slot, earlier)
    }
}

impl Drop for Swap {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.world.store(self.1, Relaxed);
    }
}

/// Runs a lookup in a world, unless that is freed or busy. It is quicker than [`call`].
///
/// # Safety
/// `lookup` runs no code of the host's, and reflects no value.
#[inline(always)]
pub(crate) unsafe fn peek<R>(
    handle: UndangleWorld,
    lookup: impl FnOnce(&mut World, &Host) -> Option<R>,
) -> Option<R> {
    let (_, mut world, host) = find(handle)?;
    // SAFETY: the slot's invariant, and no other call can begin before this one ends.
    unsafe { lookup(world.as_mut(), host.as_ref()) }
}

/// Runs the body of an exported function with its world. The body must not move a column, since a
/// loop may be open.
#[inline(always)]
pub(crate) fn call(
    handle: UndangleWorld,
    body: impl FnOnce(&mut World, &Host) -> Result<()>,
) -> UndangleStatus {
    guard(|| {
        let (slot, mut world, host) = find(handle).ok_or_else(|| explain_absence(handle))?;
        let (_taken, _visit) = (Swap::new(slot, ptr::null_mut()), Visit::begin(handle));
        // SAFETY: the slot's invariant. The world is out of it now, so nothing else reaches or frees it.
        unsafe { body(world.as_mut(), host.as_ref()) }
    })
}

/// As [`call`], for a body that may do anything. It fails while a loop is open.
pub(crate) fn call_outside_loops(
    handle: UndangleWorld,
    body: impl FnOnce(&mut World, &Host) -> Result<()>,
) -> UndangleStatus {
    call(handle, |world, host| {
        let is_in_loop = host.loops.borrow().are_open();
        if is_in_loop {
            Err(Error::invalid("it is not allowed inside a loop"))
        } else {
            body(world, host)
        }
    })
}

/// Lets the host's calls reach a world while `callback` runs. The world's own call is further out.
pub(crate) fn lend<R>(
    handle: UndangleWorld,
    world: &mut World,
    callback: impl FnOnce(&Host) -> R,
) -> R {
    let slot = slot_of(handle.bits);
    assert_eq!(slot.handle.load(Acquire), handle.bits, "a callback runs only in a call");
    let _lent = Swap::new(slot, world);
    // SAFETY: the slot's invariant. The callback has a frame before it runs code of the host's, so the
    // world is not freed meanwhile.
    callback(unsafe { &*slot.host.load(Relaxed) })
}
