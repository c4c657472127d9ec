//! Whole columns by their addresses, for the loops of another language.

use std::ptr::NonNull;

use super::candidates::Span;
use crate::columns::Store;
use crate::descriptor::ComponentId;
use crate::entity::Entity;
use crate::storage::Storage;

/// Entities that match a query and lie side by side, with the addresses of their values.
///
/// An address is that of an array with a value for each entity. It holds until an entity that has the
/// component is spawned or despawned, or any entity gains or loses a component.
#[derive(Clone, Copy)]
pub struct RawRun<'w> {
    storage: &'w Storage,
    span: Span<'w>,
}

impl<'w> RawRun<'w> {
    /// The entities. There is at least one.
    pub fn entities(self) -> &'w [Entity] {
        self.span.entities
    }

    /// The values of a component that the query requires, to read.
    pub fn column(self, component: ComponentId) -> Option<NonNull<u8>> {
        // SAFETY: the location is current.
        unsafe { self.store(component)?.untyped(self.span.first, self.span.at) }
    }

    /// As [`column`](Self::column), to write. All the values count as changed.
    pub fn column_mut(self, component: ComponentId) -> Option<NonNull<u8>> {
        let (Span { entities, first, at }, values) = (self.span, self.column(component)?);
        if let Some(stamper) = self.store(component)?.stamper(first, at, entities.len()) {
            stamper.mark_all(entities, self.storage.now());
        }
        Some(values)
    }

    /// A sparse component's values lie side by side only in a run of one.
    fn store(self, component: ComponentId) -> Option<&'w Store> {
        self.storage.store(component).filter(|it| !it.is_sparse() || self.span.entities.len() == 1)
    }
}

impl Storage {
    /// The entities that have all of `with` and none of `without`, in the order of a typed loop.
    pub fn raw_runs<'a>(
        &'a mut self,
        with: &'a [ComponentId],
        without: &'a [ComponentId],
    ) -> impl Iterator<Item = RawRun<'a>> {
        self.prepare_to_lend();
        let storage = &*self;
        storage.matching_spans(with, without, None).map(move |span| RawRun { storage, span })
    }
}
