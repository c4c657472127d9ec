//! Text and lists that C is given to read. Each stays until the thread's next of its kind.

use std::cell::RefCell;

use undangle::Entity;

use crate::arguments::UndangleText;
use crate::handles::UndangleEntity;

/// A list of entities, which holds until the next call that gives one on this thread.
#[repr(C)]
pub struct UndangleEntities {
    items: *const UndangleEntity,
    count: usize,
}

thread_local! {
    static TEXT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static ENTITIES: RefCell<Vec<UndangleEntity>> = const { RefCell::new(Vec::new()) };
}

/// Lends a copy of some text, with a zero after it.
pub(crate) fn text(bytes: &[u8]) -> UndangleText {
    TEXT.with_borrow_mut(|kept| {
        *kept = [bytes, &[0]].concat();
        // SAFETY: the header tells C how long it stays, and this crate hands it on at once.
        unsafe { UndangleText::pointing_at(&kept[..bytes.len()]) }
    })
}

pub(crate) fn entities(entities: impl Iterator<Item = Entity>) -> UndangleEntities {
    ENTITIES.with_borrow_mut(|kept| {
        kept.clear();
        kept.extend(entities.map(UndangleEntity::from));
        UndangleEntities { items: kept.as_ptr(), count: kept.len() }
    })
}
