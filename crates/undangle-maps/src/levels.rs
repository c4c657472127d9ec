//! Making a map's levels those of a world.

use std::sync::Arc;

use undangle::dynamic::{Blueprint, DynamicBundle};
use undangle::reflect::Value;
use undangle::{Error, Result, Uid, World};

use crate::{Fields, Level, Map, Object, Placed, Properties, Property, Shape};

/// The maps of a world. Like their levels' definitions it is no part of a save.
struct WorldMaps(Vec<Arc<Map>>);

impl Level {
    /// Finds the level of that name, loaded or not, among the maps that `world` has been given by
    /// Rust or by a script. So a host draws, and collides with, what a script has opened.
    ///
    /// It takes one hash lookup for each map.
    pub fn find<'w>(world: &'w World, name: &str) -> Result<&'w Self> {
        let maps = || world.resource::<WorldMaps>().into_iter().flat_map(|WorldMaps(maps)| maps);
        maps().find_map(|map| map.level(name)).ok_or_else(|| {
            let known = maps().flat_map(|map| map.levels()).map(|level| &level.name);
            Error::unknown_name("level of a map", name, known)
        })
    }
}

impl Map {
    /// Defines its levels in `world`, where [`World::load_level`] then spawns an entity with
    /// [`Placed`] and [`Fields`] for each object. Each broken link is a [warning](World::warn), and
    /// becomes a dead reference.
    ///
    /// # Errors
    ///
    /// If another map of that world has one of its levels' names or objects' ids. Nothing is then
    /// defined.
    pub fn add_to(self, world: &mut World) -> Result<Arc<Self>> {
        let map = Arc::new(self);
        let blueprint =
            |index| Arc::new(LevelOfMap { map: map.clone(), index }) as Arc<dyn Blueprint>;
        let defined = world.define_levels((0..map.levels().len()).map(blueprint));
        defined
            .map_err(|error| error.context(format_args!("cannot add the map {:?}", map.name())))?;
        for link in map.broken_links() {
            world.warn(format!("map {:?}: {link}", map.name()));
        }
        match world.resource_mut::<WorldMaps>() {
            Ok(WorldMaps(maps)) => maps.push(map.clone()),
            Err(_) => {
                world.mark_transient::<WorldMaps>();
                world.insert_resource(WorldMaps(vec![map.clone()]));
            }
        }
        Ok(map)
    }

    /// Copies the properties of one of its levels, layers or objects, with handles of `world` for
    /// links.
    pub fn resolve(&self, world: &mut World, properties: &Properties) -> Result<Fields> {
        let given = properties.iter().filter(|(_, property)| **property != Property::Null);
        let field =
            |(name, property): (&str, _)| Ok((name.to_owned(), self.value(world, property)?));
        given.map(field).collect::<Result<_>>().map(Fields)
    }

    fn value(&self, world: &mut World, property: &Property) -> Result<Value> {
        Ok(match property {
            Property::Null => Value::Nil,
            Property::Bool(boolean) => Value::Bool(*boolean),
            Property::Int(number) => Value::Int((*number).into()),
            Property::Float(number) => Value::Float(*number),
            Property::Text(text) => Value::Text(text.clone()),
            Property::Link(uid) if self.find_object(*uid).is_some() => {
                Value::Entity(world.refer(*uid)?)
            }
            Property::Link(uid) => Value::Entity(world.refer_to_missing(*uid)?),
            Property::List(items) => {
                Value::List(items.iter().map(|it| self.value(world, it)).collect::<Result<_>>()?)
            }
            Property::Record(record) => {
                let Fields(fields) = self.resolve(world, record)?;
                Value::Map(
                    fields.into_iter().map(|(name, value)| (Value::Text(name), value)).collect(),
                )
            }
        })
    }
}

struct LevelOfMap {
    map: Arc<Map>,
    index: usize,
}

impl LevelOfMap {
    fn level(&self) -> &Level {
        &self.map.levels()[self.index]
    }
}

impl Blueprint for LevelOfMap {
    fn name(&self) -> &str {
        &self.level().name
    }

    fn uids(&self) -> Vec<Uid> {
        self.level().objects.iter().map(|object| object.uid).collect()
    }

    fn build(&self, world: &mut World, position: usize) -> Result<DynamicBundle> {
        let (object, mut bundle) = (&self.level().objects[position], DynamicBundle::new());
        bundle.add_value(world.component_id::<Placed>(), Box::new(placed(self.level(), object)));
        bundle.add_value(
            world.component_id::<Fields>(),
            Box::new(self.map.resolve(world, &object.fields)?),
        );
        if let Some(name) = &object.name {
            bundle.set_name(name);
        }
        Ok(bundle)
    }
}

fn placed(level: &Level, object: &Object) -> Placed {
    let (shape, points, text) = match &object.shape {
        Shape::Rectangle => ("rectangle", None, None),
        Shape::Ellipse => ("ellipse", None, None),
        Shape::Capsule => ("capsule", None, None),
        Shape::Point => ("point", None, None),
        Shape::Polygon(points) => ("polygon", Some(points), None),
        Shape::Polyline(points) => ("polyline", Some(points), None),
        Shape::Text(text) => ("text", None, Some(text)),
    };
    Placed {
        kind: object.kind.clone(),
        level: level.name.clone(),
        layer: level.layers[object.layer].name.clone(),
        x: object.x,
        y: object.y,
        width: object.width,
        height: object.height,
        pivot_x: object.pivot_x,
        pivot_y: object.pivot_y,
        rotation: object.rotation,
        shape: shape.to_owned(),
        points: points.cloned().unwrap_or_default(),
        text: text.cloned(),
    }
}
