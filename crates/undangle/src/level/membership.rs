//! Which level an entity is in.

use undangle_storage::{Entity, Error, Result};

use crate::phase::Act;
use crate::world::{EntityState, World};

/// # Levels
///
/// A level is a named group of entities. One that a map defines begins unloaded; any other begins,
/// loaded, when an entity is first put in it.
impl World {
    /// Returns the level that an entity is in, which for a child is its root's. It can be read
    /// while the entity is unloaded too, even before its level has ever been loaded.
    /// [`set_level`](Self::set_level) has an example.
    pub fn level(&self, entity: Entity) -> Result<Option<&str>> {
        match self.state(entity) {
            EntityState::Dead => {
                Err(self.lookup().explain_absence(entity).context("cannot read a level"))
            }
            _ => Ok(self.lookup().level_of(entity)),
        }
    }

    /// Moves an entity and its subtree into a loaded level, or with `None` out of all. A child cannot
    /// leave its root's level.
    ///
    /// ```
    /// # use undangle::{prelude::*, EntityState};
    /// let mut world = World::new();
    /// let bat = world.spawn((3_u8,));
    /// world.set_level(bat, "cave")?;
    ///
    /// world.unload_level("cave")?;
    /// assert_eq!((world.state(bat), world.level(bat)?), (EntityState::Unloaded, Some("cave")));
    /// world.load_level("cave")?;
    /// assert_eq!(*world.get::<u8>(bat)?, 3);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn set_level<'a>(
        &mut self,
        entity: Entity,
        level: impl Into<Option<&'a str>>,
    ) -> Result<()> {
        let (level, cannot) = (level.into(), |error: Error| error.context("cannot set a level"));
        self.ensure_not_leaving(entity)
            .and_then(|()| self.phases.check(Act::ChangeEntities))
            .map_err(cannot)?;
        self.ensure_may_join(self.parent(entity)?, level).map_err(cannot)?;
        self.join_level(entity, level);
        Ok(())
    }

    /// Says whether there is such a level, and it is loaded.
    /// [`levels`](Self::levels) has an example.
    pub fn is_level_loaded(&self, name: &str) -> bool {
        self.meta.levels.by_name.get(name).is_some_and(|level| level.stage.is_loaded())
    }

    /// Returns the names of all levels, loaded or not, sorted.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let (bat, baker) = (world.spawn(()), world.spawn(()));
    /// world.set_level(baker, "town")?;
    /// world.set_level(bat, "cave")?;
    /// world.unload_level("cave")?;
    /// assert_eq!(Vec::from_iter(world.levels()), ["cave", "town"]);
    /// assert!(world.is_level_loaded("town") && !world.is_level_loaded("cave"));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn levels(&self) -> impl Iterator<Item = &str> {
        self.meta.levels.by_name.keys().map(|name| &**name)
    }
}
