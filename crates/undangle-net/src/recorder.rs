//! Recording a world's hooks and events, for a server or a client that lives outside it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use undangle::dynamic::Code;
use undangle::reflect::Value;
use undangle::{Call, Cause, Entity, Result, Scope, Token, World};

use crate::{Replicated, is_replaying};

/// The callbacks that fill the recorders of one server or client.
///
/// That has no world at hand when it is dropped. So the first of them to find its recorder gone
/// cancels them all.
#[derive(Clone, Default)]
pub(crate) struct Subscriptions(Arc<Mutex<Vec<Token>>>);

impl Subscriptions {
    fn keep(&self, token: Token) {
        lock(&self.0).push(token);
    }

    fn cancel(&self, world: &mut World) {
        take(&self.0).into_iter().for_each(|token| _ = world.cancel(token));
    }
}

/// A queue that callbacks fill, and that its owner drains.
pub(crate) struct Recorder<T> {
    queue: Arc<Mutex<Vec<T>>>,
    subscriptions: Subscriptions,
}

/// The end that a callback keeps.
struct Sender<T> {
    queue: Weak<Mutex<Vec<T>>>,
    subscriptions: Subscriptions,
}

impl<T> Sender<T> {
    fn record(
        &self,
        world: &mut World,
        item: impl FnOnce(&World) -> Result<Option<T>>,
    ) -> Result<()> {
        match self.queue.upgrade() {
            Some(queue) => item(world).map(|item| lock(&queue).extend(item))?,
            None => self.subscriptions.cancel(world),
        }
        Ok(())
    }
}

pub(crate) enum TagChange {
    Added,
    Removed,
}

impl<T: Send + 'static> Recorder<T> {
    pub(crate) fn new(subscriptions: &Subscriptions) -> Self {
        Self { queue: Arc::default(), subscriptions: subscriptions.clone() }
    }

    pub(crate) fn drain(&self) -> Vec<T> {
        take(&self.queue)
    }

    /// Keeps what `note` makes of each gain or each loss of [`Replicated`].
    pub(crate) fn on_tag(
        &self,
        world: &mut World,
        change: TagChange,
        note: impl Fn(&World, Entity, Cause) -> Option<T> + Send + Sync + 'static,
    ) {
        let sender = self.sender();
        let hook = move |world: &mut World, entity, cause| {
            sender.record(world, |world| Ok(note(world, entity, cause)))
        };
        self.subscriptions.keep(define_as_code(world, |world| match change {
            TagChange::Added => world.on_add::<Replicated>(hook),
            TagChange::Removed => world.on_remove::<Replicated>(hook),
        }));
    }

    fn sender(&self) -> Sender<T> {
        Sender { queue: Arc::downgrade(&self.queue), subscriptions: self.subscriptions.clone() }
    }
}

/// An event that is to be forwarded.
pub(crate) struct RecordedEvent {
    /// Its place in the protocol.
    pub(crate) event: usize,
    pub(crate) source: Scope,
    pub(crate) data: Value,
    tick: u64,
}

/// Drops the events that have waited for over `patience` ticks.
fn drop_stale(events: &mut Vec<RecordedEvent>, world: &World, patience: u64) {
    let is_stale = |event: &&RecordedEvent| world.tick().abs_diff(event.tick) > patience;
    events.drain(..events.iter().take_while(is_stale).count());
}

impl Recorder<RecordedEvent> {
    /// Records these events on the world and on every entity, in the order emitted. What the replay of an
    /// input emits has been recorded before, and is left out. So is an event that is not
    /// [drained](Self::drain_fresh) within `patience` ticks.
    pub(crate) fn on_events<'a>(
        world: &mut World,
        subscriptions: &Subscriptions,
        names: impl IntoIterator<Item = &'a String>,
        patience: u64,
    ) -> Self {
        let recorder = Self::new(subscriptions);
        for (event, name) in names.into_iter().enumerate() {
            let sender = recorder.sender();
            let keep = move |world: &mut World, call: Call<'_>| {
                if is_replaying(world) {
                    return Ok(());
                }
                if let Some(queue) = sender.queue.upgrade() {
                    drop_stale(&mut lock(&queue), world, patience);
                }
                let (source, tick) = (call.subject, world.tick());
                let recorded = |data| Some(RecordedEvent { event, source, data, tick });
                sender.record(world, |world| call.data.to_value(world).map(recorded))
            };
            subscriptions.keep(define_as_code(world, |world| world.tap_event(name, keep)));
        }
        recorder
    }

    /// Takes the events that have waited for at most `patience` ticks.
    pub(crate) fn drain_fresh(&self, world: &World, patience: u64) -> Vec<RecordedEvent> {
        let mut events = self.drain();
        drop_stale(&mut events, world, patience);
        events
    }
}

/// Runs `define` so that what it defines stays through restores and reloads, wherever it is called
/// from.
pub(crate) fn define_as_code<R>(world: &mut World, define: impl FnOnce(&mut World) -> R) -> R {
    world.with_code(Some(Code::unique()), define)
}

/// Locks a list, even if it is poisoned. No code of the game's runs under these locks, so a
/// poisoned one still holds sound data.
fn lock<T>(list: &Mutex<Vec<T>>) -> MutexGuard<'_, Vec<T>> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

fn take<T>(list: &Mutex<Vec<T>>) -> Vec<T> {
    std::mem::take(&mut lock(list))
}
