//! Snapshots: the state of a world in memory, by `Clone`, for rollback.
//!
//! A snapshot serves only the world that took it, so handles and epochs stay as they are, and no
//! reference is looked for.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use undangle_storage::{
    Cloner, Descriptor, Entity, Error, Image, Owned, Parts, Result, Site, Store, Uid,
};

use super::install::{Entities, Staged, Timeline};
use super::scripts::{SavedPayload, ScriptSnapshots};
use super::state::{Capture, Captured, Purpose, SavedSystems};
use super::types::Treatment;
use super::unknown::UnknownData;
use crate::births::Births;
use crate::world::World;

/// The state of one world at one moment; see [`World::snapshot`], which has an example.
#[must_use]
pub struct Snapshot {
    tick: u64,
    image: Image,
    births: Arc<Births>,
    timeline: Timeline,
    /// The chosen ids that have an entity.
    chosen: Vec<(Uid, Entity)>,
    resources: Vec<(Cloner, Owned)>,
    unknown: UnknownData,
    scripts: ScriptSnapshots,
    states: Vec<Box<dyn Captured>>,
    skipped: Vec<String>,
}

impl Snapshot {
    /// Returns the state that [`World::roll_back`] cannot bring back as it is, each with the
    /// reason.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Sprite;
    ///
    /// let mut world = World::new();
    /// world.mark_transient::<Sprite>();
    /// world.spawn((Sprite,));
    /// assert!(world.snapshot()?.skipped()[0].contains("Sprite"));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut summary = f.debug_struct("Snapshot");
        summary.field("tick", &self.tick).field("skipped", &self.skipped).finish_non_exhaustive()
    }
}

const NO_CLONE: &str = "it cannot be cloned: derive `Reflect` and `Clone` for it, or derive `Clone` and call \
    `register_cloned`, or call `mark_transient`";
const NO_COPY: &str =
    "it cannot be copied: describe its fields, register it as cloned, or mark it transient";

/// # Snapshots
impl World {
    /// Copies the state that a [save](Self::save) would hold, for [`roll_back`](Self::roll_back). Rust
    /// values are cloned, and need no serde.
    ///
    /// It fails inside a tick or a callback, and where it would
    /// leave out a component, a resource or a closure that is not marked transient.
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
        self.take_snapshot().map_err(|error| error.context("cannot take a snapshot"))
    }

    /// Goes back to one of this world's [snapshots](Self::snapshot), or fails and changes nothing. A
    /// snapshot serves any number of times, and in any order.
    ///
    /// Its entities, instances and callbacks have the very handles, [`Ref`](crate::Ref)s and
    /// tokens that they had. Those of everything else are dead, and are never given again. Hooks run as
    /// in a [restore](Self::restore), but no event is emitted: the game must not be able to tell.
    ///
    /// Transient resources without `Clone` stay as they are. So do such components if they are sparse, on
    /// the entities that stay alive; others are removed.
    ///
    /// It fails inside a tick or a callback, and if one of the snapshot's chosen ids has been forgotten.
    /// [`snapshot`](Self::snapshot) has an example.
    #[track_caller]
    pub fn roll_back(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.roll_back_at(snapshot, Site::caller())
    }

    /// As [`roll_back`](Self::roll_back), on behalf of another line, such as one of C's.
    pub fn roll_back_at(&mut self, snapshot: &Snapshot, site: Site) -> Result<()> {
        let cannot = |error: Error| error.context("cannot roll back");
        self.ensure_at_rest("roll back")?;
        // No system is to start for another world's snapshot. Staging asks again, since an `init` may
        // make a component sparse.
        self.storage.ensure_fits(&snapshot.image).map_err(cannot)?;
        let systems = snapshot
            .states
            .iter()
            .find_map(|state| state.as_any().downcast_ref::<Option<SavedSystems>>());
        if let Some(systems) = systems {
            self.start_systems_of(systems);
        }
        let installed =
            self.stage_snapshot(snapshot).and_then(|staged| self.install(staged, site, false));
        installed.map_err(cannot)
    }

    fn take_snapshot(&self) -> Result<Snapshot> {
        let mut capture = Capture::new(self, Purpose::Snapshot, None);
        self.list_uncloned(&mut capture);
        let states =
            self.all_states().map(|kind| (kind.capture)(&mut capture)).collect::<Result<_>>()?;
        capture.ensure_complete()?;
        let Capture { payloads, skipped, .. } = capture;
        let payloads = payloads.into_iter().filter_map(SavedPayload::into_original).collect();

        let (ids, resources) = (&self.meta.ids, self.meta.resources.iter());
        let cloned = resources.filter_map(|it| {
            self.cloner_of(it.descriptor()).map(|cloner| (cloner, cloner.clone_value(it)))
        });
        Ok(Snapshot {
            tick: self.tick(),
            image: self.storage.image(|store| self.is_cloned(store)),
            births: ids.births.clone().into(),
            timeline: Timeline {
                lineages: ids.lineages.clone(),
                next_birth: ids.next_birth,
                is_repeatable: ids.is_repeatable(),
                lived: ids.lived().map(|(_, entity)| entity).collect(),
            },
            chosen: ids.lived().filter(|&(_, entity)| self.storage.exists(entity)).collect(),
            resources: cloned.collect(),
            unknown: self.unknown_data().clone(),
            scripts: ScriptSnapshots::take(self, payloads, true)?,
            states,
            skipped,
        })
    }

    /// Clones all that a rollback puts into the world.
    fn stage_snapshot(&self, snapshot: &Snapshot) -> Result<Staged> {
        self.storage.ensure_fits(&snapshot.image)?;
        if let Some((uid, _)) =
            snapshot.chosen.iter().find(|(_, it)| self.chosen_uid(*it).is_none())
        {
            return Err(Error::invalid(format_args!("the id {uid} has been forgotten")));
        }
        let is_state = |ty: &&Descriptor| {
            self.cloner_of(ty).is_some()
                && !matches!(self.treatment_of_type(ty), Treatment::Transient)
        };
        let removed = self
            .meta
            .resources
            .iter()
            .map(|it| it.descriptor())
            .filter(is_state)
            .map(|ty| (ty, None));
        let cloned = snapshot
            .resources
            .iter()
            .map(|(cloner, it)| (it.get().descriptor(), Some(cloner.clone_value(it.get()))));
        Ok(Staged {
            entities: Entities::Cloned(
                self.storage.clone_image(&snapshot.image),
                snapshot.births.clone(),
                snapshot.timeline.clone(),
            ),
            resources: removed.chain(cloned).collect(),
            unknown: snapshot.unknown.clone(),
            scripts: snapshot.scripts.prepare(self)?,
            tokens: None,
            states: snapshot.states.iter().map(|state| state.duplicate()).collect(),
        })
    }

    /// Whether snapshots hold a component.
    fn is_cloned(&self, store: &Store) -> bool {
        store.cloner().is_some() && (!store.holds_keys() || self.treatment(store.id()).is_saved())
    }

    fn cloner_of(&self, ty: &Descriptor) -> Option<Cloner> {
        self.storage.store_of(ty.type_id())?.cloner()
    }

    /// Lists the components and resources in use that are not cloned. A transient component that is not
    /// sparse is listed as skipped, since it decides the order of loops.
    fn list_uncloned(&self, capture: &mut Capture<'_>) {
        let storage = &self.storage;
        let shelved = storage
            .shelved()
            .filter_map(|it| storage.shelved_parts(it))
            .flat_map(Parts::components);
        let shelved: BTreeSet<_> = shelved.collect();
        let is_in_use = |it: &&Store| {
            shelved.contains(&it.id()) || storage.holders(it).any(|rows| !rows.is_empty())
        };
        for store in storage.stores().iter().filter(|it| !self.is_cloned(it)).filter(is_in_use) {
            let what = format!("the component {}", self.component_name(store.id()));
            match self.treatment(store.id()) {
                Treatment::Transient if store.is_sparse() => {}
                Treatment::Transient => capture.skipped.push(format!(
                    "{what}, since it is transient, but is neither sparse nor has `Clone`"
                )),
                Treatment::Refused(why) if store.holds_keys() => {
                    _ = capture.refused.insert(format!("{what}, since {why}"))
                }
                _ if store.descriptor().is_foreign() => {
                    _ = capture.refused.insert(format!("{what}, since {NO_COPY}"))
                }
                _ => {
                    capture.refused.insert(format!("{what}, since {NO_CLONE}"));
                }
            }
        }
        for ty in self.meta.resources.iter().map(|it| it.descriptor()) {
            if self.cloner_of(ty).is_none()
                && !matches!(self.treatment_of_type(ty), Treatment::Transient)
            {
                capture.refused.insert(format!("the resource {ty}, since {NO_CLONE}"));
            }
        }
    }
}
