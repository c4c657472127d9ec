//! A client's inputs, from their arrival to their turn.

use std::collections::VecDeque;

use undangle::Result;
use undangle::reflect::Value;

use crate::errors::over_limit;
use crate::wire::MAX_PENDING_INPUTS;

/// So many may wait, which evens out their arrival. With more, two run in a tick.
const CUSHION: usize = 2;

/// How many inputs each tick entitles a client to. It is over 1, since the client's clock may be fast.
const RATE: f64 = 1.02;

#[derive(Default)]
pub(super) struct InputQueue {
    waiting: VecDeque<Value>,
    /// The number of the last that has had its turn.
    pub(super) applied: u64,
    /// How many may run. A client can catch up after an outage, but by sending more gains only what [`RATE`] allows.
    credit: f64,
}

impl InputQueue {
    /// Returns the number of the input that is to come next.
    pub(super) fn expected(&self) -> u64 {
        self.applied + self.waiting.len() as u64 + 1
    }

    pub(super) fn push(&mut self, data: Value) -> Result<()> {
        if self.waiting.len() >= MAX_PENDING_INPUTS {
            return Err(over_limit(format_args!("it is over {MAX_PENDING_INPUTS} inputs ahead")));
        }
        self.waiting.push_back(data);
        Ok(())
    }

    /// Takes the inputs of one tick, each with its number.
    pub(super) fn take_due(&mut self) -> Vec<(u64, Value)> {
        self.credit = (self.credit + RATE).min(MAX_PENDING_INPUTS as f64);
        let wanted = if self.waiting.len() > CUSHION + 1 { 2 } else { 1 };
        let count = self.waiting.len().min(wanted).min(self.credit as usize);
        let first = self.applied + 1;
        self.credit -= count as f64;
        self.applied += count as u64;
        (first..).zip(self.waiting.drain(..count)).collect()
    }
}
