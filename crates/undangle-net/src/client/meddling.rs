//! Hearing what a client's own game does to replicas.

use undangle::{Cause, Entity, World};

use crate::tap::{Moment, Tap, Wiring};

pub(super) struct Meddling {
    /// The entities that have lost [`Replicated`](crate::Replicated), by whatever cause.
    pub(super) untagged: Tap<Entity>,
    /// Not empty if a restore or a rollback has ended a replica, or brought one back.
    pub(super) restores: Tap<()>,
}

impl Meddling {
    pub(super) fn watch(world: &mut World, wiring: &Wiring) -> Self {
        let (untagged, restores) = (Tap::new(wiring), Tap::new(wiring));
        untagged.on_tag(world, Moment::Removed, |_, entity, _| Some(entity));
        for moment in [Moment::Added, Moment::Removed] {
            restores.on_tag(world, moment, |_, _, cause| (cause == Cause::Restore).then_some(()));
        }
        Self { untagged, restores }
    }
}
