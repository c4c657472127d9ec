//! What a state is told when it is captured, and when it is installed.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use undangle_storage::{AnyRef, Entity, EntitySet, Error, HeldPanic, Result};

use crate::callbacks::Token;
use crate::save::scripts::{Collector, SavedPayload};
use crate::side_table::TableBit;
use crate::world::{Payload, World};

/// What a capture is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// A save of the whole world.
    Save,
    /// A save of one subtree.
    Prefab,
    /// A checksum, which leaves out what differs between equal games, and refuses nothing.
    Checksum,
    /// A snapshot, which keeps the very values.
    Snapshot,
    /// One component as plain data, for another world.
    Exchange,
}

/// One capture of a world, or of a prefab's entities.
pub struct Capture<'w> {
    world: &'w World,
    pub(in crate::save) purpose: Purpose,
    entities: OnceCell<Cow<'w, [Entity]>>,
    pub(in crate::save) collector: Collector<'w>,
    /// The data of callbacks and events, which states refer to by position.
    pub(in crate::save) payloads: Vec<SavedPayload>,
    /// For the [remarks](super::REMARKS): the entities that are only referred to, and the instances
    /// that are referred to.
    pub(in crate::save) absent: Vec<Entity>,
    pub(in crate::save) instances: Vec<AnyRef>,
    /// What would be lost, each with the remedy. The capture fails if there is any.
    pub(in crate::save) refused: BTreeSet<String>,
    /// What is left out all the same.
    pub(in crate::save) skipped: Vec<String>,
}

impl<'w> Capture<'w> {
    /// Begins a capture of these entities, or of all.
    pub(in crate::save) fn new(
        world: &'w World,
        purpose: Purpose,
        entities: Option<&'w [Entity]>,
    ) -> Self {
        let entities = entities.map_or_else(OnceCell::new, |it| Cow::Borrowed(it).into());
        let (payloads, absent, instances, refused, skipped) = Default::default();
        Self {
            world,
            purpose,
            entities,
            collector: Collector::new(world, purpose),
            absent,
            instances,
            payloads,
            refused,
            skipped,
        }
    }

    /// The world.
    pub fn world(&self) -> &'w World {
        self.world
    }

    /// The entities that are being captured, unloaded ones too, in an order that is the same in
    /// equal games.
    pub fn entities(&self) -> &[Entity] {
        self.entities.get_or_init(|| {
            self.world.storage.entities().chain(self.world.unloaded_members()).collect()
        })
    }

    /// Whether only a prefab's entities are being captured, and nothing of the world's own.
    pub fn is_prefab(&self) -> bool {
        self.purpose == Purpose::Prefab
    }

    /// The entities as a set, if they are a prefab's.
    pub(super) fn prefab_members(&self) -> Option<EntitySet> {
        self.is_prefab().then(|| self.entities().iter().copied().collect())
    }

    /// Those of the entities that have a mark.
    pub(super) fn marked(&self, mark: TableBit) -> impl Iterator<Item = Entity> {
        let entities = if self.world.marks.are_unused() { &[] } else { self.entities() };
        entities.iter().copied().filter(move |&entity| self.world.marks.of(entity).has(mark))
    }

    /// Takes a callback's or an event's data, and returns the number that it arrives under.
    pub(super) fn payload(
        &mut self,
        payload: &Arc<dyn Payload>,
        blame: impl Fn(Error) -> Error + Clone + 'w,
    ) -> Result<u32> {
        self.payloads.push(match self.purpose {
            Purpose::Snapshot => SavedPayload::Original(payload.clone()),
            _ => self.collector.payload(&**payload, blame)?,
        });
        Ok(self.payloads.len() as u32 - 1)
    }

    /// Fails if anything would be lost, and names all of it.
    pub(in crate::save) fn ensure_complete(&self) -> Result<()> {
        if self.refused.is_empty() || self.purpose == Purpose::Checksum {
            return Ok(());
        }
        let lost = Vec::from_iter(self.refused.iter().map(String::as_str)).join("; and ");
        Err(Error::invalid(format_args!("it would leave out {lost}")))
    }
}

/// What is being installed.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::save) enum Occasion {
    Restore,
    Rollback,
    Prefab,
}

type Job = Box<dyn FnOnce(&mut World, &mut HeldPanic)>;

/// One installation of a save, a snapshot or a prefab.
pub struct Arrival {
    pub(in crate::save) occasion: Occasion,
    /// A prefab's entities.
    pub(in crate::save) prefab: EntitySet,
    /// The world's time before.
    pub(in crate::save) earlier_time: f64,
    pub(in crate::save) payloads: Vec<Arc<dyn Payload>>,
    /// The tokens that are to stand for the callbacks, by their numbers, unless those are the saved ones.
    pub(in crate::save) tokens: Option<Vec<(Token, u32)>>,
    /// What is to be done once the extensions have settled.
    pub(in crate::save) before_hooks: Vec<Job>,
    /// What is to be done once the add hooks have run.
    pub(in crate::save) afterwards: Vec<Job>,
    pub(in crate::save) panic: HeldPanic,
}

impl Arrival {
    /// Whether a prefab is joining the world, which otherwise is being replaced.
    pub fn is_prefab(&self) -> bool {
        self.occasion == Occasion::Prefab
    }

    /// Whether an entity is among those that are arriving. A reference may also lead to a dead one, or
    /// out of a prefab.
    pub fn brings(&self, world: &World, entity: Entity) -> bool {
        if self.is_prefab() { self.prefab.contains(entity) } else { world.storage.exists(entity) }
    }

    /// The data that was captured under a number.
    pub(super) fn payload(&self, number: u32) -> Option<Arc<dyn Payload>> {
        self.payloads.get(number as usize).cloned()
    }
}
