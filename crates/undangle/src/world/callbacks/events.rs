//! Events as Rust types.

use std::sync::Arc;

use undangle_storage::{Component, Entity, Result, or_panic};

#[cfg(feature = "reflect")]
use super::conversion::{Conversion, conversion};
use super::{Call, Callback, Payload};
use crate::callbacks::Token;
use crate::outcome::Outcome;
use crate::queues::Topic;
use crate::scope::Scope;
use crate::world::World;

/// Something that happens to an entity or to the world. Scripts know it by its name, and its data
/// crosses through serde, in both directions. One that stays in Rust needs no serde.
///
/// Listeners hear it at once. Systems can also [read](crate::EventReader) it later.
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
pub trait Event: Component + Sized {
    /// The name that scripts emit it by and listen for.
    const NAME: &str;

    /// How it crosses to scripts and into saves, if it has serde's traits. The derive writes this.
    #[cfg(feature = "reflect")]
    #[doc(hidden)]
    fn conversion() -> Option<Conversion<Self>> {
        None
    }
}

macro_rules! runtime_events {
    ($($(#[$doc:meta])* $Event:ident = $name:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $Event;

        impl Event for $Event {
            const NAME: &str = $name;

            #[cfg(feature = "reflect")]
            fn conversion() -> Option<Conversion<Self>> {
                Some(Conversion::BY_SERDE)
            }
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
    /// [`World::watch`] has an example.
    Despawn = "despawn";
    /// For the host to emit on the world when a game begins: the moment to spawn it.
    ///
    /// ```
    /// # use undangle::{prelude::*, NewGame};
    /// # let mut world = World::new();
    /// world.on(Scope::World, |world, _: &NewGame| world.spawn_as("hero", ()).map(drop))?;
    /// world.emit(Scope::World, NewGame)?;
    /// assert!(world.find("hero").is_some());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    NewGame = "new_game";
    /// Emitted on the world after a restore: the moment to rebuild what was not saved.
    ///
    /// ```
    /// # use undangle::{prelude::*, Restored};
    /// struct Minimap;
    ///
    /// let mut world = World::new();
    /// world.mark_transient::<Minimap>();
    /// world.on(Scope::World, |world, _: &Restored| _ = world.insert_resource(Minimap))?;
    /// let save = world.save()?;
    /// world.restore(&save)?;
    /// assert!(world.resource::<Minimap>().is_ok());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    Restored = "restored";
    /// Emitted on the world after scripts have been reloaded.
    Reloaded = "reloaded";
    /// Emitted on a map's object whenever it has been built anew, by a first load or a reset: the
    /// moment to give it the game's own components.
    ObjectPlaced = "object_placed";
    /// Emitted on a map's object when a new version of its map has changed its values in the running
    /// game, or, if it was unloaded then, when it is next loaded.
    ObjectEdited = "object_edited";
}

/// An event as a payload.
pub(in crate::world) struct Typed<E>(pub(in crate::world) E);

impl<E: Event> Payload for Typed<E> {
    #[cfg(feature = "reflect")]
    fn to_value(&self, _: &World) -> Result<undangle_reflect::Value> {
        (conversion()?.to_value)(&self.0)
    }
}

/// Reads an event that was not emitted as an `E`: by a script, by name, or before a save.
pub(in crate::world) fn convert<E: Event>(world: &World, data: &dyn Payload) -> Result<E> {
    #[cfg(feature = "reflect")]
    return (conversion()?.read)(data, world).map_err(|error| error.context("bad data"));
    #[cfg(not(feature = "reflect"))]
    {
        _ = (world, data);
        // The runtime emits this one without a type.
        let despawn = (Box::new(Despawn) as Box<dyn std::any::Any>).downcast().map(|it| *it);
        despawn.map_err(|_| undangle_storage::Error::invalid("bad data: it is of another type"))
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

/// # Events
///
/// A listener ends with its owner, and with what it listens on. An error that it returns is
/// [reported](Self::report), and the other listeners still run.
impl World {
    /// Listens for an [`Event`] on an entity or the world, which also owns the listener.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Event)]
    /// struct Knock;
    /// struct Open;
    ///
    /// let mut world = World::new();
    /// let door = world.spawn(());
    /// world.on(door, move |world, _: &Knock| world.insert_one(door, Open))?;
    /// world.emit(door, Knock)?;
    /// assert!(world.has::<Open>(door));
    /// # Ok::<(), undangle::Error>(())
    /// ```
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
    ///
    /// ```
    /// # use undangle::{prelude::*, Despawn};
    /// struct Open;
    ///
    /// let mut world = World::new();
    /// let (gate, boss) = (world.spawn(()), world.spawn(()));
    /// world.watch(gate, boss, move |world, _: &Despawn| world.insert_one(gate, Open))?;
    /// world.despawn(boss)?;
    /// assert!(world.has::<Open>(gate));
    /// # Ok::<(), undangle::Error>(())
    /// ```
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
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Event)]
    /// struct Hit(u32);
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// world.on_any(|world, target, hit: &Hit| {
    ///     world.get_mut::<Health>(target).map(|health| health.0 -= hit.0)
    /// });
    /// let orc = world.spawn((Health(10),));
    /// world.emit(orc, Hit(3))?;
    /// assert_eq!(world.get::<Health>(orc)?.0, 7);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn on_any<E: Event, O: Outcome>(
        &mut self,
        listener: impl Fn(&mut Self, Entity, &E) -> O + Send + Sync + 'static,
    ) -> Token {
        let callback = typed(move |world, source, event| match source.entity() {
            Some(entity) => listener(world, entity, event).into_result(),
            None => Ok(()),
        });
        // Only a dead owner or an unknown handler could make it fail.
        or_panic(self.on_any_callback(E::NAME, callback))
    }

    /// Emits an event on an entity or the world: it calls the listeners at once, in the order made,
    /// skipping any that end meanwhile. It fails if the source is dead, if events nest too deeply,
    /// or, in strict mode, if a listener fails. [`on_any`](Self::on_any) has an example.
    pub fn emit<E: Event>(&mut self, source: impl Into<Scope>, event: E) -> Result<()> {
        if self.queues.wanted(Topic::Event(E::NAME)).is_none() {
            return self.emit_dynamic(source, E::NAME, &Typed(event));
        }
        let data: Arc<dyn Payload> = Arc::new(Typed(event));
        self.emit_and_keep(source.into(), E::NAME, &*data, Some(&data))
    }
}
