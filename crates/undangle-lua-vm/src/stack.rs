//! Values on the Lua stack.
//!
//! A value is only ever pushed, and popped when its scope ends. So a [`Val`] stays valid for as
//! long as its lifetime says, and so do the bytes of a string that it holds.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::{ptr, slice};

use undangle_lua_sys as ffi;
use undangle_reflect::Number;
use undangle_storage::Result;

use crate::context::Context;
use crate::host::Host;
use crate::layout::{self, Raw};

/// Slots kept free for the temporaries of a single operation.
const SPARE: c_int = 4;

/// One scope of one Lua thread's stack.
pub struct Stack<'s, H: Host> {
    pub(crate) state: *mut ffi::lua_State,
    pub(crate) context: &'s Context<H>,
    /// The index of the last value pushed. It equals `lua_gettop` between operations.
    pub(crate) top: c_int,
    /// The highest index that Lua has promised room for.
    room: c_int,
    /// How many arguments the running native function was given.
    pub(crate) arguments: c_int,
}

/// A value on the stack of the scope `'s`.
#[derive(Clone, Copy)]
pub struct Val<'s> {
    pub(crate) index: c_int,
    scope: PhantomData<&'s *const ()>,
}

impl Val<'_> {
    #[inline]
    pub(crate) const fn at(index: c_int) -> Self {
        Self { index, scope: PhantomData }
    }
}

/// The type of a value. An object is a full userdata.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "Lua's own names")]
pub enum Type {
    Nil,
    Boolean,
    Number,
    String,
    Table,
    Function,
    Object,
    /// `world.none`, the only light userdata that scripts can reach.
    None,
    Thread,
    /// What closures share. Scripts never see one as a value.
    Variable,
    /// The code of a function. Scripts never see one.
    Prototype,
}

/// Unwinds to the nearest native function or entry, which turns it into an ordinary error. That
/// spares every push a `Result` for a case that needs a million slots to arise.
pub(crate) struct StackOverflow;

impl<'s, H: Host> Stack<'s, H> {
    /// # Safety
    /// `state` belongs to a locked VM whose host is an `H`, is not suspended or dead, and has `top`
    /// values with room for `free` more. Whoever else has a `Stack` of it waits until this one is
    /// gone.
    #[inline(always)]
    pub(crate) unsafe fn new(state: *mut ffi::lua_State, top: c_int, free: c_int) -> Self {
        // SAFETY: the caller's promise.
        let context = unsafe { Context::of(state) };
        Self { state, context, top, room: top + free, arguments: 0 }
    }

    /// The embedder's state.
    #[inline]
    pub fn bindings(&self) -> &'s H {
        &self.context.host
    }

    /// Runs `work`, and then pops whatever it pushed.
    #[inline(always)]
    pub fn scope<R>(&mut self, work: impl FnOnce(&mut Stack<'_, H>) -> R) -> R {
        let result = work(&mut Stack { ..*self });
        // SAFETY: no `Val` of the inner scope is left, and Rust marks no slot to be closed.
        unsafe { layout::pop_to(self.state, self.top) };
        result
    }

    /// As [`scope`](Self::scope), keeping one value.
    #[inline]
    pub fn build(
        &mut self,
        work: impl for<'i> FnOnce(&mut Stack<'i, H>) -> Result<Val<'i>>,
    ) -> Result<Val<'s>> {
        let result = self.nil();
        self.scope(|inner| {
            let value = work(inner)?;
            // SAFETY: both indices are valid, and nothing has seen the nil that is replaced.
            unsafe { ffi::lua_copy(inner.state, value.index, result.index) };
            Ok(result)
        })
    }

    /// Makes room for `count` more values, and for temporaries.
    #[inline(always)]
    pub(crate) fn reserve(&mut self, count: c_int) {
        if self.room - self.top < count + SPARE {
            let free = count + SPARE + ffi::LUA_MINSTACK;
            // SAFETY: the thread is alive.
            unsafe { grow(self.state, free) };
            self.room = self.top + free;
        }
    }

    /// Records the one value that `push` leaves on the stack.
    #[inline(always)]
    pub(crate) fn pushed(&mut self, push: impl FnOnce(*mut ffi::lua_State)) -> Val<'s> {
        self.reserve(1);
        push(self.state);
        self.top += 1;
        Val::at(self.top)
    }

    /// # Safety
    /// An object that `value` holds is on a stack or anchored.
    #[inline(always)]
    pub(crate) unsafe fn push_raw(&mut self, value: Raw) -> Val<'s> {
        // SAFETY: `pushed` makes room, and the caller vouches for the value.
        self.pushed(|state| unsafe { layout::push(state, value) })
    }

    /// The value holds its object for as long as the `Val` does.
    #[inline]
    pub(crate) fn raw(&self, value: Val<'_>) -> Raw {
        // SAFETY: a `Val` is a slot in use, unless it stands for an argument that was left out.
        if value.index > 0 { unsafe { layout::read(self.state, value.index) } } else { Raw::NIL }
    }

    /// Pushes nil.
    #[inline]
    pub fn nil(&mut self) -> Val<'s> {
        // SAFETY: it holds no object.
        unsafe { self.push_raw(Raw::NIL) }
    }

    /// `world.none`.
    pub fn none(&mut self) -> Val<'s> {
        // SAFETY: `pushed` makes room.
        self.pushed(|state| unsafe { ffi::lua_pushlightuserdata(state, ptr::null_mut()) })
    }

    /// Pushes a boolean.
    #[inline]
    pub fn boolean(&mut self, boolean: bool) -> Val<'s> {
        // SAFETY: it holds no object.
        unsafe { self.push_raw(Raw::boolean(boolean)) }
    }

    /// Pushes an integer.
    #[inline]
    pub fn integer(&mut self, number: i64) -> Val<'s> {
        // SAFETY: it holds no object.
        unsafe { self.push_raw(Raw::integer(number)) }
    }

    /// Pushes a float.
    #[inline]
    pub fn float(&mut self, number: f64) -> Val<'s> {
        // SAFETY: it holds no object.
        unsafe { self.push_raw(Raw::float(number)) }
    }

    /// Pushes a number of either kind.
    #[inline(always)]
    pub fn number(&mut self, number: Number) -> Val<'s> {
        // SAFETY: it holds no object.
        unsafe { self.push_raw(Raw::number(number)) }
    }

    /// Pushes a string.
    #[inline]
    pub fn string(&mut self, text: impl AsRef<[u8]>) -> Val<'s> {
        let bytes = text.as_ref();
        // SAFETY: `pushed` makes room, and Lua copies the bytes.
        self.pushed(|state| unsafe {
            ffi::lua_pushlstring(state, bytes.as_ptr().cast(), bytes.len());
        })
    }

    /// Pushes a value again: to return it, or to bring it into this scope.
    #[inline]
    pub fn copy<'v>(&mut self, value: impl Into<Val<'v>>) -> Val<'s> {
        // SAFETY: the original is on the stack.
        unsafe { self.push_raw(self.raw(value.into())) }
    }

    /// The type of a value.
    #[inline(always)]
    pub fn type_of(&self, value: Val<'_>) -> Type {
        match self.raw(value).basic_type() {
            ffi::LUA_TBOOLEAN => Type::Boolean,
            ffi::LUA_TNUMBER => Type::Number,
            ffi::LUA_TSTRING => Type::String,
            ffi::LUA_TTABLE => Type::Table,
            ffi::LUA_TFUNCTION => Type::Function,
            ffi::LUA_TUSERDATA => Type::Object,
            ffi::LUA_TLIGHTUSERDATA => Type::None,
            ffi::LUA_TTHREAD => Type::Thread,
            ffi::LUA_TUPVAL => Type::Variable,
            ffi::LUA_TPROTO => Type::Prototype,
            _ => Type::Nil,
        }
    }

    /// Whether a value is nil.
    #[inline]
    pub fn is_nil(&self, value: Val<'_>) -> bool {
        self.type_of(value) == Type::Nil
    }

    /// Everything but `nil` and `false`.
    #[inline]
    pub fn is_truthy(&self, value: Val<'_>) -> bool {
        self.raw(value).is_truthy()
    }

    /// A number; a string of digits is none.
    #[inline]
    pub fn as_number(&self, value: Val<'_>) -> Option<Number> {
        self.raw(value).as_number()
    }

    /// An integer, or a float that equals one.
    #[inline]
    pub fn as_integer(&self, value: Val<'_>) -> Option<i64> {
        match self.as_number(value)? {
            Number::Int(whole) => Some(whole),
            Number::Float(float) if float.fract() == 0.0 => (float as i128).try_into().ok(),
            Number::Float(_) => None,
        }
    }

    /// The bytes of a string; `None` for any other value.
    #[inline(always)]
    pub fn as_bytes<'v>(&self, value: Val<'v>) -> Option<&'v [u8]> {
        self.as_short_bytes(value).or_else(|| self.as_long_bytes(value))
    }

    /// For a string of up to 40 bytes.
    #[inline]
    pub fn as_short_bytes<'v>(&self, value: Val<'v>) -> Option<&'v [u8]> {
        // SAFETY: a string is immutable, and stays on the stack for `'v`.
        unsafe { self.raw(value).as_short_string() }
    }

    fn as_long_bytes<'v>(&self, value: Val<'v>) -> Option<&'v [u8]> {
        // `lua_tolstring` would turn a number into a string in place.
        if self.type_of(value) != Type::String {
            return None;
        }
        let mut len = 0;
        // SAFETY: as in `as_short_bytes`.
        unsafe {
            let start = ffi::lua_tolstring(self.state, value.index, &mut len);
            Some(slice::from_raw_parts(start.cast(), len))
        }
    }

    /// The identity of a value on the Lua heap, while it lives; 0 for any other value. Equal
    /// strings of up to 40 bytes are one object.
    #[inline]
    pub fn address<'v>(&self, value: impl Into<Val<'v>>) -> usize {
        self.raw(value.into()).object().addr()
    }

    /// As [`address`](Self::address), and also for a native function that is no object.
    #[inline]
    pub fn identity<'v>(&self, value: impl Into<Val<'v>>) -> usize {
        let raw = self.raw(value.into());
        raw.as_light_function().map_or(raw.object().addr(), |function| function as usize)
    }

    /// Whether two values are the very same. Unlike `==`, it tells 1 from 1.0, and takes a NaN for itself.
    pub fn are_identical(&self, a: Val<'_>, b: Val<'_>) -> bool {
        // SAFETY: both indices are acceptable.
        unsafe { ffi::are_identical(self.state, a.index, b.index) != 0 }
    }

    /// Tells the collector about memory that Lua objects keep alive outside its heap.
    pub fn add_pressure(&mut self, bytes: usize) {
        let kibibytes = c_int::try_from(bytes / 1024).unwrap_or(c_int::MAX);
        // SAFETY: a step runs no script code, and does not raise.
        unsafe {
            if kibibytes > 0 && ffi::lua_gc(self.state, ffi::LUA_GCISRUNNING) == 1 {
                ffi::lua_gc(self.state, ffi::LUA_GCSTEP, kibibytes);
            }
        }
    }
}

/// # Safety
/// `state` is a living thread.
#[cold]
unsafe fn grow(state: *mut ffi::lua_State, free: c_int) {
    // SAFETY: `lua_checkstack` reports failure, and never raises.
    if unsafe { ffi::lua_checkstack(state, free) } == 0 {
        std::panic::resume_unwind(Box::new(StackOverflow));
    }
}
