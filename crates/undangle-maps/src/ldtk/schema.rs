//! The part of LDtk's JSON that is read. What some version lacks has a default.

use serde::Deserialize;
use serde_json::value::RawValue;
use undangle::Result;

use crate::errors::invalid;
use crate::files::Source;

pub(super) fn parse<'a, T: Deserialize<'a>>(source: &'a Source) -> Result<T> {
    serde_json::from_str(&source.text).map_err(|error| {
        let place = format!("{}:{}:{}", source.path, error.line(), error.column());
        without_place(&error).context(place)
    })
}

/// Converts an error of serde_json's, without the line and column at the end of its message.
pub(super) fn without_place(error: &serde_json::Error) -> undangle::Error {
    let message = error.to_string();
    invalid(message.rsplit_once(" at line ").map_or(message.as_str(), |(reason, _)| reason))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an LDtk project")]
pub(super) struct Project<'a> {
    #[serde(default)]
    pub(super) defs: Definitions,
    pub(super) world_layout: Option<String>,
    #[serde(borrow)]
    pub(super) levels: Option<Vec<Level<'a>>>,
    #[serde(borrow)]
    pub(super) worlds: Option<Vec<World<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "the project's definitions")]
pub(super) struct Definitions {
    pub(super) tilesets: Vec<TilesetDefinition>,
    pub(super) entities: Vec<EntityDefinition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a tileset")]
pub(super) struct TilesetDefinition {
    pub(super) uid: i64,
    pub(super) rel_path: Option<String>,
    pub(super) tile_grid_size: Option<u32>,
}

/// What all entities of one kind share. Before LDtk 0.8, only the definition has an entity's size.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an entity's definition")]
pub(super) struct EntityDefinition {
    pub(super) uid: i64,
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) pivot_x: f64,
    pub(super) pivot_y: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a world")]
pub(super) struct World<'a> {
    pub(super) identifier: Option<String>,
    pub(super) world_layout: Option<String>,
    #[serde(borrow)]
    pub(super) levels: Vec<Level<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a level")]
pub(super) struct Level<'a> {
    pub(super) identifier: String,
    pub(super) iid: Option<String>,
    pub(super) uid: Option<i64>,
    #[serde(default)]
    pub(super) world_x: f64,
    #[serde(default)]
    pub(super) world_y: f64,
    #[serde(default)]
    pub(super) px_wid: f64,
    #[serde(default)]
    pub(super) px_hei: f64,
    #[serde(default, rename = "__neighbours")]
    pub(super) neighbours: Vec<Neighbour>,
    #[serde(default, borrow)]
    pub(super) field_instances: Vec<Property<'a>>,
    /// Null in the project when the level has a file of its own.
    #[serde(borrow)]
    pub(super) layer_instances: Option<Vec<Layer<'a>>>,
    pub(super) external_rel_path: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a neighbour")]
pub(super) struct Neighbour {
    pub(super) dir: String,
    pub(super) level_iid: Option<String>,
    /// The level's number, before LDtk 1.0.
    pub(super) level_uid: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a layer")]
pub(super) struct Layer<'a> {
    #[serde(rename = "__identifier")]
    pub(super) identifier: String,
    #[serde(rename = "__type")]
    pub(super) kind: String,
    #[serde(default, rename = "__cWid")]
    pub(super) columns: u32,
    #[serde(default, rename = "__cHei")]
    pub(super) rows: u32,
    #[serde(default, rename = "__gridSize")]
    pub(super) grid_size: u32,
    #[serde(rename = "__opacity")]
    pub(super) opacity: Option<f64>,
    #[serde(default, rename = "__pxTotalOffsetX")]
    pub(super) offset_x: f64,
    #[serde(default, rename = "__pxTotalOffsetY")]
    pub(super) offset_y: f64,
    #[serde(rename = "__tilesetDefUid")]
    pub(super) tileset: Option<i64>,
    #[serde(rename = "__tilesetRelPath")]
    pub(super) image: Option<String>,
    pub(super) visible: Option<bool>,
    #[serde(default)]
    pub(super) int_grid_csv: Vec<u32>,
    /// The cells, before LDtk 0.8.
    pub(super) int_grid: Option<Vec<GridValue>>,
    #[serde(default)]
    pub(super) auto_layer_tiles: Vec<Tile>,
    #[serde(default)]
    pub(super) grid_tiles: Vec<Tile>,
    #[serde(default, borrow)]
    pub(super) entity_instances: Vec<Entity<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a cell")]
pub(super) struct GridValue {
    pub(super) coord_id: u32,
    /// Counts from 0, where `intGridCsv` counts from 1.
    #[serde(rename = "v")]
    pub(super) value: u32,
}

#[derive(Deserialize)]
#[serde(expecting = "a tile")]
pub(super) struct Tile {
    pub(super) px: [i32; 2],
    pub(super) src: [u32; 2],
    #[serde(default, rename = "f")]
    pub(super) flips: u8,
    #[serde(default, rename = "t")]
    pub(super) id: u32,
    #[serde(rename = "a")]
    pub(super) opacity: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an entity")]
pub(super) struct Entity<'a> {
    #[serde(rename = "__identifier")]
    pub(super) identifier: String,
    pub(super) iid: Option<String>,
    pub(super) def_uid: Option<i64>,
    pub(super) px: [f64; 2],
    pub(super) width: Option<f64>,
    pub(super) height: Option<f64>,
    #[serde(rename = "__pivot")]
    pub(super) pivot: Option<[f64; 2]>,
    #[serde(default, borrow)]
    pub(super) field_instances: Vec<Property<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a field")]
pub(super) struct Property<'a> {
    #[serde(rename = "__identifier")]
    pub(super) identifier: String,
    #[serde(rename = "__type")]
    pub(super) kind: String,
    /// Left as text, because the type that says how to read it may come after it.
    #[serde(borrow, rename = "__value")]
    pub(super) value: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a reference to an entity")]
pub(super) struct EntityRef {
    pub(super) entity_iid: String,
}

#[derive(Deserialize)]
#[serde(expecting = "a point")]
pub(super) struct Point {
    pub(super) cx: i64,
    pub(super) cy: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a rectangle of a tileset")]
pub(super) struct TilesetRect {
    pub(super) tileset_uid: i64,
    pub(super) x: i64,
    pub(super) y: i64,
    pub(super) w: i64,
    pub(super) h: i64,
}
