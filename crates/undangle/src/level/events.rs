//! What the world is told about levels.

use crate::world::Event;

macro_rules! level_events {
    ($($(#[$doc:meta])* $Event:ident = $name:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $Event(pub String);

        impl Event for $Event {
            const NAME: &str = $name;

            #[cfg(feature = "reflect")]
            fn conversion() -> Option<crate::world::Conversion<Self>> {
                Some(crate::world::Conversion::BY_SERDE)
            }
        }

        #[cfg(feature = "reflect")]
        impl serde::Serialize for $Event {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.0)
            }
        }

        #[cfg(feature = "reflect")]
        impl<'de> serde::Deserialize<'de> for $Event {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                serde::Deserialize::deserialize(deserializer).map(Self)
            }
        }
    )*};
}

level_events! {
    /// Emitted on the world with a level's name, once its entities are alive and their hooks have run.
    /// [`World::load_level`](crate::World::load_level) has an example.
    LevelLoaded = "level_loaded";
    /// Emitted on the world with a level's name, while it is still whole: the moment to take
    /// entities out of it. [`World::unload_level`](crate::World::unload_level) has an example.
    LevelUnloading = "level_unloading";
}
