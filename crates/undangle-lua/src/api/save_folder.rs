//! Where scripts' saves and prefabs are, and what a call names in there.

use undangle::{Error, Result, SaveFolder};

use super::check;
use crate::state::Stack;

pub(super) fn folder(stack: &Stack<'_>) -> Result<SaveFolder> {
    let folder = stack.bindings().saves.borrow().clone();
    folder.ok_or_else(|| Error::invalid("this game has no folder for saves"))
}

pub(super) fn name<'s>(stack: &Stack<'s>) -> Result<&'s str> {
    check::text(stack, 2, "a save's name")
}
