//! Recording what a client's own game does to replicas.

use undangle::{Cause, Entity, World};

use crate::recorder::{Recorder, Subscriptions, TagChange};

pub(super) struct LocalChanges {
    /// The entities that have lost [`Replicated`](crate::Replicated), by whatever cause.
    pub(super) untagged: Recorder<Entity>,
    /// One item for each replica that a restore or a rollback has ended or brought back.
    pub(super) restores: Recorder<()>,
}

impl LocalChanges {
    pub(super) fn watch(world: &mut World, subscriptions: &Subscriptions) -> Self {
        let (untagged, restores) = (Recorder::new(subscriptions), Recorder::new(subscriptions));
        untagged.on_tag(world, TagChange::Removed, |_, entity, _| Some(entity));
        for change in [TagChange::Added, TagChange::Removed] {
            restores.on_tag(world, change, |_, _, cause| (cause == Cause::Restore).then_some(()));
        }
        Self { untagged, restores }
    }
}
