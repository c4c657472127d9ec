//! Running `sandbox.lua`, which cuts the standard library down to what is safe.

use std::ffi::{CString, c_int};
use std::ptr;

use undangle_lua_sys as ffi;

use crate::{OWN_CHUNK, layout};

/// # Safety
/// `main` is a new state with the standard libraries, in which no script has run.
pub(crate) unsafe fn apply(main: *mut ffi::lua_State) {
    const TEXT: &str = include_str!("sandbox.lua");
    let name = CString::new(OWN_CHUNK).unwrap_or_default();
    // SAFETY: nothing here can raise, since the allocator does not fail and the text is sound.
    unsafe {
        ffi::luaL_loadbufferx(main, TEXT.as_ptr().cast(), TEXT.len(), name.as_ptr(), c"t".as_ptr());
        ffi::lua_pushcclosure(main, with_arguments, 0);
        ffi::lua_callk(main, 1, 0, 0, None);
    }
}

/// Returns a closure of [`call_rewritten`]. A wrapper in Lua would add a level, and a tail call to
/// it would take one away.
///
/// # Safety
/// Lua calls it, with a C function that has no upvalues and another function.
unsafe extern "C-unwind" fn with_arguments(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: the two arguments are on top, and the closure replaces them.
    unsafe { ffi::lua_pushcclosure(state, call_rewritten, 2) };
    1
}

/// Runs its first upvalue in this very frame, with what the second makes of the arguments.
///
/// # Safety
/// Lua calls it, as a closure that [`with_arguments`] has made.
unsafe extern "C-unwind" fn call_rewritten(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: any of these calls may raise, and this frame owns nothing. The original finds only
    // its arguments on the stack, and the room that Lua gives each call.
    unsafe {
        let count = layout::top(state);
        ffi::lua_pushvalue(state, ffi::lua_upvalueindex(2));
        ffi::lua_rotate(state, 1, 1);
        ffi::lua_callk(state, count, ffi::LUA_MULTRET, 0, None);
        ffi::luaL_checkstack(state, ffi::LUA_MINSTACK, ptr::null());
        layout::first_upvalue(state).as_light_function().map_or(0, |original| original(state))
    }
}
