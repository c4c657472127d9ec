//! Listening for events by name, and emitting them. Typed events are built on this.

use std::sync::Arc;

use undangle_storage::{Entity, Error, HeldPanic, Result};

use super::{Action, Call, Callback, NO_DATA, Payload, Runs, Wake};
use crate::callbacks::{DESPAWN, Record, Source, Token, Trigger};
use crate::outcome::Outcome;
use crate::phase::Act;
use crate::scope::Scope;
use crate::side_table::TableBit;
use crate::world::World;

/// # Events by name
impl World {
    /// Listens for an event by its name, with a [`Callback`], as [`watch`](Self::watch) does with a
    /// closure.
    ///
    /// ```
    /// # use undangle::{prelude::*, Callback};
    /// # let mut world = World::new();
    /// world.define_handler("vanish", |world, call| world.despawn(call.subject.entity().unwrap()));
    /// let (wall, lever) = (world.spawn(()), world.spawn(()));
    /// world.watch_callback(wall, lever, "pulled", Callback::named("vanish"))?;
    /// world.emit_dynamic(lever, "pulled", &())?;
    /// assert!(!world.is_alive(wall) && world.is_alive(lever));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn watch_callback(
        &mut self,
        owner: impl Into<Scope>,
        source: impl Into<Scope>,
        event: &str,
        callback: Callback,
    ) -> Result<Token> {
        self.listen(owner.into(), Source::One(source.into()), event, callback)
    }

    /// Listens on every entity for an event by its name, with a [`Callback`], as
    /// [`on_any`](Self::on_any) does with a closure.
    ///
    /// ```
    /// # use undangle::{prelude::*, Callback};
    /// # let mut world = World::new();
    /// world.define_handler("vanish", |world, call| world.despawn(call.subject.entity().unwrap()));
    /// world.on_any_callback("picked_up", Callback::named("vanish"))?;
    /// let coin = world.spawn(());
    /// world.emit_dynamic(coin, "picked_up", &())?;
    /// assert!(!world.is_alive(coin));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn on_any_callback(&mut self, event: &str, callback: Callback) -> Result<Token> {
        self.listen(Scope::World, Source::AnyEntity, event, callback)
    }

    /// Hears an event on the world and on every entity, before any listener does. So a recorder
    /// gets events in the order emitted, even where a listener emits the next.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let (recorder, recorded) = std::sync::mpsc::channel();
    /// world.tap_event("alarm", move |_, call| _ = recorder.send(call.subject));
    /// let tower = world.spawn(());
    /// world.emit_dynamic(tower, "alarm", &())?;
    /// world.emit_dynamic(Scope::World, "alarm", &())?;
    /// assert_eq!(Vec::from_iter(recorded.try_iter()), [Scope::Entity(tower), Scope::World]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn tap_event<O: Outcome>(
        &mut self,
        event: &str,
        tap: impl Fn(&mut Self, Call<'_>) -> O + Send + Sync + 'static,
    ) -> Token {
        let Callback { target, site } = Callback::new(tap);
        let origin = self.origin(Scope::World, site, Runs::Closure);
        self.callbacks.add_listener(origin, Source::Tap, event.into(), Action::Call(target, None))
    }

    fn listen(
        &mut self,
        owner: Scope,
        source: Source,
        event: &str,
        callback: Callback,
    ) -> Result<Token> {
        let cannot = |error: Error| error.context(format_args!("cannot listen for {event:?}"));
        let Callback { target, site } = callback;
        target
            .ensure_known(self)
            .and_then(|()| self.mark(owner, TableBit::CALLBACKS))
            .map_err(cannot)?;
        // Being listened to is no change.
        if let Some(Scope::Entity(source)) = source.scope() {
            if !self.lookup().may_yet_live(source) {
                return Err(cannot(self.lookup().explain_absence(source)));
            }
            self.marks.set(source, TableBit::CALLBACKS);
        }
        let origin = self.origin(owner, site, target.kind());
        Ok(self.callbacks.add_listener(origin, source, event.into(), Action::Call(target, None)))
    }

    /// Ends the listeners on an entity that will now never come, and tells the tasks among them.
    pub(crate) fn end_waits_for(&mut self, absent: Entity) {
        let mut panic = HeldPanic::default();
        self.callbacks.end_listeners_on(absent);
        self.marks.clear(absent);
        self.dispose_of_ended_callbacks(true, &mut panic);
        panic.resume();
    }

    /// [Emits](Self::emit) an event by its name, with data in any form.
    /// [`watch_callback`](Self::watch_callback) has an example.
    pub fn emit_dynamic(
        &mut self,
        source: impl Into<Scope>,
        event: &str,
        data: &dyn Payload,
    ) -> Result<()> {
        self.emit_and_keep(source.into(), event, data, None)
    }

    /// Emits an event, and keeps it for its readers: as `shared` if that is given, or else a copy.
    #[inline]
    pub(super) fn emit_and_keep(
        &mut self,
        source: Scope,
        event: &str,
        data: &dyn Payload,
        shared: Option<&Arc<dyn Payload>>,
    ) -> Result<()> {
        let cannot = |error: Error| error.context(format_args!("cannot emit {event:?}"));
        if let Scope::Entity(entity) = source {
            self.ensure_alive(entity).map_err(cannot)?;
        }
        if event == DESPAWN {
            return Err(cannot(Error::invalid("only a despawn emits it")));
        }
        self.ensure_room_for_callbacks().map_err(cannot)?;
        self.queue_event(source, event, data, shared)?;

        let mut panic = HeldPanic::default();
        let mut listeners = self.callbacks.listeners.hearing(source, event).into_iter();
        let outcome = listeners.try_for_each(|token| self.notify(token, source, data, &mut panic));
        panic.resume();
        self.finish_call();
        outcome
    }

    /// Emits "despawn" on an entity. Every listener runs, even in strict mode, since a despawn
    /// cannot be left half done.
    #[inline]
    pub(crate) fn emit_despawn(&mut self, dying: Entity, panic: &mut HeldPanic) {
        let listeners = &self.callbacks.listeners;
        if listeners.are_on(dying) || listeners.hear_every_despawn() {
            self.run_despawn_listeners(dying, panic);
        }
    }

    #[inline(never)]
    fn run_despawn_listeners(&mut self, dying: Entity, panic: &mut HeldPanic) {
        if self.is_alive(dying) {
            // A failure is reported, and strict mode stops the tick afterwards.
            _ = self.queue_event(dying.into(), DESPAWN, NO_DATA, None);
        }
        // Those on any entity expect to read it, which an unloaded one cannot be.
        let tokens = match self.is_alive(dying) {
            true => self.callbacks.listeners.hearing(dying.into(), DESPAWN),
            false => self.callbacks.listeners.tokens(Source::One(dying.into()), DESPAWN).into(),
        };
        for token in tokens {
            _ = self.notify(token, dying.into(), NO_DATA, panic);
        }
    }

    /// Calls one listener, unless it has ended or is paused.
    fn notify(
        &mut self,
        token: Token,
        source: Scope,
        data: &dyn Payload,
        panic: &mut HeldPanic,
    ) -> Result<()> {
        let Some(Record {
            owner,
            site,
            is_paused: false,
            trigger: Trigger::Listener(listener),
            action,
            ..
        }) = self.callbacks.records.get(token)
        else {
            return Ok(());
        };
        let target = match action {
            Action::Call(target, _) => target.clone(),
            &Action::Wake(task, _) if self.phases.allows(Act::WakeTask) => {
                return self.wake(task, Wake::Event(data), panic);
            }
            _ => return Ok(()),
        };
        let call = match listener.source {
            Source::One(_) => Call { subject: *owner, source: Some(source), data },
            Source::AnyEntity | Source::Tap => Call { subject: source, source: None, data },
        };
        let (site, event) = (*site, listener.event.clone());
        self.run_callback(format_args!("{event:?} listener"), site, panic, move |world| {
            target.call(world, call)
        })
    }
}
