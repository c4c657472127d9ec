//! Drawing, on the processor, so that a frame is the same picture everywhere and needs no window.

mod canvas;
mod clipping;
mod color;
mod font;
mod image;
mod level;
mod picture;
mod shape;
mod sprite;
mod text;
mod transform;

pub use self::canvas::Canvas;
pub use self::color::Color;
pub use self::font::Font;
pub use self::image::{Image, Region};
pub(crate) use self::level::DrawnLevels;
pub use self::picture::Picture;
pub use self::shape::Shape;
pub use self::text::Align;
pub use self::transform::Transform;
