//! Maps and their layers, as a save has them: by name.

use std::sync::Arc;

use undangle::reflect::Value;
use undangle::{Error, Result, World};
use undangle_maps::Map;

use super::layer::LayerOfMap;
use super::open::{self, SEPARATOR};
use crate::api::record::{self, Record};
use crate::api::{registry, tables};
use crate::state::{MAPS, Stack, Val};

pub(in crate::api) const KIND: &str = "map";

/// Lists the path and the prefix of each map that is open.
pub(in crate::api) fn all(stack: &mut Stack<'_>) -> Vec<(String, String)> {
    let split = |key: &String| {
        key.split_once(SEPARATOR).map(|(path, prefix)| (path.to_owned(), prefix.to_owned()))
    };
    registry::names(stack, MAPS).iter().filter_map(split).collect()
}

/// Opens those of a save. One that cannot be is as any other level that the game no longer has.
pub(in crate::api) fn open_all(
    stack: &mut Stack<'_>,
    world: &mut World,
    maps: &[(String, String)],
) {
    for (path, prefix) in maps {
        stack.scope(|stack| _ = open::map(stack, world, path, Some(prefix)));
    }
}

/// Describes a value, if it is a map or a layer.
pub(in crate::api) fn describe(stack: &mut Stack<'_>, value: Val<'_>) -> Option<Value> {
    let layer = stack.as_object::<LayerOfMap>(value);
    let map: Arc<Map> = stack.as_object(value).or_else(|| Some(layer.as_ref()?.map.clone()))?;
    let (maps, mut described) = (stack.anchored_table(MAPS), Value::Nil);
    tables::visit_fields(stack, maps, |stack, key, other| {
        if let Some((path, prefix)) = key.split_once(SEPARATOR)
            && stack.as_object(other).is_some_and(|other| Arc::ptr_eq(&map, &other))
        {
            described = record::of([(KIND, record::text(path)), ("prefix", record::text(prefix))]);
        }
    });
    if let Some(layer) = layer {
        record::add(&mut described, "level", record::text(&*layer.level));
        record::add(&mut described, "layer", record::text(&layer.layer().name));
        record::add(&mut described, "position", record::count(layer.position));
    }
    Some(described)
}

pub(in crate::api) fn rebuild<'s>(stack: &mut Stack<'s>, record: Record<'_>) -> Result<Val<'s>> {
    let [path, prefix, name] =
        [KIND, "prefix", "layer"].map(|field| record.text(field).unwrap_or_default());
    let object = registry::get(stack, MAPS, &format!("{path}{SEPARATOR}{prefix}"));
    let map: Arc<Map> = stack
        .as_object(object)
        .ok_or_else(|| Error::invalid(format_args!("the map {path:?} cannot be opened")))?;
    let Some(level) = record.text("level") else { return Ok(object) };

    let layers = map.level(level).map(|level| &level.layers[..]).unwrap_or_default();
    let mut positions = record.number("position").into_iter().chain(0..layers.len());
    let position = positions.find(|&it| layers.get(it).is_some_and(|layer| layer.name == name));
    let gone = || {
        Error::invalid(format_args!(
            "the map {path:?} no longer has the layer {name:?} of the level {level:?}"
        ))
    };
    Ok(stack.object(LayerOfMap { level: level.into(), position: position.ok_or_else(gone)?, map }))
}
