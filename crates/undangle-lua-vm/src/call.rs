//! Running script code.

use std::ffi::{CString, c_int};
use std::ptr::{self, NonNull};

use undangle_lua_sys as ffi;
use undangle_storage::{Error, ErrorKind, Result};

use crate::host::Host;
use crate::{OWN_FILE, Stack, Val, layout};

/// Each level holds Rust frames, which are large in a debug build. Lua's own limit, 200, would let
/// them come near the end of a thread's stack.
const MAX_NESTED_CALLS: usize = 100;
const TRACEBACK_HEADING: &str = "stack traceback:";
/// A static has one address for the function, by which it can be recognised.
static MESSAGE_HANDLER: ffi::lua_CFunction = add_traceback;

impl<'s, H: Host> Stack<'s, H> {
    /// Compiles source text, never bytecode, into a function. `chunk_name` is as for Lua's `load`:
    /// a file's begins with `@`.
    pub fn compile(&mut self, chunk_name: &str, source: &[u8]) -> Result<Val<'s>> {
        let chunk_name = CString::new(chunk_name.replace('\0', "")).unwrap_or_default();
        let mut status = ffi::LUA_OK;
        // SAFETY: `pushed` makes room for the function or the message. Parsing catches its own
        // errors.
        let result = self.pushed(|state| unsafe {
            let (start, len) = (source.as_ptr().cast(), source.len());
            status = ffi::luaL_loadbufferx(state, start, len, chunk_name.as_ptr(), c"t".as_ptr());
        });
        if status == ffi::LUA_OK { Ok(result) } else { Err(self.script_error(result)) }
    }

    /// Calls a Lua value and returns its first result. The script may do anything to the world.
    #[inline]
    pub fn call(
        &mut self,
        world: &mut H::World,
        function: Val<'_>,
        arguments: &[Val<'_>],
    ) -> Result<Val<'s>> {
        let first = self.call_for(1, world, function, arguments)?;
        // SAFETY: the result lies just above the handler, and replaces it; nothing has seen either.
        unsafe {
            let result = layout::read(self.state, first);
            layout::pop_to(self.state, first - 2);
            layout::push(self.state, result);
        }
        self.top = first - 1;
        Ok(Val::at(self.top))
    }

    /// As [`call`](Self::call), with all the results.
    #[inline]
    pub fn call_for_all(
        &mut self,
        world: &mut H::World,
        function: Val<'_>,
        arguments: &[Val<'_>],
    ) -> Result<impl Iterator<Item = Val<'s>> + use<'s, H>> {
        let first = self.call_for(ffi::LUA_MULTRET, world, function, arguments)?;
        Ok((first..=self.top).map(Val::at))
    }

    /// Leaves the message handler and so many results on the stack, and returns the index of the first.
    #[inline(always)]
    fn call_for(
        &mut self,
        results: c_int,
        world: &mut H::World,
        function: Val<'_>,
        arguments: &[Val<'_>],
    ) -> Result<c_int> {
        self.context.interrupt.check()?;
        if self.context.nested_calls.get() >= MAX_NESTED_CALLS {
            return Err(nested_too_deeply());
        }
        // SAFETY: `pushed` makes room.
        let handler =
            self.pushed(|state| unsafe { ffi::lua_pushcclosure(state, MESSAGE_HANDLER, 0) });
        self.copy(function);
        for &argument in arguments {
            self.copy(argument);
        }
        let count = self.top - handler.index - 1;
        self.context.nested_calls.update(|calls| calls + 1);
        // SAFETY: the function and its arguments are on top, and the results or the message replace them.
        let status = self.lend(world, |state| unsafe {
            ffi::lua_pcallk(state, count, results, handler.index, 0, None)
        });
        self.context.nested_calls.update(|calls| calls - 1);
        // SAFETY: the thread is alive.
        self.top = unsafe { layout::top(self.state) };
        self.outcome(status, Val::at(self.top)).map(|()| handler.index + 1)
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

    /// Lends the world to the native functions that `run_script` reaches.
    #[inline(always)]
    fn lend(
        &self,
        world: &mut H::World,
        run_script: impl FnOnce(*mut ffi::lua_State) -> c_int,
    ) -> c_int {
        self.context.world.set(Some(NonNull::from(world)));
        let status = run_script(self.state);
        self.context.world.set(None);
        self.context.steps.cancel();
        status
    }

    /// Passes on a panic that the script has carried out, and makes an error of its own failure.
    #[inline]
    fn outcome(&self, status: c_int, message: Val<'_>) -> Result<()> {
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
                let is_own = |frame: &str| frame.trim_start().starts_with(OWN_FILE);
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
        // The guards raise strings, and a `__tostring` of strings would only be stopped again.
        if ffi::lua_type(state, 1) != ffi::LUA_TSTRING {
            ffi::luaL_tolstring(state, 1, ptr::null_mut());
        }
        ffi::lua_pushstring(state, c"\n".as_ptr());
        ffi::luaL_traceback(state, state, ptr::null(), 1);
        ffi::lua_concat(state, 3);
    }
    1
}
