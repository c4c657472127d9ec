//! Collecting what a world's callbacks hear, for a server or a client that lives outside it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use undangle::dynamic::Code;
use undangle::reflect::Value;
use undangle::{Call, Cause, Entity, Result, Scope, Token, World};

use crate::Replicated;

/// The callbacks that fill the taps of one server or client.
///
/// That has no world at hand when it is dropped. So the first of them to find its tap gone cancels
/// them all.
#[derive(Clone, Default)]
pub(crate) struct Wiring(Arc<Mutex<Vec<Token>>>);

impl Wiring {
    fn keep(&self, token: Token) {
        lock(&self.0).push(token);
    }

    fn cancel(&self, world: &mut World) {
        take(&self.0).into_iter().for_each(|token| _ = world.cancel(token));
    }
}

/// The reading end of a queue.
pub(crate) struct Tap<T> {
    queue: Arc<Mutex<Vec<T>>>,
    wiring: Wiring,
}

/// The end that a callback keeps.
struct Inlet<T> {
    queue: Weak<Mutex<Vec<T>>>,
    wiring: Wiring,
}

impl<T> Inlet<T> {
    fn fill(
        &self,
        world: &mut World,
        item: impl FnOnce(&World) -> Result<Option<T>>,
    ) -> Result<()> {
        match self.queue.upgrade() {
            Some(queue) => item(world).map(|item| lock(&queue).extend(item))?,
            None => self.wiring.cancel(world),
        }
        Ok(())
    }
}

pub(crate) enum Moment {
    Added,
    Removed,
}

impl<T: Send + 'static> Tap<T> {
    pub(crate) fn new(wiring: &Wiring) -> Self {
        Self { queue: Arc::default(), wiring: wiring.clone() }
    }

    pub(crate) fn drain(&self) -> Vec<T> {
        take(&self.queue)
    }

    /// Keeps what `note` makes of each gain or each loss of [`Replicated`].
    pub(crate) fn on_tag(
        &self,
        world: &mut World,
        moment: Moment,
        note: impl Fn(&World, Entity, Cause) -> Option<T> + Send + Sync + 'static,
    ) {
        let inlet = self.inlet();
        let hook = move |world: &mut World, entity, cause| {
            inlet.fill(world, |world| Ok(note(world, entity, cause)))
        };
        self.wiring.keep(as_code(world, |world| match moment {
            Moment::Added => world.on_add::<Replicated>(hook),
            Moment::Removed => world.on_remove::<Replicated>(hook),
        }));
    }

    fn inlet(&self) -> Inlet<T> {
        Inlet { queue: Arc::downgrade(&self.queue), wiring: self.wiring.clone() }
    }
}

/// An event that is to be forwarded.
pub(crate) struct Heard {
    /// Its place in the protocol.
    pub(crate) event: usize,
    pub(crate) source: Scope,
    pub(crate) data: Value,
}

impl Tap<Heard> {
    /// Hears these events on the world and on every entity, in the order emitted.
    pub(crate) fn on_events<'a>(
        world: &mut World,
        wiring: &Wiring,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Self {
        let tap = Self::new(wiring);
        for (event, name) in names.into_iter().enumerate() {
            let inlet = tap.inlet();
            let keep = move |world: &mut World, call: Call<'_>| {
                let heard = |data| Some(Heard { event, source: call.subject, data });
                inlet.fill(world, |world| call.data.to_value(world).map(heard))
            };
            wiring.keep(as_code(world, |world| world.tap_event(name, keep)));
        }
        tap
    }
}

/// What `define` defines stays through restores and reloads, wherever it is called from.
pub(crate) fn as_code<R>(world: &mut World, define: impl FnOnce(&mut World) -> R) -> R {
    world.with_code(Some(Code::unique()), define)
}

/// No code of the game's runs under these locks, so a poisoned one still holds sound data.
fn lock<T>(list: &Mutex<Vec<T>>) -> MutexGuard<'_, Vec<T>> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

fn take<T>(list: &Mutex<Vec<T>>) -> Vec<T> {
    std::mem::take(&mut lock(list))
}
