//! Giving a running game a new version of a map.

use std::sync::Arc;

use undangle::dynamic::ObjectEdits;
use undangle::{Entity, Result, Uid, World};

use super::world_maps::define;
use crate::{Fields, Level, Map, Object, Placed, Property};

/// A map whose levels have taken the place of another's, while the entities are still as they were;
/// see [`Map::begin_replacing`].
#[derive(Debug)]
#[must_use = "it must be finished or cancelled"]
pub struct Replacement {
    old: Arc<Map>,
    new: Arc<Map>,
}

impl Map {
    /// Takes the place of an earlier version of itself in a running game.
    ///
    /// Each object keeps its entity, and all that play has done to it. One that the designer has
    /// changed gets those changes in its [`Placed`], its [`Fields`] and its name, and then
    /// [`ObjectEdited`](undangle::ObjectEdited). One that is new is spawned if its level is loaded, and
    /// one that is gone is despawned. A renamed level keeps its members.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_maps::{Map, Placed};
    /// let with_frog_at = |x: u32| {
    ///     let file = format!(
    ///         r#"<map orientation="orthogonal" width="9" height="1" tilewidth="8" tileheight="8">
    ///              <objectgroup><object id="1" x="{x}"/></objectgroup>
    ///            </map>"#
    ///     );
    ///     Map::read("pond.tmx", "", &|_| Ok(file.clone().into()))
    /// };
    /// let mut world = World::new();
    /// let pond = with_frog_at(8)?.add_to(&mut world)?;
    /// world.load_level("pond")?;
    /// let frog = world.refer(pond.levels()[0].objects[0].uid)?;
    ///
    /// with_frog_at(40)?.replace(&pond, &mut world)?;
    /// assert_eq!(world.get::<Placed>(frog)?.x, 40.0);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`add_to`](Self::add_to), and inside a tick or a callback. The old map then stays.
    pub fn replace(self, old: &Arc<Self>, world: &mut World) -> Result<Arc<Self>> {
        self.begin_replacing(old, world)?.finish(world)
    }

    /// Does the half of [`replace`](Self::replace) that can be taken back. It is for a change that
    /// must succeed or fail together with another, such as a reload of scripts.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_maps::{Map, Placed};
    /// # let with_frog_at = |x: u32| {
    /// #     let file = format!(
    /// #         r#"<map orientation="orthogonal" width="9" height="1" tilewidth="8" tileheight="8">
    /// #              <objectgroup><object id="1" x="{x}"/></objectgroup>
    /// #            </map>"#
    /// #     );
    /// #     Map::read("pond.tmx", "", &|_| Ok(file.clone().into()))
    /// # };
    /// # let mut world = World::new();
    /// let pond = with_frog_at(8)?.add_to(&mut world)?;
    /// world.load_level("pond")?;
    ///
    /// // The scripts have failed to reload, so the old map stays too.
    /// let pond = with_frog_at(24)?.begin_replacing(&pond, &mut world)?.cancel(&mut world)?;
    /// assert_eq!(world.query::<&Placed>().single()?.x, 8.0);
    ///
    /// let replacement = with_frog_at(40)?.begin_replacing(&pond, &mut world)?;
    /// assert_eq!(replacement.map().levels()[0].objects[0].x, 40.0);
    /// replacement.finish(&mut world)?;
    /// assert_eq!(world.query::<&Placed>().single()?.x, 40.0);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn begin_replacing(self, old: &Arc<Self>, world: &mut World) -> Result<Replacement> {
        let (old, new) = (old.clone(), Arc::new(self));
        define(world, Some(&old), &new).map(|()| Replacement { old, new })
    }
}

impl Replacement {
    /// Returns the new map. [`Map::begin_replacing`] has an example.
    pub fn map(&self) -> &Arc<Map> {
        &self.new
    }

    /// Updates the entities, and returns the new map. Inside a tick or a callback it fails, and
    /// cancels itself. [`Map::begin_replacing`] has an example.
    pub fn finish(self, world: &mut World) -> Result<Arc<Map>> {
        match world.update_objects(&self.edits(), |world, uid, it| self.edit(world, uid, it)) {
            Ok(()) => {
                self.new.warn(world);
                Ok(self.new)
            }
            Err(error) => self.cancel(world).and(Err(error)),
        }
    }

    /// Puts the old map back, and returns it. It fails only if a map that has been added meanwhile
    /// is in the way. [`Map::begin_replacing`] has an example.
    pub fn cancel(self, world: &mut World) -> Result<Arc<Map>> {
        define(world, Some(&self.new), &self.old).map(|()| self.old)
    }

    fn edits(&self) -> ObjectEdits {
        let mut edits = ObjectEdits::default();
        for (level, new) in objects(&self.new) {
            let Some((old_level, old)) = self.old.find_object(new.uid) else {
                edits.added.push(new.uid);
                continue;
            };
            // A level's new name is no edit of its objects.
            let was = Placed { level: level.name.clone(), ..Placed::of(old_level, old) };
            let is_in_place = was == Placed::of(level, new) && old_level.id == level.id;
            if !is_in_place
                || (&old.name, &old.fields, &old.tile) != (&new.name, &new.fields, &new.tile)
            {
                edits.edited.push(new.uid);
            }
            if old.name != new.name {
                edits.renamed.push((new.uid, new.name.clone()));
            }
        }
        let old_uids = objects(&self.old).map(|(_, object)| object.uid);
        edits.removed.extend(old_uids.filter(|&uid| self.new.find_object(uid).is_none()));
        edits
    }

    /// Gives an entity the values that the designer has changed, unless it has lost their component.
    fn edit(&self, world: &mut World, uid: Uid, entity: Entity) -> Result<()> {
        let Some(((_, old), (level, new))) =
            self.old.find_object(uid).zip(self.new.find_object(uid))
        else {
            return Ok(());
        };
        if let Ok(placed) = world.get_mut::<Placed>(entity) {
            *placed = Placed::of(level, new);
        }
        for (name, _) in old.fields.iter().chain(new.fields.iter()) {
            let property = new.fields.get(name);
            if property == old.fields.get(name) {
                continue;
            }
            let property = property.filter(|it| **it != Property::Null);
            let value = property.map(|it| self.new.value(world, it)).transpose()?;
            if let Ok(Fields(fields)) = world.get_mut::<Fields>(entity) {
                match value {
                    Some(value) => fields.insert(name.to_owned(), value),
                    None => fields.remove(name),
                };
            }
        }
        Ok(())
    }
}

fn objects(map: &Map) -> impl Iterator<Item = (&Level, &Object)> {
    map.levels().iter().flat_map(|level| level.objects.iter().map(move |object| (level, object)))
}
