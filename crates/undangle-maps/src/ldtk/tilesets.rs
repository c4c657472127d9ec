//! LDtk's tilesets.

use std::collections::HashMap;
use std::sync::Arc;

use undangle::Result;

use super::schema;
use crate::limits::Budget;
use crate::{Group, Properties, Property, Rect, Tile, TileDetails};

#[derive(Default)]
pub(super) struct Tileset {
    pub(super) image: Option<Arc<str>>,
    pub(super) tile_size: Option<u32>,
    group: Arc<Group>,
    /// Those of the tiles that have tags or data, by id.
    details: HashMap<i64, Arc<TileDetails>>,
    columns: i64,
    spacing: u32,
    padding: u32,
}

impl Tileset {
    pub(super) fn new(
        written: schema::TilesetDefinition,
        image: Option<Arc<str>>,
        budget: &mut Budget,
    ) -> Result<Self> {
        let mut details = HashMap::<i64, TileDetails>::new();
        for schema::TileTag { enum_value_id: tag, tile_ids } in written.enum_tags {
            budget.decode(tile_ids.len().saturating_mul(size_of::<TileDetails>() + tag.len()))?;
            tile_ids
                .into_iter()
                .for_each(|id| details.entry(id).or_default().tags.push(tag.clone()));
        }
        for schema::TileData { tile_id, data } in written.custom_data {
            let fields = Properties::new(vec![("data".to_owned(), Property::Text(data))])?;
            details.entry(tile_id).or_default().fields = fields;
        }
        Ok(Self {
            image,
            tile_size: written.tile_grid_size,
            group: Arc::new(Group { name: written.identifier, ..Group::default() }),
            details: details.into_iter().map(|(id, it)| (id, Arc::new(it))).collect(),
            columns: written.columns.unwrap_or(0),
            spacing: written.spacing,
            padding: written.padding,
        })
    }

    /// Makes the tileset of a layer whose project does not define it.
    pub(super) fn of_image(image: Option<Arc<str>>) -> Self {
        Self { image, ..Self::default() }
    }

    /// Makes the tile with this rectangle and this id, unless that rectangle cannot be in an image.
    pub(super) fn tile(&self, rect: [i64; 4], id: Option<i64>) -> Option<Tile> {
        let [x, y, width, height] = rect.map(|pixels| u32::try_from(pixels).ok());
        let source = Rect { x: x?, y: y?, width: width?, height: height? };
        let mut tile =
            Tile { tileset: Arc::clone(&self.group), ..Tile::plain(self.image.clone(), source) };
        if let Some(details) = id.and_then(|id| self.details.get(&id)) {
            tile.details = Arc::clone(details);
        }
        Some(tile)
    }

    /// Makes a tile of any rectangle, with the details of the tile at its top left corner.
    pub(super) fn part(&self, rect: [i64; 4]) -> Option<Tile> {
        let step = i64::from(self.tile_size.unwrap_or(0)) + i64::from(self.spacing);
        let line = |pixels: i64| pixels.checked_sub(self.padding.into())?.checked_div(step);
        let id = || line(rect[1])?.checked_mul(self.columns)?.checked_add(line(rect[0])?);
        self.tile(rect, id())
    }
}
