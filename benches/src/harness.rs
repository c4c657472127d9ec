//! Running contenders in turns, and checking that they did the same work.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// From this size on a round is long enough to be disturbed every time, so the median is taken.
const LARGE: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Ours,
    /// The best of these gives the speed-up.
    Peer,
    /// Shown for reference: it does a different job, or has another kind of storage.
    Reference,
}

/// One round's result.
pub struct Sample {
    /// Nanoseconds for one operation, or bytes for one entity.
    pub cost: f64,
    pub checksum: f64,
    /// Bytes allocated on the Lua heap for one operation.
    pub garbage: Option<f64>,
}

pub struct Contender {
    name: &'static str,
    pub role: Role,
    round: Box<dyn FnMut() -> Sample>,
}

impl Contender {
    pub fn new(name: &'static str, role: Role, round: impl FnMut() -> Sample + 'static) -> Self {
        Self { name, role, round: Box::new(round) }
    }

    /// The same with costs for each of the `passes` that a round makes.
    pub fn for_each_of(mut self, passes: usize) -> Self {
        Self::new(self.name, self.role, move || {
            let Sample { cost, checksum, garbage } = (self.round)();
            let passes = passes as f64;
            Sample { cost: cost / passes, checksum, garbage: garbage.map(|it| it / passes) }
        })
    }
}

pub struct Figure {
    pub name: &'static str,
    pub role: Role,
    pub cost: f64,
    pub garbage: Option<f64>,
}

/// The nanoseconds for each of `operations`, and what `work` returned.
pub fn timed<R>(operations: usize, work: impl FnOnce() -> R) -> (f64, R) {
    let started = Instant::now();
    let result = black_box(work());
    (started.elapsed().as_secs_f64() * 1e9 / operations as f64, result)
}

impl Sample {
    pub fn new(cost: f64, checksum: f64) -> Self {
        Self { cost, checksum, garbage: None }
    }
}

pub fn measure(
    mut contenders: Vec<Contender>,
    n: usize,
    once: bool,
) -> Result<Vec<Figure>, String> {
    const TIME: Duration = Duration::from_secs(2);
    let (fewest, most) = if once { (1, 1) } else { (5, 500) };
    let mut samples: Vec<Vec<Sample>> = contenders.iter().map(|_| Vec::new()).collect();
    let started = Instant::now();
    for round in 0..most {
        if round >= fewest && started.elapsed() > TIME {
            break;
        }
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            samples.push((contender.round)());
        }
        let expected = samples[0][round].checksum;
        for (contender, samples) in contenders.iter().zip(&samples) {
            let found = samples[round].checksum;
            if found != expected {
                return Err(format!("{} has the checksum {found}, not {expected}", contender.name));
            }
        }
    }

    let figures = contenders.iter().zip(samples).map(|(contender, mut samples)| {
        let garbage = samples.last().and_then(|warm| warm.garbage);
        samples.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let cost = samples[if n >= LARGE { samples.len() / 2 } else { 0 }].cost;
        Figure { name: contender.name, role: contender.role, cost, garbage }
    });
    Ok(figures.collect())
}

/// The same order for every contender.
pub fn shuffled<T>(mut items: Vec<T>) -> Vec<T> {
    let mut rng = undangle::Rng::new(1);
    for last in (1..items.len()).rev() {
        items.swap(last, rng.range(0..=last as i64) as usize);
    }
    items
}
