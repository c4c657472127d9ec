//! Tiles, as plain tables.

use std::collections::HashMap;
use std::sync::Arc;

use undangle::reflect::Value;
use undangle::{Result, World};
use undangle_maps::{Collider, Color, Fields, Fill, Frame, Group, Rect, Tile};

use crate::api::check;
use crate::api::convert::{self, record};
use crate::state::{Stack, Table, Val};

/// Pushes an array of tiles. Those of one tileset share its table.
pub(super) fn push_all<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    tiles: impl Iterator<Item = Tile>,
) -> Result<Table<'s>> {
    let (all, tilesets, mut numbers) = (stack.table(0, 0), stack.table(0, 0), HashMap::new());
    for (index, tile) in (1..).zip(tiles) {
        stack.check_interrupt().and_then(|()| stack.enforce_memory_limit())?;
        stack.scope(|stack| -> Result<()> {
            let number = *numbers.entry(Arc::as_ptr(&tile.tileset)).or_insert(index);
            if number == index {
                let tileset = describe_group(&tile.tileset, tile.tileset.fields.to_fields());
                let tileset = convert::push_value(stack, world, &tileset)?;
                stack.set_element(tilesets, number, tileset);
            }
            let table = convert::push_value(stack, world, &describe(&tile))?;
            let table = check::table(stack, table, "a tile")?;
            let tileset = stack.get_element(tilesets, number);
            stack.set_field(table, "tileset", tileset);
            stack.set_element(all, index, table);
            Ok(())
        })?;
    }
    Ok(all)
}

/// Pushes one tile, or nil.
pub(super) fn push<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    tile: Option<Tile>,
) -> Result<Val<'s>> {
    let all = push_all(stack, world, tile.into_iter())?;
    Ok(stack.get_element(all, 1))
}

fn describe(tile: &Tile) -> Value {
    let (fill, borders) = match tile.fill {
        Fill::Repeat => ("repeat", Value::Nil),
        Fill::NineSlice(borders) => {
            ("nine_slice", wholes(["top", "right", "bottom", "left"], borders))
        }
        _ => ("stretch", Value::Nil),
    };
    record([
        ("image", image(tile.image.as_deref())),
        ("source", rect(tile.source)),
        ("color_key", tile.color_key.map_or(Value::Nil, color)),
        ("x", Value::Float(tile.x)),
        ("y", Value::Float(tile.y)),
        ("width", Value::Float(tile.width)),
        ("height", Value::Float(tile.height)),
        ("fill", text(fill)),
        ("borders", borders),
        ("flip_x", Value::Bool(tile.flip_x)),
        ("flip_y", Value::Bool(tile.flip_y)),
        ("flip_diagonal", Value::Bool(tile.flip_diagonal)),
        ("rotation", Value::Float(tile.rotation)),
        ("opacity", Value::Float(tile.opacity)),
        ("kind", text(&tile.details.kind)),
        ("fields", fields(tile.details.fields.to_fields())),
        ("tags", list_unless_empty(tile.details.tags.iter().map(|tag| text(tag)))),
        ("animation", list_unless_empty(tile.details.animation.iter().map(frame))),
        ("colliders", list_unless_empty(tile.colliders().map(collider))),
    ])
}

fn frame(frame: &Frame) -> Value {
    record([
        ("image", image(frame.image.as_deref())),
        ("source", rect(frame.source)),
        ("seconds", Value::Float(frame.seconds)),
    ])
}

fn collider(collider: Collider) -> Value {
    let point = |&(x, y): &(f64, f64)| Value::List(vec![Value::Float(x), Value::Float(y)]);
    record([
        ("name", text(&collider.name)),
        ("kind", text(&collider.kind)),
        ("x", Value::Float(collider.x)),
        ("y", Value::Float(collider.y)),
        ("width", Value::Float(collider.width)),
        ("height", Value::Float(collider.height)),
        ("rotation", Value::Float(collider.rotation)),
        ("shape", text(collider.shape.name())),
        ("points", Value::List(collider.shape.points().iter().map(point).collect())),
        ("fields", fields(collider.fields.to_fields())),
    ])
}

/// Describes a tileset or a group of layers, which has these values for its fields.
pub(super) fn describe_group(group: &Group, values: Fields) -> Value {
    record([("name", text(&group.name)), ("class", text(&group.class)), ("fields", fields(values))])
}

pub(super) fn fields(Fields(fields): Fields) -> Value {
    Value::Map(fields.into_iter().map(|(name, value)| (Value::Text(name), value)).collect())
}

pub(super) fn color(Color { red, green, blue, alpha }: Color) -> Value {
    wholes(["red", "green", "blue", "alpha"], [red, green, blue, alpha].map(u32::from))
}

fn rect(rect: Rect) -> Value {
    wholes(["x", "y", "width", "height"], [rect.x, rect.y, rect.width, rect.height])
}

fn wholes(names: [&str; 4], numbers: [u32; 4]) -> Value {
    record(names.into_iter().zip(numbers.map(|number| Value::Int(number.into()))))
}

fn image(path: Option<&str>) -> Value {
    path.map_or(Value::Nil, text)
}

fn text(text: &str) -> Value {
    Value::Text(text.to_owned())
}

/// Most tiles have none, and an empty table for each would be much of a layer's memory.
fn list_unless_empty(items: impl ExactSizeIterator<Item = Value>) -> Value {
    if items.len() == 0 { Value::Nil } else { Value::List(items.collect()) }
}
