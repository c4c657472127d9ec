//! The state that every Lua thread of one VM can reach.

mod alarm;
mod anchors;
mod classes;
#[cfg(feature = "_testing")]
mod failing;
mod interrupt;
mod memory;
mod sites;
mod steps;
mod stopwatch;
mod watchdog;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use undangle_lua_sys as ffi;

pub use self::anchors::Anchor;
pub(crate) use self::anchors::Anchors;
pub(crate) use self::classes::{Class, Classes};
pub(crate) use self::interrupt::Interrupt;
pub(crate) use self::memory::Memory;
pub(crate) use self::sites::Sites;
pub(crate) use self::steps::Steps;
use crate::host::Host;
use crate::listing::Listing;

/// What one VM keeps beside its Lua state.
pub(crate) struct Context<H: Host> {
    /// The world, lent by the innermost call into a script. It is `None` whenever Rust code runs,
    /// but for a shortcut, so a native function that takes it has the only way to reach the world.
    pub(crate) world: Cell<Option<NonNull<H::World>>>,
    /// How many entries from the host are in progress.
    pub(crate) depth: Cell<usize>,
    /// How many calls into scripts are in progress.
    pub(crate) nested_calls: Cell<usize>,
    pub(crate) interrupt: Interrupt,
    pub(crate) memory: Memory,
    pub(crate) anchors: Anchors,
    pub(crate) steps: Steps,
    pub(crate) classes: Classes,
    /// The host's closures, which Lua functions point to. They last as long as the VM.
    pub(crate) closures: RefCell<Vec<Rc<dyn Any + Send>>>,
    pub(crate) sites: Sites,
    /// By the address of a prototype.
    pub(crate) listings: RefCell<FxHashMap<usize, Rc<Listing>>>,
    /// Set when a function is compiled, which may get the address of one that has been collected.
    pub(crate) are_listings_stale: Cell<bool>,
    /// The watched tables that have been written since they were last asked for, by address.
    pub(crate) written: RefCell<Vec<usize>>,
    /// The main thread, and the coroutines that are running, each resumed by the one before.
    pub(crate) running_threads: RefCell<Vec<*mut ffi::lua_State>>,
    /// A thread that never runs a script, so that its stack is free at any moment.
    pub(crate) scratch: *mut ffi::lua_State,
    pub(crate) host: H,
}

impl<H: Host> Context<H> {
    /// Lets a thread find this context. Threads made later copy it from the main one.
    ///
    /// # Safety
    /// `thread` is alive, and `self` stays where it is until the state is closed.
    pub(crate) unsafe fn attach(&self, thread: *mut ffi::lua_State) {
        // SAFETY: the extra space holds one pointer.
        unsafe { ffi::lua_getextraspace(thread).cast::<*const Self>().write(self) }
    }

    /// # Safety
    /// `state` is a thread of a VM that the caller has locked, and stays open for `'a`.
    #[inline]
    pub(crate) unsafe fn of<'a>(state: *mut ffi::lua_State) -> &'a Self {
        // SAFETY: each thread starts with a copy of the pointer that `attach` wrote.
        unsafe { &*ffi::lua_getextraspace(state).cast::<*const Self>().read() }
    }
}
