//! The state that every Lua thread of one VM can reach.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;

use mlua::ffi;
use undangle::World;

use super::anchor::Anchors;
use super::interrupt::Interrupt;
use super::memory::Memory;
use super::object::Classes;
use super::sites::Sites;
use crate::api::Bindings;

pub(super) struct Context {
    /// The world, lent by the innermost call into a script. It is `None` whenever Rust code runs,
    /// so a native function that takes it has the only way to reach the world.
    pub(super) world: Cell<Option<NonNull<World>>>,
    /// How many entries from the host are in progress.
    pub(super) depth: Cell<usize>,
    /// How many calls into scripts are in progress.
    pub(super) nested_calls: Cell<usize>,
    pub(super) interrupt: Interrupt,
    pub(super) memory: Memory,
    pub(super) anchors: Anchors,
    pub(super) classes: Classes,
    /// The host's closures, which Lua functions point to. They last as long as the VM.
    pub(super) closures: RefCell<Vec<Rc<dyn Any + Send>>>,
    pub(super) sites: Sites,
    pub(super) bindings: Bindings,
}

impl Context {
    /// Lets a thread find this context. Threads made later copy it from the main one.
    ///
    /// # Safety
    /// `thread` is alive, and `self` stays where it is until the state is closed.
    pub(super) unsafe fn attach(&self, thread: *mut ffi::lua_State) {
        // SAFETY: the extra space holds one pointer, and mlua does not use it.
        unsafe { ffi::lua_getextraspace(thread).cast::<*const Self>().write(self) }
    }

    /// # Safety
    /// `state` is a thread of a VM that the caller has locked, and stays open for `'a`.
    #[inline(always)]
    pub(super) unsafe fn of<'a>(state: *mut ffi::lua_State) -> &'a Self {
        // SAFETY: each thread starts with a copy of the pointer that `attach` wrote.
        unsafe { &*ffi::lua_getextraspace(state).cast::<*const Self>().read() }
    }
}
