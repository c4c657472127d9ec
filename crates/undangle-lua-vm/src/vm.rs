//! One Lua state, and the two ways into it.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::time::Duration;

use mlua::{Lua, LuaOptions, StdLib, ffi};
use parking_lot::ReentrantMutex;
use undangle_storage::{Error, Result};

use crate::context::{Anchors, Classes, Context, FIRST, Interrupt, Memory, Sites};
use crate::host::Host;
use crate::native::stack_overflow;
use crate::stack::StackOverflow;
use crate::watchdog::Watchdog;
use crate::{OWN_CHUNK, Stack, layout, memory, stop_hook};

/// What scripts may use. `None` is no limit.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The time of one call from the host.
    pub budget: Option<Duration>,
    /// The bytes of the Lua heap.
    pub memory: Option<usize>,
}

/// One Lua state. Its lock is reentrant, because a script calls the world, which calls scripts again.
pub struct Vm<H: Host>(ReentrantMutex<State<H>>);

/// Fields drop in order: closing Lua runs finalizers, so the context must go last.
struct State<H: Host> {
    main: *mut ffi::lua_State,
    /// A thread that never runs a script, so that its stack is free at any moment.
    scratch: *mut ffi::lua_State,
    watchdog: Option<Watchdog>,
    _scratch_owner: mlua::Thread,
    _lua: Lua,
    /// Shared with nobody; unlike a `Box`, an `Rc` may move while pointers into it are in use.
    context: Rc<Context<H>>,
}

// SAFETY: a Lua state may move between threads. The pointers and `Rc`s in here, mlua's among them,
// never leave the lock: whatever a closure returns from it is `Send`. So mlua's `send` feature,
// which would slow a host's own use of mlua, is not needed.
unsafe impl<H: Host> Send for State<H> {}

impl<H: Host> Vm<H> {
    /// Opens a state with all the standard libraries but `package`, less what `sandbox.lua` takes away.
    pub fn new(limits: Limits, make_host: impl FnOnce() -> H + Send) -> Result<Self> {
        let libraries = StdLib::COROUTINE
            | StdLib::DEBUG
            | StdLib::IO
            | StdLib::MATH
            | StdLib::OS
            | StdLib::STRING
            | StdLib::TABLE
            | StdLib::UTF8;
        // SAFETY: the sandbox cuts `debug` down to `traceback` before anything else runs.
        let lua = unsafe { Lua::unsafe_new_with(libraries, LuaOptions::new()) };
        let sandbox = lua.load(include_str!("sandbox.lua")).set_name(format!("={OWN_CHUNK}"));
        sandbox.exec().map_err(Error::other)?;
        let main = lua.current_thread().state();
        let idle = lua.create_function(|_, ()| Ok(())).and_then(|idle| lua.create_thread(idle));
        let scratch_owner = idle.map_err(Error::other)?;
        let scratch = scratch_owner.state();

        // SAFETY: the new state is idle, and its allocator aborts rather than fail.
        if !unsafe { layout::matches_linked_lua(main) } {
            return Err(Error::other("the Lua in this program is not the 5.4 that undangle needs"));
        }
        // SAFETY: the registry is a table.
        let keys_taken = unsafe { ffi::lua_rawlen(main, ffi::LUA_REGISTRYINDEX) };
        assert!(keys_taken < FIRST as usize, "anchors would overwrite mlua's own values");

        // SAFETY: `main` is the main thread of the new state, which `State` keeps with the context.
        let (interrupt, memory) = unsafe {
            (
                Interrupt::new(main, limits.budget, stop_hook::hook::<H>),
                Memory::new(main, limits.memory),
            )
        };
        let start = |budget| Watchdog::start(budget, interrupt.alarm.clone());
        let watchdog = limits.budget.map(start).transpose()?;
        let context = Rc::new(Context {
            world: Cell::new(None),
            depth: Cell::new(0),
            nested_calls: Cell::new(0),
            interrupt,
            memory,
            anchors: Anchors::new(),
            classes: Classes::new(),
            closures: RefCell::default(),
            sites: Sites::new(),
            host: make_host(),
        });
        // SAFETY: the context stays in its `Rc` until the state has been closed.
        unsafe {
            context.attach(main);
            context.attach(scratch);
            memory::install(&context, main);
        }
        let state =
            State { main, scratch, watchdog, _scratch_owner: scratch_owner, _lua: lua, context };
        Ok(Self(ReentrantMutex::new(state)))
    }

    /// Runs `work`, which may call scripts. The outermost entry is what the budget times.
    ///
    /// `work` is `Send` so that it cannot bring along values of another stack.
    #[inline]
    pub fn enter<R: Send>(
        &self,
        world: &mut H::World,
        work: impl FnOnce(&mut Stack<'_, H>, &mut H::World) -> Result<R> + Send,
    ) -> Result<R> {
        let state = self.0.lock();
        let context = &*state.context;
        context.host.ensure_own(world)?;
        let outer_depth = context.depth.replace(context.depth.get() + 1);
        let watchdog = state.watchdog.as_ref().filter(|_| outer_depth == 0);
        let timed_call = watchdog.map(Watchdog::begin_call);

        // SAFETY: the VM is locked, and the running thread is idle or waits in a native function.
        let outcome =
            unsafe { with_stack(context.interrupt.running(), |stack| work(stack, world)) };

        drop(timed_call);
        context.depth.set(outer_depth);
        if outer_depth == 0 {
            context.interrupt.clear_stop();
        }
        match outcome {
            Ok(result) => result,
            Err(payload) if payload.is::<StackOverflow>() => Err(stack_overflow()),
            Err(payload) => resume_unwind(payload),
        }
    }

    /// Runs `work`, which reads and writes Lua values but calls no script.
    #[inline]
    pub fn access<R: Send>(&self, work: impl FnOnce(&mut Stack<'_, H>) -> R + Send) -> R {
        let state = self.0.lock();
        // SAFETY: the VM is locked, and the scratch thread is idle or waits further out in here.
        unsafe { with_stack(state.scratch, work) }.unwrap_or_else(|payload| resume_unwind(payload))
    }
}

/// Leaves the thread's stack as it found it, also after a panic.
///
/// # Safety
/// As for [`Stack::new`].
#[inline]
unsafe fn with_stack<H: Host, R>(
    thread: *mut ffi::lua_State,
    work: impl FnOnce(&mut Stack<'_, H>) -> R,
) -> std::thread::Result<R> {
    // SAFETY: the caller's promise; no room is assumed, and the stack only shrinks afterwards.
    unsafe {
        let top = layout::top(thread);
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut Stack::new(thread, top, 0))));
        layout::pop_to(thread, top);
        outcome
    }
}

impl<H: Host> Drop for State<H> {
    fn drop(&mut self) {
        // SAFETY: `main` is the state that `new` installed the allocator in, and is still open.
        unsafe { self.context.memory.uninstall(self.main) }
    }
}
