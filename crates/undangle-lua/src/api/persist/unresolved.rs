//! What stands for something in a save that scripts cannot be given. It can be kept, and is saved again.

use std::rc::Rc;

use undangle::dynamic::AnyRef;
use undangle::{Error, ErrorKind};

use crate::state::Stack;

pub(in crate::api) enum Unresolved {
    Instance(AnyRef),
    /// An instance that had gone, of a component that is no longer defined.
    Ended(String),
    /// In a migration: any object but a table.
    Object,
}

pub(in crate::api) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Rc<Unresolved>>("component");
    for event in ["__index", "__newindex", "__pairs", "__len", "__call"] {
        stack.metamethod(event, |_, _, it: Rc<Unresolved>| {
            let reason = match *it {
                Unresolved::Object => {
                    "this value is from the save, and a migration can only move it or drop it"
                }
                _ => "this component is from a save, and is unknown or has not been restored",
            };
            Err(Error::new(ErrorKind::Stale, reason))
        });
    }
}
