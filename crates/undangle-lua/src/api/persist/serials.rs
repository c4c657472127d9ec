//! The numbers by which a VM knows its very objects again in its own saves. They keep nothing alive.

use crate::api::baseline::Keeper;
use crate::api::tables;
use crate::state::{SERIALS, Stack, Val};

/// Returns an object's number, which it is given the first time.
pub(super) fn of(stack: &mut Stack<'_>, object: Val<'_>) -> i64 {
    let known = tables::look_up(stack, SERIALS, object);
    stack.as_integer(known).unwrap_or_else(|| {
        let keeper = Keeper::of(stack);
        keeper.last_serial.update(|last| last + 1);
        let all = stack.anchored_table(SERIALS);
        let serial = stack.integer(keeper.last_serial.get());
        stack.set(all, object, serial);
        stack.set(all, serial, object);
        keeper.last_serial.get()
    })
}

/// Pushes the object with a number, or nil.
pub(super) fn object<'s>(stack: &mut Stack<'s>, serial: i64) -> Val<'s> {
    let all = stack.anchored_table(SERIALS);
    stack.get_element(all, serial)
}
