//! Rust values as Lua userdata.
//!
//! An object is read by cloning, never by reference: a script can reach an object that awaits
//! finalization through a weak table, so its payload may be dropped at any allocation. Payloads
//! are therefore `Copy` or an `Rc`.

use std::any::TypeId;
use std::ffi::c_int;
use std::mem::needs_drop;

use undangle_lua_sys as ffi;
use undangle_storage::Result;

use crate::context::Class;
use crate::host::Host;
use crate::layout::{self, Raw};
use crate::native::{Returns, native, stateless};
use crate::{Stack, Type, Val};

impl<'s, H: Host> Stack<'s, H> {
    /// Makes the metatable for objects with a `T`.
    pub fn define_class<T: Clone + 'static>(&mut self, name: &str) {
        const { assert!(align_of::<Option<T>>() <= align_of::<f64>(), "Lua aligns no further") };
        // With room to spare, Lua finds `__index` at the first place that it looks.
        let metatable = self.table(ffi::SHORTCUTS, 128);
        let name = self.string(name);
        self.set_field(metatable, "__name", name);
        self.set_field(metatable, "__metatable", name);
        if needs_drop::<T>() {
            let finalizer = self.c_function(finalize::<T>, &[]);
            self.set_field(metatable, "__gc", finalizer);
        }
        let metatable = self.raw(metatable.into());
        self.reserve(0);
        // SAFETY: there is room for the temporary, which is on the stack already.
        unsafe {
            layout::push(self.state, metatable);
            ffi::lua_rawsetp(self.state, ffi::LUA_REGISTRYINDEX, metatable.object());
        }
        let class =
            Class { payload: TypeId::of::<T>(), metatable, address: metatable.object().addr() };
        self.context.classes.place_of::<T>().set(Some(class));
    }

    /// Sets a metamethod whose first argument is always the object: no binary operator.
    pub fn metamethod<T, F>(&mut self, event: &str, _: F)
    where
        T: Clone + 'static,
        F: Fn(&mut Stack<'_, H>, &mut H::World, T) -> Result<Returns> + Copy + 'static,
    {
        const UNARY: [&str; 7] =
            ["__index", "__newindex", "__len", "__pairs", "__tostring", "__close", "__call"];
        assert!(UNARY.contains(&event), "{event} may get another first argument");
        let function = self.c_function(with_payload::<H, T, F, false>, &[]);
        self.set_in_class::<T>(event, function);
    }

    /// Sets `__eq`, which compares payloads.
    pub fn compare_payloads<T: Clone + PartialEq + 'static>(&mut self) {
        let equal = self.function(|stack: &mut Stack<'_, H>, _: &mut H::World| {
            let (a, b) = (stack.as_object::<T>(stack.arg(1)), stack.as_object::<T>(stack.arg(2)));
            Ok(stack.give_boolean(a == b))
        });
        self.set_in_class::<T>("__eq", equal);
    }

    fn set_in_class<T: 'static>(&mut self, event: &str, function: Val<'_>) {
        // SAFETY: the registry keeps the metatable.
        let metatable = unsafe { self.push_raw(self.context.classes.of::<T>().metatable) };
        self.set_field(self.as_table(metatable).expect("a metatable is a table"), event, function);
    }

    /// Pushes a new object, whose class has been defined.
    #[inline]
    pub fn object<T: Clone + 'static>(&mut self, payload: T) -> Val<'s> {
        let metatable = self.context.classes.of::<T>().metatable;
        // SAFETY: `pushed` makes room, the block has the size and alignment of its payload, and
        // it gets the metatable that stands for that type only once it is filled.
        self.pushed(|state| unsafe {
            let block =
                ffi::lua_newuserdatauv(state, size_of::<Option<T>>(), attachments::<H, T>());
            block.cast::<Option<T>>().write(Some(payload));
            layout::push(state, metatable);
            ffi::lua_setmetatable(state, -2);
        })
    }

    /// A new object, and a function that is given its payload at each call. The object is that
    /// function's first upvalue.
    pub fn object_with_function<T, F>(&mut self, payload: T, _: F) -> (Val<'s>, Val<'s>)
    where
        T: Clone + 'static,
        F: Fn(&mut Stack<'_, H>, &mut H::World, T) -> Result<Returns> + Copy + 'static,
    {
        let object = self.object(payload);
        (object, self.c_function(with_payload::<H, T, F, true>, &[object]))
    }

    /// The payload, if the value is an object with a `T`.
    #[inline(always)]
    pub fn as_object<T: Clone + 'static>(&self, value: Val<'_>) -> Option<T> {
        let (raw, class) = (self.raw(value), self.context.classes.of::<T>());
        // SAFETY: the value is on the stack. Only `object` gives a value that metatable, so a
        // match means that it holds a `T`.
        unsafe {
            if raw.userdata_metatable() == class.address { payload::<H, T>(raw) } else { None }
        }
    }

    /// Gives an object with a `T` another one. It does nothing to any other value.
    pub fn replace_payload<T: Clone + 'static>(&mut self, object: Val<'_>, payload: T) {
        if self.as_object::<T>(object).is_some() {
            // SAFETY: the object holds a `T`, to which there is no reference, since payloads are
            // read by cloning.
            let block = unsafe { self.raw(object).userdata_block(attachments::<H, T>()) };
            // SAFETY: as above.
            drop(unsafe { block.cast::<Option<T>>().replace(Some(payload)) });
        }
    }

    /// Gives an object the one Lua value that it keeps.
    pub fn attach<'v>(&mut self, object: Val<'_>, value: impl Into<Val<'v>>) {
        assert_eq!(self.type_of(object), Type::Object);
        self.reserve(0);
        // SAFETY: there is room for the temporary, and the value is a full userdata.
        unsafe {
            ffi::lua_pushvalue(self.state, value.into().index);
            ffi::lua_setiuservalue(self.state, object.index, 1);
        }
    }

    /// Whether a value is an object that can keep another.
    #[inline]
    pub(crate) fn can_attach(&self, value: Val<'_>) -> bool {
        // SAFETY: the value is on the stack.
        unsafe { self.raw(value).user_value_count() > 0 }
    }

    /// Pushes the value that an object keeps.
    #[inline]
    pub fn attached(&mut self, object: Val<'_>) -> Val<'s> {
        assert_eq!(self.type_of(object), Type::Object);
        // SAFETY: `pushed` makes room, and the value is a full userdata.
        self.pushed(|state| unsafe {
            ffi::lua_getiuservalue(state, object.index, 1);
        })
    }
}

/// How many Lua values an object can keep; see [`Stack::attach`]. It folds to a constant.
#[inline(always)]
fn attachments<H: Host, T: 'static>() -> c_int {
    c_int::from(!H::WITHOUT_ATTACHMENT.iter().any(|&bare| bare == TypeId::of::<T>()))
}

/// `None` once the object has been finalized.
///
/// # Safety
/// `object` is a living object with a `T`.
#[inline(always)]
pub(crate) unsafe fn payload<H: Host, T: Clone + 'static>(object: Raw) -> Option<T> {
    // SAFETY: the caller's promise. Cloning calls nothing in Lua, so no finalizer can interfere, and
    // a payload that needs no dropping has none.
    unsafe {
        let payload = (*object.userdata_block(attachments::<H, T>()).cast::<Option<T>>()).clone();
        if needs_drop::<T>() { payload } else { Some(payload.unwrap_unchecked()) }
    }
}

/// # Safety
/// Lua calls it with an object with a `T` as its upvalue or else as its first argument, and an `F`
/// has been seen to exist.
unsafe extern "C-unwind" fn with_payload<H: Host, T, F, const IN_UPVALUE: bool>(
    state: *mut ffi::lua_State,
) -> c_int
where
    T: Clone + 'static,
    F: Fn(&mut Stack<'_, H>, &mut H::World, T) -> Result<Returns> + Copy,
{
    // SAFETY: the caller's promises.
    unsafe {
        let object = if IN_UPVALUE { layout::first_upvalue(state) } else { layout::read(state, 1) };
        native::<H>(state, |stack, world| match payload::<H, T>(object) {
            Some(payload) => stateless::<F>()(stack, world, payload),
            None => Err(undangle_storage::Error::other("this object has been collected")),
        })
    }
}

/// # Safety
/// Lua calls it as the `__gc` of an object with a `T`.
unsafe extern "C-unwind" fn finalize<T>(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: the caller's promise. Payloads are the runtime's own, whose drops use no Lua state.
    unsafe { *ffi::lua_touserdata(state, 1).cast::<Option<T>>() = None };
    0
}
