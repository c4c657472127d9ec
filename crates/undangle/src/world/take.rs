//! Despawning an entity, and keeping its components.

use undangle_storage::{Entity, Error, Result, Site, finally};

use super::World;
use crate::builder::EntityBuilder;
use crate::phase::Act;

/// # Taking
impl World {
    /// Despawns an entity as [`despawn`](Self::despawn) does, but returns its components and its name
    /// and does not drop them. They can be spawned again, as another entity of any world.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    ///
    /// let (mut town, mut dungeon) = (World::new(), World::new());
    /// let hero = town.spawn((Health(7),));
    /// let hero = dungeon.spawn(town.take(hero)?);
    /// assert!(town.is_empty() && dungeon.get::<Health>(hero)?.0 == 7);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// It fails, and changes nothing, inside a hook or a despawn listener, and if the entity has a
    /// component that is no Rust type.
    #[track_caller]
    pub fn take(&mut self, entity: Entity) -> Result<EntityBuilder> {
        let site = Site::caller();
        self.ensure_may_take(entity).map_err(|error| error.context("cannot take an entity"))?;
        let mut taken = EntityBuilder::new();
        taken.name = self.meta.names.get(entity).map(str::to_owned);
        self.despawns.taken = Some((entity, Vec::new()));
        finally(
            self,
            |world| world.despawn_all([entity], site),
            |world| {
                taken.values.extend(world.despawns.taken.take().into_iter().flat_map(|it| it.1))
            },
        );
        self.finish_call();
        Ok(taken)
    }

    fn ensure_may_take(&mut self, entity: Entity) -> Result<()> {
        self.ensure_not_dying(entity)?;
        self.phases.check(Act::Load)?;
        let mut stores = self.components_of(entity).filter_map(|id| self.storage.store(id));
        match stores.find(|store| store.holds_keys() || store.descriptor().is_foreign()) {
            Some(store) => Err(Error::invalid(format_args!(
                "{} of {} is no Rust type; remove it first, or move the entity as a prefab",
                self.component_name(store.id()),
                self.describe(entity)
            ))),
            None => Ok(()),
        }
    }
}
