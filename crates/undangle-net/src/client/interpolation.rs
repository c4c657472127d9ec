//! Playing values back a little late, so that they move evenly however they arrive.
//!
//! Time is measured in the server's stamps, which are evenly spaced.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use undangle::reflect::Value;

use super::apply::Place;
use crate::wire::{Clock, Packed, Stamp};

/// The most values that a track keeps. With more, its playback is less late than the rest.
const MAX_SAMPLES: usize = 256;

/// The most bytes of a value that is interpolated.
pub(super) const MAX_SAMPLE_BYTES: usize = 4096;

/// The share of its error that the playback makes up at each new stamp. It is small, so that jitter
/// hardly changes the speed.
const STEERING: f64 = 0.03;

/// An error of more seconds than this is made up at once.
const MAX_ERROR: f64 = 0.25;

/// A value to show: one sample, and the next with the share of the way that leads to it.
type Moment<'a> = (Place, &'a Packed, Option<(&'a Packed, f64)>);

#[derive(Default)]
pub(super) struct Interpolation {
    /// The latest that has arrived.
    pub(super) clock: Clock,
    /// The stamp by which the playback was last steered.
    steered: Stamp,
    /// The stamp that would be arriving now, if the connection were even.
    arriving: f64,
    /// The stamp that is being shown.
    shown: f64,
    /// The values of each part that is in motion, with their stamps. The oldest is first.
    tracks: BTreeMap<Place, VecDeque<(f64, Packed)>>,
}

impl Interpolation {
    pub(super) fn note_clock(&mut self, clock: Clock) {
        if clock.stamp > self.clock.stamp {
            self.clock = clock;
        }
    }

    pub(super) fn advance(&mut self, elapsed: Duration, delay: Duration) {
        let period = Duration::from_micros(self.clock.period.max(1).into()).as_secs_f64();
        self.arriving += elapsed.as_secs_f64() / period;
        let is_first = self.steered == 0;
        if std::mem::replace(&mut self.steered, self.clock.stamp) != self.clock.stamp {
            let error = self.clock.stamp as f64 - self.arriving;
            let is_far = is_first || error.abs() * period > MAX_ERROR;
            self.arriving += if is_far { error } else { error * STEERING };
        }
        self.shown = self.arriving - delay.as_secs_f64() / period;
    }

    /// Adds a part's new value. It was `former` until the first of the stamps, and `value` at the second.
    pub(super) fn push(
        &mut self,
        place: Place,
        between: (Stamp, Stamp),
        former: Packed,
        value: Packed,
    ) {
        let (since, stamp) = (between.0 as f64, between.1 as f64);
        // If the playback has waited for this value, it sets out from where it stands, and does not jump.
        let start = if since < stamp { since.max(self.shown) } else { self.shown };
        let track = self.tracks.entry(place).or_default();
        if start < stamp && track.back().is_none_or(|&(last, _)| last < start) {
            track.push_back((start, former));
        }
        track.push_back((stamp, value));
        track.drain(..track.len().saturating_sub(MAX_SAMPLES));
    }

    pub(super) fn has(&self, place: Place) -> bool {
        self.tracks.contains_key(&place)
    }

    pub(super) fn remove(&mut self, place: Place) {
        self.tracks.remove(&place);
    }

    /// Lists what each track shows now.
    pub(super) fn samples(&self) -> impl Iterator<Item = Moment<'_>> {
        self.tracks.iter().map(|(&place, track)| {
            let passed = track.partition_point(|&(stamp, _)| stamp <= self.shown);
            let (from, earlier) = &track[passed.saturating_sub(1)];
            let later = track.get(passed).filter(|_| passed > 0);
            (place, earlier, later.map(|(to, later)| (later, (self.shown - from) / (to - from))))
        })
    }

    /// Drops the samples that have been passed, and the tracks that have been played to their ends.
    pub(super) fn forget_past(&mut self) {
        self.tracks.retain(|_, track| {
            let passed = track.partition_point(|&(stamp, _)| stamp <= self.shown);
            let goes_on = passed < track.len();
            track.drain(..passed.saturating_sub(1));
            goes_on
        });
    }
}

/// Moves each float of `data` a share of the way to its like in `later`. The rest stays as it is.
pub(super) fn blend(data: &mut Value, later: &Value, share: f64) {
    let between = |from: f64, to: f64| {
        let blended = from + (to - from) * share;
        Value::Float(if blended.is_finite() { blended } else { from })
    };
    match (&mut *data, later) {
        (&mut Value::Float(from), &Value::Float(to)) => *data = between(from, to),
        // A script's number may be an integer at one time and a float at the next.
        (&mut Value::Float(from), &Value::Int(to)) => *data = between(from, to as f64),
        (&mut Value::Int(from), &Value::Float(to)) => *data = between(from as f64, to),
        (Value::Some(content), Value::Some(later)) => blend(content, later, share),
        (Value::List(elements), Value::List(later)) if elements.len() == later.len() => {
            elements.iter_mut().zip(later).for_each(|(it, later)| blend(it, later, share));
        }
        (Value::Fields(fields), Value::Fields(later)) => blend_entries(fields, later, share),
        (Value::Map(entries), Value::Map(later)) => blend_entries(entries, later, share),
        _ => {}
    }
}

fn blend_entries<K: PartialEq>(entries: &mut [(K, Value)], later: &[(K, Value)], share: f64) {
    let alike = entries.iter_mut().zip(later).filter(|((key, _), (other, _))| key == other);
    alike.for_each(|((_, value), (_, later))| blend(value, later, share));
}
