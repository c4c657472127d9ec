//! Answering a script's reads and writes of an object without a call.
//!
//! A shortcut has no stack, so it can neither allocate nor fail. Whatever it declines goes to the
//! metamethod, which must do the same for all that the shortcut does not decline.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

use undangle_lua_sys as ffi;
use undangle_reflect::Number;

use crate::context::{Anchor, Context};
use crate::host::Host;
use crate::layout::Raw;
use crate::native::stateless;
use crate::object::payload;
use crate::{Stack, Val};

/// A key that has been read off the stack once, for many uses.
#[derive(Clone, Copy)]
pub struct Key<'a>(pub(crate) Raw, PhantomData<&'a ()>);

impl<'a> Key<'a> {
    /// As [`Stack::address`].
    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.object().addr()
    }

    /// As [`Stack::as_short_bytes`].
    #[inline(always)]
    pub fn as_short_bytes(self) -> Option<&'a [u8]> {
        // SAFETY: the key is on a stack for `'a`.
        unsafe { self.0.as_short_string() }
    }
}

/// A value that can be given to a script without allocating.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "Lua's own names")]
pub enum Ready {
    Nil,
    Boolean(bool),
    Number(Number),
    Anchored(Anchor),
}

impl Ready {
    /// An object that it holds lives until an anchor is next changed.
    #[inline(always)]
    pub(crate) fn to_raw<H: Host>(self, context: &Context<H>) -> Raw {
        match self {
            Self::Nil => Raw::NIL,
            Self::Boolean(boolean) => Raw::boolean(boolean),
            Self::Number(number) => Raw::number(number),
            Self::Anchored(anchor) => context.anchors.get(anchor),
        }
    }
}

impl<H: Host> Stack<'_, H> {
    /// A value as a key.
    #[inline]
    pub fn key<'v>(&self, value: Val<'v>) -> Key<'v> {
        Key(self.raw(value), PhantomData)
    }

    /// Sets what is tried before the `__index` of objects with a `T`.
    pub fn index_shortcut<T, F>(&mut self, _: F)
    where
        T: Clone + 'static,
        F: Fn(&H, &H::World, T, Key<'_>) -> Option<Ready> + Copy + 'static,
    {
        self.set_shortcut::<T>(ffi::SHORTCUT_GET, get::<H, T, F>);
    }

    /// Sets what is tried before their `__newindex` if the value is a number. It says whether it has
    /// written that.
    pub fn assign_shortcut<T, F>(&mut self, _: F)
    where
        T: Clone + 'static,
        F: Fn(&H, &mut H::World, T, Key<'_>, Number) -> bool + Copy + 'static,
    {
        self.set_shortcut::<T>(ffi::SHORTCUT_SET, set::<H, T, F>);
    }

    fn set_shortcut<T: 'static>(&mut self, which: c_int, shortcut: ffi::Shortcut) {
        let metatable = self.context.classes.of::<T>().metatable;
        // SAFETY: a class's metatable lives, has the room, and is out of scripts' reach.
        unsafe { ffi::set_shortcut(metatable.object(), which, shortcut) }
    }
}

/// # Safety
/// Lua calls it with an object with a `T`, a key and a register, and an `F` has been seen to exist.
unsafe extern "C" fn get<H: Host, T, F>(
    state: *mut ffi::lua_State,
    object: *const c_void,
    key: *const c_void,
    result: *mut c_void,
) -> c_int
where
    T: Clone + 'static,
    F: Fn(&H, &H::World, T, Key<'_>) -> Option<Ready> + Copy,
{
    // SAFETY: the caller's promises. An anchored value is alive.
    unsafe {
        run::<H, T>(state, object, key, |context, world, payload, key| {
            let ready = stateless::<F>()(&context.host, world, payload, key)?;
            ready.to_raw(context).store(result.cast());
            Some(())
        })
    }
}

/// # Safety
/// As for [`get`], with a value in place of the register.
unsafe extern "C" fn set<H: Host, T, F>(
    state: *mut ffi::lua_State,
    object: *const c_void,
    key: *const c_void,
    value: *mut c_void,
) -> c_int
where
    T: Clone + 'static,
    F: Fn(&H, &mut H::World, T, Key<'_>, Number) -> bool + Copy,
{
    // SAFETY: the caller's promises.
    unsafe {
        run::<H, T>(state, object, key, |context, world, payload, key| {
            let number = Raw::load(value.cast()).as_number()?;
            stateless::<F>()(&context.host, world, payload, key, number).then_some(())
        })
    }
}

/// Runs the body of a shortcut. One that panics has declined, and the metamethod will panic in its turn.
///
/// # Safety
/// As for [`get`].
#[inline(always)]
unsafe fn run<H: Host, T: Clone + 'static>(
    state: *mut ffi::lua_State,
    object: *const c_void,
    key: *const c_void,
    body: impl FnOnce(&Context<H>, &mut H::World, T, Key<'_>) -> Option<()>,
) -> c_int {
    // SAFETY: the caller's promises. The world stays lent, which bars every way into the VM, so this is the
    // only way to it, and nothing can move or free the values.
    let answer = || unsafe {
        let context = Context::<H>::of(state);
        let (world, payload) =
            (context.world.get()?.as_mut(), payload::<H, T>(Raw::load(object.cast()))?);
        body(context, world, payload, Key(Raw::load(key.cast()), PhantomData))
    };
    matches!(catch_unwind(AssertUnwindSafe(answer)), Ok(Some(()))).into()
}
