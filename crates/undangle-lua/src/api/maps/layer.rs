//! A level's layer, for collision and for drawing.

use std::sync::Arc;

use undangle::reflect::Value;
use undangle::{Result, World};
use undangle_maps::{Layer, LayerKind, Map, Properties, Tile};

use crate::api::check;
use crate::api::convert::{self, record};
use crate::api::members::{class_method, index_by_name};
use crate::state::{Class, Returns, Stack, Val};

#[derive(Clone)]
pub(super) struct LayerOfMap {
    pub(super) map: Arc<Map>,
    pub(super) level: Arc<str>,
    pub(super) position: usize,
}

impl LayerOfMap {
    pub(super) fn layer(&self) -> &Layer {
        &self.map.level(&self.level).expect("it is one of the map's").layers[self.position]
    }
}

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<LayerOfMap>("layer");
    stack.metamethod("__index", index);
    class_method::<2>(stack, Class::Layer, "get", get);
    class_method::<0>(stack, Class::Layer, "tiles", tiles);
}

fn index(stack: &mut Stack<'_>, world: &mut World, this: LayerOfMap) -> Result<Returns> {
    let layer = this.layer();
    index_by_name! { stack, Class::Layer, "layer member",
        "name" => stack.string(&layer.name),
        "kind" => stack.string(match layer.kind {
            LayerKind::Grid => "grid",
            LayerKind::Tiles => "tiles",
            LayerKind::Image => "image",
            LayerKind::Objects => "objects",
            _ => "unknown",
        }),
        "cell_width" => stack.integer(layer.cell_width.into()),
        "cell_height" => stack.integer(layer.cell_height.into()),
        "first_column" => stack.integer(layer.columns().start.into()),
        "first_row" => stack.integer(layer.rows().start.into()),
        "columns" => stack.integer(layer.columns().len() as i64),
        "rows" => stack.integer(layer.rows().len() as i64),
        "offset_x" => stack.float(layer.offset_x),
        "offset_y" => stack.float(layer.offset_y),
        "opacity" => stack.float(layer.opacity),
        "visible" => stack.boolean(layer.visible),
        "fields" => push_fields(stack, world, &this.map, &layer.fields)?,
    }
}

/// Pushes the custom fields of a layer or a level, as a new table.
pub(super) fn push_fields<'s>(
    stack: &mut Stack<'s>,
    world: &mut World,
    map: &Map,
    properties: &Properties,
) -> Result<Val<'s>> {
    let fields = Value::from_serde(&map.resolve(world, properties)?)?;
    convert::push_value(stack, world, &fields)
}

/// `layer:get(cx, cy)` returns a cell's value, or nil outside the layer.
fn get(stack: &mut Stack<'_>, _: &mut World) -> Result<Option<i64>> {
    let this: LayerOfMap = check::receiver(stack, "a layer")?;
    let cell =
        |at| check::integer(stack, at, "a cell's column or row").map(|it| it.try_into().ok());
    Ok(cell(2)?.zip(cell(3)?).and_then(|(cx, cy)| this.layer().get(cx, cy)).map(i64::from))
}

/// `layer:tiles()` returns a new array, which for a large layer is many times the size of its file.
fn tiles(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (this, tiles) = (check::receiver::<LayerOfMap>(stack, "a layer")?, stack.table(0, 0));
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
