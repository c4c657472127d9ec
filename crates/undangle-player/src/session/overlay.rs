//! What the player itself writes over a game's picture.

use crate::{Align, Canvas, Color, Font, Picture, Shape};

/// Shows a few words in the bottom right corner.
pub(super) fn with_notice(picture: &Picture, notice: &str) -> Canvas {
    let (mut canvas, (width, height), font) = begin(picture);
    let margin = font.height() / 2.0;
    let lines = font.wrap(notice, width - 4.0 * margin);
    let text = lines.join("\n");
    let (wide, high) =
        (font.width(&text) + 2.0 * margin, font.height() * lines.len() as f64 + margin);
    let (x, y) = (width - wide - margin, height - high - margin);
    canvas.set_color(Color::new(0.0, 0.0, 0.0, 0.7));
    canvas.fill(&Shape::rectangle(x, y, wide, high, margin / 2.0));
    canvas.set_color(Color::WHITE);
    canvas.print(&text, x + margin, y + margin / 2.0);
    canvas
}

/// Dims the picture, and shows an error with what can be done about it.
pub(super) fn with_error(picture: &Picture, error: &str, advice: &str) -> Canvas {
    let (mut canvas, (width, height), font) = begin(picture);
    let margin = font.height();
    canvas.set_color(Color::new(0.2, 0.03, 0.08, 0.9));
    canvas.fill(&Shape::rectangle(0.0, 0.0, width, height, 0.0));
    canvas.set_color(Color::new(1.0, 0.8, 0.4, 1.0));
    canvas.print_wrapped(advice, margin, margin, width - 2.0 * margin, Align::Left);
    let below = margin * (2 + font.wrap(advice, width - 2.0 * margin).len()) as f64;
    canvas.set_color(Color::WHITE);
    canvas.print_wrapped(error, margin, below, width - 2.0 * margin, Align::Left);
    canvas
}

fn begin(picture: &Picture) -> (Canvas, (f64, f64), Font) {
    let (mut canvas, (width, height)) = (Canvas::from(picture.clone()), picture.size());
    let font = Font::built_in((f64::from(width) / 56.0).max(9.0).round());
    canvas.set_font(font.clone());
    (canvas, (width.into(), height.into()), font)
}
