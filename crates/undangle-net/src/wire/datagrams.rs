//! What may be lost, doubled or overtaken on its way.

use std::time::Duration;

use undangle::Result;

use super::{Put, Reader, Stamp};

/// When the server has read the values that follow.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub(crate) stamp: Stamp,
    /// The world's tick, which a restore can turn back.
    pub(crate) tick: u64,
    /// The real time from one stamp to the next as a rule, in microseconds.
    pub(crate) period: u32,
}

impl Clock {
    /// Goes on to the next stamp, which has come `elapsed` after the last.
    pub(crate) fn advance(&mut self, tick: u64, elapsed: Duration) {
        /// How many stamps the period is the mean of, roughly.
        const SPAN: u64 = 32;
        const LONGEST: Duration = Duration::from_secs(1);
        let (period, micros) = (u64::from(self.period), elapsed.min(LONGEST).as_micros() as u64);
        // The time before the first stamp is no period, and one hitch is not to count for much.
        let micros = if self.stamp > SPAN { micros.min(4 * period + 1000) } else { micros };
        let weight = self.stamp.clamp(1, SPAN);
        let period = (period * (weight - 1) + micros + weight / 2) / weight;
        *self = Self { stamp: self.stamp + 1, tick, period: period as u32 };
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.put_number(self.stamp);
        out.put_number(self.tick);
        out.put_number(self.period);
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self { stamp: reader.number()?, tick: reader.number()?, period: reader.number()? })
    }
}

/// The start of a server's datagram. Updates follow.
pub(crate) struct Header {
    /// Counts the connection's datagrams, from 1.
    pub(crate) number: u64,
    pub(crate) clock: Clock,
}

impl Header {
    /// The most bytes that one takes.
    pub(crate) const MAX_BYTES: usize = 35;

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        bytes.put_number(self.number);
        self.clock.write(&mut bytes);
        bytes
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self { number: reader.number()?, clock: Clock::read(reader)? })
    }
}

/// Which of the server's latest datagrams have arrived.
#[derive(Clone, Copy, Default)]
pub(crate) struct Receipts {
    pub(crate) latest: u64,
    /// Each bit stands for the datagram that is so far before the latest.
    arrived: u128,
}

impl Receipts {
    /// How many datagrams it tells of.
    pub(crate) const SPAN: usize = u128::BITS as usize;

    pub(crate) fn insert(&mut self, number: u64) {
        if number > self.latest {
            self.arrived = shifted(self.arrived, number - self.latest);
            self.latest = number;
        }
        self.arrived |= shifted(1, self.latest - number);
    }

    pub(crate) fn contains(&self, number: u64) -> bool {
        self.latest.checked_sub(number).is_some_and(|age| self.arrived & shifted(1, age) != 0)
    }
}

fn shifted(bits: u128, by: u64) -> u128 {
    by.try_into().ok().and_then(|by| bits.checked_shl(by)).unwrap_or(0)
}

/// The start of a client's datagram. Its latest inputs follow, each after its length. They are on the
/// stream too, but there a loss holds them up.
pub(crate) struct Report {
    /// How many frames the client has applied, not counting the greeting.
    pub(crate) frames: u64,
    pub(crate) receipts: Receipts,
    /// The number of the first input that follows.
    pub(crate) first_input: u64,
}

impl Report {
    /// The most bytes that one takes.
    pub(crate) const MAX_BYTES: usize = 49;

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        bytes.put_number(self.frames);
        bytes.put_number(self.receipts.latest);
        // This is short while nothing is lost.
        bytes.put_number(!self.receipts.arrived);
        bytes.put_number(self.first_input);
        bytes
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let frames = reader.number()?;
        let receipts = Receipts { latest: reader.number()?, arrived: !reader.number::<u128>()? };
        Ok(Self { frames, receipts, first_input: reader.number()? })
    }
}
