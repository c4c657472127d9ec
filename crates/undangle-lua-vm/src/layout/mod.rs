//! The few of Lua 5.4's own structures that the hot paths touch directly.
//!
//! A call of the C API costs 20 to 35 instructions, and a checked method call would need ten.
//! Reading a stack slot here costs three. The only memory written is a thread's, and numbers in
//! tables, neither of which needs a write barrier. [`OFFSETS`] is compared with
//! what the C compiler says before a VM is used.

mod call;
mod table;

use std::ffi::{c_int, c_void};
use std::mem::offset_of;
use std::{ptr, slice};

use call::CallInfo;
pub(super) use call::{Target, below_function, return_address, store_target, wants_results};
pub(super) use table::{
    entry_from, is_known_to_lack_gc, is_watched, metatable_of, named_field, nodes_of,
};
use undangle_lua_sys as ffi;
use undangle_reflect::Number;

/// The low four bits are the basic type, the next two its variant, and 64 marks an object.
mod tag {
    pub(super) const NIL: u8 = 0;
    pub(super) const FALSE: u8 = 1;
    pub(super) const TRUE: u8 = 1 | 1 << 4;
    pub(super) const INTEGER: u8 = 3;
    pub(super) const FLOAT: u8 = 3 | 1 << 4;
    pub(super) const SHORT_STRING: u8 = 4 | COLLECTABLE;
    pub(super) const TABLE: u8 = 5 | COLLECTABLE;
    pub(super) const LUA_FUNCTION: u8 = 6 | COLLECTABLE;
    pub(super) const LIGHT_FUNCTION: u8 = 6 | 1 << 4;
    pub(super) const C_CLOSURE: u8 = 6 | 2 << 4 | COLLECTABLE;
    pub(super) const USERDATA: u8 = 7 | COLLECTABLE;
    pub(super) const COLLECTABLE: u8 = 64;
}

#[repr(C)]
#[derive(Clone, Copy)]
union Payload {
    object: *mut c_void,
    integer: i64,
    float: f64,
    function: ffi::lua_CFunction,
}

/// A Lua value (`TValue`). One that holds an object does not keep it alive.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Raw {
    payload: Payload,
    tag: u8,
}

#[repr(C)]
struct State {
    next: *mut c_void,
    header: [u8; 3],
    allows_hooks: u8,
    call_count: u16,
    top: *mut Raw,
    global: *mut c_void,
    call: *mut CallInfo,
    stack_last: *mut Raw,
    stack: *mut Raw,
}

#[repr(C)]
struct ShortString {
    next: *mut c_void,
    header: [u8; 3],
    len: u8,
    hash: u32,
    chain: *mut c_void,
    bytes: [u8; 0],
}

/// With one user value. Without any, the block begins at `gray`.
#[repr(C)]
struct Userdata {
    next: *mut c_void,
    header: [u8; 2],
    user_value_count: u16,
    len: usize,
    metatable: *mut c_void,
    gray: *mut c_void,
    user_value: Raw,
    block: [u8; 0],
}

#[repr(C)]
struct CClosure {
    next: *mut c_void,
    header: [u8; 3],
    gray: *mut c_void,
    function: *mut c_void,
    first_upvalue: Raw,
}

/// Where the fields are assumed to be, in the order of `layout.c`.
pub(super) const OFFSETS: [usize; 18] = [
    size_of::<Raw>(),
    offset_of!(State, allows_hooks),
    offset_of!(State, top),
    offset_of!(State, call),
    offset_of!(State, stack),
    offset_of!(CallInfo, next_instruction),
    offset_of!(CallInfo, wanted_results),
    offset_of!(ShortString, len),
    offset_of!(ShortString, hash),
    offset_of!(ShortString, bytes),
    offset_of!(Userdata, gray),
    offset_of!(Userdata, block),
    offset_of!(CClosure, first_upvalue),
    offset_of!(table::Table, array),
    offset_of!(table::Table, metatable),
    size_of::<table::Node>(),
    offset_of!(table::Node, next),
    offset_of!(table::Node, key),
];

impl Raw {
    pub(super) const NIL: Self = Self { payload: Payload { integer: 0 }, tag: tag::NIL };

    /// Lua writes the two halves one by one, and reading them as a whole would wait for both writes.
    ///
    /// # Safety
    /// `place` holds a value.
    #[inline]
    pub(super) unsafe fn load(place: *const Self) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self { payload: (*place).payload, tag: (*place).tag } }
    }

    /// As `=`, which would copy the padding too, and have the processor wait for that.
    #[inline(always)]
    pub(super) fn assign(&mut self, value: Self) {
        (self.payload, self.tag) = (value.payload, value.tag);
    }

    /// Writes it to a slot of a stack or of a table, whose other bytes are Lua's.
    ///
    /// # Safety
    /// `place` is such a slot. If this value holds an object, that is alive and the slot is a stack's.
    #[inline(always)]
    pub(super) unsafe fn store(self, place: *mut Self) {
        // SAFETY: the caller's promise.
        unsafe { ((*place).payload, (*place).tag) = (self.payload, self.tag) }
    }

    #[inline]
    pub(super) fn boolean(boolean: bool) -> Self {
        Self { tag: if boolean { tag::TRUE } else { tag::FALSE }, ..Self::NIL }
    }

    #[inline]
    pub(super) fn integer(integer: i64) -> Self {
        Self { payload: Payload { integer }, tag: tag::INTEGER }
    }

    #[inline]
    pub(super) fn float(float: f64) -> Self {
        Self { payload: Payload { float }, tag: tag::FLOAT }
    }

    #[inline(always)]
    pub(super) fn number(number: Number) -> Self {
        match number {
            Number::Int(integer) => Self::integer(integer),
            Number::Float(float) => Self::float(float),
        }
    }

    /// A prototype or a variable: an object whose type has no variants.
    #[inline]
    pub(super) fn of_object(object: *mut c_void, basic_type: c_int) -> Self {
        Self { payload: Payload { object }, tag: basic_type as u8 | tag::COLLECTABLE }
    }

    #[inline]
    pub(super) fn is_lua_function(self) -> bool {
        self.tag == tag::LUA_FUNCTION
    }

    /// One of the `LUA_T` constants.
    #[inline]
    pub(super) fn basic_type(self) -> c_int {
        c_int::from(self.tag & 0x0F)
    }

    #[inline]
    pub(super) fn is_truthy(self) -> bool {
        self.basic_type() != ffi::LUA_TNIL && self.tag != tag::FALSE
    }

    #[inline(always)]
    pub(super) fn as_integer(self) -> Option<i64> {
        match self.tag {
            // SAFETY: the tag says which field is set.
            tag::INTEGER => Some(unsafe { self.payload.integer }),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn as_float(self) -> Option<f64> {
        match self.tag {
            // SAFETY: the tag says which field is set.
            tag::FLOAT => Some(unsafe { self.payload.float }),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn as_number(self) -> Option<Number> {
        self.as_float().map(Number::Float).or_else(|| self.as_integer().map(Number::Int))
    }

    /// A C function without upvalues.
    #[inline(always)]
    pub(super) fn as_light_function(self) -> Option<ffi::lua_CFunction> {
        match self.tag {
            // SAFETY: the tag says which field is set.
            tag::LIGHT_FUNCTION => Some(unsafe { self.payload.function }),
            _ => None,
        }
    }

    /// Null for a value that is no object.
    #[inline(always)]
    pub(super) fn object(self) -> *mut c_void {
        match self.tag & tag::COLLECTABLE {
            0 => ptr::null_mut(),
            // SAFETY: the tag says which field is set.
            _ => unsafe { self.payload.object },
        }
    }

    /// # Safety
    /// The value is a light userdata.
    #[inline]
    pub(super) unsafe fn light_pointer(self) -> *mut c_void {
        // SAFETY: the caller's promise.
        unsafe { self.payload.object }
    }

    /// # Safety
    /// An object that this value holds lives for `'a`.
    #[inline(always)]
    pub(super) unsafe fn as_short_string<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: the tag says that it is a short string, whose bytes follow its header.
        (self.tag == tag::SHORT_STRING).then(|| unsafe {
            let string = self.payload.object.cast::<ShortString>();
            slice::from_raw_parts((&raw const (*string).bytes).cast(), (*string).len.into())
        })
    }

    /// The address of a full userdata's metatable; 0 for any other value.
    ///
    /// # Safety
    /// An object that this value holds is alive.
    #[inline(always)]
    pub(super) unsafe fn userdata_metatable(self) -> usize {
        match self.tag {
            // SAFETY: the tag says that it is a userdata.
            tag::USERDATA => unsafe { (*self.payload.object.cast::<Userdata>()).metatable.addr() },
            _ => 0,
        }
    }

    /// How many Lua values a full userdata keeps; 0 for any other value.
    ///
    /// # Safety
    /// An object that this value holds is alive.
    #[inline]
    pub(super) unsafe fn user_value_count(self) -> u16 {
        match self.tag {
            // SAFETY: the tag says that it is a userdata.
            tag::USERDATA => unsafe { (*self.payload.object.cast::<Userdata>()).user_value_count },
            _ => 0,
        }
    }

    /// # Safety
    /// The value is a living userdata with so many user values, 0 or 1.
    #[inline(always)]
    pub(super) unsafe fn userdata_block(self, user_values: c_int) -> *mut c_void {
        let offset = match user_values {
            0 => offset_of!(Userdata, gray),
            _ => offset_of!(Userdata, block),
        };
        // SAFETY: the caller's promise, and the block lies within the object.
        unsafe { self.payload.object.byte_add(offset) }
    }
}

/// Asks for the 64 bytes from `start` on, which may be any address. Only x86 has a stable way to.
#[inline(always)]
pub(super) fn prefetch(start: *const c_void) {
    #[cfg(target_arch = "x86_64")]
    for address in [start, start.wrapping_byte_add(63)] {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch reads nothing, and never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
    _ = start;
}

/// The slot of the running function. Stack index `n` lies `n` slots after it.
///
/// # Safety
/// `state` is a living thread. The pointer holds only until its stack next grows or shrinks.
#[inline]
unsafe fn frame(state: *mut ffi::lua_State) -> *mut Raw {
    // SAFETY: the caller's promise.
    unsafe { (*(*state.cast::<State>()).call).function }
}

/// Turns hooks on again inside one. Otherwise a message handler for its error would run with
/// nothing to stop it.
///
/// # Safety
/// `state` is a living thread.
pub(super) unsafe fn allow_hooks(state: *mut ffi::lua_State) {
    // SAFETY: the caller's promise.
    unsafe { (*state.cast::<State>()).allows_hooks = 1 }
}

/// The allocation that holds a thread's stack.
///
/// # Safety
/// `state` is a thread that has not been collected.
pub(super) unsafe fn stack_block(state: *mut ffi::lua_State) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { (*state.cast::<State>()).stack.cast() }
}

/// `lua_gettop`.
///
/// # Safety
/// `state` is a living thread.
#[inline]
pub(super) unsafe fn top(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: both pointers are into the thread's stack.
    unsafe { (*state.cast::<State>()).top.offset_from_unsigned(frame(state)) as c_int - 1 }
}

/// `lua_settop`, for popping.
///
/// # Safety
/// `state` is a living thread, `index` is from 0 to the top, and no slot above it is to be
/// closed.
#[inline]
pub(super) unsafe fn pop_to(state: *mut ffi::lua_State, index: c_int) {
    // SAFETY: the caller's promise.
    unsafe { (*state.cast::<State>()).top = frame(state).add(index as usize + 1) }
}

/// False inside a hook, whose frame is the script's own.
///
/// # Safety
/// `state` is a living thread.
#[inline]
pub(super) unsafe fn runs_c_function(state: *mut ffi::lua_State) -> bool {
    // SAFETY: the caller's promise.
    unsafe { (*frame(state)).tag != tag::LUA_FUNCTION }
}

/// # Safety
/// `index` is from 1 to the top.
#[inline]
pub(super) unsafe fn read(state: *mut ffi::lua_State, index: c_int) -> Raw {
    // SAFETY: the caller's promise.
    unsafe { Raw::load(frame(state).add(index as usize)) }
}

/// # Safety
/// There is room on the stack, and an object that `value` holds is alive.
#[inline(always)]
pub(super) unsafe fn push(state: *mut ffi::lua_State, value: Raw) {
    // SAFETY: the caller's promise.
    unsafe {
        let top = (*state.cast::<State>()).top;
        value.store(top);
        (*state.cast::<State>()).top = top.add(1);
    }
}

/// # Safety
/// The running function is a C closure with an upvalue.
#[inline(always)]
pub(super) unsafe fn first_upvalue(state: *mut ffi::lua_State) -> Raw {
    // SAFETY: the caller's promise.
    unsafe {
        Raw::load(&raw const (*(*frame(state)).payload.object.cast::<CClosure>()).first_upvalue)
    }
}

/// The addresses of the running function and of its code, if it is a C closure.
///
/// # Safety
/// `state` is a living thread.
#[inline(always)]
pub(super) unsafe fn running_closure(
    state: *mut ffi::lua_State,
) -> Option<(*const c_void, *const c_void)> {
    // SAFETY: the caller's promise, and the tag says what the object is.
    unsafe {
        let function = Some(Raw::load(frame(state))).filter(|it| it.tag == tag::C_CLOSURE)?;
        Some((function.object(), (*function.object().cast::<CClosure>()).function))
    }
}
