//! The handles of entities that are not alive. They are held weakly, so each lasts only while a
//! script mentions it.
//!
//! Most are never asked for again. So a handle joins an array, which is cheap, and moves to the
//! table by entity only when some handle is looked for.

use undangle::Entity;

use super::tables;
use crate::state::{Anchor, Stack, Table, UNINDEXED_HANDLES, Val, WEAK_HANDLES};

const MIN_CAPACITY: i64 = 256;

pub(super) fn install(stack: &mut Stack<'_>) {
    anchor_weak_table(stack, WEAK_HANDLES, 0);
    anchor_weak_table(stack, UNINDEXED_HANDLES, 0);
}

#[inline]
pub(super) fn add(stack: &mut Stack<'_>, handle: Val<'_>) {
    let cache = &stack.bindings().handles;
    if cache.unindexed_len == cache.unindexed_capacity {
        make_room(stack);
    }
    cache.unindexed_len.update(|count| count + 1);
    cache.weak_total.update(|count| count + 1);
    let array = stack.anchored_table(UNINDEXED_HANDLES);
    stack.set_element(array, cache.unindexed_len.get(), handle);
}

/// Pushes the handle of `entity`, or nil.
pub(super) fn find<'s>(stack: &mut Stack<'s>, entity: Entity) -> Val<'s> {
    let index = stack.anchored_table(WEAK_HANDLES);
    let array = stack.anchored_table(UNINDEXED_HANDLES);
    copy_handles(stack, array, stack.bindings().handles.unindexed_len.take(), index, |_, it| {
        key(it)
    });
    stack.get_element(index, key(entity))
}

/// Closes the gaps that the collector has left, and leaves at least half of the array free.
#[cold]
fn make_room(stack: &mut Stack<'_>) {
    let (cache, array) = (&stack.bindings().handles, stack.anchored_table(UNINDEXED_HANDLES));
    let mut len = copy_handles(stack, array, cache.unindexed_len.get(), array, |nth, _| nth);
    // The length swings with the collector's cycle, so the array shrinks only by steps.
    let needed = match cache.unindexed_capacity.get() {
        capacity if 2 * len >= capacity => MIN_CAPACITY.max(2 * capacity),
        capacity if 16 * len < capacity => MIN_CAPACITY.max(capacity / 2),
        capacity => capacity,
    };
    if needed != cache.unindexed_capacity.replace(needed) {
        let resized = anchor_weak_table(stack, UNINDEXED_HANDLES, needed as usize);
        len = copy_handles(stack, array, len, resized, |nth, _| nth);
    }
    cache.unindexed_len.set(len);
}

/// Copies those of the first `len` handles that have not been collected, and returns their number.
/// `key` is given each one's position among them, and its entity.
fn copy_handles(
    stack: &mut Stack<'_>,
    array: Table<'_>,
    len: i64,
    target: Table<'_>,
    key: impl Fn(i64, Entity) -> i64,
) -> i64 {
    let mut copied = 0;
    for index in 1..=len {
        stack.scope(|stack| {
            let handle = stack.get_element(array, index);
            if let Some(entity) = stack.as_object(handle) {
                copied += 1;
                stack.set_element(target, key(copied, entity), handle);
            }
        });
    }
    copied
}

fn anchor_weak_table<'s>(stack: &mut Stack<'s>, at: Anchor, capacity: usize) -> Table<'s> {
    let table = tables::push_weak(stack, "v", capacity);
    stack.set_anchor(at, table);
    table
}

/// Hashes an entity, because Lua places an integer by a remainder, which handles' regular bits defeat.
fn key(entity: Entity) -> i64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    entity.to_bits().get().wrapping_mul(ODD).rotate_left(29) as i64
}
