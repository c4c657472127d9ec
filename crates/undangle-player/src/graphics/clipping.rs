//! Cutting off the parts of a shape that are too far away for the rasteriser.

type Point = (f64, f64);

/// How far from the picture's corner a point may lie, in pixels. The rasteriser is exact within that.
pub(super) const FAR: f64 = 16_000.0;

/// Clips a line of points to a square of [`FAR`] each way, by Sutherland and Hodgman's method. What lay
/// outside then runs along that square's edge, where no picture reaches.
pub(super) fn clip(mut points: Vec<Point>, is_closed: bool) -> Vec<Point> {
    let sides: [fn(Point) -> f64; 4] =
        [|(x, _)| x - FAR, |(x, _)| -x - FAR, |(_, y)| y - FAR, |(_, y)| -y - FAR];
    for beyond in sides {
        if points.iter().any(|&point| beyond(point) > 0.0) {
            points = clip_to_side(&points, is_closed, beyond);
        }
    }
    // Rounding can leave a crossing of two vast numbers anywhere.
    points.into_iter().map(|(x, y)| (x.clamp(-FAR, FAR), y.clamp(-FAR, FAR))).collect()
}

/// `beyond` gives how far a point lies past the side.
fn clip_to_side(points: &[Point], is_closed: bool, beyond: fn(Point) -> f64) -> Vec<Point> {
    let mut kept = Vec::new();
    let mut previous = points.last().copied().filter(|_| is_closed);
    for &point in points {
        let is_outside = beyond(point) > 0.0;
        match previous.replace(point) {
            Some(from) if is_outside && beyond(from) <= 0.0 => {
                kept.push(crossing(from, point, beyond));
            }
            Some(from) if !is_outside && beyond(from) > 0.0 => {
                kept.push(crossing(point, from, beyond));
            }
            _ => {}
        }
        if !is_outside {
            kept.push(point);
        }
    }
    kept
}

fn crossing(inside: Point, outside: Point, beyond: fn(Point) -> f64) -> Point {
    let share = beyond(inside) / (beyond(inside) - beyond(outside));
    let along = |from: f64, to: f64| from + (to - from) * share;
    (along(inside.0, outside.0), along(inside.1, outside.1))
}
