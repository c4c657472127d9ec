//! Events as Rust types.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Call, Callback, Payload, Scope, Token};
use crate::error::or_panic;
use crate::reflect::Value;
use crate::schedule::Code;
use crate::{Component, Entity, Error, ErrorKind, Outcome, Result, World};

/// Something that happens to an entity or to the world. Scripts know it by its name, and its data
/// crosses through serde, in both directions.
///
/// ```
/// # use undangle::prelude::*;
/// #[derive(Event, serde::Serialize, serde::Deserialize)]
/// struct Hit { damage: u32 }
///
/// let mut world = World::new();
/// let orc = world.spawn((10_u32,));
/// world.on(orc, move |world, hit: &Hit| world.get_mut::<u32>(orc).map(|hp| *hp -= hit.damage))?;
/// world.emit(orc, Hit { damage: 3 })?;
/// assert_eq!(*world.get::<u32>(orc)?, 7);
/// # Ok::<(), undangle::Error>(())
/// ```
pub trait Event: Component + Serialize + DeserializeOwned {
    /// The name that scripts emit it by and listen for.
    const NAME: &str;
}

macro_rules! runtime_events {
    ($($(#[$doc:meta])* $Event:ident = $name:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $Event;

        impl Event for $Event {
            const NAME: &str = $name;
        }

        impl Serialize for $Event {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_unit()
            }
        }

        impl<'de> Deserialize<'de> for $Event {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                serde::de::IgnoredAny::deserialize(deserializer).map(|_| Self)
            }
        }
    )*};
}

runtime_events! {
    /// Emitted on an entity just before it dies, while it and its ancestors can still be read.
    Despawn = "despawn";
    /// For the host to emit on the world when a game begins: the moment to spawn it.
    NewGame = "new_game";
    /// Emitted on the world after a restore: the moment to rebuild what was not saved.
    Restored = "restored";
    /// Emitted on the world after scripts have been reloaded.
    Reloaded = "reloaded";
    /// Emitted on a map's object whenever it has been built anew, by a first load or a reset: the
    /// moment to give it the game's own components.
    ObjectPlaced = "object_placed";
}

struct Typed<E>(E);

impl<E: Event> Payload for Typed<E> {
    fn to_value(&self, _: &World) -> Result<Value> {
        Value::from_serde(&self.0)
    }
}

#[track_caller]
fn typed<E: Event, O: Outcome>(
    listener: impl Fn(&mut World, Scope, &E) -> O + Send + Sync + 'static,
) -> Callback {
    Callback::new(move |world, Call { subject, data, .. }| match data.downcast_ref() {
        Some(Typed(event)) => listener(world, subject, event).into_result(),
        None => {
            let event = data.read(world).map_err(|error| error.context("bad data"))?;
            listener(world, subject, &event).into_result()
        }
    })
}

/// A resource, so that there is one for each type.
#[derive(Clone)]
struct Queue<E>(Vec<(Scope, E)>);

/// # Events
///
/// A listener ends with its owner, and with what it listens on. An error that it returns is
/// [reported](Self::report), and the other listeners still run.
impl World {
    /// Listens for an [`Event`] on an entity or the world, which also owns the listener.
    #[track_caller]
    pub fn on<E: Event, O: Outcome>(
        &mut self,
        source: impl Into<Scope>,
        listener: impl Fn(&mut Self, &E) -> O + Send + Sync + 'static,
    ) -> Result<Token> {
        let source = source.into();
        self.watch(source, source, listener)
    }

    /// Listens on `source` for as long as both it and `owner` live.
    #[track_caller]
    pub fn watch<E: Event, O: Outcome>(
        &mut self,
        owner: impl Into<Scope>,
        source: impl Into<Scope>,
        listener: impl Fn(&mut Self, &E) -> O + Send + Sync + 'static,
    ) -> Result<Token> {
        self.watch_callback(
            owner,
            source,
            E::NAME,
            typed(move |world, _, event| listener(world, event)),
        )
    }

    /// Listens on every entity, after its own listeners, which may have despawned it.
    #[track_caller]
    pub fn on_any<E: Event, O: Outcome>(
        &mut self,
        listener: impl Fn(&mut Self, Entity, &E) -> O + Send + Sync + 'static,
    ) -> Token {
        let callback = typed(move |world, source, event| {
            source.entity().map_or(Ok(()), |entity| listener(world, entity, event).into_result())
        });
        // Only a dead owner or an unknown handler could make it fail.
        or_panic(self.on_any_callback(E::NAME, callback))
    }

    /// Calls the listeners at once, in the order made, skipping any that end meanwhile. It fails if
    /// the source is dead, if events nest too deeply, or, in strict mode, if a listener fails.
    pub fn emit<E: Event>(&mut self, source: impl Into<Scope>, event: E) -> Result<()> {
        self.emit_dynamic(source, E::NAME, &Typed(event))
    }

    /// From now on keeps each `E`, on any entity or on the world, for
    /// [`drain_events`](Self::drain_events). They pile up until drained.
    ///
    /// ```
    /// # use undangle::{prelude::*, Despawn};
    /// let mut world = World::new();
    /// world.queue_events::<Despawn>();
    /// let orc = world.spawn(());
    /// world.despawn(orc)?;
    /// assert_eq!(world.drain_events()?, [(Scope::Entity(orc), Despawn)]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn queue_events<E: Event + Clone>(&mut self) {
        if self.resource::<Queue<E>>().is_ok() {
            return;
        }
        self.insert_resource(Queue::<E>(Vec::new()));
        self.mark_transient::<Queue<E>>();
        self.register_cloned::<Queue<E>>();
        let keep = typed(|world, source, event: &E| {
            world.resource_mut::<Queue<E>>().map(|queue| queue.0.push((source, event.clone())))
        });
        // The queue stays through restores and reloads, so what fills it must too.
        self.with_code(Some(Code::HOST), |world| {
            or_panic(world.on_any_callback(E::NAME, keep.clone()));
            or_panic(world.watch_callback(Scope::World, Scope::World, E::NAME, keep));
        });
    }

    /// Takes the events that have been queued, with their sources.
    pub fn drain_events<E: Event>(&mut self) -> Result<Vec<(Scope, E)>> {
        self.resource_mut::<Queue<E>>().map(|queue| std::mem::take(&mut queue.0)).map_err(|_| {
            let reason =
                format_args!("{:?} events are not kept; call `queue_events` first", E::NAME);
            Error::new(ErrorKind::Missing, reason)
        })
    }
}
