//! Drawing the tiles of maps, as their editors do.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use undangle::{Entity, Error, Result, World};
use undangle_maps::{Fill, Layer, Level, Map, Object, Rect, Tile};

use super::sprite::Sprite;
use super::transform::Bounds;
use super::{Canvas, Color, Image, Region, Transform};
use crate::Assets;

/// How many tiles share one test of whether they are in view.
const RUN: usize = 64;
/// The most copies of a repeating layer that are drawn along one axis.
const MAX_COPIES: usize = 256;

/// The tiles of the levels that have been drawn, by name. It is a resource of the game's world.
#[derive(Default)]
pub(crate) struct DrawnLevels(Mutex<HashMap<String, Arc<DrawnLevel>>>);

struct DrawnLevel {
    map: Arc<Map>,
    layers: Vec<Vec<Run>>,
}

/// Tiles that are drawn one after another.
struct Run {
    tiles: Vec<Tile>,
    bounds: Bounds,
}

impl DrawnLevels {
    fn get(&self, map: &Arc<Map>, level: &Level) -> Arc<DrawnLevel> {
        let mut all = self.0.lock();
        if let Some(known) = all.get(&level.name).filter(|known| Arc::ptr_eq(&known.map, map)) {
            return known.clone();
        }
        // Only those of the last few places are worth their memory.
        if all.len() == 32 {
            all.clear();
        }
        let layers = level.layers.iter().map(runs_of).collect();
        let drawn = Arc::new(DrawnLevel { map: map.clone(), layers });
        all.insert(level.name.clone(), drawn.clone());
        drawn
    }
}

fn runs_of(layer: &Layer) -> Vec<Run> {
    let mut tiles = layer.tiles();
    let next_run = || {
        let tiles: Vec<Tile> = tiles.by_ref().take(RUN).collect();
        Some(Run { bounds: tiles.iter().map(bounds_of).reduce(Bounds::union)?, tiles })
    };
    std::iter::from_fn(next_run).collect()
}

fn bounds_of(tile: &Tile) -> Bounds {
    let (place, size) = place_of(tile, Transform::IDENTITY);
    place.bounds(size)
}

/// Gives the transform from a tile's own top left corner, and its size before it is flipped.
fn place_of(tile: &Tile, outer: Transform) -> (Transform, (f64, f64)) {
    let sign = |is_flipped| if is_flipped { -1.0 } else { 1.0 };
    let mut place = outer
        .translate(tile.x + tile.width / 2.0, tile.y + tile.height / 2.0)
        .rotate(tile.rotation.to_radians())
        .scale(sign(tile.flip_x), sign(tile.flip_y));
    let mut size = (tile.width, tile.height);
    if tile.flip_diagonal {
        (place, size) = (place.with_axes((0.0, 1.0), (1.0, 0.0)), (tile.height, tile.width));
    }
    (place.translate(-size.0 / 2.0, -size.1 / 2.0), size)
}

/// # Maps
impl Canvas {
    /// Draws a level's background and its visible layers, in the level's own pixels. With names, it
    /// draws only those layers, so that sprites can go between two calls.
    pub fn draw_level(&mut self, world: &World, name: &str, layers: &[String]) -> Result<()> {
        let level = Level::find(world, name)?;
        let drawn = world.resource::<DrawnLevels>()?.get(Map::with_level(world, name)?, level);
        if let Some(unknown) = layers.iter().find(|name| level.layer(name).is_none()) {
            return Err(Error::unknown_name(
                "layer",
                unknown,
                level.layers.iter().map(|it| &it.name),
            ));
        }
        if layers.is_empty() {
            self.draw_background(world, level)?;
        }
        for (layer, runs) in level.layers.iter().zip(&drawn.layers) {
            if if layers.is_empty() { layer.visible } else { layers.contains(&layer.name) } {
                self.draw_layer(world, layer, runs)?;
            }
        }
        Ok(())
    }

    /// Draws the picture that an object has in its map, if any, moved by so much from its place there.
    pub fn draw_object(
        &mut self,
        world: &World,
        object: Entity,
        right: f64,
        down: f64,
    ) -> Result<()> {
        let Some(tile) = Object::find(world, object).and_then(|it| it.tile.as_ref()) else {
            return Ok(());
        };
        self.draw_tile(world, tile, self.transform.translate(right, down), self.color)
    }

    fn draw_background(&mut self, world: &World, level: &Level) -> Result<()> {
        if let Some(background) = level.background {
            let color = self.color;
            self.color = color.times(background.into());
            self.fill(&super::Shape::rectangle(
                level.left,
                level.top,
                level.width,
                level.height,
                0.0,
            ));
            self.color = color;
        }
        let (place, tint) = (self.transform, self.color);
        level.background_image.iter().try_for_each(|tile| self.draw_tile(world, tile, place, tint))
    }

    fn draw_layer(&mut self, world: &World, layer: &Layer, runs: &[Run]) -> Result<()> {
        let Some(seen) = self.view(self.transform) else { return Ok(()) };
        let (camera, parallax) =
            ((seen.min.0 + seen.max.0, seen.min.1 + seen.max.1), layer.parallax);
        let place = self.transform.translate(
            (camera.0 / 2.0 - parallax.origin_x) * (1.0 - parallax.factor_x),
            (camera.1 / 2.0 - parallax.origin_y) * (1.0 - parallax.factor_y),
        );
        let place = place.scale(parallax.scale, parallax.scale);
        let Some(view) = self.view(place) else { return Ok(()) };
        let tint = self.color.times(layer.tint.into()).times(opacity(layer.opacity));

        for run in runs {
            let Bounds { min, max } = run.bounds;
            let across = shifts(layer.repeat_x, (min.0, max.0), (view.min.0, view.max.0));
            let down = shifts(layer.repeat_y, (min.1, max.1), (view.min.1, view.max.1));
            for copy in across.flat_map(|x| down.clone().map(move |y| place.translate(x, y))) {
                run.tiles.iter().try_for_each(|tile| self.draw_tile(world, tile, copy, tint))?;
            }
        }
        Ok(())
    }

    fn draw_tile(
        &mut self,
        world: &World,
        tile: &Tile,
        outer: Transform,
        tint: Color,
    ) -> Result<()> {
        let (Some(path), source) = frame_at(tile, world.time()) else { return Ok(()) };
        let image = Image::get(world.resource::<Assets>()?, path)?;
        let [x, y, width, height] =
            [source.x, source.y, source.width, source.height].map(f64::from);
        let region = Region { x, y, width, height };
        let color_key = tile.color_key.map(|key| [key.red, key.green, key.blue]);
        let sprite =
            Sprite { image: &image, region, tint: tint.times(opacity(tile.opacity)), color_key };

        let (place, size) = place_of(tile, outer);
        match tile.fill {
            Fill::Repeat => self.cover(sprite, place, size),
            Fill::NineSlice(borders) => {
                self.cover_in_nine(sprite, place, size, borders.map(f64::from))
            }
            _ => self.cover(sprite, place.scale(size.0 / width, size.1 / height), (width, height)),
        }
        Ok(())
    }

    /// Covers a rectangle so that a sprite's corners keep their size, and the rest repeats between them.
    fn cover_in_nine(
        &mut self,
        sprite: Sprite<'_>,
        place: Transform,
        size: (f64, f64),
        [top, right, bottom, left]: [f64; 4],
    ) {
        // Each third's start and length, in the sprite and then in the rectangle.
        let thirds = |before: f64, after: f64, own: f64, drawn: f64| {
            let [own, drawn] = [own, drawn]
                .map(|all| [(0.0, before), (before, all - before - after), (all - after, after)]);
            own.into_iter().zip(drawn)
        };
        let whole = sprite.region;
        for ((y, height), (down, high)) in thirds(top, bottom, whole.height, size.1) {
            for ((x, width), (across, wide)) in thirds(left, right, whole.width, size.0) {
                let region = Region { x: whole.x + x, y: whole.y + y, width, height };
                self.cover(
                    Sprite { region, ..sprite },
                    place.translate(across, down),
                    (wide, high),
                );
            }
        }
    }
}

fn opacity(opacity: f64) -> Color {
    Color::new(1.0, 1.0, 1.0, opacity as f32)
}

/// Lists how far a span is to be moved for each copy of it that is in view.
fn shifts(repeats: bool, span: (f64, f64), view: (f64, f64)) -> impl Iterator<Item = f64> + Clone {
    let len = span.1 - span.0;
    let (first, most) = match repeats {
        true => (((view.0 - span.0) / len).floor() * len, MAX_COPIES),
        false => (0.0, 1),
    };
    let shifts = (0..most).map(move |copy| first + copy as f64 * len);
    shifts.take_while(move |shift| span.0 + shift <= view.1 && span.1 + shift >= view.0)
}

/// Gives the image and the part of it that a tile shows at a time.
fn frame_at(tile: &Tile, time: f64) -> (Option<&str>, Rect) {
    let frames = &tile.details.animation;
    let mut left = time % frames.iter().map(|frame| frame.seconds).sum::<f64>();
    let frame = frames.iter().find(|frame| {
        left -= frame.seconds;
        left < 0.0
    });
    frame.map_or((tile.image.as_deref(), tile.source), |it| (it.image.as_deref(), it.source))
}
