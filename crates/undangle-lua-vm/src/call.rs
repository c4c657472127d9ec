//! Running script code.

use std::ffi::{CString, c_int};
use std::ptr::{self, NonNull};

use mlua::ffi;
use undangle_storage::{Error, ErrorKind, Result};

use crate::host::Host;
use crate::{OWN_CHUNK, Returns, Stack, Type, Val, layout};

/// Each level holds Rust frames, which are large in a debug build. Lua's own limit, 200, would let
/// them come near the end of a thread's stack.
const MAX_NESTED_CALLS: usize = 100;
const TRACEBACK_HEADING: &str = "stack traceback:";
/// A static has one address for the function, by which it can be recognised.
static MESSAGE_HANDLER: ffi::lua_CFunction = add_traceback;

impl<'s, H: Host> Stack<'s, H> {
    /// Compiles source text, never bytecode, into a function. `name` appears in messages.
    pub fn compile(&mut self, name: &str, source: &[u8]) -> Result<Val<'s>> {
        let chunk_name = CString::new(format!("@{}", name.replace('\0', ""))).unwrap_or_default();
        let mut status = ffi::LUA_OK;
        // SAFETY: `pushed` makes room for the function or the message. Parsing catches its own
        // errors.
        let result = self.pushed(|state| unsafe {
            let (start, len) = (source.as_ptr().cast(), source.len());
            status = ffi::luaL_loadbufferx(state, start, len, chunk_name.as_ptr(), c"t".as_ptr());
        });
        if status == ffi::LUA_OK {
            return Ok(result);
        }
        let error = self.script_error(result);
        // Lua names the file in a syntax error, but not when it refuses bytecode or deep nesting.
        match error.reason().contains(name) {
            true => Err(error),
            false => Err(Error::new(ErrorKind::Script, format_args!("{name}: {error}"))),
        }
    }

    /// Calls a Lua value and returns its first result. The script may do anything to the world.
    #[inline]
    pub fn call(
        &mut self,
        world: &mut H::World,
        function: Val<'_>,
        arguments: &[Val<'_>],
    ) -> Result<Val<'s>> {
        self.context.interrupt.check()?;
        if self.context.nested_calls.get() >= MAX_NESTED_CALLS {
            return Err(nested_too_deeply());
        }
        // SAFETY: `pushed` makes room.
        let handler =
            self.pushed(|state| unsafe { ffi::lua_pushcfunction(state, MESSAGE_HANDLER) });
        self.copy(function);
        for &argument in arguments {
            self.copy(argument);
        }
        let count = self.top - handler.index - 1;
        self.context.nested_calls.update(|calls| calls + 1);
        // SAFETY: the function and its arguments are on top, and one value replaces them, which
        // then replaces the handler; nothing has seen either.
        let status = self.lend(world, |state| unsafe {
            let status = ffi::lua_pcall(state, count, 1, handler.index);
            let result = layout::read(state, handler.index + 1);
            layout::pop_to(state, handler.index - 1);
            layout::push(state, result);
            status
        });
        self.context.nested_calls.update(|calls| calls - 1);
        self.top = handler.index;
        self.outcome(status, handler).map(|()| handler)
    }

    /// Whether [`call`](Self::call) has called the running native function, and no script.
    pub fn is_called_by_rust(&self) -> bool {
        // SAFETY: the thread is alive, and runs a native function.
        let below = unsafe { layout::below_function(self.state) }.as_light_function();
        below.is_some_and(|it| ptr::fn_addr_eq(it, MESSAGE_HANDLER))
    }

    /// In an `__index`: the value in whose field the script is about to store the result, as in
    /// `target.field = object.key`.
    pub fn store_target(&mut self) -> Option<Val<'s>> {
        self.reserve(2);
        // SAFETY: the thread is alive, and runs a native function. Its caller's frame keeps either value,
        // and there is room for the function and for the upvalue that its own code names.
        unsafe {
            Some(match layout::store_target(self.state)? {
                layout::Target::Local(value) => self.push_raw(value),
                layout::Target::Upvalue(function, number) => {
                    let function = self.push_raw(function);
                    self.pushed(|state| _ = ffi::lua_getupvalue(state, function.index, number))
                }
            })
        }
    }

    /// The body of a wrapper for `coroutine.resume` or `close`: calls the original, which is the
    /// first upvalue, and has the guards follow the coroutine meanwhile.
    pub fn forward_to_coroutine(&mut self, world: &mut H::World) -> Result<Returns> {
        assert_eq!(self.type_of(self.arg(1)), Type::Thread);
        // SAFETY: the first argument is a thread.
        let coroutine = unsafe { ffi::lua_tothread(self.state, 1) };
        // SAFETY: the stack keeps it.
        if !unsafe { layout::allows_hooks(coroutine) } {
            // Closing it would run its `__close` handlers with nothing to stop them.
            let results = [self.boolean(false), self.string("a guard has stopped this coroutine")];
            return Ok(self.give_all(&results));
        }
        let (original, base) = (self.upvalue(), self.top);
        self.copy(original);
        for position in 1..=self.arg_count() {
            self.copy(self.arg(position));
        }
        let (interrupt, count) = (&self.context.interrupt, self.arguments);
        // SAFETY: the coroutine is an argument, so it outlives the call. The original and its
        // arguments are on top, and any number of results replace them.
        let status = self.lend(world, |state| unsafe {
            interrupt.while_running(coroutine, || ffi::lua_pcall(state, count, ffi::LUA_MULTRET, 0))
        });
        // SAFETY: reading the top is always valid.
        self.top = unsafe { ffi::lua_gettop(self.state) };
        if status != ffi::LUA_OK {
            // The original is a C function, so its message lacks the script's line.
            let error = self.outcome(status, Val::at(self.top)).err();
            return Err(Error::other(error.map(|error| error.reason()).unwrap_or_default()));
        }
        Ok(Returns::last(self.top - base))
    }

    /// Lends the world to the native functions that `run_script` reaches.
    #[inline(always)]
    pub(crate) fn lend(
        &self,
        world: &mut H::World,
        run_script: impl FnOnce(*mut ffi::lua_State) -> c_int,
    ) -> c_int {
        self.context.world.set(Some(NonNull::from(world)));
        let status = run_script(self.state);
        self.context.world.set(None);
        status
    }

    /// Passes on a panic that the script has carried out, and makes an error of its own failure.
    #[inline]
    pub(crate) fn outcome(&self, status: c_int, message: Val<'_>) -> Result<()> {
        self.context.interrupt.resume_panic();
        match status {
            // A `pcall` that ends the function can return before the hook raises again.
            ffi::LUA_OK => self.context.interrupt.check_stopped(),
            ffi::LUA_ERRMEM => Err(self.context.memory.refusal()),
            _ => Err(self.script_error(message)),
        }
    }

    /// Makes an error of Lua's message, which may end in a traceback.
    #[cold]
    pub fn script_error(&self, message: Val<'_>) -> Error {
        let text = String::from_utf8_lossy(self.as_bytes(message).unwrap_or(b"error without text"));
        match text.rsplit_once(&format!("\n{TRACEBACK_HEADING}")) {
            Some((reason, frames)) => {
                let is_own = |frame: &str| frame.trim_start().starts_with(OWN_CHUNK);
                let frames: Vec<&str> = frames.lines().filter(|frame| !is_own(frame)).collect();
                Error::new(ErrorKind::Script, reason)
                    .with_traceback(format!("{TRACEBACK_HEADING}{}", frames.join("\n")))
            }
            None => Error::new(ErrorKind::Script, text),
        }
    }
}

#[cold]
fn nested_too_deeply() -> Error {
    let reason = format_args!(
        "stack overflow: calls from Rust into scripts may nest at most {MAX_NESTED_CALLS} deep"
    );
    Error::new(ErrorKind::Limit, reason)
}

/// The message handler of every call: turns the error into text, with a traceback.
///
/// # Safety
/// Lua calls it with the error as its one argument.
unsafe extern "C-unwind" fn add_traceback(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: these calls may raise, and this frame owns nothing that a jump would skip.
    unsafe {
        // The guards raise strings, and are off in here: a `__tostring` of strings could loop.
        if ffi::lua_type(state, 1) != ffi::LUA_TSTRING {
            ffi::luaL_tolstring(state, 1, ptr::null_mut());
        }
        ffi::lua_pushstring(state, c"\n".as_ptr());
        ffi::luaL_traceback(state, state, ptr::null(), 1);
        ffi::lua_concat(state, 3);
    }
    1
}
