//! Snapshots: the state of a world in memory, by `Clone`, for rollback.
//!
//! A snapshot serves only the world that took it, so handles and epochs stay as they are, and no
//! reference is looked for. What storage does not hold is kept as a save has it.

mod rollback;
mod shares;

use std::collections::BTreeSet;
use std::fmt;

use self::shares::Share;
use super::codec::Treatment;
use super::encoder::Numbering;
use super::strangers::Strangers;
use super::writer::{WITHOUT_A_NAME, list_callbacks};
use crate::entity::{Lineage, Names};
use crate::level::SavedLevel;
use crate::lifetime::{SavedCallback, Ties, Trigger};
use crate::schedule::Clock;
use crate::storage::{BoxedValue, CheckedParts, Cloner, ComponentId, Image, Part, TypeInfo};
use crate::world::WorldId;
use crate::{Component, Entity, Error, Result, Rng, Token, Uid, World};

/// The state of one world at one moment; see [`World::snapshot`].
#[must_use]
pub struct Snapshot {
    world: WorldId,
    image: Image,
    shelf: Vec<(Entity, CheckedParts)>,
    resources: Vec<(&'static TypeInfo, BoxedValue)>,
    names: Names,
    /// The entities that `ties` and `levels` have by number.
    numbered: Vec<Entity>,
    ties: Ties,
    levels: Vec<SavedLevel>,
    callbacks: Vec<(Token, SavedCallback)>,
    shares: Vec<Share>,
    strangers: Strangers,
    /// The chosen ids that have lived, and whether each entity still exists.
    chosen: Vec<(Uid, Entity, bool)>,
    lineage: Lineage,
    next_birth: u64,
    clock: Clock,
    rng: Rng,
    skipped: Vec<String>,
}

impl Snapshot {
    /// The state that [`World::roll_back`] cannot bring back as it is, each with the reason.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut summary = f.debug_struct("Snapshot");
        summary
            .field("tick", &self.clock.tick)
            .field("skipped", &self.skipped)
            .finish_non_exhaustive()
    }
}

/// # Snapshots
impl World {
    /// Has snapshots hold the components and the resource of type `T`. A type that derives `Reflect`
    /// and is not generic needs only to have `Clone`.
    pub fn register_cloned<T: Component + Clone>(&mut self) {
        self.storage.add_cloner(Cloner::of::<T>());
    }

    /// Copies the state that a [save](Self::save) would hold, for [`roll_back`](Self::roll_back). Rust
    /// values are cloned, and need no serde. [`Snapshot::skipped`] lists what it had to leave out.
    ///
    /// It fails inside a tick or a callback, and where scripts keep what cannot be saved.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect, Clone)]
    /// struct Health(u8);
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn((Health(3),));
    /// let snapshot = world.snapshot()?;
    /// world.despawn(orc)?;
    /// let ghost = world.spawn((Health(9),));
    ///
    /// world.roll_back(&snapshot)?;
    /// assert_eq!(world.get::<Health>(orc)?.0, 3);
    /// assert!(!world.is_alive(ghost));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.ensure_at_rest("take a snapshot")?;
        // A save meets the same fault, and knows the path to it.
        let explained = |world: &mut Self, error: Error| world.checksum().err().unwrap_or(error);
        self.take_snapshot()
            .map_err(|error| explained(self, error).context("cannot take a snapshot"))
    }

    fn take_snapshot(&self) -> Result<Snapshot> {
        let (mut callbacks, unnamed) = self.saved_callbacks(None);
        let tasks = callbacks.iter().filter(|callback| matches!(callback.trigger, Trigger::Task));
        let mut skipped = self.uncloned();
        skipped.extend(self.has_strongs().then(|| "a `Strong`, in place of a hold".to_owned()));
        skipped.extend(list_callbacks(unnamed, WITHOUT_A_NAME));
        skipped.extend(list_callbacks(tasks.map(|it| ("task", it.site)), "which starts over"));
        skipped
            .extend(list_callbacks(self.code_with_a_past(), "which is code, and does not go back"));

        let shelved = self.unloaded_members();
        let values = |it| Some((it, self.clone_parts(self.levels.values_of(it)?)));
        let shelf: Vec<_> = shelved.into_iter().filter_map(values).collect();
        let shares = self.take_shares(&shelf, &mut callbacks)?;

        let mut numbering = Numbering::default();
        let mut number = |entity| numbering.number(entity);
        let mut ties = self.ties_of(&self.entangled_entities(), &|_| true, &mut number);
        ties.shared = self.shared_entities().map(|(it, by_world)| (number(it), by_world)).collect();
        let levels = self.saved_levels(number);

        let ids = &self.storage.ids;
        let resource = |(info, value)| Some((info, self.cloner_of_type(info)?.clone_one(value)));
        Ok(Snapshot {
            world: self.id(),
            image: self.storage.image(|id| self.cloner(id).is_some()),
            shelf,
            resources: self.resources.iter().filter_map(resource).collect(),
            names: self.names.clone(),
            numbered: numbering.list,
            ties,
            levels,
            callbacks: self.first_tokens().into_iter().zip(callbacks).collect(),
            shares,
            strangers: self.saves.strangers.clone(),
            chosen: ids.lived().map(|(uid, entity)| (uid, entity, self.exists(entity))).collect(),
            lineage: ids.lineage,
            next_birth: ids.next_birth,
            clock: self.clock,
            rng: self.rng.clone(),
            skipped,
        })
    }

    /// `None` for a component that snapshots leave out.
    fn cloner(&self, component: ComponentId) -> Option<Cloner> {
        let store = self.storage.store(component)?;
        store.cloner.filter(|_| !store.holds_keys || self.treatment(component).is_saved())
    }

    fn cloner_of_type(&self, info: &TypeInfo) -> Option<Cloner> {
        self.storage.store_of(info.id)?.cloner
    }

    fn clone_parts(&self, parts: &CheckedParts) -> CheckedParts {
        parts.cloned(|component, part| {
            self.cloner(component).map(|cloner| match part {
                Part::Key(key) => Part::Key(*key),
                Part::Boxed(value) => Part::Boxed(cloner.clone_one(&**value)),
            })
        })
    }

    /// The components and resources in use that are not cloned, and may not be left as they are. A
    /// transient component may be if it is sparse; otherwise it decides the order of loops.
    fn uncloned(&self) -> Vec<String> {
        const NO_CLONE: &str = "it lacks `Clone`, or lacks both `Reflect` and `register_cloned`";
        let shelved = self.levels.shelved().filter_map(|entity| self.levels.values_of(entity));
        let in_use = self.component_counts().map(|(id, _)| id);
        let in_use = in_use.chain(shelved.flat_map(CheckedParts::components));
        let components = in_use.filter(|&id| self.cloner(id).is_none()).filter_map(|id| {
            let why = match (self.treatment(id), self.extensions.owner(id)) {
                (Treatment::Transient, _) if self.storage.stores()[id.index()].is_sparse() => {
                    return None;
                }
                (Treatment::Transient, _) => {
                    "it is transient, but is neither sparse nor has `Clone`"
                }
                (Treatment::Skipped(why), Some(_)) => why,
                _ => NO_CLONE,
            };
            Some(format!("the component {}, since {why}", self.component_name(id)))
        });
        let resources = self.resources.iter().filter_map(|(info, _)| {
            let is_transient = matches!(self.treatment_of_type(info.id), Treatment::Transient);
            let is_lost = self.cloner_of_type(info).is_none() && !is_transient;
            is_lost.then(|| format!("the resource {info}, since {NO_CLONE}"))
        });
        let sorted: BTreeSet<String> = components.chain(resources).collect();
        sorted.into_iter().collect()
    }
}
