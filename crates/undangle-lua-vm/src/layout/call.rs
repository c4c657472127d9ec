//! What a thread keeps about each call in progress.

use std::ffi::{c_int, c_void};

use undangle_lua_sys as ffi;

use super::{Raw, State, tag};

#[repr(C)]
pub(super) struct CallInfo {
    pub(super) function: *mut Raw,
    top: *mut Raw,
    caller: *const CallInfo,
    callee: *const CallInfo,
    /// Only a Lua function has one.
    pub(super) next_instruction: *const c_void,
    continuation: [usize; 2],
    transfer: c_int,
    pub(super) wanted_results: i16,
}

/// False if the running function's caller drops whatever it returns.
///
/// # Safety
/// `state` is a living thread.
#[inline]
pub(crate) unsafe fn wants_results(state: *mut ffi::lua_State) -> bool {
    // SAFETY: the caller's promise.
    unsafe { (*(*state.cast::<State>()).call).wanted_results != 0 }
}

/// The address of the instruction after the one that has called the running C function, if a Lua
/// function has called it.
///
/// # Safety
/// `state` is a living thread.
#[inline(always)]
pub(crate) unsafe fn return_address(state: *mut ffi::lua_State) -> Option<usize> {
    // SAFETY: the caller's promise; every call in progress has its function on the stack.
    unsafe {
        let is_in_lua = |call: &CallInfo| (*call.function).tag == tag::LUA_FUNCTION;
        let call = &*(*state.cast::<State>()).call;
        let caller = call.caller.as_ref().filter(|caller| is_in_lua(caller) && !is_in_lua(call))?;
        Some(caller.next_instruction.addr())
    }
}

/// The value that lies just below the running function, which is where a call's message handler is put.
///
/// # Safety
/// `state` is a living thread, and runs a function.
pub(crate) unsafe fn below_function(state: *mut ffi::lua_State) -> Raw {
    // SAFETY: the caller's promise; a thread's first slot is no called function's.
    unsafe { Raw::load((*(*state.cast::<State>()).call).function.sub(1)) }
}

/// What a Lua function is about to store a value in.
pub(crate) enum Target {
    Local(Raw),
    /// The function, and the number of its upvalue, from 1.
    Upvalue(Raw, c_int),
}

/// Where the result of the running `__index` goes, if the statement that asks for it is an assignment
/// to a field, with no more than variables, constants and fields after it.
///
/// # Safety
/// `state` is a living thread, and runs a C function.
pub(crate) unsafe fn store_target(state: *mut ffi::lua_State) -> Option<Target> {
    // From Lua's `lopcodes.h`.
    const LOADS: [u32; 8] = [0, 1, 2, 3, 5, 7, 8, 9];
    const GETS: std::ops::RangeInclusive<u32> = 11..=14;
    const SETS: std::ops::RangeInclusive<u32> = 15..=18;
    const SET_IN_UPVALUE: u32 = 15;
    let (opcode, a) =
        (|instruction: u32| instruction & 0x7F, |instruction: u32| instruction >> 7 & 0xFF);
    let stores = |set: u32, register: u32| set >> 15 & 1 == 0 && set >> 24 == register;

    // SAFETY: the caller's promise. The instructions are those of a function in progress, which end
    // with a return, where the search stops. The registers below the result's are in use.
    unsafe {
        return_address(state)?;
        let caller = &*(*(*state.cast::<State>()).call).caller;
        let mut next = caller.next_instruction.cast::<u32>();
        let result = Some(next.sub(1).read()).filter(|&it| GETS.contains(&opcode(it))).map(a)?;
        let set = loop {
            let instruction = next.read();
            let is_set = SETS.contains(&opcode(instruction));
            if is_set && stores(instruction, result) {
                break instruction;
            }
            let is_load =
                LOADS.contains(&opcode(instruction)) || GETS.contains(&opcode(instruction));
            if !(is_set || is_load && a(instruction) > result) {
                return None;
            }
            next = next.add(1);
        };
        if opcode(set) == SET_IN_UPVALUE {
            return Some(Target::Upvalue(Raw::load(caller.function), a(set) as c_int + 1));
        }
        (a(set) < result)
            .then(|| Target::Local(Raw::load(caller.function.add(a(set) as usize + 1))))
    }
}
