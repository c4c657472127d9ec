//! Events as Rust types, and queues of them.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

use undangle_storage::{Component, Entity, Error, ErrorKind, Result, or_panic};

use super::{Action, Call, Callback, Payload};
use crate::callbacks::{Origin, Source, Token};
use crate::code::Code;
use crate::outcome::Outcome;
use crate::scope::Scope;
use crate::world::World;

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
pub trait Event: Component + EventData {
    /// The name that scripts emit it by and listen for.
    const NAME: &str;
}

/// serde's traits, which an event needs only with the feature `reflect`.
#[cfg(feature = "reflect")]
pub trait EventData: serde::Serialize + serde::de::DeserializeOwned {}
#[cfg(feature = "reflect")]
impl<T: serde::Serialize + serde::de::DeserializeOwned> EventData for T {}

#[cfg(not(feature = "reflect"))]
pub trait EventData {}
#[cfg(not(feature = "reflect"))]
impl<T> EventData for T {}

macro_rules! runtime_events {
    ($($(#[$doc:meta])* $Event:ident = $name:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $Event;

        impl Event for $Event {
            const NAME: &str = $name;
        }

        #[cfg(feature = "reflect")]
        impl serde::Serialize for $Event {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_unit()
            }
        }

        #[cfg(feature = "reflect")]
        impl<'de> serde::Deserialize<'de> for $Event {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_ignored_any(serde::de::IgnoredAny).map(|_| Self)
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

/// An event as a payload.
struct Typed<E>(E);

impl<E: Event> Payload for Typed<E> {
    #[cfg(feature = "reflect")]
    fn to_value(&self, _: &World) -> Result<undangle_reflect::Value> {
        undangle_reflect::Value::from_serde(&self.0)
    }
}

/// Reads an event that was not emitted as an `E`: by a script, by name, or before a save.
fn convert<E: Event>(world: &World, data: &dyn Payload) -> Result<E> {
    #[cfg(feature = "reflect")]
    return data.read(world).map_err(|error| error.context("bad data"));
    #[cfg(not(feature = "reflect"))]
    {
        _ = (world, data);
        // The runtime emits this one without a type.
        let despawn = (Box::new(Despawn) as Box<dyn std::any::Any>).downcast().map(|it| *it);
        despawn.map_err(|_| Error::invalid("bad data: it is of another type"))
    }
}

/// A callback that gives `listener` its event as an `E`.
#[track_caller]
fn typed<E: Event, O: Outcome>(
    listener: impl Fn(&mut World, Scope, &E) -> O + Send + Sync + 'static,
) -> Callback {
    Callback::new(move |world, Call { subject, data, .. }| match data.downcast_ref() {
        Some(Typed(event)) => listener(world, subject, event).into_result(),
        None => listener(world, subject, &convert(world, data)?).into_result(),
    })
}

/// The events of one name that wait to be drained.
#[derive(Default)]
pub(crate) struct EventQueue {
    /// The type that they are queued as; `None` if only a save has brought them.
    pub(crate) ty: Option<TypeId>,
    pub(crate) events: Vec<(Scope, Arc<dyn Payload>)>,
}

impl World {
    /// The queues, by the names of their events.
    pub(crate) fn event_queues(&mut self) -> &mut BTreeMap<String, EventQueue> {
        self.feature_mut()
    }
}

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
    /// [`drain_events`](Self::drain_events). They pile up until drained, and are part of the
    /// game's state unless `E` is marked transient.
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
        let queue = self.event_queues().entry(E::NAME.to_owned()).or_default();
        if queue.ty.replace(TypeId::of::<E>()).is_some() {
            return;
        }
        let keep = typed(|world, source, event: &E| {
            if let Some(queue) = world.event_queues().get_mut(E::NAME) {
                queue.events.push((source, Arc::new(Typed(event.clone()))));
            }
        });
        // What fills the queue must stay through restores and reloads.
        let origin = Origin {
            owner: Scope::World,
            site: keep.site,
            code: Some(Code::HOST),
            is_paused: false,
        };
        for source in [Source::AnyEntity, Source::One(Scope::World)] {
            self.callbacks.add_listener(
                origin,
                source,
                E::NAME.into(),
                Action::Call(keep.target.clone(), None),
            );
        }
    }

    /// Takes the events that have been queued, with their sources. If one from a save no longer fits
    /// `E`, it fails and takes only that one.
    pub fn drain_events<E: Event + Clone>(&mut self) -> Result<Vec<(Scope, E)>> {
        let Some(queue) = self.event_queues().get_mut(E::NAME).filter(|queue| queue.ty.is_some())
        else {
            let reason =
                format_args!("{:?} events are not kept; call `queue_events` first", E::NAME);
            return Err(Error::new(ErrorKind::Missing, reason));
        };
        let mut queued = std::mem::take(&mut queue.events);
        let mut events = Vec::with_capacity(queued.len());
        for (source, data) in &queued {
            let own = data.downcast_ref::<Typed<E>>().map(|Typed(event)| event.clone());
            match own.map_or_else(|| convert(self, &**data), Ok) {
                Ok(event) => events.push((*source, event)),
                Err(error) => {
                    queued.remove(events.len());
                    self.event_queues().entry(E::NAME.to_owned()).or_default().events = queued;
                    return Err(error.context(format_args!("cannot drain {:?} events", E::NAME)));
                }
            }
        }
        Ok(events)
    }
}
