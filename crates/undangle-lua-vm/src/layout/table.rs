//! Reading a table where the order of its keys does not matter, which is faster than in their order.

use std::ffi::{c_int, c_void};

use undangle_lua_sys as ffi;

use super::{Payload, Raw, ShortString, tag};

#[repr(C)]
pub(super) struct Table {
    next: *mut c_void,
    header: [u8; 2],
    flags: u8,
    log2_node_count: u8,
    array_limit: u32,
    pub(super) array: *const Raw,
    nodes: *const Node,
    last_free: *const Node,
    pub(super) metatable: *mut c_void,
}

#[repr(C)]
pub(super) struct Node {
    value: Payload,
    value_tag: u8,
    key_tag: u8,
    pub(super) next: c_int,
    pub(super) key: Payload,
    rank: u64,
}

/// Set while `array_limit` is only a hint for `#`. The size is then the next power of two.
const LIMIT_IS_A_HINT: u8 = 1 << 7;

/// Set once Lua has looked for `__gc` in vain, until the table is next written.
const LACKS_GC: u8 = 1 << 2;

/// Set while the observer is to be told of the next write.
const WATCHED: u8 = 1 << 6;

/// # Safety
/// `table` is a living table.
#[inline(always)]
pub(crate) unsafe fn is_watched(table: Raw) -> bool {
    // SAFETY: the caller's promise.
    unsafe { (*table.payload.object.cast::<Table>()).flags & WATCHED != 0 }
}

/// Where a table has the value of a key. It is `None` also for any key but a short string, and for
/// any value but a table.
///
/// # Safety
/// The objects that `table` and `key` hold are alive.
#[inline(always)]
pub(crate) unsafe fn named_field(table: Raw, key: Raw) -> Option<*mut Raw> {
    if (table.tag, key.tag) != (tag::TABLE, tag::SHORT_STRING) {
        return None;
    }
    // SAFETY: the tags say what the objects are. The first node is below the count, and each names the
    // next one of its table. A node begins as a value does.
    unsafe {
        let (table, name) = (&*table.payload.object.cast::<Table>(), key.payload.object);
        let hash = (*name.cast::<ShortString>()).hash as usize;
        let mut node = table.nodes.add(hash & ((1 << table.log2_node_count) - 1));
        while (*node).key_tag != tag::SHORT_STRING || (*node).key.object != name {
            node = node.offset(Some((*node).next).filter(|&step| step != 0)? as isize);
        }
        Some(node.cast_mut().cast())
    }
}

/// Whether Lua has noted that a table has no `__gc`.
///
/// # Safety
/// `table` is a living table.
#[inline]
pub(crate) unsafe fn is_known_to_lack_gc(table: Raw) -> bool {
    // SAFETY: the caller's promise.
    unsafe { (*table.payload.object.cast::<Table>()).flags & LACKS_GC != 0 }
}

/// The first key and value at `position` or later, in the order of memory, after their position.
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
