//! Shapes, colours and letters. Nothing here reads the world.

mod foes;
mod heroes;
pub mod palette;
mod pen;
mod props;
pub mod shapes;
mod text;

pub use pen::Pen;
pub use props::{pillar, tree};
use tactics::rules::Figure;
pub use text::Fonts;

/// Draws a figure with its feet at the pen's origin. A person is about 50 high, and faces right.
pub fn figure(pen: Pen, figure: Figure) {
    let draw = match figure {
        Figure::Knight => heroes::knight,
        Figure::Ranger => heroes::ranger,
        Figure::Druid => heroes::druid,
        Figure::Wolf => heroes::wolf,
        Figure::Skeleton => foes::skeleton,
        Figure::Archer => foes::archer,
        Figure::Spider => foes::spider,
        Figure::Brute => foes::brute,
        Figure::Lich => foes::lich,
        Figure::Banner => props::banner,
        Figure::Lever => |pen| props::lever(pen, false),
        Figure::PulledLever => |pen| props::lever(pen, true),
        Figure::Torch => return props::torch(pen),
        Figure::Door => return props::door(pen),
        Figure::Gate => return props::gate(pen, false),
        Figure::OpenGate => return props::gate(pen, true),
    };
    pen.outlined(draw);
}
