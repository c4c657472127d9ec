//! What `graphics.lua` and `window.lua` call.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use undangle::{Error, Result, World};
use undangle_lua::{FromArguments, Scripts};

use crate::{Canvas, Color, Font, Image, Picture, Region, Shape, Transform};

/// Where a game's canvas is while its scripts draw.
#[derive(Clone, Default)]
pub(crate) struct Stage(Arc<Mutex<Option<Drawing>>>);

struct Drawing {
    canvas: Canvas,
    /// The part of the next image that is to be drawn.
    quad: Option<Region>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Fill,
    Line,
}

/// What is drawn, with its x, y, angle, two scales and the two coordinates of its origin.
type Placed = (String, Optional, Optional, Optional, Optional, Optional, Optional, Optional);
type Optional = Option<f64>;

impl Stage {
    /// Lends the canvas to scripts for the length of `draw`.
    pub(crate) fn lend<R>(&self, canvas: Canvas, draw: impl FnOnce() -> R) -> (Canvas, R) {
        *self.0.lock() = Some(Drawing { canvas, quad: None });
        let result = draw();
        (self.0.lock().take().map(|it| it.canvas).unwrap_or_default(), result)
    }
}

/// Adds the functions of one stage.
struct Functions<'a>(&'a Scripts, &'a Stage);

impl Functions<'_> {
    /// Adds one that works at any time. It is given the drawing, if there is one.
    fn anytime<A: FromArguments, R: Serialize>(
        &self,
        name: &str,
        body: impl Fn(Option<&mut Drawing>, &World, A) -> Result<R> + Send + 'static,
    ) -> Result<()> {
        let (name, stage) = (format!("undangle.native.{name}"), self.1.clone());
        self.0.add_function(&name, move |world, it| body(stage.0.lock().as_mut(), world, it))
    }

    /// Adds one that changes a setting of the canvas, and outside a frame only checks its arguments.
    fn setting<A: FromArguments + 'static>(
        &self,
        name: &str,
        set: fn(&mut Canvas, A),
    ) -> Result<()> {
        self.anytime(name, move |drawing, _, arguments| {
            Ok(drawing.map(|it| set(&mut it.canvas, arguments)))
        })
    }

    /// Adds one that works only in a frame.
    fn drawing<A: FromArguments>(
        &self,
        name: &str,
        draw: impl Fn(&mut Drawing, &World, A) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        self.anytime(name, move |drawing, world, arguments| {
            let outside = || Error::invalid("a game can draw only inside undangle.draw");
            draw(drawing.ok_or_else(outside)?, world, arguments)
        })
    }

    /// As [`drawing`](Self::drawing), for one that needs only the canvas and cannot fail.
    fn plain<A: FromArguments + 'static>(
        &self,
        name: &str,
        draw: fn(&mut Canvas, A),
    ) -> Result<()> {
        self.drawing(name, move |drawing, _, arguments| {
            draw(&mut drawing.canvas, arguments);
            Ok(())
        })
    }
}

pub(super) fn install(scripts: &Scripts, stage: &Stage) -> Result<()> {
    let add = Functions(scripts, stage);
    add_settings(&add)?;
    add_transforms(&add)?;
    add_shapes(&add)?;
    add_images(&add)?;
    add_text(&add)
}

fn add_settings(add: &Functions<'_>) -> Result<()> {
    add.anytime("check_size", |_, _, (width, height)| Picture::check_size(width, height))?;
    add.drawing("begin", |it, _, (width, height, title)| it.canvas.begin((width, height), title))?;
    add.setting("set_color", |canvas, (r, g, b, a)| canvas.set_color(Color::new(r, g, b, a)))?;
    add.setting("set_background", |canvas, (r, g, b)| canvas.clear(Color::new(r, g, b, 1.0)))?;
    add.setting("set_line_width", |canvas, (width,)| canvas.set_line_width(width))
}

fn add_transforms(add: &Functions<'_>) -> Result<()> {
    add.drawing("push", |it, _, ()| it.canvas.push())?;
    add.drawing("pop", |it, _, ()| it.canvas.pop())?;
    add.plain("origin", |it, ()| it.transform = Transform::IDENTITY)?;
    add.plain("translate", |it, (x, y)| it.transform = it.transform.translate(x, y))?;
    add.plain("rotate", |it, (angle,)| it.transform = it.transform.rotate(angle))?;
    add.plain("scale", |it, (x, y)| it.transform = it.transform.scale(x, y))?;
    add.plain("set_camera", |it, (x, y, zoom, angle)| it.set_camera(x, y, zoom, angle))
}

fn add_shapes(add: &Functions<'_>) -> Result<()> {
    add.plain("clear", |canvas, (r, g, b, a)| canvas.clear(Color::new(r, g, b, a)))?;
    add.plain("rectangle", |canvas, (mode, x, y, width, height, radius)| {
        paint(canvas, mode, &Shape::rectangle(x, y, width, height, radius));
    })?;
    add.plain("ellipse", |canvas, (mode, x, y, radius_x, radius_y)| {
        paint(canvas, mode, &Shape::ellipse(x, y, radius_x, radius_y));
    })?;
    add.plain("arc", |canvas, (mode, x, y, radius, from, to)| {
        paint(canvas, mode, &Shape::arc(x, y, radius, from, to));
    })?;
    add.drawing("polygon", |it, _, (mode, coordinates): (_, Vec<f64>)| {
        points(&coordinates).map(|points| paint(&mut it.canvas, mode, &Shape::polygon(points)))
    })?;
    add.drawing("line", |it, _, (coordinates,): (Vec<f64>,)| {
        points(&coordinates).map(|points| it.canvas.stroke(&Shape::line(points)))
    })
}

fn add_images(add: &Functions<'_>) -> Result<()> {
    add.anytime("image_size", |_, world, (path,): (String,)| {
        let whole = Image::get(world.resource()?, &path)?.whole();
        Ok((whole.width as u32, whole.height as u32))
    })?;
    add.drawing("set_quad", |it, _, (x, y, width, height)| {
        it.quad = Some(Region { x, y, width, height });
        Ok(())
    })?;
    add.drawing("draw", |it, world, placed: Placed| {
        let (quad, image) = (it.quad.take(), Image::get(world.resource()?, &placed.0)?);
        let region = quad.unwrap_or_else(|| image.whole());
        in_place(&mut it.canvas, &placed, |canvas| canvas.draw(&image, region, 0.0, 0.0));
        Ok(())
    })?;
    add.drawing("draw_level", |it, world, (level, layers): (String, Vec<String>)| {
        it.canvas.draw_level(world, &level, &layers)
    })?;
    add.drawing("draw_object", |it, world, (object, right, down)| {
        it.canvas.draw_object(world, object, right, down)
    })
}

fn add_text(add: &Functions<'_>) -> Result<()> {
    add.anytime("line_height", |_, world, (path, size)| Ok(font(world, path, size)?.height()))?;
    add.anytime("text_width", |_, world, (text, path, size): (String, _, _)| {
        Ok(font(world, path, size)?.width(&text))
    })?;
    add.anytime("set_font", |drawing, world, (path, size)| {
        font(world, path, size).map(|font| drawing.map(|it| it.canvas.set_font(font)))
    })?;
    add.plain("print", |canvas, placed: Placed| {
        in_place(canvas, &placed, |canvas| canvas.print(&placed.0, 0.0, 0.0));
    })?;
    add.plain("print_wrapped", |canvas, (text, x, y, width, align): (String, _, _, _, _)| {
        canvas.print_wrapped(&text, x, y, width, align);
    })
}

fn font(world: &World, path: Option<String>, size: f64) -> Result<Font> {
    Font::get(world.resource()?, path.as_deref(), size)
}

fn paint(canvas: &mut Canvas, mode: Mode, shape: &Shape) {
    match mode {
        Mode::Fill => canvas.fill(shape),
        Mode::Line => canvas.stroke(shape),
    }
}

fn points(coordinates: &[f64]) -> Result<impl Iterator<Item = (f64, f64)>> {
    match coordinates.as_chunks() {
        (pairs, []) => Ok(pairs.iter().map(|&[x, y]| (x, y))),
        _ => Err(Error::invalid("each point needs an x and a y")),
    }
}

/// Runs `draw` with the origin moved, turned and scaled as a script has asked.
fn in_place(canvas: &mut Canvas, placed: &Placed, draw: impl FnOnce(&mut Canvas)) {
    let &(_, x, y, angle, scale_x, scale_y, origin_x, origin_y) = placed;
    let [x, y, angle, origin_x, origin_y] =
        [x, y, angle, origin_x, origin_y].map(Option::unwrap_or_default);
    let (outer, scale_x) = (canvas.transform, scale_x.unwrap_or(1.0));
    canvas.transform = outer
        .translate(x, y)
        .rotate(angle)
        .scale(scale_x, scale_y.unwrap_or(scale_x))
        .translate(-origin_x, -origin_y);
    draw(canvas);
    canvas.transform = outer;
}
