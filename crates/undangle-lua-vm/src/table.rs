//! Raw access to tables. No metamethod runs, so nothing here can raise.

use std::ffi::c_int;

use mlua::ffi;
use undangle_storage::Result;

use crate::host::Host;
use crate::{Number, Stack, Type, Val, layout};

/// A value that is known to be a table.
#[derive(Clone, Copy)]
pub struct Table<'s>(Val<'s>);

impl<'s> From<Table<'s>> for Val<'s> {
    #[inline]
    fn from(table: Table<'s>) -> Self {
        table.0
    }
}

impl<'s, H: Host> Stack<'s, H> {
    /// A new table with room for so many array elements and other fields.
    #[inline]
    pub fn table(&mut self, elements: usize, fields: usize) -> Table<'s> {
        // The sizes are only hints, and an absurd one would raise.
        let hint = |size: usize| size.min(1 << 24) as c_int;
        // SAFETY: `pushed` makes room.
        Table(
            self.pushed(|state| unsafe {
                ffi::lua_createtable(state, hint(elements), hint(fields))
            }),
        )
    }

    /// Pushes the table of globals.
    pub fn globals(&mut self) -> Table<'s> {
        // SAFETY: `pushed` makes room, and the registry always holds the table of globals.
        Table(self.pushed(|state| unsafe { _ = ffi::lua_pushglobaltable(state) }))
    }

    /// The value, if it is a table.
    #[inline]
    pub fn as_table<'v>(&self, value: Val<'v>) -> Option<Table<'v>> {
        (self.type_of(value) == Type::Table).then_some(Table(value))
    }

    /// Pushes `table[key]`, with no metamethod.
    #[inline]
    pub fn get(&mut self, table: Table<'_>, key: Val<'_>) -> Val<'s> {
        let key = self.raw(key);
        // SAFETY: `pushed` makes room for the key, which the value replaces.
        self.pushed(|state| unsafe {
            layout::push(state, key);
            ffi::lua_rawget(state, table.0.index);
        })
    }

    /// Pushes `table[index]`, with no metamethod.
    #[inline]
    pub fn get_element(&mut self, table: Table<'_>, index: i64) -> Val<'s> {
        // SAFETY: `pushed` makes room.
        self.pushed(|state| unsafe {
            ffi::lua_rawgeti(state, table.0.index, index);
        })
    }

    /// Pushes `table.name`, with no metamethod.
    pub fn get_field(&mut self, table: Table<'_>, name: &str) -> Val<'s> {
        let key = self.string(name);
        // SAFETY: the value replaces the key on top, which nothing has seen.
        unsafe { ffi::lua_rawget(self.state, table.0.index) };
        key
    }

    /// Returns false, and does nothing, if the key is nil or NaN.
    #[inline]
    pub fn set<'v>(&mut self, table: Table<'_>, key: Val<'_>, value: impl Into<Val<'v>>) -> bool {
        let is_key = match self.type_of(key) {
            Type::Nil => false,
            Type::Number => !matches!(self.as_number(key), Some(Number::Float(n)) if n.is_nan()),
            _ => true,
        };
        if is_key {
            self.reserve(0);
            // SAFETY: there is room for both temporaries, and the key is a legal one.
            unsafe {
                layout::push(self.state, self.raw(key));
                layout::push(self.state, self.raw(value.into()));
                ffi::lua_rawset(self.state, table.0.index);
            }
        }
        is_key
    }

    /// Sets `table[index]`, with no metamethod.
    #[inline]
    pub fn set_element<'v>(&mut self, table: Table<'_>, index: i64, value: impl Into<Val<'v>>) {
        self.reserve(0);
        // SAFETY: there is room for the temporary.
        unsafe {
            layout::push(self.state, self.raw(value.into()));
            ffi::lua_rawseti(self.state, table.0.index, index);
        }
    }

    /// Sets `table.name`, with no metamethod.
    pub fn set_field<'v>(&mut self, table: Table<'_>, name: &str, value: impl Into<Val<'v>>) {
        let value = value.into();
        self.scope(|stack| {
            let key = stack.string(name);
            stack.set(table, key, value);
        });
    }

    /// The length of the array part, as `rawlen` gives it.
    #[inline]
    pub fn len(&self, table: Table<'_>) -> i64 {
        // SAFETY: the index is valid.
        unsafe { ffi::lua_rawlen(self.state, table.0.index) as i64 }
    }

    /// Calls `visit` with each key and value. It may change or clear the fields that are there. If
    /// it adds one, others may be skipped or visited twice.
    #[inline(always)]
    pub fn for_each_pair(
        &mut self,
        table: Table<'_>,
        mut visit: impl for<'i> FnMut(&mut Stack<'i, H>, Val<'i>, Val<'i>) -> Result<()>,
    ) -> Result<()> {
        let (table, mut next) = (self.raw(table.0), 0);
        self.reserve(2);
        // SAFETY: the table is on the stack.
        while let Some((position, key, value)) = unsafe { layout::entry_from(table, next) } {
            next = position + 1;
            self.scope(|stack| {
                // SAFETY: there is room, so nothing allocates before both are on the stack.
                let (key, value) = unsafe { (stack.push_raw(key), stack.push_raw(value)) };
                visit(stack, key, value)
            })?;
        }
        Ok(())
    }

    /// Whether each key is a short string, each value a number, and `accept` takes both. It stops at the
    /// first that is not so.
    #[inline(always)]
    pub fn all_named_numbers(
        &mut self,
        table: Table<'_>,
        mut accept: impl FnMut(&[u8], Number) -> bool,
    ) -> bool {
        let (table, mut next) = (self.raw(table.0), 0);
        self.reserve(1);
        // SAFETY: the table is on the stack.
        while let Some((position, key, value)) = unsafe { layout::entry_from(table, next) } {
            next = position + 1;
            // SAFETY: there is room for the key, which stays on the stack while its bytes are lent.
            let is_accepted = self.scope(|stack| unsafe {
                stack.push_raw(key);
                key.as_short_string()
                    .zip(value.as_number())
                    .is_some_and(|(name, it)| accept(name, it))
            });
            if !is_accepted {
                return false;
            }
        }
        true
    }

    /// The first entry at or after `position`, with its own position. Positions begin at 0, and hold
    /// until a field is added.
    pub fn pair_from(
        &mut self,
        table: Table<'_>,
        position: usize,
    ) -> Option<(usize, Val<'s>, Val<'s>)> {
        self.reserve(2);
        // SAFETY: the table is on the stack. There is room, so nothing allocates before both of the
        // entry's halves are there too.
        unsafe {
            let (position, key, value) = layout::entry_from(self.raw(table.0), position)?;
            Some((position, self.push_raw(key), self.push_raw(value)))
        }
    }

    /// As [`for_each_pair`](Self::for_each_pair), for a visit that cannot fail.
    #[inline(always)]
    pub fn visit_pairs(
        &mut self,
        table: Table<'_>,
        mut visit: impl for<'i> FnMut(&mut Stack<'i, H>, Val<'i>, Val<'i>),
    ) {
        _ = self.for_each_pair(table, |stack, key, value| {
            visit(stack, key, value);
            Ok(())
        });
    }

    /// Removes every field. It allocates nothing.
    pub fn clear(&mut self, table: Table<'_>) {
        self.visit_pairs(table, |stack, key, _| {
            let nil = stack.nil();
            stack.set(table, key, nil);
        });
    }

    /// The metatable, even if it is locked.
    #[inline]
    pub fn metatable(&mut self, table: Table<'_>) -> Option<Table<'s>> {
        self.reserve(1);
        // SAFETY: the table is on the stack, and keeps its metatable.
        unsafe { Some(Table(self.push_raw(layout::metatable_of(self.raw(table.0))?))) }
    }

    /// Sets the metatable, even over a locked one. It refuses one with `__gc`, and returns false. Lua runs
    /// a finalizer only if the metatable had one when it was set, so this one check is enough.
    #[inline]
    pub fn set_metatable(&mut self, table: Table<'_>, metatable: Option<Table<'_>>) -> bool {
        if metatable.is_some_and(|it| self.has_finalizer(it)) {
            return false;
        }
        self.reserve(0);
        // SAFETY: there is room for the temporary, which is a table or nil.
        unsafe {
            match metatable {
                Some(metatable) => ffi::lua_pushvalue(self.state, metatable.0.index),
                None => ffi::lua_pushnil(self.state),
            }
            ffi::lua_setmetatable(self.state, table.0.index);
        }
        true
    }

    #[inline]
    fn has_finalizer(&mut self, metatable: Table<'_>) -> bool {
        // SAFETY: the table is on the stack.
        if unsafe { layout::is_known_to_lack_gc(self.raw(metatable.0)) } {
            return false;
        }
        self.scope(|stack| {
            let finalizer = stack.get_field(metatable, "__gc");
            !stack.is_nil(finalizer)
        })
    }
}
