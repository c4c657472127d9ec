//! The kinds of state that are neither components nor resources, and the one list of them.

mod callbacks;
mod changes;
mod context;
mod events;
mod game_states;
mod hierarchy;
mod history;
mod holds;
mod levels;
mod links;
mod names;
#[cfg(feature = "levels")]
mod origins;
mod systems;
mod time;

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;
use undangle_reflect::encoding::Encoder;
use undangle_reflect::{RowError, Rows, Value};
use undangle_storage::{Error, ErrorKind, Result};

pub use self::callbacks::{CallbackCopy, Lateness};
pub(super) use self::callbacks::{Callbacks, SavedCallback, SavedCallbacks, SavedTrigger};
pub(super) use self::changes::Changes;
pub(super) use self::context::Occasion;
pub use self::context::{Arrival, Capture, Purpose};
pub(super) use self::events::QueuedEvents;
pub(super) use self::game_states::GameStates;
pub(super) use self::hierarchy::Hierarchy;
pub(super) use self::history::History;
pub(super) use self::holds::{Holds, SavedHolds};
pub(super) use self::levels::{Levels, SavedLevel};
pub(super) use self::links::{Edges, Links, SavedLinks};
pub(super) use self::names::Names;
#[cfg(feature = "levels")]
pub(super) use self::origins::LevelOrigins;
pub(super) use self::systems::{SavedSystems, Systems};
pub use self::time::SavedTime;
pub(super) use self::time::Time;
use super::Saves;
use crate::side_table::SideTable;
use crate::world::World;

/// The states that every world has, in the order that they are installed.
const BUILT_IN: &[Kind] = &[
    Kind::of::<Time>(),
    Kind::of::<Names>(),
    Kind::of::<Hierarchy>(),
    Kind::of::<Links>(),
    Kind::of::<Holds>(),
    Kind::of::<Levels>(),
    Kind::of::<Callbacks>(),
    Kind::of::<QueuedEvents>(),
    Kind::of::<Systems>(),
    Kind::of::<GameStates>(),
];

/// Those that are captured last, once it is known what the others refer to. They are no part of
/// checksums or prefabs.
pub(super) const REMARKS: &[Kind] = &[
    Kind::of::<History>(),
    Kind::of::<Changes>(),
    #[cfg(feature = "levels")]
    Kind::of::<LevelOrigins>(),
];

/// Whether every world has a state of this name.
pub(super) fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().chain(REMARKS).any(|kind| kind.name == name)
}

/// One kind of state. Saves, checksums, snapshots and prefabs all go through it, and the inspector
/// shows those that a game has added.
///
/// The manual's page on the architecture has an example.
pub trait State: 'static {
    /// What it is filed under in saves, in every release.
    const NAME: &'static str;

    /// The state outside the world. A snapshot keeps it as it is, and a save encodes it, with the
    /// references inside. A save that lacks it gives the default. Equal state must give equal values.
    type Captured: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static;

    /// Copies the state of the [entities](Capture::entities) that are being captured.
    fn capture(capture: &mut Capture<'_>) -> Result<Self::Captured>;

    /// Checks what has been read from a file, which may be damaged. The world has not changed yet.
    fn prepare(_captured: &Self::Captured) -> Result<()> {
        Ok(())
    }

    /// Puts the state in place, and cannot fail. The entities are there, and no hook has seen them.
    /// Unless a prefab is arriving, every side table has been cleared.
    fn install(world: &mut World, captured: Self::Captured, arrival: &mut Arrival);
}

/// A [`State`] in the list.
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub(crate) name: &'static str,
    pub(crate) capture: fn(&mut Capture<'_>) -> Result<Box<dyn Captured>>,
    /// Reads and checks it. With no rows it gives the default.
    pub(super) read: fn(Rows<'_, '_>) -> Result<Box<dyn Captured>, RowError>,
}

impl Kind {
    const fn of<S: State>() -> Self {
        Self {
            name: S::NAME,
            capture: |capture| Ok(Box::new(CapturedOf::<S>(S::capture(capture)?))),
            read: |rows| {
                let captured = rows.read()?.pop().unwrap_or_default();
                S::prepare(&captured).map_err(|error| (0, error))?;
                Ok(Box::new(CapturedOf::<S>(captured)))
            },
        }
    }
}

/// The captured form of any state.
pub(crate) trait Captured: Send + Sync {
    fn as_any(&self) -> &dyn Any;
    fn encode(&self, encoder: &mut Encoder) -> Result<()>;

    fn to_value(&self) -> Result<Value>;

    fn duplicate(&self) -> Box<dyn Captured>;

    fn install(self: Box<Self>, world: &mut World, arrival: &mut Arrival);
}

struct CapturedOf<S: State>(S::Captured);

impl<S: State> Captured for CapturedOf<S> {
    fn as_any(&self) -> &dyn Any {
        &self.0
    }

    fn encode(&self, encoder: &mut Encoder) -> Result<()> {
        encoder.serialize(&self.0).map_err(|error| error.in_field(S::NAME))
    }

    fn to_value(&self) -> Result<Value> {
        Value::from_serde(&self.0)
    }

    fn duplicate(&self) -> Box<dyn Captured> {
        Box::new(Self(self.0.clone()))
    }

    fn install(self: Box<Self>, world: &mut World, arrival: &mut Arrival) {
        S::install(world, self.0, arrival);
    }
}

/// # Kinds of state
impl World {
    /// Adds a side table that is saved, rolled back, copied into prefabs, and told of each death. Do so
    /// before restoring. It fails if another state has its name.
    ///
    /// ```
    /// # use undangle::{prelude::*, dynamic::Despawning, dynamic::SideTable, Result};
    /// # use undangle::save::{Arrival, Capture, State};
    /// #[derive(Default)]
    /// struct Outlaws(EntitySet);
    ///
    /// impl SideTable for Outlaws {
    ///     fn on_despawn(&mut self, entity: Entity, _: &mut Despawning) { self.0.remove(entity); }
    ///     fn clear(&mut self) { self.0.clear(); }
    /// }
    ///
    /// impl State for Outlaws {
    ///     const NAME: &str = "outlaws";
    ///     type Captured = Vec<Entity>;
    ///
    ///     fn capture(capture: &mut Capture<'_>) -> Result<Vec<Entity>> {
    ///         let Self(outlaws) = capture.world().side_table()?;
    ///         Ok(capture.entities().iter().copied().filter(|&it| outlaws.contains(it)).collect())
    ///     }
    ///
    ///     fn install(world: &mut World, outlaws: Vec<Entity>, _: &mut Arrival) {
    ///         for outlaw in outlaws {
    ///             _ = world.side_table_mut::<Self>(outlaw).map(|table| table.0.insert(outlaw));
    ///         }
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// world.add_state::<Outlaws>()?;
    /// let robin = world.spawn(());
    /// world.side_table_mut::<Outlaws>(robin)?.0.insert(robin);
    /// let save = world.save()?;
    /// world.despawn(robin)?;
    /// assert!(world.side_table::<Outlaws>()?.0.is_empty());
    /// world.restore(&save)?;
    /// assert!(world.side_table::<Outlaws>()?.0.contains(robin));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn add_state<T: State + SideTable + Default>(&mut self) -> Result<()> {
        if self.all_states().any(|kind| kind.name == T::NAME) {
            return Err(Error::new(
                ErrorKind::Duplicate,
                format_args!("a state is called {:?} already", T::NAME),
            ));
        }
        self.side_table_entry::<T>();
        self.feature_mut::<Saves>().states.push(Kind::of::<T>());
        Ok(())
    }

    /// The one list: every kind of state, in the order that they are installed.
    pub(super) fn all_states(&self) -> impl Iterator<Item = &Kind> {
        self.states().chain(REMARKS)
    }

    /// The same without the [`REMARKS`].
    pub(super) fn states(&self) -> impl Iterator<Item = &Kind> {
        BUILT_IN.iter().chain(self.added_states())
    }

    /// The kinds that [`add_state`](Self::add_state) has added.
    pub(crate) fn added_states(&self) -> &[Kind] {
        &self.saves().states
    }

    /// A copy of one state, to look at.
    pub(crate) fn copy_of_state(&self, kind: &Kind) -> Result<Value> {
        (kind.capture)(&mut Capture::new(self, Purpose::Checksum, None))?.to_value()
    }
}
