//! Which maps of a Tiled world touch.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use undangle::Result;

use crate::limits::Budget;
use crate::{Direction, Level, Neighbour};

/// Where a level begins and ends along one axis.
type Span = (f64, f64);

/// Gives each level its neighbours, in the order of the world.
pub(super) fn add(levels: &mut [Level], budget: &mut Budget) -> Result<()> {
    let span = |start: f64, length: f64| (start, start + length);
    let spans = |it: &Level| (span(it.x + it.left, it.width), span(it.y + it.top, it.height));
    let mut boxes: Vec<(usize, (Span, Span))> = levels.iter().map(spans).enumerate().collect();
    boxes.sort_by(|(_, (a, _)), (_, (b, _))| a.0.total_cmp(&b.0));

    let mut touching = Vec::new();
    for (position, &(first, (across, down))) in boxes.iter().enumerate() {
        let within_reach = boxes[position + 1..].iter().take_while(|(_, (it, _))| it.0 <= across.1);
        for &(second, other) in within_reach {
            if let Some((x, y)) = side(across, other.0).zip(side(down, other.1)) {
                let names = levels[first].name.len() + levels[second].name.len();
                budget.decode(4 * size_of::<Neighbour>() + names)?;
                touching.push((first, second, direction(x, y)));
                touching.push((second, first, direction(x.reverse(), y.reverse())));
            }
        }
    }
    touching.sort_unstable_by_key(|&(level, other, _)| (level, other));
    for (level, other, direction) in touching {
        let neighbour = Neighbour { level: levels[other].name.clone(), direction };
        levels[level].neighbours.push(neighbour);
    }
    Ok(())
}

/// Says whether `other` ends where `own` begins, overlaps it, or begins where it ends.
fn side(own: Span, other: Span) -> Option<Ordering> {
    match (other.1.total_cmp(&own.0), other.0.total_cmp(&own.1)) {
        (Less, _) | (_, Greater) => None,
        (Equal, _) => Some(Less),
        (_, Equal) => Some(Greater),
        _ => Some(Equal),
    }
}

fn direction(x: Ordering, y: Ordering) -> Direction {
    match (x, y) {
        (Equal, Less) => Direction::North,
        (Greater, Less) => Direction::NorthEast,
        (Greater, Equal) => Direction::East,
        (Greater, Greater) => Direction::SouthEast,
        (Equal, Greater) => Direction::South,
        (Less, Greater) => Direction::SouthWest,
        (Less, Equal) => Direction::West,
        (Less, Less) => Direction::NorthWest,
        (Equal, Equal) => Direction::Overlapping,
    }
}
