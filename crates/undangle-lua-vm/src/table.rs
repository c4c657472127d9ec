//! Raw access to tables. No metamethod runs, so nothing here can raise.

use std::ffi::{c_int, c_void};
use std::ptr;

use rustc_hash::FxHashSet;
use undangle_lua_sys as ffi;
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
        Table(self.pushed(|state| unsafe {
            _ = ffi::lua_rawgeti(state, ffi::LUA_REGISTRYINDEX, ffi::LUA_RIDX_GLOBALS)
        }))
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

    /// Calls `visit` with each key and value, in order. It may change the table, and is also given
    /// the keys that it adds.
    #[inline(always)]
    pub fn for_each_pair(
        &mut self,
        table: Table<'_>,
        mut visit: impl for<'i> FnMut(&mut Stack<'i, H>, Val<'i>, Val<'i>) -> Result<()>,
    ) -> Result<()> {
        let mut rank = 0;
        self.reserve(2);
        loop {
            let visited = self.scope(|stack| {
                let (key, value) = stack.pair_after(table, &mut rank)?;
                Some(visit(stack, key, value))
            });
            let Some(outcome) = visited else { return Ok(()) };
            outcome?;
        }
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

    /// Pushes the first entry whose rank is above `rank`, and moves that on to it.
    #[inline(always)]
    pub fn pair_after(&mut self, table: Table<'_>, rank: &mut u64) -> Option<(Val<'s>, Val<'s>)> {
        self.reserve(2);
        // SAFETY: the table is on the stack, and there is room for both values.
        if unsafe { ffi::next_entry(self.state, self.raw(table.0).object(), rank) } == 0 {
            return None;
        }
        self.top += 2;
        Some((Val::at(self.top - 1), Val::at(self.top)))
    }

    /// A key's place in the order of its table, if it is there. A positive integer is its own rank,
    /// and the ranks of all other keys are above `i64::MAX`.
    pub fn rank(&self, table: Table<'_>, key: Val<'_>) -> Option<u64> {
        // SAFETY: the table is on the stack, and the index is acceptable.
        let rank = unsafe { ffi::rank(self.state, self.raw(table.0).object(), key.index) };
        Some(rank).filter(|&rank| rank != 0)
    }

    /// The highest rank that a key of any table has yet.
    pub fn last_rank(&self) -> u64 {
        // SAFETY: the thread is alive.
        unsafe { ffi::last_rank(self.state) }
    }

    /// Gives `target` the entries of `source` in place of its own, with their ranks.
    #[inline]
    pub fn assign(&mut self, target: Table<'_>, source: Table<'_>) {
        // SAFETY: both are tables on the stack.
        unsafe {
            ffi::assign_table(self.state, self.raw(target.0).object(), self.raw(source.0).object())
        }
    }

    /// Pushes a new table with the entries of another, and no metatable.
    #[inline]
    pub fn shallow_copy(&mut self, source: Table<'_>) -> Table<'s> {
        let copy = self.table(0, 0);
        self.assign(copy, source);
        copy
    }

    /// Whether a table is still as it was when `copy` was made of it. It may deny that of an equal one.
    #[inline]
    pub fn is_unchanged(&self, table: Table<'_>, copy: Table<'_>) -> bool {
        // SAFETY: both are tables on the stack.
        unsafe { ffi::is_unchanged(self.raw(table.0).object(), self.raw(copy.0).object()) != 0 }
    }

    /// Calls `visit` with each key and value that is a table, a function, a coroutine or an object,
    /// in any order.
    #[inline(always)]
    pub(crate) fn visit_objects_in(
        &mut self,
        table: Table<'_>,
        mut visit: impl FnMut(&mut Stack<'_, H>, Val<'_>),
    ) {
        let (table, mut next) = (self.raw(table.0), 0);
        self.reserve(2);
        // SAFETY: the table is on the stack.
        while let Some((position, key, value)) = unsafe { layout::entry_from(table, next) } {
            next = position + 1;
            if key.basic_type().max(value.basic_type()) >= ffi::LUA_TTABLE {
                self.scope(|stack| {
                    // SAFETY: there is room, so nothing allocates before both are on the stack.
                    let halves = unsafe { [stack.push_raw(key), stack.push_raw(value)] };
                    halves.into_iter().for_each(|half| visit(stack, half));
                });
            }
        }
    }

    /// The addresses of the objects that have been made since the table `oldest`, garbage included.
    pub fn younger_than(&self, oldest: Table<'_>) -> FxHashSet<usize> {
        /// # Safety
        /// `set` is the set below.
        unsafe extern "C" fn add(set: *mut c_void, object: *const c_void) {
            // SAFETY: the caller's promise.
            unsafe { (*set.cast::<FxHashSet<usize>>()).insert(object.addr()) };
        }
        let mut set = FxHashSet::default();
        // SAFETY: the table is on the stack, and nothing else uses the set meanwhile.
        unsafe {
            ffi::visit_younger(self.state, self.raw(oldest.0).object(), add, (&raw mut set).cast())
        };
        set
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

    /// Removes every field, and frees their room.
    pub fn clear(&mut self, table: Table<'_>) {
        // SAFETY: the table is on the stack.
        unsafe { ffi::clear_table(self.state, self.raw(table.0).object()) }
    }

    /// The metatable, even if it is locked.
    #[inline]
    pub fn metatable(&mut self, table: Table<'_>) -> Option<Table<'s>> {
        self.reserve(1);
        // SAFETY: the table is on the stack, and keeps its metatable.
        unsafe { Some(Table(self.push_raw(layout::metatable_of(self.raw(table.0))?))) }
    }

    /// Sets the metatable, even over a locked one. A `__gc` in it has no effect.
    #[inline]
    pub fn set_metatable(&mut self, table: Table<'_>, metatable: Option<Table<'_>>) {
        let metatable = metatable.map_or(ptr::null_mut(), |it| self.raw(it.0).object());
        // SAFETY: both are tables on the stack.
        unsafe { ffi::set_metatable(self.state, self.raw(table.0).object(), metatable) }
    }

    /// Whether a metatable has `__gc`.
    #[inline]
    pub fn has_finalizer(&mut self, metatable: Table<'_>) -> bool {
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
