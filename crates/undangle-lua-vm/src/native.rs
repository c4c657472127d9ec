//! Rust functions that Lua calls.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};
use std::rc::Rc;

use undangle_lua_sys as ffi;
use undangle_storage::{Error, ErrorKind, Result};

use crate::host::Host;
use crate::stack::StackOverflow;
use crate::{Stack, Val, layout};

/// How many of the values on top of the stack a native function returns.
// As wide as an `Error`, so that a `Result` of it stays in two registers.
pub struct Returns(isize);

impl Returns {
    /// No value.
    pub const NOTHING: Self = Self(0);

    #[inline]
    pub(crate) fn last(count: c_int) -> Self {
        Self(count as isize)
    }
}

/// An upvalue that no function has, which reads as nil.
const ABSENT: c_int = ffi::lua_upvalueindex(256);

impl<'s, H: Host> Stack<'s, H> {
    /// The argument at `position`, from 1; nil if there are fewer.
    #[inline(always)]
    pub fn arg(&self, position: usize) -> Val<'s> {
        let given = (1..=self.arg_count()).contains(&position);
        Val::at(if given { position as c_int } else { ABSENT })
    }

    /// How many arguments the running function was given.
    #[inline]
    pub fn arg_count(&self) -> usize {
        self.arguments as usize
    }

    /// False if the running function is called as a statement, so that it need not make its result.
    #[inline]
    pub fn is_result_wanted(&self) -> bool {
        // SAFETY: the thread is alive.
        unsafe { layout::wants_results(self.state) }
    }

    /// The running function's upvalue; nil if it has none.
    #[inline]
    pub fn upvalue(&mut self) -> Val<'s> {
        // SAFETY: `pushed` makes room, and an upvalue's index is always acceptable.
        self.pushed(|state| unsafe { ffi::lua_pushvalue(state, ffi::lua_upvalueindex(1)) })
    }

    /// Returns one value.
    #[inline(always)]
    pub fn give(&mut self, value: impl Into<Val<'s>>) -> Returns {
        let value = value.into();
        if value.index != self.top {
            self.copy(value);
        }
        Returns(1)
    }

    /// Returns a boolean.
    #[inline]
    pub fn give_boolean(&mut self, boolean: bool) -> Returns {
        self.boolean(boolean);
        Returns(1)
    }

    /// Runs `push`, and returns all that it pushes.
    #[inline(always)]
    pub fn give_pushed(&mut self, push: impl FnOnce(&mut Self) -> Result<()>) -> Result<Returns> {
        let base = self.top;
        push(self)?;
        Ok(Returns::last(self.top - base))
    }

    /// Returns several values.
    #[inline]
    pub fn give_all(&mut self, values: &[Val<'s>]) -> Returns {
        for &value in values {
            self.copy(value);
        }
        Returns::last(values.len() as c_int)
    }

    /// A Lua function for a Rust one that captures nothing.
    pub fn function<F>(&mut self, function: F) -> Val<'s>
    where
        F: Fn(&mut Stack<'_, H>, &mut H::World) -> Result<Returns> + Copy + 'static,
    {
        self.function_with(&[], function)
    }

    /// As [`function`](Self::function), with Lua values that it reads as upvalues.
    pub fn function_with<F>(&mut self, upvalues: &[Val<'_>], _: F) -> Val<'s>
    where
        F: Fn(&mut Stack<'_, H>, &mut H::World) -> Result<Returns> + Copy + 'static,
    {
        self.c_function(plain::<H, F>, upvalues)
    }

    /// A Lua function that yields, with no values, whenever `function` returns `None`. It then
    /// returns whatever its coroutine is resumed with.
    pub fn yielding_function<F>(&mut self, _function: F) -> Val<'s>
    where
        F: Fn(&mut Stack<'_, H>, &mut H::World) -> Result<Option<Returns>> + Copy + 'static,
    {
        self.c_function(yielding::<H, F>, &[])
    }

    /// One of Lua's own C functions, which must have no upvalues, with a test before it. Arguments
    /// for which `is_risky` holds are first replaced by what the Lua function `tame` makes of them.
    /// A call with at most `SAFE` arguments is not tested. The original runs in the same frame, so
    /// its errors have their usual name and line.
    pub fn screened<const SAFE: c_int, F>(
        &mut self,
        original: Val<'_>,
        tame: Val<'_>,
        _is_risky: F,
    ) -> Val<'s>
    where
        F: Fn(&mut Stack<'_, H>) -> bool + Copy + 'static,
    {
        assert!(self.raw(original).as_light_function().is_some());
        self.c_function(screen::<H, SAFE, F>, &[original, tame])
    }

    /// A Lua function for a closure of the host's, which is kept until the VM ends.
    pub fn host_function<F>(&mut self, closure: F) -> Val<'s>
    where
        F: Fn(&mut Stack<'_, H>, &mut H::World) -> Result<Returns> + Send + 'static,
    {
        let closure = Rc::new(closure);
        let address = Rc::as_ptr(&closure).cast_mut().cast();
        self.context.closures.borrow_mut().push(closure);
        // SAFETY: `pushed` makes room for the pointer, which the function then replaces.
        self.pushed(|state| unsafe {
            ffi::lua_pushlightuserdata(state, address);
            ffi::lua_pushcclosure(state, hosted::<H, F>, 1);
        })
    }

    pub(crate) fn c_function(
        &mut self,
        function: ffi::lua_CFunction,
        upvalues: &[Val<'_>],
    ) -> Val<'s> {
        let count = u8::try_from(upvalues.len()).expect("few upvalues").into();
        self.reserve(count);
        // SAFETY: there is room for the upvalues, which the function then replaces.
        self.pushed(|state| unsafe {
            upvalues.iter().for_each(|upvalue| ffi::lua_pushvalue(state, upvalue.index));
            ffi::lua_pushcclosure(state, function, count);
        })
    }

    /// An error as a script sees it: a string that blames the script's own line.
    pub(crate) fn message_for(&self, error: &Error) -> String {
        let text = match error.kind() {
            // It comes from a script further in, and has its line already.
            ErrorKind::Script => return error.reason(),
            ErrorKind::Dead | ErrorKind::Unloaded | ErrorKind::Stale => {
                format!("handle is not valid: {}", error.reason())
            }
            _ => error.to_string(),
        };
        match self.script_site() {
            Some(site) => format!("{site}: {text}"),
            None => text,
        }
    }
}

pub(crate) fn stack_overflow() -> Error {
    Error::new(ErrorKind::Limit, "stack overflow")
}

/// Runs the body of a function that Lua has called, and raises its error, if any, afterwards.
///
/// # Safety
/// Lua has just called a C function or a hook on `state`. No frame between there and here owns
/// anything that needs dropping.
#[inline(always)]
pub(crate) unsafe fn native<H: Host>(
    state: *mut ffi::lua_State,
    body: impl FnOnce(&mut Stack<'_, H>, &mut H::World) -> Result<Returns>,
) -> c_int {
    // SAFETY: Lua gives each call `LUA_MINSTACK` free slots.
    let mut stack = unsafe { Stack::<H>::new(state, layout::top(state), ffi::LUA_MINSTACK) };
    stack.arguments = stack.top;
    let (context, arguments) = (stack.context, stack.top);
    let lent = context.world.take();
    context.steps.cancel();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let mut world = lent.expect("scripts run only inside `Stack::call`, which lends the world");
        // SAFETY: the lender waits in `lua_pcall`, and the pointer has been taken out of the
        // context, so this is the only way to the world.
        body(&mut stack, unsafe { world.as_mut() })
    }));
    match outcome {
        Ok(Ok(Returns(count))) => {
            context.world.set(lent);
            count as c_int
        }
        // SAFETY: the body has finished, and this frame owns nothing more.
        failure => unsafe { raise::<H>(state, arguments, lent, failure) },
    }
}

/// # Safety
/// As for [`native`], whose body had `arguments` values to begin with.
#[cold]
unsafe fn raise<H: Host>(
    state: *mut ffi::lua_State,
    arguments: c_int,
    lent: Option<NonNull<H::World>>,
    failure: std::thread::Result<Result<Returns>>,
) -> ! {
    // SAFETY: popping what the body left restores the room that the call began with.
    let mut stack = unsafe {
        ffi::lua_settop(state, arguments);
        Stack::<H>::new(state, arguments, ffi::LUA_MINSTACK)
    };
    // A function of its own, so that all it owns is dropped before the jump.
    fn push_message<H: Host>(
        stack: &mut Stack<'_, H>,
        failure: std::thread::Result<Result<Returns>>,
    ) {
        let error = match failure {
            Ok(result) => result.err().expect("only failures are raised"),
            Err(payload) if payload.is::<StackOverflow>() => stack_overflow(),
            Err(payload) => stack.context.interrupt.stop_for_panic(payload),
        };
        stack.string(stack.message_for(&error));
    }
    push_message(&mut stack, failure);
    stack.context.world.set(lent);
    // SAFETY: the jump passes only frames with nothing to drop.
    unsafe { ffi::lua_error(state) };
    unreachable!("it never returns")
}

/// A value of a type that holds no data, such as a function item.
///
/// # Safety
/// A value of `F` has been seen to exist. It is `Copy`, so another is as good.
#[inline(always)]
pub(crate) unsafe fn stateless<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "the function must capture nothing") };
    // SAFETY: reading no bytes is valid at any aligned address.
    unsafe { ptr::dangling::<F>().read() }
}

/// # Safety
/// Lua calls it, and an `F` has been seen to exist.
pub(crate) unsafe extern "C-unwind" fn plain<H: Host, F>(state: *mut ffi::lua_State) -> c_int
where
    F: Fn(&mut Stack<'_, H>, &mut H::World) -> Result<Returns> + Copy,
{
    // SAFETY: the caller's promises.
    unsafe { native(state, stateless::<F>()) }
}

/// # Safety
/// As for [`plain`].
unsafe extern "C-unwind" fn yielding<H: Host, F>(state: *mut ffi::lua_State) -> c_int
where
    F: Fn(&mut Stack<'_, H>, &mut H::World) -> Result<Option<Returns>> + Copy,
{
    const YIELDS: c_int = -1;
    // SAFETY: the caller's promises. A yield jumps as an error does, and this frame owns nothing.
    unsafe {
        let count = native::<H>(state, |stack, world| {
            Ok(stateless::<F>()(stack, world)?.unwrap_or(Returns::last(YIELDS)))
        });
        if count == YIELDS { ffi::lua_yieldk(state, 0, 0, None) } else { count }
    }
}

/// # Safety
/// Lua calls it, with the address of an `F` that the context keeps as its upvalue.
unsafe extern "C-unwind" fn hosted<H: Host, F>(state: *mut ffi::lua_State) -> c_int
where
    F: Fn(&mut Stack<'_, H>, &mut H::World) -> Result<Returns>,
{
    // SAFETY: the caller's promises.
    unsafe { native(state, &*layout::first_upvalue(state).light_pointer().cast::<F>()) }
}

/// # Safety
/// Lua calls it, with a C function that has no upvalues and another function as its upvalues, and
/// an `F` has been seen to exist.
unsafe extern "C-unwind" fn screen<H: Host, const SAFE: c_int, F>(
    state: *mut ffi::lua_State,
) -> c_int
where
    F: Fn(&mut Stack<'_, H>) -> bool + Copy,
{
    // SAFETY: the caller's promises. Either call may raise, and this frame owns nothing. The
    // original finds only its arguments on the stack, and the room that Lua gives each call.
    unsafe {
        if layout::top(state) > SAFE {
            replace_risky_arguments::<H, F>(state);
        }
        layout::first_upvalue(state).as_light_function().map_or(0, |original| original(state))
    }
}

/// Not inlined, so that a call which needs no test needs no frame either.
///
/// # Safety
/// As for [`screen`], which calls it.
#[inline(never)]
unsafe fn replace_risky_arguments<H: Host, F>(state: *mut ffi::lua_State)
where
    F: Fn(&mut Stack<'_, H>) -> bool + Copy,
{
    let mut is_risky = false;
    // SAFETY: the caller's promises. Any of these calls may raise, and this frame owns nothing.
    unsafe {
        native::<H>(state, |stack, _| {
            is_risky = stack.scope(stateless::<F>());
            Ok(Returns::NOTHING)
        });
        if is_risky {
            let count = layout::top(state);
            ffi::lua_pushvalue(state, ffi::lua_upvalueindex(2));
            ffi::lua_rotate(state, 1, 1);
            ffi::lua_callk(state, count, ffi::LUA_MULTRET, 0, None);
            ffi::luaL_checkstack(state, ffi::LUA_MINSTACK, ptr::null());
        }
    }
}
