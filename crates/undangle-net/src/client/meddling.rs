//! Hearing what a client's own game does to replicas.

use undangle::{Cause, Entity, World};

use crate::Replicated;
use crate::tap::{Tap, as_code};

pub(super) struct Meddling {
    /// The entities that have lost [`Replicated`], by whatever cause.
    pub(super) untagged: Tap<Entity>,
    /// Not empty if a restore or a rollback has ended a replica, or brought one back.
    pub(super) restores: Tap<()>,
}

impl Meddling {
    pub(super) fn watch(world: &mut World) -> Self {
        let meddling = Self { untagged: Tap::new(), restores: Tap::new() };
        let untagged = meddling.untagged.inlet();
        let note_restore = || {
            let restores = meddling.restores.inlet();
            move |_: &mut World, _, cause| {
                if cause == Cause::Restore {
                    restores.push(());
                }
                Ok(())
            }
        };
        as_code(world, |world| {
            world.on_add::<Replicated>(note_restore());
            world.on_remove::<Replicated>(note_restore());
            world.on_remove::<Replicated>(move |_, entity, _| {
                untagged.push(entity);
                Ok(())
            });
        });
        meddling
    }
}
