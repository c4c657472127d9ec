//! The maps that a world has been given.

use std::sync::Arc;

use undangle::{Entity, Error, Result, World};

use super::blueprint::blueprints;
use crate::{Level, Map, Object};

/// The maps of a world. Like their levels' definitions it is no part of a save.
struct WorldMaps(Vec<Arc<Map>>);

fn maps_of(world: &World) -> impl Iterator<Item = &Arc<Map>> {
    world.resource::<WorldMaps>().into_iter().flat_map(|WorldMaps(maps)| maps)
}

impl Level {
    /// Finds the level of that name, loaded or not, among the maps that `world` has been given by
    /// Rust or by a script. So a host draws, and collides with, what a script has opened.
    ///
    /// It takes one hash lookup for each map.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_maps::{Level, Map, Object};
    /// # let file = r#"
    /// #     <map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
    /// #       <objectgroup><object id="1" type="Door" x="8"/></objectgroup>
    /// #     </map>"#;
    /// # let map = Map::read("cellar.tmx", "", &|_| Ok(file.into()))?;
    /// # let mut world = World::new();
    /// let map = map.add_to(&mut world)?;
    /// world.load_level("cellar")?;
    /// assert_eq!(Level::find(&world, "cellar")?.width, 16.0);
    /// assert!(std::sync::Arc::ptr_eq(Map::with_level(&world, "cellar")?, &map));
    ///
    /// let door = world.query::<Entity>().single()?;
    /// assert_eq!(Object::find(&world, door).unwrap().kind, "Door");
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn find<'w>(world: &'w World, name: &str) -> Result<&'w Self> {
        Ok(Map::with_level(world, name)?.level(name).expect("it has been found there"))
    }
}

impl Object {
    /// Finds the object that an entity stands for, such as for its [`tile`](Self::tile). There is
    /// none if no map of `world` has placed it, or if its map no longer has it.
    ///
    /// It takes one hash lookup for each map. [`Level::find`] has an example.
    pub fn find(world: &World, entity: Entity) -> Option<&Self> {
        let uid = world.chosen_uid(entity)?;
        maps_of(world).find_map(|map| map.find_object(uid)).map(|(_, object)| object)
    }
}

impl Map {
    /// Finds the map that has a level, as [`Level::find`] does. An edited map is a new one, so this
    /// tells whether what has been worked out from a level still holds.
    /// [`Level::find`] has an example.
    pub fn with_level<'w>(world: &'w World, name: &str) -> Result<&'w Arc<Self>> {
        maps_of(world).find(|map| map.level(name).is_some()).ok_or_else(|| {
            let known = maps_of(world).flat_map(|map| map.levels()).map(|level| &level.name);
            Error::unknown_name("level of a map", name, known)
        })
    }

    /// Defines its levels in `world`, where [`World::load_level`] then spawns an entity with
    /// [`Placed`](crate::Placed) and [`Fields`](crate::Fields) for each object. Each broken link is a
    /// [warning](World::warn), and becomes a dead reference.
    ///
    /// ```
    /// # use undangle::{prelude::*, ObjectPlaced};
    /// # use undangle_maps::{Map, Placed};
    /// # let file = r#"
    /// #     <map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
    /// #       <objectgroup><object id="1" type="Door" x="8"/></objectgroup>
    /// #     </map>"#;
    /// # let map = Map::read("cellar.tmx", "", &|_| Ok(file.into()))?;
    /// struct Locked;
    ///
    /// let mut world = World::new();
    /// map.add_to(&mut world)?;
    /// world.on_any(|world, object, _: &ObjectPlaced| match &*world.get::<Placed>(object)?.kind {
    ///     "Door" => world.insert_one(object, Locked),
    ///     _ => Ok(()),
    /// });
    /// world.load_level("cellar")?;
    /// assert_eq!(world.query::<&Placed>().with::<Locked>().single()?.x, 8.0);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If another map of that world, or of the save that it has restored, has one of its levels'
    /// names or objects' ids. Nothing is then defined.
    pub fn add_to(self, world: &mut World) -> Result<Arc<Self>> {
        let map = Arc::new(self);
        define(world, None, &map)?;
        map.warn(world);
        Ok(map)
    }

    pub(super) fn warn(&self, world: &mut World) {
        self.warnings().iter().for_each(|warning| world.warn(warning));
        for link in self.broken_links() {
            world.warn(format!("map {:?}: {link}", self.name()));
        }
    }
}

/// Defines the levels of a map, in place of those of `old`.
pub(super) fn define(world: &mut World, old: Option<&Arc<Map>>, map: &Arc<Map>) -> Result<()> {
    let cannot = |error: Error| error.context(format_args!("cannot add the map {:?}", map.name()));
    let position = old.map(|old| {
        let position = maps_of(world).position(|it| Arc::ptr_eq(it, old));
        position.ok_or_else(|| cannot(Error::invalid("the world lacks the map that it replaces")))
    });
    let position = position.transpose()?;
    let old_levels = old.iter().flat_map(|old| old.levels()).map(|level| level.name.as_str());
    world.redefine_levels(&Vec::from_iter(old_levels), blueprints(map)).map_err(cannot)?;

    match (world.resource_mut::<WorldMaps>(), position) {
        (Ok(WorldMaps(maps)), Some(position)) => maps[position] = map.clone(),
        (Ok(WorldMaps(maps)), None) => maps.push(map.clone()),
        (Err(_), _) => {
            world.mark_transient::<WorldMaps>();
            world.insert_resource(WorldMaps(vec![map.clone()]));
        }
    }
    Ok(())
}
