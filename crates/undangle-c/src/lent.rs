//! Text and lists that C is given to read. Each stays at least until the thread's next of its kind.

use std::cell::RefCell;
use std::collections::VecDeque;

use undangle::Entity;

use crate::arguments::UndangleText;
use crate::handles::UndangleEntity;

/// A list of entities, which holds until the next call that gives one on this thread.
#[repr(C)]
pub struct UndangleEntities {
    items: *const UndangleEntity,
    count: usize,
}

/// The most arguments that a function of the host's takes.
pub const UNDANGLE_MAX_ARGUMENTS: usize = 8;

thread_local! {
    /// The latest few, so that a function can read all of its arguments before it uses any.
    static TEXTS: RefCell<VecDeque<Vec<u8>>> = const { RefCell::new(VecDeque::new()) };
    static ENTITIES: RefCell<Vec<UndangleEntity>> = const { RefCell::new(Vec::new()) };
}

/// Lends a copy of some text, with a zero after it.
pub(crate) fn text(bytes: &[u8]) -> UndangleText {
    TEXTS.with_borrow_mut(|kept| {
        kept.push_front([bytes, &[0]].concat());
        kept.truncate(UNDANGLE_MAX_ARGUMENTS);
        // SAFETY: the header tells C how long it stays, and this crate hands it on at once.
        unsafe { UndangleText::pointing_at(&kept[0][..bytes.len()]) }
    })
}

pub(crate) fn entities(entities: impl Iterator<Item = Entity>) -> UndangleEntities {
    ENTITIES.with_borrow_mut(|kept| {
        kept.clear();
        kept.extend(entities.map(UndangleEntity::from));
        UndangleEntities { items: kept.as_ptr(), count: kept.len() }
    })
}
