//! A layer: cells to collide with, and tiles to draw.

use std::ops::Range;
use std::sync::Arc;

use super::{Cell, Cells, TileLookup};
use crate::{Color, Properties, Tile};

/// One layer of a [`Level`](crate::Level). In a Tiled group, its offset, opacity, visibility,
/// tint and parallax include the group's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Layer {
    /// The layer's name, which Tiled does not keep unique.
    pub name: String,
    /// What its editor knows it by, whatever it is called. Old files have none.
    pub id: Option<i64>,
    /// The layer's class in Tiled, which may be empty.
    pub class: String,
    /// What it is for.
    pub kind: LayerKind,
    /// The width of a cell in pixels.
    pub cell_width: u32,
    /// The height of a cell in pixels.
    pub cell_height: u32,
    /// How many pixels it is moved to the right.
    pub offset_x: f64,
    /// How many pixels it is moved down.
    pub offset_y: f64,
    /// How opaque it is, from 0 to 1.
    pub opacity: f64,
    /// Whether the editor shows it. A hidden layer has its cells, tiles and objects all the same.
    pub visible: bool,
    /// What the colours of its tiles are multiplied by.
    pub tint: Color,
    /// How it moves with the camera.
    pub parallax: Parallax,
    /// Whether its image is repeated to the left and the right without end.
    pub repeat_x: bool,
    /// Whether its image is repeated up and down without end.
    pub repeat_y: bool,
    /// Whether its objects are drawn from the top down, and not in their order.
    pub sorts_by_y: bool,
    /// The indices in [`Level::groups`](crate::Level::groups) of the groups that it is in, the
    /// outermost first.
    pub groups: Vec<usize>,
    /// The designer's fields of a Tiled layer.
    pub fields: Properties,
    pub(crate) cells: Cells,
    pub(crate) tiles: TileSource,
}

/// What a [`Layer`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LayerKind {
    /// LDtk's IntGrid: numbers of the designer's, and perhaps tiles that rules made from them.
    Grid,
    /// Tiles, placed by hand or by rules.
    Tiles,
    /// Only [objects](crate::Object::layer).
    Objects,
    /// One image, which is its only tile.
    Image,
}

/// How a [`Layer`] moves with the camera. With the middle of the view at `camera`, a point `p` of
/// it is drawn at `p * scale + (camera - origin) * (1 - factor)` in the level.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parallax {
    /// How fast it passes by sideways: 1 is with the level, and 0 stays on the screen.
    pub factor_x: f64,
    /// How fast it passes by up and down.
    pub factor_y: f64,
    /// The `x` of the camera at which it is not moved.
    pub origin_x: f64,
    /// The `y` of that camera.
    pub origin_y: f64,
    /// How much it is enlarged. Only LDtk does that.
    pub scale: f64,
}

impl Default for Parallax {
    fn default() -> Self {
        Self { factor_x: 1.0, factor_y: 1.0, origin_x: 0.0, origin_y: 0.0, scale: 1.0 }
    }
}

/// Where a layer's tiles come from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TileSource {
    /// The tiles, and for each cell the position of its topmost among them, from 1.
    Listed(Vec<Tile>, Cells),
    /// One for each cell, made when asked for: a tile is many times the size of a cell.
    Cells(Arc<TileLookup>),
}

impl Layer {
    /// Makes a layer that has nothing in it, and is drawn as it is.
    pub(crate) fn new(name: &str, kind: LayerKind, (cell_width, cell_height): (u32, u32)) -> Self {
        Self {
            name: name.to_owned(),
            id: None,
            class: String::new(),
            kind,
            cell_width,
            cell_height,
            offset_x: 0.0,
            offset_y: 0.0,
            opacity: 1.0,
            visible: true,
            tint: Color::WHITE,
            parallax: Parallax::default(),
            repeat_x: false,
            repeat_y: false,
            sorts_by_y: false,
            groups: Vec::new(),
            fields: Properties::default(),
            cells: Cells::none(),
            tiles: TileSource::Listed(Vec::new(), Cells::none()),
        }
    }

    /// Returns the value of the cell in column `cx` and row `cy`: 0 if it is empty, and `None`
    /// outside [`columns`](Self::columns) and [`rows`](Self::rows).
    ///
    /// In a [grid](LayerKind::Grid) it is the designer's number. Among LDtk's tiles it is the id
    /// of the topmost plus 1, and among Tiled's the global tile id, without its flips.
    ///
    /// ```
    /// # use undangle_maps::Map;
    /// # let file = r#"
    /// #     <map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
    /// #       <layer name="walls" width="2" height="1"><data encoding="csv">0,1</data></layer>
    /// #     </map>"#;
    /// # let map = Map::read("cellar.tmx", "", &|_| Ok(file.into()))?;
    /// // The cellar is two cells wide, and has a wall in the second.
    /// let walls = map.level("cellar").unwrap().layer("walls").unwrap();
    /// assert_eq!((walls.columns(), walls.rows()), (0..2, 0..1));
    /// let can_walk = |cx, cy| walls.get(cx, cy) == Some(0);
    /// assert!(can_walk(0, 0) && !can_walk(1, 0) && !can_walk(-1, 0));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn get(&self, cx: i32, cy: i32) -> Option<u32> {
        let value = self.cells.get(cx, cy)?;
        Some(match self.tiles {
            TileSource::Listed(..) => value,
            TileSource::Cells(_) => TileLookup::without_flips(value),
        })
    }

    /// Returns the topmost tile of a cell, whose kind, fields and colliders say what is there.
    /// [`tiles`](Self::tiles) has an example.
    pub fn tile(&self, cx: i32, cy: i32) -> Option<Tile> {
        let tile = match &self.tiles {
            TileSource::Listed(tiles, topmost) => {
                tiles.get(topmost.get(cx, cy)?.checked_sub(1)? as usize)?.clone()
            }
            TileSource::Cells(lookup) => {
                lookup.tile(Cell { cx, cy, value: self.cells.get(cx, cy)? })?
            }
        };
        Some(tile.moved(self.offset_x, self.offset_y))
    }

    /// Returns the columns that it has. They start at 0, except in an infinite Tiled map, where
    /// they span the cells in use. [`get`](Self::get) has an example.
    pub fn columns(&self) -> Range<i32> {
        self.cells.columns.clone()
    }

    /// Returns the rows that it has, as for [`columns`](Self::columns).
    /// [`get`](Self::get) has an example.
    pub fn rows(&self) -> Range<i32> {
        self.cells.rows.clone()
    }

    /// Lists the tiles to draw, the hindmost first. A cell whose tile is in no tileset is left out.
    ///
    /// ```
    /// # use undangle_maps::Map;
    /// # let file = r#"
    /// #     <map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
    /// #       <tileset firstgid="1" tilewidth="8" tileheight="8" tilecount="1" columns="1">
    /// #         <image source="stone.png" width="8" height="8"/>
    /// #         <tile id="0" type="Wall">
    /// #           <objectgroup><object id="1" y="4" width="8" height="4"/></objectgroup>
    /// #         </tile>
    /// #       </tileset>
    /// #       <layer name="walls" width="2" height="1"><data encoding="csv">0,1</data></layer>
    /// #     </map>"#;
    /// # let map = Map::read("cellar.tmx", "", &|_| Ok(file.into()))?;
    /// // The cells are 8 pixels wide. The second has a wall whose lower half is solid.
    /// let walls = map.level("cellar").unwrap().layer("walls").unwrap();
    /// let to_draw = Vec::from_iter(walls.tiles().map(|tile| (tile.image, tile.x, tile.y)));
    /// assert_eq!(to_draw, [(Some("stone.png".into()), 8.0, 0.0)]);
    ///
    /// let wall = walls.tile(1, 0).unwrap();
    /// let solid = wall.colliders().next().unwrap();
    /// assert_eq!((wall.details.kind.as_str(), solid.x, solid.y), ("Wall", 8.0, 4.0));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn tiles(&self) -> impl Iterator<Item = Tile> + Send + '_ {
        let tiles: Box<dyn Iterator<Item = Tile> + Send> = match &self.tiles {
            TileSource::Listed(tiles, _) => Box::new(tiles.iter().cloned()),
            TileSource::Cells(lookup) => Box::new(lookup.tiles(&self.cells)),
        };
        tiles.map(|tile| tile.moved(self.offset_x, self.offset_y))
    }
}
