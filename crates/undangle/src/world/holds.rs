//! Shared ownership: who holds what. `collect` decides what that keeps alive.

use undangle_storage::{Entity, Error, Result};

use super::World;
use crate::phase::Act;
use crate::scope::Scope;
use crate::side_table::TableBit;
use crate::ties::Strong;

/// # Shared ownership
///
/// An entity becomes *shared* when it is first held. From then on it lives while a root reaches it
/// through holds and children. Roots are [`Strong`]s, the world's own holds, and entities that are
/// neither shared nor below a shared ancestor.
impl World {
    /// Has an entity, or the world, keep `target` alive. Doing it twice is the same as once.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let mut world = World::new();
    /// let (sprite, texture) = (world.spawn(()), world.spawn(()));
    /// world.hold(sprite, texture)?;
    /// world.despawn(sprite)?;
    /// world.step(0.1)?;
    /// assert!(!world.is_alive(texture));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn hold(&mut self, holder: impl Into<Scope>, target: Entity) -> Result<()> {
        let (holder, cannot) = (holder.into(), |error: Error| error.context("cannot hold"));
        self.mark(holder, TableBit::HOLDS)
            .and_then(|()| self.mark(target, TableBit::HOLDS))
            .map_err(cannot)?;
        let holds = &mut self.holds;
        holds.share(target).by_world |= holder == Scope::World;
        if let Scope::Entity(holder) = holder {
            holds.graph.insert(holder, target);
        }
        Ok(())
    }

    /// Ends a hold, and says whether it was there. `target` may be in any state. If nothing else
    /// keeps it, it is despawned at the end of the tick.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let music = world.spawn(());
    /// world.hold(Scope::World, music)?;
    /// world.step(0.1)?;
    /// assert!(world.release(Scope::World, music)? && world.is_alive(music));
    /// world.step(0.1)?;
    /// assert!(!world.is_alive(music));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn release(&mut self, holder: impl Into<Scope>, target: Entity) -> Result<bool> {
        self.phases.check(Act::ChangeEntities).map_err(|error| error.context("cannot release"))?;
        let was_held = match holder.into() {
            Scope::World => {
                let sharing = self.holds.shared.get_mut(target);
                sharing.is_some_and(|sharing| std::mem::take(&mut sharing.by_world))
            }
            Scope::Entity(holder) => {
                self.ensure_alive(holder).map_err(|error| error.context("cannot release"))?;
                self.holds.graph.remove(holder, target)
            }
        };
        if was_held {
            self.holds.suspect(target);
        }
        Ok(was_held)
    }

    /// Holds an entity from outside the world, until the last clone of the [`Strong`] drops.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let texture = world.spawn(());
    /// let in_use = world.share(texture)?;
    /// world.step(0.1)?;
    /// assert!(world.is_alive(in_use.entity()));
    ///
    /// drop(in_use);
    /// world.step(0.1)?;
    /// assert!(!world.is_alive(texture));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn share(&mut self, entity: Entity) -> Result<Strong> {
        self.mark(entity, TableBit::HOLDS).map_err(|error| error.context("cannot share"))?;
        self.holds.share(entity);
        Ok(self.holds.strong(entity))
    }
}
