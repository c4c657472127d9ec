//! Saying why a reference reaches nothing.

use std::fmt::Display;

use crate::entity::{Absence, AnyRef, Death, Removal};
use crate::lifetime::Fate;
use crate::storage::ComponentId;
use crate::{Entity, Error, ErrorKind, World};

impl World {
    /// An entity as messages name it: `entity "orc" (3v1)`, or `entity 3v1`. It never fails.
    pub fn describe(&self, entity: Entity) -> String {
        let name = match self.exists(entity) {
            true => self.names.get(entity),
            false => self.history.name_of(entity),
        };
        match name {
            Some(name) => format!("entity {name:?} ({entity})"),
            None => format!("entity {entity}"),
        }
    }

    /// For an entity that is not alive.
    #[cold]
    pub(crate) fn explain_absence(&self, entity: Entity) -> Error {
        if let Some(level) = self.level_of(entity) {
            let reason = format!("{} is unloaded, with the level {level:?}", self.describe(entity));
            return Error::new(ErrorKind::Unloaded, reason).about(entity);
        }
        if let Some(choice) = self.storage.ids.choice(entity).filter(|choice| !choice.has_lived) {
            let reason = format_args!("entity {entity}, with the id {}, is not loaded", choice.uid);
            return Error::new(ErrorKind::Unloaded, reason).about(entity);
        }
        if let Some(Death { tick, fate, site, .. }) = self.history.death_of(entity) {
            let (who, why) = (self.describe(entity), self.explain_fate(*fate));
            let place = site.as_ref().map(|site| format!(" at {site}")).unwrap_or_default();
            let reason = format_args!("{who} was despawned{place} on tick {tick}{why}");
            return Error::new(ErrorKind::Dead, reason).about(entity);
        }
        let (kind, fate) = match self.storage.slots().absence(entity) {
            Absence::Despawned if self.storage.ids.choice(entity).is_some() => {
                (ErrorKind::Dead, "was despawned long ago, or is missing from its map")
            }
            Absence::Despawned => (
                ErrorKind::Dead,
                "was despawned, too long ago to say where, or in another timeline",
            ),
            Absence::Reserved => (ErrorKind::Unloaded, "waits for its commands to be applied"),
            Absence::Foreign => (ErrorKind::Dead, "is not from this world"),
        };
        Error::new(kind, format_args!("entity {entity} {fate}")).about(entity)
    }

    fn explain_fate(&self, fate: Fate) -> String {
        match fate {
            Fate::Despawned => String::new(),
            Fate::WithAncestor(ancestor) => {
                format!(", with its ancestor {}", self.describe(ancestor))
            }
            Fate::WithTarget(relation, target) => {
                format!(
                    ", with its {} target {}",
                    self.relation_name(relation),
                    self.describe(target)
                )
            }
            Fate::Restored => ", by the restore of a save or a snapshot that lacks it".to_owned(),
            Fate::Unheld => ", since nothing held it".to_owned(),
        }
    }

    /// For an entity that lacks `component`, or is not alive.
    #[cold]
    pub(crate) fn explain_missing(&self, entity: Entity, component: impl Display) -> Error {
        if !self.is_alive(entity) {
            return self.explain_absence(entity);
        }
        let reason = format!("{} has no {component}", self.describe(entity));
        Error::new(ErrorKind::Missing, reason).about(entity)
    }

    /// For a reference that does not resolve.
    #[cold]
    pub(crate) fn explain_stale(&self, reference: AnyRef) -> Error {
        let AnyRef { entity, epoch, info, .. } = reference;
        let error = match self.storage.store_of(info.id) {
            Some(store) => self.explain_removal(entity, store.id, epoch),
            None => self.explain_missing(entity, info),
        };
        error.context(format_args!("cannot follow a reference to {info}"))
    }

    /// Why an instance of a component has gone.
    pub fn explain_removal(&self, entity: Entity, component: ComponentId, instance: u32) -> Error {
        if !self.is_alive(entity) {
            return self.explain_absence(entity);
        }
        let removal = self.history.removals.find_latest(|removal| {
            (removal.entity, removal.component, removal.epoch) == (entity, component, instance)
        });
        let when = match removal {
            Some(Removal { site, tick, .. }) => format!(" at {site} on tick {tick}"),
            None if self.history.has_gaps => " by a restore or an unload, or long ago".to_owned(),
            None => ", too long ago to say where".to_owned(),
        };
        let (what, who) = (self.component_name(component), self.describe(entity));
        Error::new(ErrorKind::Stale, format_args!("{what} of {who} was removed{when}"))
            .about(entity)
    }
}
