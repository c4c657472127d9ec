//! A level's layer, for collision and for drawing.

use std::sync::Arc;

use undangle::reflect::Value;
use undangle::{Result, World};
use undangle_maps::{Layer, LayerKind, Map, Tile};

use super::{push_fields, record};
use crate::api::check::{self, wrong_receiver};
use crate::api::{convert, names};
use crate::raw::{Returns, Stack};

#[derive(Clone)]
pub(super) struct LayerOfMap {
    pub(super) map: Arc<Map>,
    pub(super) level: Arc<str>,
    pub(super) position: usize,
}

impl LayerOfMap {
    fn layer(&self) -> &Layer {
        &self.map.level(&self.level).expect("it is one of the map's").layers[self.position]
    }
}

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<LayerOfMap>("layer");
    stack.metamethod("__index", index);
}

fn index(stack: &mut Stack<'_>, world: &mut World, this: LayerOfMap) -> Result<Returns> {
    const MEMBERS: [&str; 15] = [
        "get",
        "tiles",
        "name",
        "kind",
        "cell_width",
        "cell_height",
        "first_column",
        "first_row",
        "columns",
        "rows",
        "offset_x",
        "offset_y",
        "opacity",
        "visible",
        "fields",
    ];
    let layer = this.layer();
    let member = match stack.as_bytes(stack.arg(2)).unwrap_or_default() {
        b"get" => check::method::<2>(stack, get),
        b"tiles" => check::method::<0>(stack, tiles),
        b"name" => stack.string(&layer.name),
        b"kind" => stack.string(match layer.kind {
            LayerKind::Grid => "grid",
            LayerKind::Tiles => "tiles",
            LayerKind::Image => "image",
            LayerKind::Objects => "objects",
            _ => "unknown",
        }),
        b"cell_width" => stack.integer(layer.cell_width.into()),
        b"cell_height" => stack.integer(layer.cell_height.into()),
        b"first_column" => stack.integer(layer.columns().start.into()),
        b"first_row" => stack.integer(layer.rows().start.into()),
        b"columns" => stack.integer(layer.columns().len() as i64),
        b"rows" => stack.integer(layer.rows().len() as i64),
        b"offset_x" => stack.float(layer.offset_x),
        b"offset_y" => stack.float(layer.offset_y),
        b"opacity" => stack.float(layer.opacity),
        b"visible" => stack.boolean(layer.visible),
        b"fields" => push_fields(stack, world, &this.map, &layer.fields)?,
        _ => return Err(names::unknown_key(stack, "layer member", stack.arg(2), MEMBERS)),
    };
    Ok(stack.give(member))
}

fn receiver(stack: &mut Stack<'_>) -> Result<LayerOfMap> {
    stack.as_object(stack.arg(1)).ok_or_else(|| wrong_receiver(stack, "a layer"))
}

/// `layer:get(cx, cy)`: nil outside the layer.
fn get(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let this = receiver(stack)?;
    let mut cell = |position| check::integer(stack, stack.arg(position), "a cell's column or row");
    let inside = i32::try_from(cell(2)?).ok().zip(i32::try_from(cell(3)?).ok());
    let value = match inside.and_then(|(cx, cy)| this.layer().get(cx, cy)) {
        Some(value) => stack.integer(value.into()),
        None => stack.nil(),
    };
    Ok(stack.give(value))
}

/// `layer:tiles()`: a new array, which for a large layer is many times the size of its file.
fn tiles(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (this, tiles) = (receiver(stack)?, stack.table(0, 0));
    for (index, tile) in (1..).zip(this.layer().tiles()) {
        stack.check_interrupt().and_then(|()| stack.enforce_memory_limit())?;
        stack.scope(|stack| {
            convert::push_value(stack, world, &describe(&tile))
                .map(|tile| stack.set_element(tiles, index, tile))
        })?;
    }
    Ok(stack.give(tiles))
}

fn describe(tile: &Tile) -> Value {
    let (source, whole) = (tile.source, |number: u32| Value::Int(number.into()));
    let source =
        [("x", source.x), ("y", source.y), ("width", source.width), ("height", source.height)];
    record([
        ("image", tile.image.as_deref().map_or(Value::Nil, |path| Value::Text(path.to_owned()))),
        ("source", record(source.map(|(name, number)| (name, whole(number))))),
        ("x", Value::Float(tile.x)),
        ("y", Value::Float(tile.y)),
        ("flip_x", Value::Bool(tile.flip_x)),
        ("flip_y", Value::Bool(tile.flip_y)),
        ("flip_diagonal", Value::Bool(tile.flip_diagonal)),
        ("rotation", Value::Float(tile.rotation)),
        ("opacity", Value::Float(tile.opacity)),
    ])
}
