//! Which listeners each event has.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use undangle_storage::Entity;

use super::slab::{Slab, TokenList};
use super::{Callbacks, Origin, Token, Trigger};
use crate::scope::{ByScope, Scope};

/// The name of the event that only a despawn emits.
pub(crate) const DESPAWN: &str = "despawn";

/// What one listener hears.
pub(crate) struct Listener {
    pub(crate) source: Source,
    pub(crate) event: Arc<str>,
}

/// Whose events a listener hears.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    One(Scope),
    /// Every entity's, after its own listeners.
    AnyEntity,
    /// Every entity's and the world's, before any other listener.
    Tap,
}

impl Source {
    /// The one entity or the world, if it is not all of them.
    pub(crate) fn scope(self) -> Option<Scope> {
        match self {
            Self::One(scope) => Some(scope),
            Self::AnyEntity | Self::Tap => None,
        }
    }
}

type ByEvent = FxHashMap<Arc<str>, TokenList>;

/// The listeners of one world.
///
/// Invariant: a listener's source is not dead, and lists its token under its event. No list is empty.
#[derive(Default)]
pub(crate) struct Listeners {
    by_source: ByScope<ByEvent>,
    on_any: ByEvent,
    taps: ByEvent,
    /// Whether despawns are kept in a queue.
    pub(crate) are_despawns_queued: bool,
    /// The events that systems write, each with whether it has had a listener since that was asked.
    written: Vec<(&'static str, bool)>,
}

impl Listeners {
    /// The listeners of one source for one event. Some may have ended.
    #[inline]
    pub(crate) fn tokens(&self, source: Source, event: &str) -> &[Token] {
        let by_event = match source {
            Source::One(scope) => self.by_source.get(scope),
            Source::AnyEntity => Some(&self.on_any),
            Source::Tap => Some(&self.taps),
        };
        by_event.and_then(|by_event| by_event.get(event)).map_or(&[], TokenList::tokens)
    }

    /// All that hear an event on a living source, in order. It is a copy, so that listeners made
    /// during the event do not hear it.
    #[inline]
    pub(crate) fn hearing(&self, living: Scope, event: &str) -> SmallVec<[Token; 4]> {
        let mut tokens = SmallVec::from_slice(self.tokens(Source::Tap, event));
        tokens.extend_from_slice(self.tokens(Source::One(living), event));
        if living != Scope::World {
            tokens.extend_from_slice(self.tokens(Source::AnyEntity, event));
        }
        tokens
    }

    /// Whether an entity has listeners of its own.
    #[inline]
    pub(crate) fn are_on(&self, entity: Entity) -> bool {
        self.by_source.get(entity).is_some()
    }

    /// Whether every despawn must be announced, also that of an entity with no listener of its own.
    #[inline]
    pub(crate) fn hear_every_despawn(&self) -> bool {
        let hears = |by_event: &ByEvent| !by_event.is_empty() && by_event.contains_key(DESPAWN);
        self.are_despawns_queued || hears(&self.on_any) || hears(&self.taps)
    }

    fn by_event_mut(&mut self, source: Source) -> Option<&mut ByEvent> {
        match source {
            Source::One(scope) => self.by_source.get_mut(scope),
            Source::AnyEntity => Some(&mut self.on_any),
            Source::Tap => Some(&mut self.taps),
        }
    }

    /// The list that a listener is in.
    pub(super) fn list_mut(&mut self, listener: &Listener) -> Option<&mut TokenList> {
        self.by_event_mut(listener.source)?.get_mut(&listener.event)
    }

    pub(super) fn note_ended<T>(&mut self, listener: &Listener, slab: &Slab<T>) {
        let Some(by_event) = self.by_event_mut(listener.source) else { return };
        let Some(list) = by_event.get_mut(&listener.event) else { return };
        list.note_ended(slab);
        if list.is_empty() {
            by_event.remove(&listener.event);
        }
    }
}

impl<A> Callbacks<A> {
    /// Adds a listener, whose owner and source the caller has marked.
    pub(crate) fn add_listener(
        &mut self,
        origin: Origin,
        source: Source,
        event: Arc<str>,
        action: A,
    ) -> Token {
        let listener = Box::new(Listener { source, event: event.clone() });
        let token = self.add(origin, Trigger::Listener(listener), || action);
        for (written, is_heard) in &mut self.listeners.written {
            *is_heard |= **written == *event;
        }
        let by_event = match source {
            Source::One(scope) => self.listeners.by_source.entry(scope),
            Source::AnyEntity => &mut self.listeners.on_any,
            Source::Tap => &mut self.listeners.taps,
        };
        by_event.entry(event).or_default().push(token);
        token
    }

    /// Whether an event may have a listener on any source. Only the first call for it has to search.
    pub(crate) fn may_be_heard(&mut self, event: &'static str) -> bool {
        if let Some(&(_, is_heard)) = self.listeners.written.iter().find(|(it, _)| *it == event) {
            return is_heard;
        }
        let hears =
            |trigger: &Trigger| matches!(trigger, Trigger::Listener(it) if *it.event == *event);
        let is_heard = self.records.iter().any(|(_, record)| hears(&record.trigger));
        self.listeners.written.push((event, is_heard));
        is_heard
    }

    /// Ends the listeners on an entity, in the order made, and leaves them in `ended`.
    #[inline]
    pub(crate) fn end_listeners_on(&mut self, source: Entity) {
        let Some(by_event) = self.listeners.by_source.take(source) else { return };
        let mut tokens: Vec<Token> =
            by_event.values().flat_map(TokenList::tokens).copied().collect();
        tokens.sort_unstable_by_key(|token| token.serial);
        tokens.into_iter().for_each(|token| self.end_later(token));
    }
}
