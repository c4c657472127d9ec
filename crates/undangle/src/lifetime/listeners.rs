//! Listening for events by name, and emitting them. Typed events are built on this.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::callback::Target;
use super::records::{Kind, Record};
use super::slab::{Slab, TokenList};
use super::{ByScope, Call, Callback, Despawn, Event, Payload, Scope, Token, Wake};
use crate::reflect::Value;
use crate::site::Site;
use crate::unwind::HeldPanic;
use crate::{Entity, Error, Outcome, Result, World};

pub(super) struct Listener {
    /// `None` listens on every entity.
    pub(super) source: Option<Scope>,
    /// Whether it is a [tap](World::tap_event), which also hears the world.
    pub(super) is_tap: bool,
    pub(super) event: Arc<str>,
    pub(super) action: Action,
}

#[derive(Clone)]
pub(super) enum Action {
    Callback(Target),
    Wake(Token),
}

type ByEvent = FxHashMap<Arc<str>, TokenList>;

/// Invariant: a listener's source is not dead, and lists its token under its event. No list is empty.
#[derive(Default)]
pub(super) struct Listeners {
    by_source: ByScope<ByEvent>,
    on_any: ByEvent,
    taps: ByEvent,
}

impl Listeners {
    #[inline]
    pub(super) fn tokens(&self, source: Option<Scope>, event: &str) -> &[Token] {
        let by_event = source.map_or(Some(&self.on_any), |source| self.by_source.get(source));
        by_event.and_then(|by_event| by_event.get(event)).map_or(&[], TokenList::tokens)
    }

    /// Whether every despawn must be announced, also that of an entity with no listener of its own.
    #[inline]
    pub(super) fn hear_every_despawn(&self) -> bool {
        let hears =
            |by_event: &ByEvent| !by_event.is_empty() && by_event.contains_key(Despawn::NAME);
        hears(&self.on_any) || hears(&self.taps)
    }

    #[inline]
    pub(super) fn taps(&self, event: &str) -> &[Token] {
        self.taps.get(event).map_or(&[], TokenList::tokens)
    }

    pub(super) fn note_ended(&mut self, listener: &Listener, slab: &Slab<Record>) {
        let by_event = match listener.source {
            Some(source) => self.by_source.get_mut(source),
            None if listener.is_tap => Some(&mut self.taps),
            None => Some(&mut self.on_any),
        };
        let Some(by_event) = by_event else { return };
        let Some(list) = by_event.get_mut(&listener.event) else { return };
        list.note_ended(slab);
        if list.is_empty() {
            by_event.remove(&listener.event);
        }
    }
}

/// # Events by name
impl World {
    /// As [`watch`](Self::watch), for an event's name and a [`Callback`].
    pub fn watch_callback(
        &mut self,
        owner: impl Into<Scope>,
        source: impl Into<Scope>,
        event: &str,
        callback: Callback,
    ) -> Result<Token> {
        let Callback { target, site } = callback;
        self.add_listener(owner.into(), Some(source.into()), event, Action::Callback(target), site)
    }

    /// As [`on_any`](Self::on_any), for an event's name and a [`Callback`].
    pub fn on_any_callback(&mut self, event: &str, callback: Callback) -> Result<Token> {
        self.add_listener(
            Scope::World,
            None,
            event,
            Action::Callback(callback.target),
            callback.site,
        )
    }

    /// Hears an event on the world and on every entity, before any listener does. So a recorder
    /// gets events in the order emitted, even where a listener emits the next.
    #[track_caller]
    pub fn tap_event<O: Outcome>(
        &mut self,
        event: &str,
        tap: impl Fn(&mut Self, Call<'_>) -> O + Send + Sync + 'static,
    ) -> Token {
        let (Callback { target, site }, event) = (Callback::new(tap), Arc::<str>::from(event));
        let action = Action::Callback(target);
        let listener = Listener { source: None, is_tap: true, event: event.clone(), action };
        let token = self.add_record(Scope::World, site, Kind::Listener(listener));
        self.lifetimes.listeners.taps.entry(event).or_default().push(token);
        token
    }

    fn add_listener(
        &mut self,
        owner: Scope,
        source: Option<Scope>,
        event: &str,
        action: Action,
        site: Site,
    ) -> Result<Token> {
        let cannot = |error: Error| error.context(format_args!("cannot listen for {event:?}"));
        if let Action::Callback(target) = &action {
            self.lifetimes.calls.ensure_known(target).map_err(cannot)?;
        }
        self.entangle(owner).map_err(cannot)?;
        // Being listened to is no change.
        if let Some(Scope::Entity(source)) = source {
            if !self.can_be_watched(source) {
                return Err(cannot(self.explain_absence(source)));
            }
            self.lifetimes.cascade.entangle(source);
        }

        Ok(self.enlist(owner, source, event.into(), action, site))
    }

    /// Whether events may yet be emitted on an entity: it is alive, or unloaded under a lasting id.
    pub(crate) fn can_be_watched(&self, entity: Entity) -> bool {
        self.exists(entity) || self.storage.ids.choice(entity).is_some_and(|it| !it.has_lived)
    }

    /// Ends the listeners on an entity that will now never come, and tells the tasks among them.
    pub(crate) fn give_up_on(&mut self, absent: Entity) {
        let (mut ended, mut panic) = (Vec::new(), HeldPanic::default());
        self.end_listeners_on(absent, &mut ended);
        self.lifetimes.cascade.loosen(absent);
        ended.into_iter().for_each(|record| self.dispose(record, true, &mut panic));
        panic.resume();
    }

    /// The owner and the source have been entangled.
    pub(super) fn enlist(
        &mut self,
        owner: Scope,
        source: Option<Scope>,
        event: Arc<str>,
        action: Action,
        site: Site,
    ) -> Token {
        let listener = Listener { source, is_tap: false, event: event.clone(), action };
        let token = self.add_record(owner, site, Kind::Listener(listener));
        let Listeners { by_source, on_any, .. } = &mut self.lifetimes.listeners;
        source
            .map_or(on_any, |source| by_source.entry(source))
            .entry(event)
            .or_default()
            .push(token);
        token
    }

    /// As [`emit`](Self::emit), for an event's name and data in any form.
    pub fn emit_dynamic(
        &mut self,
        source: impl Into<Scope>,
        event: &str,
        data: &dyn Payload,
    ) -> Result<()> {
        let source = source.into();
        let cannot = |error: Error| error.context(format_args!("cannot emit {event:?}"));
        if let Scope::Entity(entity) = source {
            self.ensure_alive(entity).map_err(cannot)?;
        }
        if event == Despawn::NAME {
            return Err(cannot(Error::invalid("only a despawn emits it")));
        }
        self.lifetimes.calls.ensure_room().map_err(cannot)?;

        let mut panic = HeldPanic::default();
        let mut listeners = self.listeners_of(source, event).into_iter();
        let outcome = listeners.try_for_each(|token| self.notify(token, source, data, &mut panic));
        panic.resume();
        self.run_deferred();
        outcome
    }

    /// Every listener runs, even in strict mode, since a despawn cannot be left half done.
    #[inline]
    pub(crate) fn announce_despawn(&mut self, dying: Entity, panic: &mut HeldPanic) {
        let listeners = &self.lifetimes.listeners;
        if listeners.by_source.get(dying).is_some() || listeners.hear_every_despawn() {
            self.tell_of_despawn(dying, panic);
        }
    }

    #[inline(never)]
    fn tell_of_despawn(&mut self, dying: Entity, panic: &mut HeldPanic) {
        // Those on any entity expect to read it, which an unloaded one cannot be.
        let tokens = match self.is_alive(dying) {
            true => self.listeners_of(dying.into(), Despawn::NAME),
            false => self.lifetimes.listeners.tokens(Some(dying.into()), Despawn::NAME).into(),
        };
        for token in tokens {
            _ = self.notify(token, dying.into(), &Value::Nil, panic);
        }
    }

    /// A copy, so that listeners made during an event do not hear it.
    #[inline]
    fn listeners_of(&self, living: Scope, event: &str) -> SmallVec<[Token; 4]> {
        let listeners = &self.lifetimes.listeners;
        let mut tokens = SmallVec::from_slice(listeners.taps(event));
        tokens.extend_from_slice(listeners.tokens(Some(living), event));
        if living != Scope::World {
            tokens.extend_from_slice(listeners.tokens(None, event));
        }
        tokens
    }

    fn notify(
        &mut self,
        token: Token,
        source: Scope,
        data: &dyn Payload,
        panic: &mut HeldPanic,
    ) -> Result<()> {
        let Some(Record { owner, site, is_paused: false, kind: Kind::Listener(listener), .. }) =
            self.lifetimes.records.slab.get(token)
        else {
            return Ok(());
        };
        let target = match listener.action.clone() {
            Action::Wake(task) => return self.wake(task, Wake::Event(data), panic),
            Action::Callback(target) => target,
        };
        let call = match listener.source {
            Some(_) => Call { subject: *owner, source: Some(source), data },
            None => Call { subject: source, source: None, data },
        };
        let (site, event) = (*site, listener.event.clone());
        self.run_callback(format_args!("{event:?} listener"), site, panic, move |world| {
            target.call(world, call)
        })
    }

    /// Ends the listeners on an entity, in the order made, and gives the records to `ended`.
    #[inline]
    pub(super) fn end_listeners_on(&mut self, source: Entity, ended: &mut Vec<Record>) {
        let Some(by_event) = self.lifetimes.listeners.by_source.take(source) else { return };
        let mut tokens: Vec<Token> =
            by_event.values().flat_map(TokenList::tokens).copied().collect();
        tokens.sort_unstable_by_key(|token| token.serial);
        ended.extend(tokens.into_iter().filter_map(|token| self.end_record(token)));
    }
}
