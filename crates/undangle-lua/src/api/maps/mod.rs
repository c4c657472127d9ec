//! `world:open_map`, and the object that it returns.

mod layer;
mod layer_ref;
mod open;
mod reading;
pub(crate) mod reload;
pub(super) mod saved;
mod tiles;

use std::rc::Rc;

use undangle::reflect::Value;
use undangle::{Error, Result, World};
use undangle_maps::{Direction, Object};

use self::layer_ref::{LayerRef, Place};
use self::open::OpenMap;
use super::convert::{self, record};
use super::members::{class_method, index_by_name, world_method};
use super::{check, inherit, tables};
use crate::state::mode::Mode;
use crate::state::{Class, Returns, Stack, Table};

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Rc<OpenMap>>("map");
    stack.metamethod("__index", index);
    class_method::<1>(stack, Class::Map, "level", describe_level);
    class_method::<0>(stack, Class::Map, "levels", |stack, _| give_names(stack, |_| true));
    class_method::<1>(stack, Class::Map, "load", load);
    class_method::<0>(stack, Class::Map, "loaded", |stack, world| {
        give_names(stack, |name| world.is_level_loaded(name))
    });
    class_method::<1>(stack, Class::Map, "reset", |stack, world| {
        world.reset_level_at(own_level(stack)?.1, stack.site())
    });
    class_method::<1>(stack, Class::Map, "unload", |stack, world| {
        world.unload_level(own_level(stack)?.1)
    });
    layer::install(stack);
    world_method::<2>(stack, "open_map", open);
    world_method::<1>(stack, "tile_of", tile_of);
}

/// `world:open_map(path, { prefix = })` reads a map and defines its levels, unless it is open.
fn open(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let path = check::text(stack, 2, "a map's path")?;
    let prefix = inherit::only_option(stack, 3, "map option", "prefix")?;
    let prefix = check::optional(stack, prefix, "a prefix", check::text)?;
    open::map(stack, world, path, prefix).map(|map| stack.give(map))
}

/// `map:load(name)` loads a level. A reload does not repeat the loads that the top level has made,
/// since play has decided by then which levels are loaded.
fn load(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let ((open, name), bindings) = (own_level(stack)?, stack.bindings());
    if bindings.mode.get() == Mode::Reload && open.loaded_at_start.borrow().contains(name) {
        return Ok(());
    }
    world.load_level(name)?;
    if bindings.recorder.is_on() {
        open.loaded_at_start.borrow_mut().insert(name.to_owned());
    }
    Ok(())
}

/// `world:tile_of(e)` returns a new table for the picture that an entity has in its map, or nil.
fn tile_of(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let entity = check::entity(stack, 2, "an entity")?;
    let tile = Object::find(world, entity).and_then(|object| object.tile.as_deref().cloned());
    tiles::push(stack, world, tile).map(|tile| stack.give(tile))
}

fn index(stack: &mut Stack<'_>, _: &mut World, open: Rc<OpenMap>) -> Result<Returns> {
    index_by_name! { stack, Class::Map, "map member", "name" => stack.string(open.map().name()), }
}

/// Reads the receiver and the name after it, which must be that of one of its levels.
fn own_level<'s>(stack: &Stack<'s>) -> Result<(Rc<OpenMap>, &'s str)> {
    let open: Rc<OpenMap> = check::receiver(stack, "a map")?;
    let (map, name) = (open.map(), check::text(stack, 2, "a level's name")?);
    match map.level(name) {
        Some(_) => Ok((open, name)),
        None => Err(Error::unknown_name("level", name, map.levels().iter().map(|it| &it.name))),
    }
}

fn give_names(stack: &mut Stack<'_>, wanted: impl Fn(&str) -> bool) -> Result<Returns> {
    let map = check::receiver::<Rc<OpenMap>>(stack, "a map")?.map();
    let levels = map.levels().iter().filter(|level| wanted(&level.name));
    let names = tables::push_array(stack, levels, |stack, level| stack.string(&level.name));
    Ok(stack.give(names))
}

/// `map:level(name)` returns a new table each time.
fn describe_level(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (open, name) = own_level(stack)?;
    let map = open.map();
    let position = map.position(name).expect("it is one of the map's");
    let level = &map.levels()[position];
    let neighbours = level.neighbours.iter().map(|it| {
        record([
            ("level", Value::Text(it.level.clone())),
            ("direction", Value::Text(word_for(it.direction).to_owned())),
        ])
    });
    let plain = record([
        ("name", Value::Text(level.name.clone())),
        ("id", level.id.clone().map_or(Value::Nil, Value::Text)),
        ("class", Value::Text(level.class.clone())),
        ("world", level.world.clone().map_or(Value::Nil, Value::Text)),
        ("x", Value::Float(level.x)),
        ("y", Value::Float(level.y)),
        ("depth", Value::Int(level.depth.into())),
        ("left", Value::Float(level.left)),
        ("top", Value::Float(level.top)),
        ("width", Value::Float(level.width)),
        ("height", Value::Float(level.height)),
        ("background", level.background.map_or(Value::Nil, tiles::color)),
        ("fields", tiles::fields(map.resolve(world, &level.fields)?)),
        ("neighbours", Value::List(neighbours.collect())),
    ]);
    let table = convert::push_value(stack, world, &plain)?;
    let table = check::table(stack, table, "a level")?;
    let picture = tiles::push(stack, world, level.background_image.clone())?;
    let layers = push_layers(stack, &open, position);
    stack.set_field(table, "background_image", picture);
    stack.set_field(table, "layers", layers);
    Ok(stack.give(table))
}

/// Pushes an array of the layers, hindmost first, that also answers to the layers' names.
fn push_layers<'s>(stack: &mut Stack<'s>, open: &Rc<OpenMap>, level: usize) -> Table<'s> {
    let (layers, by_name, metatable) = (stack.table(0, 0), stack.table(0, 0), stack.table(0, 1));
    let map = open.map();
    for (position, described) in map.levels()[level].layers.iter().enumerate().rev() {
        stack.scope(|stack| {
            let place = Place { map: map.clone(), level, layer: position };
            let object = stack.object(LayerRef::new(open.clone(), place));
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
