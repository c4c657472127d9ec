//! The speed-ups as bars on a logarithmic scale, in SVG.

use crate::output::{Outcome, short_count};

const WIDTH: usize = 720;
const LINE: usize = 17;
const TOP: usize = 56;
const SCALE: [f64; 6] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0];

/// Where a speed-up lies across the chart.
fn x_of(speedup: f64) -> f64 {
    const X_OF_ONE: f64 = 390.0;
    const PER_DOUBLING: f64 = 85.0;
    (X_OF_ONE + PER_DOUBLING * speedup.clamp(0.2, 9.0).log2()).round()
}

pub fn draw(outcomes: &[Outcome]) -> String {
    let outcomes = Vec::from_iter(outcomes.iter().filter_map(|it| Some((it, it.speedup()?))));
    let height = TOP + LINE * (outcomes.len() + 1);
    let grid: String = SCALE.map(|speedup| grid_line(speedup, height - LINE)).concat();
    let bars: String = outcomes.into_iter().zip((TOP..).step_by(LINE)).map(bar).collect();
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="22" font-size="14">The best peer's cost divided by undangle's. A black mark is the target.</text>
{grid}{bars}</svg>
"##
    )
}

fn grid_line(speedup: f64, bottom: usize) -> String {
    let (x, label_y) = (x_of(speedup), TOP - 8);
    format!(
        r##"<path d="M{x} {TOP}V{bottom}" stroke="#ddd"/><text x="{x}" y="{label_y}" text-anchor="middle">{speedup}×</text>
"##
    )
}

fn bar(((outcome, speedup), top): ((&Outcome, f64), usize)) -> String {
    let baseline = top + 12;
    let colour = if speedup < 1.0 { "#d9822b" } else { "#2b7bb9" };
    let mark = |target| {
        format!(r##"<path d="M{} {top}v16" stroke="#000" stroke-width="2"/>"##, x_of(target))
    };
    format!(
        r#"<text x="12" y="{baseline}">{} {}</text><path d="M{} {}H{}" stroke="{colour}" stroke-width="12"/>{}<text x="{}" y="{baseline}" text-anchor="end">{speedup:.2}</text>
"#,
        outcome.row,
        short_count(outcome.n),
        x_of(1.0),
        top + 8,
        x_of(speedup),
        outcome.target.map(mark).unwrap_or_default(),
        WIDTH - 12,
    )
}
