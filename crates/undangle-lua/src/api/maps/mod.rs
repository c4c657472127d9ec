//! `world:open_map`, and the object that it returns.

mod layer;

use std::io;
use std::sync::Arc;

use undangle::reflect::Value;
use undangle::{Error, Result, World};
use undangle_maps::{Direction, Level, Map, Properties};

use super::bindings::MAPS;
use super::check::{self, invalid, wrong_receiver};
use super::{convert, levels, names, world};
use crate::raw::{Returns, Stack, Table, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Arc<Map>>("map");
    stack.metamethod("__index", index);
    layer::install(stack);
    world::method::<2>(stack, "open_map", open);
}

/// `world:open_map(path, { prefix = })`
fn open(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let path = check::text(stack, stack.arg(2), "a map's path")?;
    let prefix = prefix_option(stack)?;
    // Without a prefix it is the first that was opened from that path, under whichever it had.
    let normal = undangle_maps::normalise_path(path);
    let keys = [normal.clone(), format!("{normal}\0{}", prefix.as_deref().unwrap_or_default())];
    let maps = stack.anchored_table(MAPS);
    let known = stack.get_field(maps, &keys[usize::from(prefix.is_some())]);
    if !stack.is_nil(known) {
        return Ok(stack.give(known));
    }

    let loader = stack.bindings().loader.borrow().clone();
    let loader =
        loader.ok_or_else(|| invalid(format_args!("cannot read {path}: no game is loaded")))?;
    let confined = |path: &str| match path.starts_with('/')
        || path.contains(':')
        || path.split('/').any(|it| it == "..")
    {
        true => Err(io::Error::other("it leads out of the game folder")),
        false => loader(path),
    };
    let map = Map::read(path, prefix.as_deref().unwrap_or_default(), &confined)?.add_to(world)?;
    let object = stack.object(map);
    for key in &keys {
        let earlier = stack.get_field(maps, key);
        if stack.is_nil(earlier) {
            stack.set_field(maps, key, object);
        }
    }
    Ok(stack.give(object))
}

fn prefix_option(stack: &mut Stack<'_>) -> Result<Option<String>> {
    let mut prefix = None;
    if let Some(options) = check::optional(stack, stack.arg(3), "the options", check::data)? {
        stack.for_each_pair(options, |stack, key, value| match stack.as_bytes(key) {
            Some(b"prefix") => check::optional(stack, value, "a prefix", check::text)
                .map(|it| prefix = it.map(str::to_owned)),
            _ => Err(names::unknown_key(stack, "map option", key, ["prefix"])),
        })?;
    }
    Ok(prefix)
}

fn index(stack: &mut Stack<'_>, _: &mut World, map: Arc<Map>) -> Result<Returns> {
    const MEMBERS: [&str; 7] = ["level", "levels", "load", "loaded", "name", "reset", "unload"];
    let member = match stack.as_bytes(stack.arg(2)).unwrap_or_default() {
        b"name" => stack.string(map.name()),
        b"levels" => check::method::<0>(stack, |stack, _| give_names(stack, |_| true)),
        b"loaded" => check::method::<0>(stack, |stack, world| {
            give_names(stack, |name| world.is_level_loaded(name))
        }),
        b"load" => {
            check::method::<1>(stack, |stack, world| on_own_level(stack, world, levels::load))
        }
        b"unload" => {
            check::method::<1>(stack, |stack, world| on_own_level(stack, world, levels::unload))
        }
        b"reset" => {
            check::method::<1>(stack, |stack, world| on_own_level(stack, world, levels::reset))
        }
        b"level" => check::method::<1>(stack, describe_level),
        _ => return Err(names::unknown_key(stack, "map member", stack.arg(2), MEMBERS)),
    };
    Ok(stack.give(member))
}

fn receiver(stack: &mut Stack<'_>) -> Result<Arc<Map>> {
    stack.as_object(stack.arg(1)).ok_or_else(|| wrong_receiver(stack, "a map"))
}

/// The level that the argument after the receiver names.
fn level_argument<'m>(stack: &mut Stack<'_>, map: &'m Map) -> Result<&'m Level> {
    let name = levels::name_argument(stack)?;
    let names = || map.levels().iter().map(|level| &level.name);
    map.level(name).ok_or_else(|| Error::unknown_name("level", name, names()))
}

/// Does as the world's `method` does, for a level of this map only.
fn on_own_level(
    stack: &mut Stack<'_>,
    world: &mut World,
    method: fn(&mut Stack<'_>, &mut World) -> Result<Returns>,
) -> Result<Returns> {
    let map = receiver(stack)?;
    level_argument(stack, &map)?;
    method(stack, world)
}

fn give_names(stack: &mut Stack<'_>, wanted: impl Fn(&str) -> bool) -> Result<Returns> {
    let (map, names) = (receiver(stack)?, stack.table(0, 0));
    for (index, level) in (1..).zip(map.levels().iter().filter(|level| wanted(&level.name))) {
        stack.scope(|stack| {
            let name = stack.string(&level.name);
            stack.set_element(names, index, name);
        });
    }
    Ok(stack.give(names))
}

fn record<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Map(
        fields.into_iter().map(|(name, value)| (Value::Text(name.to_owned()), value)).collect(),
    )
}

fn push_fields<'s>(
    stack: &mut Stack<'s>,
    world: &mut World,
    map: &Map,
    properties: &Properties,
) -> Result<Val<'s>> {
    let fields = Value::from_serde(&map.resolve(world, properties)?)?;
    convert::push_value(stack, world, &fields)
}

/// `map:level(name)`: a new table each time.
fn describe_level(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let map = receiver(stack)?;
    let level = level_argument(stack, &map)?;
    let neighbours = level.neighbours.iter().map(|it| {
        record([
            ("level", Value::Text(it.level.clone())),
            ("direction", Value::Text(word_for(it.direction).to_owned())),
        ])
    });
    let plain = record([
        ("name", Value::Text(level.name.clone())),
        ("world", level.world.clone().map_or(Value::Nil, Value::Text)),
        ("x", Value::Float(level.x)),
        ("y", Value::Float(level.y)),
        ("width", Value::Float(level.width)),
        ("height", Value::Float(level.height)),
        ("neighbours", Value::List(neighbours.collect())),
    ]);
    let table = convert::push_value(stack, world, &plain)?;
    let table = check::table(stack, table, "a level")?;
    let (fields, layers) =
        (push_fields(stack, world, &map, &level.fields)?, push_layers(stack, &map, level));
    stack.set_field(table, "fields", fields);
    stack.set_field(table, "layers", layers);
    Ok(stack.give(table))
}

/// An array, hindmost first, that also answers to the layers' names.
fn push_layers<'s>(stack: &mut Stack<'s>, map: &Arc<Map>, level: &Level) -> Table<'s> {
    let (layers, by_name, metatable) = (stack.table(0, 0), stack.table(0, 0), stack.table(0, 1));
    let level_name = Arc::<str>::from(&*level.name);
    for (position, described) in level.layers.iter().enumerate().rev() {
        stack.scope(|stack| {
            let (map, level) = (map.clone(), level_name.clone());
            let object = stack.object(layer::LayerOfMap { map, level, position });
            stack.set_element(layers, position as i64 + 1, object);
            stack.set_field(by_name, &described.name, object);
        });
    }
    stack.set_field(metatable, "__index", by_name);
    stack.set_metatable(layers, Some(metatable));
    layers
}

fn word_for(direction: Direction) -> &'static str {
    match direction {
        Direction::North => "north",
        Direction::NorthEast => "north_east",
        Direction::East => "east",
        Direction::SouthEast => "south_east",
        Direction::South => "south",
        Direction::SouthWest => "south_west",
        Direction::West => "west",
        Direction::NorthWest => "north_west",
        Direction::Above => "above",
        Direction::Below => "below",
        Direction::Overlapping => "overlapping",
        _ => "unknown",
    }
}
