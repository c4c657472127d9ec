//! Which level an entity is in.

use super::Stage;
use crate::{Entity, EntityState, Error, ErrorKind, Result, World};

/// # Levels
///
/// A level is a named group of entities. One that a map defines begins unloaded; any other begins,
/// loaded, when an entity is first put in it.
impl World {
    /// The level that an entity is in, which for a child is its root's. It can be read while the
    /// entity is unloaded too, even before its level has ever been loaded.
    pub fn level(&self, entity: Entity) -> Result<Option<&str>> {
        match self.state(entity) {
            EntityState::Dead => Err(self.explain_absence(entity).context("cannot read a level")),
            _ => Ok(self.level_of(entity)),
        }
    }

    /// `None` for a dead entity too.
    pub(crate) fn level_of(&self, entity: Entity) -> Option<&str> {
        let level = match self.exists(entity) {
            true => self.levels.of_root(self.root_of(entity)),
            false => {
                self.levels.home(self.storage.ids.choice(entity).filter(|it| !it.has_lived)?.uid)
            }
        };
        level.map(|name| &**name)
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
        self.ensure_staying(entity).and_then(|()| self.ensure_thawed()).map_err(cannot)?;
        self.ensure_may_join(self.parent(entity)?, level).map_err(cannot)?;
        self.join_level(entity, level);
        Ok(())
    }

    /// For an entity that has, or is to have, this parent.
    pub(crate) fn ensure_may_join(
        &self,
        parent: Option<Entity>,
        level: Option<&str>,
    ) -> Result<()> {
        if parent.is_some_and(|parent| self.level_of(parent) != level) {
            return Err(Error::invalid(
                "a child is in its root's level; move the root, or take the child from its parent",
            ));
        }
        match level.and_then(|name| Some((name, self.levels.by_name.get(name)?.stage))) {
            Some((name, Stage::Unloaded { .. } | Stage::Leaving)) => {
                Err(Error::invalid(format_args!("the level {name:?} is not loaded")))
            }
            _ => Ok(()),
        }
    }

    /// It has passed [`ensure_may_join`](Self::ensure_may_join).
    pub(crate) fn join_level(&mut self, living: Entity, level: Option<&str>) {
        if matches!(self.parent(living), Ok(None)) {
            let known =
                |name| self.levels.by_name.get_key_value(name).map(|(known, _)| known.clone());
            let level = level.map(|name| known(name).unwrap_or_else(|| name.into()));
            self.entangle_root(living);
            self.levels.move_root(living, level);
        }
    }

    /// Whether an entity is alive, or is kept with its unloaded level.
    #[inline]
    pub(crate) fn exists(&self, entity: Entity) -> bool {
        self.is_alive(entity) || self.levels.shelf.contains_key(&entity)
    }

    /// Fails unless an entity is alive, and neither its death nor its unloading has begun.
    #[inline]
    pub(crate) fn ensure_staying(&self, entity: Entity) -> Result<()> {
        self.ensure_not_dying(entity)?;
        if self.levels.is_leaving(entity) { Err(self.level_is_leaving(entity)) } else { Ok(()) }
    }

    #[cold]
    pub(crate) fn level_is_leaving(&self, entity: Entity) -> Error {
        let reason = format!("the level of {} is being unloaded", self.describe(entity));
        Error::new(ErrorKind::Dying, reason).about(entity)
    }

    /// The time at which the timers of an entity that is kept with its level were paused.
    pub(crate) fn paused_since(&self, entity: Entity) -> Option<f64> {
        self.levels.shelf.get(&entity)?;
        match self.levels.by_name.get(self.level_of(entity)?)?.stage {
            Stage::Unloaded { since } => Some(since),
            _ => Some(self.time()),
        }
    }

    /// Whether there is such a level, and it is loaded.
    pub fn is_level_loaded(&self, name: &str) -> bool {
        self.levels.by_name.get(name).is_some_and(|level| level.stage.is_loaded())
    }

    /// The names of all levels, loaded or not, sorted.
    pub fn levels(&self) -> impl Iterator<Item = &str> {
        self.levels.by_name.keys().map(|name| &**name)
    }
}
