//! Taking functions apart, and building them: prototypes, closures, and the variables that those share.

use std::ffi::c_int;
use std::rc::Rc;

use undangle_lua_sys as ffi;

use crate::host::Host;
use crate::layout::Raw;
use crate::{Listing, Stack, Type, Val};

/// Defines a kind of [`Val`] that is known to have one type.
macro_rules! typed_value {
    ($(#[$doc:meta])* $Name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $Name<'s>(pub(crate) Val<'s>);

        impl<'s> From<$Name<'s>> for Val<'s> {
            #[inline]
            fn from(value: $Name<'s>) -> Self {
                value.0
            }
        }
    };
}
pub(crate) use typed_value;

typed_value! {
    /// A function that is written in Lua.
    Closure
}

typed_value! {
    /// The code of a function, which all its closures share.
    Prototype
}

typed_value! {
    /// A local that closures have captured.
    Variable
}

/// How far an iterator from `string.gmatch` has come.
#[derive(Clone, Copy)]
pub struct Gmatch {
    /// The byte of the text at which it goes on.
    pub position: usize,
    /// Whether a match has ended there.
    pub has_matched: bool,
}

impl<'s, H: Host> Stack<'s, H> {
    /// The value, if it is a function that is written in Lua.
    #[inline]
    pub fn as_closure<'v>(&self, value: Val<'v>) -> Option<Closure<'v>> {
        self.raw(value).is_lua_function().then_some(Closure(value))
    }

    /// The value, if it is a prototype.
    #[inline]
    pub fn as_prototype<'v>(&self, value: Val<'v>) -> Option<Prototype<'v>> {
        (self.type_of(value) == Type::Prototype).then_some(Prototype(value))
    }

    /// The value, if it is a variable.
    #[inline]
    pub fn as_variable<'v>(&self, value: Val<'v>) -> Option<Variable<'v>> {
        (self.type_of(value) == Type::Variable).then_some(Variable(value))
    }

    #[inline]
    pub(crate) fn object_of<'v>(&self, value: impl Into<Val<'v>>) -> ffi::Object {
        self.raw(value.into()).object()
    }

    /// Pushes a closure's prototype.
    #[inline]
    pub fn prototype_of(&mut self, closure: Closure<'_>) -> Prototype<'s> {
        // SAFETY: the closure is on the stack, and keeps its prototype.
        unsafe {
            let prototype = ffi::prototype_of(self.object_of(closure));
            Prototype(self.push_raw(Raw::of_object(prototype, ffi::LUA_TPROTO)))
        }
    }

    /// Pushes one of the functions that are written directly inside another, unless there are fewer.
    pub fn child_of(&mut self, parent: Prototype<'_>, position: usize) -> Option<Prototype<'s>> {
        // SAFETY: the parent is on the stack and keeps its children, and the position is below their count.
        (position < self.listing(parent).child_count).then(|| unsafe {
            let child = ffi::child_prototype(self.object_of(parent), position as c_int);
            Prototype(self.push_raw(Raw::of_object(child, ffi::LUA_TPROTO)))
        })
    }

    /// Describes a prototype's code.
    pub fn listing(&self, prototype: Prototype<'_>) -> Rc<Listing> {
        let mut listings = self.context.listings.borrow_mut();
        if self.context.are_listings_stale.take() {
            listings.clear();
        }
        let prototype = self.object_of(prototype);
        // SAFETY: the prototype is on the stack, and only text is ever compiled.
        listings
            .entry(prototype.addr())
            .or_insert_with(|| Rc::new(unsafe { Listing::of(prototype) }))
            .clone()
    }

    /// Pushes a new closure, whose variables are its own, and nil.
    pub fn closure(&mut self, prototype: Prototype<'_>) -> Closure<'s> {
        let prototype = self.object_of(prototype);
        // SAFETY: `pushed` makes room, and the prototype is on the stack.
        Closure(self.pushed(|state| unsafe { ffi::push_closure(state, prototype) }))
    }

    /// Pushes one of a closure's variables, unless it has fewer.
    #[inline]
    pub fn variable_of(&mut self, closure: Closure<'_>, position: usize) -> Option<Variable<'s>> {
        // SAFETY: the closure is on the stack, and keeps its variables.
        unsafe {
            let variable =
                ffi::variable_of(self.object_of(closure), u8::try_from(position).ok()?.into());
            (!variable.is_null())
                .then(|| Variable(self.push_raw(Raw::of_object(variable, ffi::LUA_TUPVAL))))
        }
    }

    /// Has a closure use another variable at a position. It does nothing past the last.
    pub fn bind(&mut self, closure: Closure<'_>, position: usize, variable: Variable<'_>) {
        if self.scope(|stack| stack.variable_of(closure, position).is_some()) {
            // SAFETY: both are on the stack, and the closure has that position.
            unsafe {
                ffi::bind_variable(
                    self.state,
                    self.object_of(closure),
                    position as c_int,
                    self.object_of(variable),
                )
            }
        }
    }

    /// Pushes a new variable, which is nil.
    pub fn variable(&mut self) -> Variable<'s> {
        // SAFETY: `pushed` makes room.
        Variable(self.pushed(|state| unsafe { ffi::push_variable(state) }))
    }

    /// Pushes a variable's value.
    #[inline]
    pub fn value_of(&mut self, variable: Variable<'_>) -> Val<'s> {
        // SAFETY: the variable is on the stack, and keeps its value.
        unsafe { self.push_raw(Raw::load(ffi::value_of(self.object_of(variable)).cast())) }
    }

    /// Assigns to a variable, as a closure that shares it can.
    #[inline]
    pub fn set_variable(&mut self, variable: Variable<'_>, value: Val<'_>) {
        // SAFETY: the variable is on the stack, and the index is acceptable. An open one is always
        // a named local, about whose type the code assumes nothing.
        unsafe { ffi::set_variable(self.state, self.object_of(variable), value.index) }
    }

    /// Pushes an upvalue, from 1, of a native function; nil if it has no such.
    pub fn native_upvalue(&mut self, function: Val<'_>, number: u8) -> Val<'s> {
        self.reserve(1);
        // SAFETY: there is room for the upvalue, which is pushed only if it has a name.
        if unsafe { ffi::lua_getupvalue(self.state, function.index, number.into()) }.is_null() {
            return self.nil();
        }
        self.top += 1;
        Val::at(self.top)
    }

    /// The state of an iterator from `string.gmatch`. Its first two upvalues are the text and the pattern.
    pub fn as_gmatch(&self, value: Val<'_>) -> Option<Gmatch> {
        let (mut position, mut has_matched) = (0, 0);
        // SAFETY: the index is acceptable.
        let is_one =
            unsafe { ffi::get_gmatch(self.state, value.index, &mut position, &mut has_matched) };
        (is_one != 0).then_some(Gmatch { position, has_matched: has_matched != 0 })
    }

    /// Changes that state. It does nothing to any other value.
    pub fn set_gmatch(&mut self, value: Val<'_>, state: Gmatch) {
        // SAFETY: the index is acceptable, and the position is kept within the text.
        unsafe {
            ffi::set_gmatch(self.state, value.index, state.position, state.has_matched.into())
        }
    }

    /// Pushes what `string.gmatch(text, pattern)` returns.
    pub fn gmatch(&mut self, text: &[u8], pattern: &[u8]) -> Val<'s> {
        let (iterator, _) = (self.string(text), self.string(pattern));
        // SAFETY: there is room for a temporary. The iterator replaces the two strings, which
        // nothing has seen.
        unsafe { ffi::new_gmatch(self.state) };
        self.top -= 1;
        iterator
    }
}
