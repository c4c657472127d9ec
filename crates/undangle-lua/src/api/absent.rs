//! The handles of entities that are not alive. They are held weakly, so each lasts only while a
//! script mentions it.
//!
//! Most are never asked for again. So a handle joins an array, which is cheap, and moves to the
//! table by entity only when some handle is looked for.

use std::cell::Cell;

use undangle::Entity;

use super::bindings::{ABSENT_HANDLES, UNFILED_HANDLES};
use crate::raw::{Anchor, Stack, Table, Val};

const FEWEST_PLACES: i64 = 256;

#[derive(Default)]
pub(super) struct Absent {
    /// How many places of the array are in use, and how many may be.
    unfiled: Cell<i64>,
    places: Cell<i64>,
    ever_added: Cell<u64>,
}

impl Absent {
    pub(super) fn ever_added(&self) -> u64 {
        self.ever_added.get()
    }

    #[inline]
    pub(super) fn add(&self, stack: &mut Stack<'_>, handle: Val<'_>) {
        if self.unfiled.get() == self.places.get() {
            self.make_room(stack);
        }
        self.unfiled.update(|count| count + 1);
        self.ever_added.update(|count| count + 1);
        let array = stack.anchored_table(UNFILED_HANDLES);
        stack.set_element(array, self.unfiled.get(), handle);
    }

    /// The handle of `entity`, or nil.
    pub(super) fn find<'s>(&self, stack: &mut Stack<'s>, entity: Entity) -> Val<'s> {
        let filed = stack.anchored_table(ABSENT_HANDLES);
        self.drain(stack, |stack, handle| {
            let entity = stack.as_object(handle).expect("only handles are added");
            stack.set_element(filed, key(entity), handle);
        });
        stack.get_element(filed, key(entity))
    }

    /// Closes the gaps that the collector has left, and leaves at least half of the places free.
    #[cold]
    fn make_room(&self, stack: &mut Stack<'_>) {
        let (array, mut kept) = (stack.anchored_table(UNFILED_HANDLES), 0);
        self.drain(stack, |stack, handle| {
            kept += 1;
            stack.set_element(array, kept, handle);
        });
        self.unfiled.set(kept);
        // The number kept swings with the collector's cycle, so the array shrinks only by steps.
        let needed = match self.places.get() {
            places if 2 * kept >= places => FEWEST_PLACES.max(2 * places),
            places if 16 * kept < places => FEWEST_PLACES.max(places / 2),
            places => places,
        };
        if needed != self.places.get() {
            let resized = make_weak_table(stack, UNFILED_HANDLES, needed as usize);
            let mut index = 0;
            visit_array(stack, array, kept, |stack, handle| {
                index += 1;
                stack.set_element(resized, index, handle);
            });
            self.places.set(needed);
        }
    }

    fn drain(&self, stack: &mut Stack<'_>, visit: impl FnMut(&mut Stack<'_>, Val<'_>)) {
        let array = stack.anchored_table(UNFILED_HANDLES);
        visit_array(stack, array, self.unfiled.take(), visit);
    }
}

/// Visits those of the first `count` handles that have not been collected.
fn visit_array(
    stack: &mut Stack<'_>,
    array: Table<'_>,
    count: i64,
    mut visit: impl FnMut(&mut Stack<'_>, Val<'_>),
) {
    for index in 1..=count {
        stack.scope(|stack| {
            let handle = stack.get_element(array, index);
            if !stack.is_nil(handle) {
                visit(stack, handle);
            }
        });
    }
}

pub(super) fn make_weak_table<'s>(stack: &mut Stack<'s>, at: Anchor, places: usize) -> Table<'s> {
    let (table, metatable, mode) = (stack.table(places, 0), stack.table(0, 1), stack.string("v"));
    stack.set_field(metatable, "__mode", mode);
    stack.set_metatable(table, Some(metatable));
    stack.set_anchor(at, table);
    table
}

/// Mixed, because Lua places an integer by a remainder, which handles' regular bits defeat.
fn key(entity: Entity) -> i64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    entity.to_bits().get().wrapping_mul(ODD).rotate_left(29) as i64
}
