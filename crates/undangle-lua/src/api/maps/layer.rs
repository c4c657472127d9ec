//! A level's layer, for collision and for drawing.

use std::rc::Rc;

use undangle::reflect::Value;
use undangle::{Result, World};
use undangle_maps::{LayerKind, Parallax};

use super::layer_ref::{LayerRef, Place};
use super::tiles;
use crate::api::check;
use crate::api::convert::{self, record};
use crate::api::members::{class_method, index_by_name};
use crate::state::{Class, Returns, Stack};

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Rc<LayerRef>>("layer");
    stack.metamethod("__index", index);
    class_method::<2>(stack, Class::Layer, "get", get);
    class_method::<2>(stack, Class::Layer, "tile", tile);
    class_method::<0>(stack, Class::Layer, "tiles", all_tiles);
}

fn index(stack: &mut Stack<'_>, world: &mut World, this: Rc<LayerRef>) -> Result<Returns> {
    let place = this.place()?;
    let layer = place.layer();
    index_by_name! { stack, Class::Layer, "layer member",
        "name" => stack.string(&layer.name),
        "class" => stack.string(&layer.class),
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
        "tint" => convert::push_value(stack, world, &tiles::color(layer.tint))?,
        "parallax" => convert::push_value(stack, world, &parallax(layer.parallax))?,
        "repeat_x" => stack.boolean(layer.repeat_x),
        "repeat_y" => stack.boolean(layer.repeat_y),
        "sorts_by_y" => stack.boolean(layer.sorts_by_y),
        "groups" => groups(world, &place).and_then(|it| convert::push_value(stack, world, &it))?,
        "fields" => {
            let fields = tiles::fields(place.map.resolve(world, &layer.fields)?);
            convert::push_value(stack, world, &fields)?
        },
    }
}

fn parallax(parallax: Parallax) -> Value {
    record([
        ("factor_x", Value::Float(parallax.factor_x)),
        ("factor_y", Value::Float(parallax.factor_y)),
        ("origin_x", Value::Float(parallax.origin_x)),
        ("origin_y", Value::Float(parallax.origin_y)),
        ("scale", Value::Float(parallax.scale)),
    ])
}

fn groups(world: &mut World, place: &Place) -> Result<Value> {
    let describe = |&index: &usize| {
        let group = &place.level().groups[index];
        Ok(tiles::describe_group(group, place.map.resolve(world, &group.fields)?))
    };
    place.layer().groups.iter().map(describe).collect::<Result<_>>().map(Value::List)
}

fn receiver(stack: &Stack<'_>) -> Result<Place> {
    check::receiver::<Rc<LayerRef>>(stack, "a layer")?.place()
}

/// Reads the column and the row after the receiver, unless no layer can have those.
fn cell(stack: &Stack<'_>) -> Result<Option<(i32, i32)>> {
    let line =
        |at| check::integer(stack, at, "a cell's column or row").map(|it| it.try_into().ok());
    Ok(line(2)?.zip(line(3)?))
}

/// `layer:get(cx, cy)` returns a cell's value, or nil outside the layer.
fn get(stack: &mut Stack<'_>, _: &mut World) -> Result<Option<i64>> {
    let place = receiver(stack)?;
    Ok(cell(stack)?.and_then(|(cx, cy)| place.layer().get(cx, cy)).map(i64::from))
}

/// `layer:tile(cx, cy)` returns a new table for a cell's topmost tile, or nil.
fn tile(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let place = receiver(stack)?;
    let tile = cell(stack)?.and_then(|(cx, cy)| place.layer().tile(cx, cy));
    tiles::push(stack, world, tile).map(|tile| stack.give(tile))
}

/// `layer:tiles()` returns a new array, which for a large layer is many times the size of its file.
fn all_tiles(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let place = receiver(stack)?;
    tiles::push_all(stack, world, place.layer().tiles()).map(|all| stack.give(all))
}
