//! Saying why a reference reaches nothing.

use std::fmt::Display;

use undangle_storage::{Absence, AnyRef, ComponentId, Descriptor, Entity, Error, ErrorKind};

use super::EntityLookup;
use crate::history::{Death, DeathCause, Removal};

impl EntityLookup<'_> {
    /// An entity as messages name it.
    pub(crate) fn describe(self, entity: Entity) -> String {
        match self.known_name(entity) {
            Some(name) => format!("entity {name:?} ({entity})"),
            None => format!("entity {entity}"),
        }
    }

    /// Says that a component cannot be looked into.
    #[cold]
    pub(crate) fn not_reflected(self, component: ComponentId) -> Error {
        Error::invalid(format_args!(
            "{} is not a Rust type with `Reflect`",
            self.component_name(component)
        ))
    }

    /// Why a reference does not resolve.
    #[cold]
    pub(crate) fn explain_stale(self, reference: AnyRef) -> Error {
        let (entity, ty) = (reference.entity(), reference.descriptor());
        let error = match self.directory.store_of_reference(reference) {
            Some(store) => self.explain_removal(entity, store.id(), reference.number()),
            None => self.explain_missing(entity, ty),
        };
        error.context(format_args!("cannot follow a reference to {ty}"))
    }

    /// Why an entity is not alive.
    #[cold]
    pub(crate) fn explain_absence(self, entity: Entity) -> Error {
        if let Some(level) = self.level_of(entity) {
            let reason = format!("{} is unloaded, with the level {level:?}", self.describe(entity));
            return Error::new(ErrorKind::Unloaded, reason).about(entity);
        }
        if let Some(choice) = self.meta.ids.choice(entity).filter(|choice| !choice.has_lived) {
            let reason = format_args!("entity {entity}, with the id {}, is not loaded", choice.uid);
            return Error::new(ErrorKind::Unloaded, reason).about(entity);
        }
        if let Some(Death { tick, cause, site, .. }) = self.meta.history.death_of(entity) {
            let (who, why) = (self.describe(entity), self.explain_cause(*cause));
            let place = site.as_ref().map(|site| format!(" at {site}")).unwrap_or_default();
            let reason = format_args!("{who} was despawned{place} on tick {tick}{why}");
            return Error::new(ErrorKind::Dead, reason).about(entity);
        }
        let (kind, state) = match self.directory.slots().absence(entity) {
            Absence::Despawned if self.meta.ids.choice(entity).is_some() => {
                (ErrorKind::Dead, "was despawned long ago, or is missing from its map")
            }
            Absence::Despawned => (
                ErrorKind::Dead,
                "was despawned, too long ago to say where, or in another timeline",
            ),
            Absence::Reserved => (ErrorKind::Unloaded, "waits for its commands to be applied"),
            Absence::Foreign => (ErrorKind::Dead, "is not from this world"),
        };
        Error::new(kind, format_args!("entity {entity} {state}")).about(entity)
    }

    fn explain_cause(self, cause: DeathCause) -> String {
        match cause {
            DeathCause::Despawned => String::new(),
            DeathCause::WithAncestor(ancestor) => {
                format!(", with its ancestor {}", self.describe(ancestor))
            }
            DeathCause::WithTarget(relation, target) => {
                format!(
                    ", with its {} target {}",
                    self.meta.links.name(relation),
                    self.describe(target)
                )
            }
            DeathCause::Restored => {
                ", by the restore of a save or a snapshot that lacks it".to_owned()
            }
            DeathCause::Unheld => ", since nothing held it".to_owned(),
        }
    }

    /// Says that an entity lacks `component`, or why it is not alive.
    #[cold]
    pub(crate) fn explain_missing(self, entity: Entity, component: impl Display) -> Error {
        if !self.is_alive(entity) {
            return self.explain_absence(entity);
        }
        let reason = format!("{} has no {component}", self.describe(entity));
        Error::new(ErrorKind::Missing, reason).about(entity)
    }

    /// Why an instance of a component has gone.
    pub(crate) fn explain_removal(
        self,
        entity: Entity,
        component: ComponentId,
        instance: u32,
    ) -> Error {
        if !self.is_alive(entity) {
            return self.explain_absence(entity);
        }
        let removal = self.meta.history.removal_of(entity, component, instance);
        let when = match removal {
            Some(Removal { site, tick, .. }) => format!(" at {site} on tick {tick}"),
            None => " by a restore or an unload, or too long ago to say where".to_owned(),
        };
        let (what, who) = (self.component_name(component), self.describe(entity));
        Error::new(ErrorKind::Stale, format_args!("{what} of {who} was removed{when}"))
            .about(entity)
    }

    /// Why the entity does not have all of `types`.
    #[cold]
    pub(crate) fn cannot_reach(self, verb: &str, entity: Entity, types: &[&Descriptor]) -> Error {
        let lacking = types.iter().find(|info| !self.has(entity, info));
        let lacking = lacking.map(ToString::to_string).unwrap_or_default();
        cannot(verb, types, self.explain_missing(entity, lacking))
    }

    #[cold]
    pub(super) fn out_of_epochs(self, info: &Descriptor, entity: Entity) -> Error {
        let reason = "it has been added in this slot 2^31 - 1 times, which is the limit";
        Error::new(ErrorKind::Limit, reason)
            .about(entity)
            .context(format_args!("cannot refer to {info} of {}", self.describe(entity)))
    }
}

/// Says which components a failed call was about.
#[cold]
pub(crate) fn cannot(verb: &str, types: &[&Descriptor], error: Error) -> Error {
    let names: Vec<String> = types.iter().map(ToString::to_string).collect();
    error.context(format_args!("cannot {verb} {}", names.join(", ")))
}
