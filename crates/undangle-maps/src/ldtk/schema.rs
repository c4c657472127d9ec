//! The part of LDtk's JSON that is read. What some version lacks has a default.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::numbers::Real;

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
    pub(super) layers: Vec<LayerDefinition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a tileset")]
pub(super) struct TilesetDefinition {
    pub(super) uid: i64,
    #[serde(default)]
    pub(super) identifier: String,
    pub(super) rel_path: Option<String>,
    pub(super) tile_grid_size: Option<u32>,
    /// The number of tiles in a row. It may be null or negative where LDtk could not open the
    /// image.
    #[serde(rename = "__cWid")]
    pub(super) columns: Option<i64>,
    #[serde(default)]
    pub(super) spacing: u32,
    #[serde(default)]
    pub(super) padding: u32,
    #[serde(default)]
    pub(super) enum_tags: Vec<TileTag>,
    #[serde(default)]
    pub(super) custom_data: Vec<TileData>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a tag of tiles")]
pub(super) struct TileTag {
    pub(super) enum_value_id: String,
    pub(super) tile_ids: Vec<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a tile's custom data")]
pub(super) struct TileData {
    pub(super) tile_id: i64,
    pub(super) data: String,
}

/// What all entities of one kind share. Before LDtk 0.8, only the definition has an entity's size.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an entity's definition")]
pub(super) struct EntityDefinition {
    pub(super) uid: i64,
    pub(super) width: Real,
    pub(super) height: Real,
    pub(super) pivot_x: Real,
    pub(super) pivot_y: Real,
    pub(super) tags: Vec<String>,
    pub(super) tile_render_mode: Option<String>,
    pub(super) tile_opacity: Option<Real>,
    /// Top, right, bottom and left; or none.
    pub(super) nine_slice_borders: Option<Vec<u32>>,
}

/// What the layers of one kind share in all levels.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a layer's definition")]
pub(super) struct LayerDefinition {
    pub(super) uid: i64,
    /// How much of the camera's movement it follows, so 0 for a plain layer.
    pub(super) parallax_factor_x: Real,
    pub(super) parallax_factor_y: Real,
    pub(super) parallax_scaling: bool,
    /// Where a tile of another size lies in its cell.
    pub(super) tile_pivot_x: Real,
    pub(super) tile_pivot_y: Real,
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
    pub(super) world_x: Real,
    #[serde(default)]
    pub(super) world_y: Real,
    #[serde(default)]
    pub(super) px_wid: Real,
    #[serde(default)]
    pub(super) px_hei: Real,
    #[serde(default)]
    pub(super) world_depth: i32,
    #[serde(rename = "__bgColor")]
    pub(super) background: Option<String>,
    pub(super) bg_rel_path: Option<String>,
    /// How that image is fitted to the level.
    pub(super) bg_pos: Option<String>,
    #[serde(rename = "__bgPos")]
    pub(super) background_place: Option<BackgroundPlace>,
    #[serde(default, rename = "__neighbours")]
    pub(super) neighbours: Vec<Neighbour>,
    #[serde(default, borrow)]
    pub(super) field_instances: Vec<Property<'a>>,
    /// Null in the project when the level has a file of its own.
    #[serde(borrow)]
    pub(super) layer_instances: Option<Vec<Layer<'a>>>,
    pub(super) external_rel_path: Option<String>,
}

/// JSON has null for a number that LDtk could not work out.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "the place of a background")]
pub(super) struct BackgroundPlace {
    pub(super) top_left_px: [Option<Real>; 2],
    pub(super) scale: [Option<Real>; 2],
    pub(super) crop_rect: [Option<Real>; 4],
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
    pub(super) layer_def_uid: Option<i64>,
    #[serde(default, rename = "__cWid")]
    pub(super) columns: u32,
    #[serde(default, rename = "__cHei")]
    pub(super) rows: u32,
    #[serde(default, rename = "__gridSize")]
    pub(super) grid_size: u32,
    #[serde(rename = "__opacity")]
    pub(super) opacity: Option<f64>,
    #[serde(default, rename = "__pxTotalOffsetX")]
    pub(super) offset_x: Real,
    #[serde(default, rename = "__pxTotalOffsetY")]
    pub(super) offset_y: Real,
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
    /// Negative, or missing, for a tile that has no picture.
    pub(super) src: Option<[Option<i64>; 2]>,
    #[serde(default, rename = "f")]
    pub(super) flips: u8,
    #[serde(rename = "t")]
    pub(super) id: Option<i64>,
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
    pub(super) px: [Real; 2],
    pub(super) width: Option<Real>,
    pub(super) height: Option<Real>,
    #[serde(rename = "__pivot")]
    pub(super) pivot: Option<[Real; 2]>,
    #[serde(rename = "__tags")]
    pub(super) tags: Option<Vec<String>>,
    #[serde(rename = "__tile")]
    pub(super) tile: Option<TilesetRect>,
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

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a rectangle of a tileset")]
pub(super) struct TilesetRect {
    pub(super) tileset_uid: Option<i64>,
    x: i64,
    y: i64,
    w: i64,
    h: i64,
    /// Those four, before LDtk 1.0.
    src_rect: Option<[i64; 4]>,
}

impl TilesetRect {
    /// Gives its left edge, its top edge, its width and its height.
    pub(super) fn rect(&self) -> [i64; 4] {
        self.src_rect.unwrap_or([self.x, self.y, self.w, self.h])
    }
}
