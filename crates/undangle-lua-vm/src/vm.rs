//! One Lua state, and the two ways into it.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;
use std::rc::Rc;
use std::time::Duration;

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use undangle_lua_sys as ffi;
use undangle_storage::{Error, Result};

use crate::context::{Anchors, Classes, Context, Interrupt, Memory, Sites, Steps};
use crate::host::Host;
use crate::native::stack_overflow;
use crate::stack::StackOverflow;
use crate::{Stack, layout, memory, observer, sandbox, stop_hook};

/// How the collector is paced. A cycle begins when the heap has grown to this many percent, and goes at
/// the slowest pace. Lua's own settings do nearly all of a cycle at once, which a player sees as a jolt.
const PAUSE: c_int = 160;
const STEP_MULTIPLIER: c_int = 1;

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

struct State<H: Host> {
    main: *mut ffi::lua_State,
    /// Shared with nobody; unlike a `Box`, an `Rc` may move while pointers into it are in use.
    context: Rc<Context<H>>,
}

// SAFETY: a Lua state may move between threads. The pointers and `Rc`s in here never leave the
// lock: whatever a closure returns from it is `Send`.
unsafe impl<H: Host> Send for State<H> {}

impl<H: Host> Vm<H> {
    /// Opens a state with all the standard libraries but `package`, less what `sandbox.lua` takes away.
    pub fn new(limits: Limits, make_host: impl FnOnce() -> H + Send) -> Result<Self> {
        if layout::OFFSETS != ffi::LAYOUT {
            return Err(Error::other(
                "on this platform, Lua's structures are not as undangle needs them",
            ));
        }
        let (main, scratch) = open();
        // SAFETY: `main` is the main thread of the new state, which `State` keeps with the context.
        let (interrupt, memory, steps) = unsafe {
            (
                Interrupt::new(main, limits.budget, stop_hook::hook::<H>),
                Memory::new(main, limits.memory),
                Steps::new(main),
            )
        };
        let context = Rc::new(Context {
            world: Cell::new(None),
            depth: Cell::new(0),
            nested_calls: Cell::new(0),
            interrupt,
            memory,
            anchors: Anchors::new(),
            steps,
            classes: Classes::new(),
            closures: RefCell::default(),
            sites: Sites::new(),
            listings: RefCell::default(),
            are_listings_stale: Cell::new(false),
            written: RefCell::default(),
            running_threads: RefCell::new(vec![main]),
            scratch,
            host: make_host(),
        });
        // SAFETY: the context stays in its `Rc` until the state has been closed.
        unsafe {
            context.attach(main);
            context.attach(scratch);
            memory::install(&context, main);
            observer::install::<H>(main, None);
        }
        let state = State { main, context };
        // SAFETY: dropping the state ends the watch first.
        unsafe { state.context.interrupt.begin_watch() }?;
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
        let state = self.lock();
        let context = &*state.context;
        context.host.ensure_own(world)?;
        let outer_depth = context.depth.replace(context.depth.get() + 1);
        if outer_depth == 0 {
            context.interrupt.alarm.pass_call_boundary();
        }

        // SAFETY: the VM is locked, and the running thread is idle or waits in a native function.
        let outcome =
            unsafe { with_stack(context.interrupt.running(), |stack| work(stack, world)) };

        context.depth.set(outer_depth);
        if outer_depth == 0 {
            context.interrupt.alarm.pass_call_boundary();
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
        let state = self.lock();
        // SAFETY: the VM is locked, and the scratch thread is idle or waits further out in here.
        unsafe { with_stack(state.context.scratch, work) }
            .unwrap_or_else(|payload| resume_unwind(payload))
    }

    #[inline]
    fn lock(&self) -> ReentrantMutexGuard<'_, State<H>> {
        let state = self.0.lock();
        assert!(
            state.context.world.get().is_none(),
            "scripts cannot be used while they read a field"
        );
        state
    }
}

/// Opens a state, and returns its main thread and another that lasts as long.
fn open() -> (*mut ffi::lua_State, *mut ffi::lua_State) {
    const LIBRARIES: [(&CStr, ffi::lua_CFunction); 9] = [
        (c"_G", ffi::luaopen_base),
        (c"coroutine", ffi::luaopen_coroutine),
        (c"debug", ffi::luaopen_debug),
        (c"io", ffi::luaopen_io),
        (c"math", ffi::luaopen_math),
        (c"os", ffi::luaopen_os),
        (c"string", ffi::luaopen_string),
        (c"table", ffi::luaopen_table),
        (c"utf8", ffi::luaopen_utf8),
    ];
    // SAFETY: nothing here can raise, since the allocator does not fail and the sandbox is sound.
    // That cuts `debug` down before any script runs. The registry keeps the second thread.
    unsafe {
        let main = ffi::lua_newstate(memory::reallocate, ptr::null_mut());
        for (name, open) in LIBRARIES {
            ffi::luaL_requiref(main, name.as_ptr(), open, 1);
        }
        sandbox::apply(main);
        ffi::lua_gc(main, ffi::LUA_GCINC, PAUSE, STEP_MULTIPLIER, 0);
        let scratch = ffi::lua_newthread(main);
        ffi::lua_rawsetp(main, ffi::LUA_REGISTRYINDEX, scratch.cast());
        ffi::lua_settop(main, 0);
        (main, scratch)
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
        self.context.interrupt.end_watch();
        // SAFETY: nothing uses the state any more, and the context, which its allocator needs, is
        // dropped afterwards.
        unsafe { ffi::lua_close(self.main) }
    }
}
