//! Collecting what a world's callbacks hear, for a server or a client that lives outside it.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use undangle::dynamic::Code;
use undangle::reflect::Value;
use undangle::{Call, Callback, Result, Scope, World};

/// The reading end of a queue.
pub(crate) struct Tap<T>(Arc<Mutex<Vec<T>>>);

/// The end that callbacks keep. It does nothing once the tap has gone.
pub(crate) struct Inlet<T>(Weak<Mutex<Vec<T>>>);

impl<T> Tap<T> {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    pub(crate) fn inlet(&self) -> Inlet<T> {
        Inlet(Arc::downgrade(&self.0))
    }

    pub(crate) fn drain(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl<T> Inlet<T> {
    pub(crate) fn push(&self, item: T) {
        if let Some(queue) = self.0.upgrade() {
            queue.lock().unwrap_or_else(PoisonError::into_inner).push(item);
        }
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
    /// Hears these events on the world and on every entity.
    pub(crate) fn on_events<'a>(
        world: &mut World,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Result<Self> {
        let tap = Self::new();
        for (event, name) in names.into_iter().enumerate() {
            let inlet = tap.inlet();
            let keep = Callback::new(move |world, call: Call<'_>| {
                let heard = |data| Heard { event, source: call.subject, data };
                call.data.to_value(world).map(|data| inlet.push(heard(data)))
            });
            as_code(world, |world| {
                world.on_any_callback(name, keep.clone())?;
                world.watch_callback(Scope::World, Scope::World, name, keep)
            })?;
        }
        Ok(tap)
    }
}

/// What `define` defines stays through restores and reloads, wherever it is called from.
pub(crate) fn as_code<R>(world: &mut World, define: impl FnOnce(&mut World) -> R) -> R {
    world.with_code(Some(Code::unique()), define)
}
