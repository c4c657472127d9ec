//! What a thread keeps about each call in progress.

use std::ffi::{c_int, c_void};

use mlua::ffi;

use super::{Raw, State, first_upvalue, tag};

#[repr(C)]
pub(super) struct CallInfo {
    pub(super) function: *mut Raw,
    top: *mut Raw,
    caller: *const CallInfo,
    callee: *const CallInfo,
    /// Only a Lua function has one.
    next_instruction: *const c_void,
    continuation: [usize; 2],
    transfer: c_int,
    wanted_results: i16,
}

/// False if the running function's caller drops whatever it returns.
///
/// # Safety
/// `state` is a living thread.
#[inline(always)]
pub(in crate::raw) unsafe fn wants_results(state: *mut ffi::lua_State) -> bool {
    // SAFETY: the caller's promise.
    unsafe { (*(*state.cast::<State>()).call).wanted_results != 0 }
}

/// The address of the instruction after the one that has called the running C function, if a Lua
/// function has called it.
///
/// # Safety
/// `state` is a living thread.
#[inline(always)]
pub(in crate::raw) unsafe fn return_address(state: *mut ffi::lua_State) -> Option<usize> {
    // SAFETY: the caller's promise; every call in progress has its function on the stack.
    unsafe {
        let is_in_lua = |call: &CallInfo| (*call.function).tag == tag::LUA_FUNCTION;
        let call = &*(*state.cast::<State>()).call;
        let caller = call.caller.as_ref().filter(|caller| is_in_lua(caller) && !is_in_lua(call))?;
        Some(caller.next_instruction.addr())
    }
}

/// # Safety
/// As for [`super::matches_linked_lua`], which has found the stack laid out as assumed.
pub(super) unsafe fn matches_linked_lua(state: *mut ffi::lua_State) -> bool {
    type Sightings = Vec<(bool, Option<usize>)>;

    /// # Safety
    /// Lua calls it, with the list as its upvalue.
    unsafe extern "C-unwind" fn look(state: *mut ffi::lua_State) -> c_int {
        // SAFETY: the upvalue is the list below, which nothing else uses during the call.
        unsafe {
            let sightings = &mut *first_upvalue(state).light_pointer().cast::<Sightings>();
            sightings.push((wants_results(state), return_address(state)));
        }
        0
    }

    const TWO_CALLS: &std::ffi::CStr = c"local look = ...; look(); local _ = look()";
    // Each call is a move and the call itself.
    const DISTANCE: usize = 2 * size_of::<u32>();
    let mut sightings = Sightings::new();
    // SAFETY: there is room for the chunk and its argument, and neither can fail.
    unsafe {
        ffi::luaL_loadstring(state, TWO_CALLS.as_ptr());
        ffi::lua_pushlightuserdata(state, (&raw mut sightings).cast());
        ffi::lua_pushcclosure(state, look, 1);
        ffi::lua_call(state, 1, 0);
    }
    matches!(sightings[..], [(false, Some(first)), (true, Some(second))] if second == first + DISTANCE)
}
