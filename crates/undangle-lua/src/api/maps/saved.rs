//! Maps and their layers, as a save has them: by path and by id.

use std::rc::Rc;

use undangle::reflect::Value;
use undangle::{Error, Result, World};

use super::layer_ref::{LayerKey, LayerRef};
use super::open::{self, OpenMap};
use crate::api::record::{self, Record};
use crate::api::registry;
use crate::state::{MAPS, Stack, Val};

pub(in crate::api) const KIND: &str = "map";

/// Lists the path and the prefix of each map that is open.
pub(in crate::api) fn all(stack: &mut Stack<'_>) -> Vec<(String, String)> {
    open::all(stack).iter().map(|open| (open.path.clone(), open.prefix.clone())).collect()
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
    let layer = stack.as_object::<Rc<LayerRef>>(value);
    let open: Rc<OpenMap> =
        stack.as_object(value).or_else(|| Some(layer.as_ref()?.open.clone()))?;
    let mut described =
        record::of([(KIND, record::text(&open.path)), ("prefix", record::text(&open.prefix))]);
    if let Some(place) = layer.map(|layer| layer.last_place()) {
        let key = place.key();
        for (name, value) in [
            ("level", record::text(key.level)),
            ("layer", record::text(key.name)),
            ("position", record::count(key.position)),
            ("level_id", key.level_id.map_or(Value::Nil, record::text)),
            ("layer_id", key.id.map_or(Value::Nil, |id| Value::Int(id.into()))),
        ] {
            record::add(&mut described, name, value);
        }
    }
    Some(described)
}

pub(in crate::api) fn rebuild<'s>(stack: &mut Stack<'s>, record: Record<'_>) -> Result<Val<'s>> {
    let [path, prefix, name] =
        [KIND, "prefix", "layer"].map(|field| record.text(field).unwrap_or_default());
    let object = registry::get(stack, MAPS, &open::key(path, prefix));
    let open: Rc<OpenMap> = stack
        .as_object(object)
        .ok_or_else(|| Error::invalid(format_args!("the map {path:?} cannot be opened")))?;
    let Some(level) = record.text("level") else { return Ok(object) };

    let (level_id, id) = (record.text("level_id"), record.number("layer_id"));
    let key =
        LayerKey { level, level_id, name, id, position: record.number("position").unwrap_or(0) };
    let place = key.find(&open)?;
    Ok(stack.object(LayerRef::new(open, place)))
}
