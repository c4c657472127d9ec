//! Walking a table. `lua_next` must first find the last key again, and can raise.

use std::ffi::{c_int, c_void};

use mlua::ffi;

use super::{Payload, Raw, read, tag};

#[repr(C)]
struct Table {
    next: *mut c_void,
    header: [u8; 2],
    flags: u8,
    log2_node_count: u8,
    array_limit: u32,
    array: *const Raw,
    nodes: *const Node,
    last_free: *const Node,
    metatable: *mut c_void,
}

#[repr(C)]
struct Node {
    value: Payload,
    value_tag: u8,
    key_tag: u8,
    next: c_int,
    key: Payload,
}

/// Set while `array_limit` is only a hint for `#`. The size is then the next power of two.
const LIMIT_IS_A_HINT: u8 = 1 << 7;

/// Set once Lua has looked for `__gc` in vain, until the table is next written.
const LACKS_GC: u8 = 1 << 2;

/// Whether Lua has noted that a table has no `__gc`.
///
/// # Safety
/// `table` is a living table.
#[inline]
pub(crate) unsafe fn is_known_to_lack_gc(table: Raw) -> bool {
    // SAFETY: the caller's promise.
    unsafe { (*table.payload.object.cast::<Table>()).flags & LACKS_GC != 0 }
}

/// The first key and value at `position` or later, in the order of `next`, after their position.
/// Any position is safe, whatever has happened to the table since it was given.
///
/// # Safety
/// `table` is a living table.
#[inline(always)]
pub(crate) unsafe fn entry_from(table: Raw, position: usize) -> Option<(usize, Raw, Raw)> {
    // SAFETY: the caller's promise, and both parts are read only below their sizes.
    unsafe {
        let table = &*table.payload.object.cast::<Table>();
        let elements = match table.array_limit as usize {
            limit @ 1.. if table.flags & LIMIT_IS_A_HINT != 0 => limit.next_power_of_two(),
            size => size,
        };
        for at in position..elements {
            let value = Raw::load(table.array.add(at));
            if value.basic_type() != ffi::LUA_TNIL {
                return Some((at, Raw::integer(at as i64 + 1), value));
            }
        }
        for at in position.saturating_sub(elements)..1 << table.log2_node_count {
            let node = &*table.nodes.add(at);
            let value = Raw { payload: node.value, tag: node.value_tag };
            if value.basic_type() != ffi::LUA_TNIL {
                return Some((elements + at, Raw { payload: node.key, tag: node.key_tag }, value));
            }
        }
        None
    }
}

/// # Safety
/// `table` is a living table.
#[inline(always)]
pub(crate) unsafe fn metatable_of(table: Raw) -> Option<Raw> {
    // SAFETY: the caller's promise.
    let object = unsafe { (*table.payload.object.cast::<Table>()).metatable };
    (!object.is_null()).then_some(Raw { payload: Payload { object }, tag: tag::TABLE })
}

/// Where a table's named fields are; for any other value, null.
///
/// # Safety
/// An object that `value` holds is alive.
#[inline(always)]
pub(crate) unsafe fn nodes_of(value: Raw) -> *const c_void {
    match value.tag {
        // SAFETY: the tag says that it is a table.
        tag::TABLE => unsafe { (*value.payload.object.cast::<Table>()).nodes.cast() },
        _ => std::ptr::null(),
    }
}

/// # Safety
/// As for [`super::matches_linked_lua`], which has found the stack laid out as assumed.
pub(super) unsafe fn matches_linked_lua(state: *mut ffi::lua_State) -> bool {
    // SAFETY: the sizes are checked before the parts are read.
    unsafe {
        let index = ffi::lua_gettop(state) + 1;
        ffi::lua_createtable(state, 3, 2);
        for (key, value) in [(2, 20), (-5, 50)] {
            ffi::lua_pushinteger(state, value);
            ffi::lua_rawseti(state, index, key);
        }
        ffi::lua_pushvalue(state, index);
        ffi::lua_setmetatable(state, index);

        let table = read(state, index);
        let fields = &*table.payload.object.cast::<Table>();
        let integers_from = |position| {
            let (_, key, value) = entry_from(table, position)?;
            key.as_integer().zip(value.as_integer())
        };
        let matches = table.tag == tag::TABLE
            && (fields.array_limit, fields.log2_node_count) == (3, 1)
            && fields.metatable == table.object()
            && [0, 2, 5].map(integers_from) == [Some((2, 20)), Some((-5, 50)), None];
        ffi::lua_settop(state, index - 1);
        matches
    }
}
